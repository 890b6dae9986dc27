use std::collections::BTreeMap;

use chrono::NaiveDate;

use crate::shape::derived;
use crate::structs::{Circle, Closed, Marker, MaybePaging, Point, Town};

derived! {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "snake_case")]
    pub enum Colour { Red, #[serde(alias = "lime")] Green, DeepBlue }

    pub enum Documented {
        /// The first.
        One,
        /// The second.
        Two,
    }

    pub enum External { Unit, Newtype(u32), Tuple(u8, String), Struct { a: u8, b: Option<String> }, Holds(Point) }
    pub enum ExternalWithData { #[serde(alias = "Dot")] At(Point), Size { width: u8 }, Named(String) }

    #[serde(tag = "action", rename_all = "lowercase")]
    pub enum Action { #[serde(alias = "halt")] Stop, Wait { seconds: u32 }, Go { to: String, seconds: Option<u32> } }

    #[serde(tag = "kind", rename_all = "lowercase")]
    pub enum Figure { Circle(Circle), Point(Point), Nothing(Marker), Town(Town) }

    #[serde(tag = "kind")]
    pub enum TaggedClosed { Closed(Closed), Day { on: NaiveDate } }

    #[serde(tag = "kind", deny_unknown_fields)]
    pub enum TaggedDenying { Left { a: u8 }, Right { b: Option<u8> } }

    #[serde(tag = "kind")]
    pub enum TaggedMap { Counts(BTreeMap<String, u8>), Nothing }

    #[serde(tag = "group")]
    pub enum TaggedTwice { Action(Action), Figure(Figure), Neither }

    #[serde(tag = "group")]
    pub enum TaggedExternal { Choice(External), Colour(Colour) }

    #[serde(tag = "kind")]
    pub enum TaggedPaging { Search(MaybePaging), Many { searches: Vec<MaybePaging> } }

    #[serde(tag = "op")]
    pub enum Expression { Number { value: i32 }, Not(Box<Operand>), Sum { terms: Vec<Expression> } }
    pub struct Operand { of: Expression }

    #[serde(tag = "event")]
    pub enum WithOther { Opened { id: u8 }, #[serde(other)] Unknown }

    #[serde(rename_all = "lowercase")]
    pub enum PlainOther { Known, #[serde(other)] Unknown }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Unit, Newtype(u32), Tuple(u8, String), Struct { a: u8, b: Option<String> }, Holds(Point) }

    #[serde(untagged)]
    pub enum Untagged { Unit, Newtype(u32), Tuple(u8, String), Struct { a: u8, b: Option<String> }, Holds(Point) }

    #[serde(untagged)]
    pub enum Overlapping { Short { a: u8 }, Long { a: u8, b: String }, Other { c: bool, b: Option<String> } }

    #[serde(untagged)]
    pub enum OneOrMany<T> { One(T), Many(Vec<T>) }

    #[serde(untagged)]
    pub enum DayOrNote { Day { when: NaiveDate }, Note { when: String, note: Option<String> } }

    #[serde(untagged)]
    pub enum Json { Flag(bool), Text(String), List(Vec<Json>), Object(BTreeMap<String, Json>) }

    #[serde(tag = "kind")]
    pub enum PartlyTagged { Known { id: u8 }, #[serde(untagged)] Free { note: String } }

    #[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
    pub enum RenamedFields { FirstOne { start_at: u8 }, #[serde(skip)] _Hidden, SecondOne { end_at: u8 } }
}
