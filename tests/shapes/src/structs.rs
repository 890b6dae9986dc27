use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use serde::{Deserialize, Deserializer};

use crate::enums::{Action, Colour, External, Overlapping, WithOther};
use crate::shape::derived;

derived! {
    pub struct Point { pub x: i32, pub y: i32 }
    pub struct Circle { pub radius: f64, pub label: Option<String> }
    pub struct Empty {}
    pub struct Marker;
    pub struct Metres(f64);
    pub struct Pair(u8, String);
    pub struct Nested { start: Point, via: Vec<Point>, end: Option<Point> }

    pub struct Defaults {
        #[serde(default)]
        count: u32,
        #[serde(default = "five")]
        limit: Option<u32>,
        #[serde(default)]
        tags: Vec<String>,
    }

    #[derive(Default)]
    #[serde(default)]
    pub struct AllDefault { depth: u8, name: String }

    pub struct Patch {
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        #[allow(clippy::option_option, reason = "it is the shape under test")]
        due: Option<Option<String>>,
        /// Its schema takes null, and its type doesn't.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        title: Option<String>,
    }

    #[serde(rename_all = "camelCase")]
    pub struct Renamed {
        first_name: String,
        #[serde(rename = "type")]
        kind: u8,
    }

    pub struct RenamedOneWay {
        #[serde(rename(serialize = "out", deserialize = "in"))]
        way: u8,
    }

    pub struct Skips {
        kept: u8,
        #[serde(skip)]
        _never: u8,
        #[serde(skip_deserializing)]
        computed: u8,
        #[serde(skip_serializing, default)]
        _hidden: u8,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        notes: Vec<String>,
    }

    pub struct Aliased {
        #[serde(alias = "userName", alias = "login")]
        #[schemars(length(max = 8))]
        user_name: String,
        #[serde(alias = "homeTown")]
        home_town: Option<Town>,
    }

    pub struct Town {
        #[serde(alias = "zipCode")]
        zip_code: u32,
    }

    #[serde(transparent)]
    pub struct Transparent { inner: Point }

    #[serde(deny_unknown_fields)]
    pub struct Closed { name: String, size: Option<u16> }

    #[serde(tag = "type")]
    pub struct SelfTagged { name: String }

    #[derive(Clone)]
    #[serde(try_from = "u32", into = "u32")]
    pub struct Even(u32);

    pub struct Paging { offset: u32, limit: u32 }
    pub struct Period { from: NaiveDate, days: Option<u8> }

    pub struct WithPaging { query: String, #[serde(flatten)] paging: Paging }
    pub struct MaybePaging { query: String, #[serde(flatten)] paging: Option<Paging> }
    pub struct TwoOptional { #[serde(flatten)] paging: Option<Paging>, #[serde(flatten)] period: Option<Period> }
    pub struct TwiceFlattened { id: u8, #[serde(flatten)] rest: WithPaging }
    pub struct WithRest { id: u8, #[serde(alias = "nickName")] nick: Option<String>, #[serde(flatten)] rest: BTreeMap<String, i64> }
    pub struct WithAction { id: u8, #[serde(flatten)] action: Action }
    pub struct MaybeAction { id: u8, #[serde(flatten)] action: Option<Action> }
    pub struct WithExternal { id: u8, #[serde(flatten)] choice: External }
    pub struct WithUntagged { id: u8, #[serde(flatten)] choice: Overlapping }
    pub struct TwoEnums { #[serde(flatten)] action: Action, #[serde(flatten)] event: WithOther }

    pub struct Page<T> { items: Vec<T>, next: Option<T> }
    pub struct Tree { name: String, #[serde(default)] children: Vec<Tree> }
    pub struct Chain { link: u8, next: Option<Box<Chain>> }
    pub struct Folder { files: Vec<File> }
    pub struct File { size: u32, inside: Option<Folder> }

    pub struct Narrow { tiny: i8, small: u16, medium: i32, large: u64, signed: i64 }
    pub struct Wide { unsigned: u128, signed: Option<i128> }
    pub struct Floats { single: f32, double: f64, maybe: Option<f32> }
    pub struct Times { at: DateTime<Utc>, day: NaiveDate, local: Option<NaiveDateTime>, time: Option<NaiveTime> }
    pub struct Addresses { id: uuid::Uuid, page: url::Url, host: Option<std::net::IpAddr> }
    pub struct Palette { by_colour: BTreeMap<Colour, Point>, first: Option<Colour> }
}

fn five() -> Option<u32> {
    Some(5)
}

fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(given: D) -> Result<Option<T>, D::Error> {
    T::deserialize(given).map(Some)
}

impl TryFrom<u32> for Even {
    type Error = &'static str;

    fn try_from(number: u32) -> Result<Self, Self::Error> {
        number.is_multiple_of(2).then_some(Self(number)).ok_or("an even number is needed")
    }
}

impl From<Even> for u32 {
    fn from(even: Even) -> Self {
        even.0
    }
}
