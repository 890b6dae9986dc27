//! Each shape is flattened in the ways that serde allows for it.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;
use std::ops::Bound;
use std::time::Duration;

use chrono::{DateTime, Utc};
use helve::tool;
use serde_json::Value;
use uuid::Uuid;

use crate::Shape;
use crate::enums::*;
use crate::shape::shape;
use crate::structs::*;

pub static SHAPES: &[Shape] = &[
    shape!("point", Point, arg, serde),
    shape!("empty", Empty, arg, serde),
    shape!("unit-struct", Marker),
    shape!("newtype", Metres),
    shape!("tuple-struct", Pair),
    shape!("nested", Nested, arg, serde),
    shape!("defaults", Defaults, arg, serde),
    shape!("all-default", AllDefault, arg, serde),
    shape!("patch", Patch, arg, serde),
    shape!("renamed", Renamed, arg, serde),
    shape!("renamed-one-way", RenamedOneWay, arg, serde),
    shape!("skips", Skips, arg, serde),
    shape!("aliased", Aliased, arg, serde),
    shape!("transparent", Transparent, arg, serde),
    shape!("closed", Closed, arg, serde),
    shape!("self-tagged", SelfTagged, arg, serde),
    shape!("even", Even),
    shape!("with-paging", WithPaging, arg, serde),
    shape!("maybe-paging", MaybePaging, arg, serde),
    shape!("two-optional", TwoOptional, arg, serde),
    shape!("twice-flattened", TwiceFlattened, arg, serde),
    shape!("with-rest", WithRest, arg, serde),
    shape!("with-action", WithAction, arg, serde),
    shape!("maybe-action", MaybeAction, arg, serde),
    shape!("with-external", WithExternal, arg, serde),
    shape!("with-untagged", WithUntagged, arg, serde),
    shape!("two-enums", TwoEnums, arg, serde),
    shape!("optional", Option<Paging>, serde),
    shape!("generic", Page<Point>, arg, serde),
    shape!("generic-of-enum", Page<Action>, arg, serde),
    shape!("tree", Tree, arg, serde),
    shape!("chain", Chain, arg, serde),
    shape!("mutual", Folder, arg, serde),
    shape!("narrow", Narrow, arg, serde),
    shape!("wide", Wide, arg),
    shape!("unsigned", u128),
    shape!("signed-list", Vec<i128>),
    shape!("floats", Floats, arg, serde),
    shape!("single", f32),
    shape!("times", Times, arg, serde),
    shape!("moment", DateTime<Utc>),
    shape!("addresses", Addresses, arg, serde),
    shape!("letter", char),
    shape!("non-zero", NonZeroU16),
    shape!("duration", Duration, arg, serde),
    shape!("tuple", (u8, String, Option<bool>)),
    shape!("array", [i16; 3]),
    shape!("set", BTreeSet<u8>),
    shape!("bound", Bound<u8>, serde),
    shape!("any", Value),
    shape!("text-keys", BTreeMap<String, Point>, arg, serde),
    shape!("number-keys", BTreeMap<u32, String>, arg),
    shape!("signed-keys", BTreeMap<i8, bool>, arg),
    shape!("uuid-keys", BTreeMap<Uuid, u8>, arg, serde),
    shape!("enum-keys", Palette, arg, serde),
    shape!("colour", Colour),
    shape!("documented", Documented),
    shape!("external", External, serde),
    shape!("external-with-data", ExternalWithData, arg, serde),
    shape!("action", Action, arg, serde),
    shape!("figure", Figure, arg, serde),
    shape!("tagged-closed", TaggedClosed, arg, serde),
    shape!("tagged-denying", TaggedDenying, arg),
    shape!("tagged-map", TaggedMap, arg, serde),
    shape!("tagged-twice", TaggedTwice, arg, serde),
    shape!("tagged-external", TaggedExternal, arg, serde),
    shape!("tagged-paging", TaggedPaging, arg, serde),
    shape!("expression", Expression, arg, serde),
    shape!("with-other", WithOther, arg, serde),
    shape!("plain-other", PlainOther),
    shape!("adjacent", Adjacent, arg, serde),
    shape!("untagged", Untagged),
    shape!("overlapping", Overlapping, arg, serde),
    shape!("overlapping-list", Vec<Overlapping>),
    shape!("one-or-many", OneOrMany<Point>),
    shape!("day-or-note", DayOrNote, arg, serde),
    shape!("json", Json),
    shape!("partly-tagged", PartlyTagged, arg, serde),
    shape!("renamed-fields", RenamedFields, arg, serde),
];
