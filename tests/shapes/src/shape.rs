//! The tools of one shape, and what serde_json alone makes of it.

use std::fmt::Debug;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub struct Shape {
    /// That of its extension.
    pub name: &'static str,
    pub usages: &'static [Usage],
    /// What serde_json writes for the value that this text is, if it is one. The tool `written` returns that value.
    pub written: fn(&str) -> Option<String>,
    pub schema: fn() -> Value,
}

/// A tool that takes the shape, and answers with the `Debug` form of what it got.
pub struct Usage {
    pub tool: &'static str,
    /// What serde_json makes of the tool's arguments.
    pub read: fn(&str) -> Option<Read>,
    /// The schema of the arguments as schemars derives it.
    pub schema: fn() -> Value,
}

#[derive(PartialEq)]
pub struct Read {
    pub debug: String,
    /// The arguments as serde_json writes them again.
    pub written: String,
}

/// The arguments of a tool with one parameter, `value`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Named<T> {
    value: T,
}

impl<T: Debug> Debug for Named<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(f)
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Around<T> {
    outer: u8,
    #[serde(flatten)]
    inner: T,
}

impl Usage {
    pub(crate) const fn of<T: Debug + Serialize + DeserializeOwned + JsonSchema>(tool: &'static str) -> Self {
        let read = |text: &str| {
            let value: T = serde_json::from_str(text).ok()?;
            Some(Read { debug: format!("{value:?}"), written: serde_json::to_string(&value).unwrap_or_default() })
        };
        Self { tool, read, schema: schema::<T> }
    }
}

pub(crate) fn schema<T: JsonSchema>() -> Value {
    schemars::schema_for!(T).to_value()
}

pub(crate) fn written<T: Serialize + DeserializeOwned>(text: &str) -> Option<String> {
    serde_json::to_string(&serde_json::from_str::<T>(text).ok()?).ok()
}

/// Declares a shape's extension. After the type come the ways in which it can be flattened: `arg` and `serde`.
macro_rules! shape {
    ($name:literal, $type:ty $(, $way:ident)*) => {{
        #[helve::extension(name = $name)]
        struct Tools;

        $crate::shape::shape!(@tools $type, [] $($way)*);

        $crate::Shape {
            name: $name,
            usages: &const { [$crate::Usage::of::<$crate::shape::Named<$type>>("named") $(, $crate::shape::shape!(@usage $type, $way))*] },
            written: $crate::shape::written::<$type>,
            schema: $crate::shape::schema::<$type>,
        }
    }};
    (@usage $type:ty, arg) => { $crate::Usage::of::<$type>("flattened") };
    (@usage $type:ty, serde) => { $crate::Usage::of::<$crate::shape::Named<$crate::shape::Around<$type>>>("around") };
    (@tools $type:ty, [$($tools:tt)*] arg $($rest:ident)*) => {
        $crate::shape::shape!(@tools $type, [
            $($tools)*
            /// Takes its fields.
            #[tool(read_only)]
            async fn flattened(&self, #[arg(flatten)] value: $type) -> String {
                format!("{value:?}")
            }
        ] $($rest)*);
    };
    (@tools $type:ty, [$($tools:tt)*] serde $($rest:ident)*) => {
        $crate::shape::shape!(@tools $type, [
            $($tools)*
            /// Takes a struct into which it is flattened.
            #[tool(read_only)]
            async fn around(&self, value: $crate::shape::Around<$type>) -> String {
                format!("{value:?}")
            }
        ] $($rest)*);
    };
    (@tools $type:ty, [$($tools:tt)*]) => {
        #[helve::extension]
        impl Tools {
            $($tools)*

            /// Takes it.
            #[tool(read_only)]
            async fn named(&self, value: $type) -> String {
                format!("{value:?}")
            }

            /// Returns it.
            #[tool(read_only)]
            async fn written(&self, text: &str) -> serde_json::Result<$type> {
                serde_json::from_str(text)
            }
        }
    };
}

pub(crate) use shape;

/// Derives all that a shape needs for each item.
macro_rules! derived {
    ($($item:item)*) => {$(
        #[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $item
    )*};
}

pub(crate) use derived;
