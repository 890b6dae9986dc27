//! Types for settings that say how they are entered.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

/// A credential. It prints as `[redacted]` and can't be serialised.
///
/// The runtime also removes the values of an extension's secrets from results, progress and logs.
///
/// ```
/// let token = helve::Secret::new("hunter2");
/// assert_eq!(format!("{token:?}"), "[redacted]");
/// assert_eq!(token.expose(), "hunter2");
/// ```
#[derive(Clone)]
pub struct Secret(Arc<str>);

impl Secret {
    /// Wraps a value.
    pub fn new(value: impl AsRef<str>) -> Self {
        Self(value.as_ref().into())
    }

    /// The value, for handing to the service that wants it.
    #[inline]
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

macro_rules! setting {
    ($type:ident($inner:ty), $wrap:expr, $schema:tt) => {
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$inner>::deserialize(deserializer).map($wrap)
            }
        }

        impl JsonSchema for $type {
            #[inline]
            fn inline_schema() -> bool {
                true
            }

            #[inline]
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            #[inline]
            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
    ($(#[$doc:meta])+ $type:ident($inner:ty) -> $target:ty, $schema:tt) => {
        $(#[$doc])+
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct $type($inner);

        setting!($type($inner), Self, $schema);

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.0.serialize(serializer)
            }
        }

        impl From<$inner> for $type {
            #[inline]
            fn from(value: $inner) -> Self {
                Self(value)
            }
        }

        impl Deref for $type {
            type Target = $target;

            #[inline]
            fn deref(&self) -> &$target {
                &self.0
            }
        }
    };
}

setting!(Secret(String), Secret::new, { "type": "string", "writeOnly": true });

setting! {
    /// Text of several lines.
    Multiline(String) -> str, { "type": "string", "x-input": "multiline" }
}

setting! {
    /// The id of something that the extension's `#[connect]` found.
    Choice(String) -> str, { "type": "string", "x-input": "choice" }
}

setting! {
    /// A program and its arguments. In a folder that needs trust, a change to it needs trust again.
    CommandLine(Vec<String>) -> [String],
    { "type": "array", "items": { "type": "string" }, "minItems": 1, "x-input": "command" }
}
