//! Generates a getter and a `with_…` builder for each private field of a plain value type.

macro_rules! properties {
    ($($(#[$doc:meta])+ $kind:ident $field:ident $(/ $with:ident)? $(: $type:ty)?;)*) => {
        $(properties!(@$kind [$(#[$doc])+] $field [$($with)?] $($type)?);)*
    };
    (@text [$($doc:tt)*] $field:ident [$($with:ident)?]) => {
        properties!(@get [$($doc)*] $field, &str, |this| &this.$field);
        $(properties!(@set $field $with, impl Into<String>, |value| Into::<String>::into(value).into());)?
    };
    (@maybe_text [$($doc:tt)*] $field:ident [$($with:ident)?]) => {
        properties!(@get [$($doc)*] $field, Option<&str>, |this| this.$field.as_deref());
        $(properties!(@set $field $with, impl Into<String>, |value| Some(value.into()));)?
    };
    (@copy [$($doc:tt)*] $field:ident [$($with:ident)?] $type:ty) => {
        properties!(@get [$($doc)*] $field, $type, |this| this.$field);
        $(properties!(@set $field $with, $type, |value| value);)?
    };
    (@maybe_copy [$($doc:tt)*] $field:ident [$($with:ident)?] $type:ty) => {
        properties!(@get [$($doc)*] $field, Option<$type>, |this| this.$field);
        $(properties!(@set $field $with, $type, |value| Some(value));)?
    };
    (@value [$($doc:tt)*] $field:ident [$($with:ident)?] $type:ty) => {
        properties!(@get [$($doc)*] $field, &$type, |this| &this.$field);
        $(properties!(@set $field $with, $type, |value| value);)?
    };
    (@maybe [$($doc:tt)*] $field:ident [$($with:ident)?] $type:ty) => {
        properties!(@get [$($doc)*] $field, Option<&$type>, |this| this.$field.as_ref());
        $(properties!(@set $field $with, impl Into<$type>, |value| Some(value.into()));)?
    };
    (@list [$($doc:tt)*] $field:ident [$($with:ident)?] $type:ty) => {
        properties!(@get [$($doc)*] $field, &[$type], |this| &this.$field);
        $(properties!(@set $field $with, impl IntoIterator<Item = impl Into<$type>>,
            |value| value.into_iter().map(Into::into).collect());)?
    };
    (@maybe_list [$($doc:tt)*] $field:ident [$($with:ident)?] $type:ty) => {
        properties!(@get [$($doc)*] $field, Option<&[$type]>, |this| this.$field.as_deref());
        $(properties!(@set $field $with, impl IntoIterator<Item = impl Into<$type>>,
            |value| Some(value.into_iter().map(Into::into).collect()));)?
    };
    (@get [$($doc:tt)*] $field:ident, $type:ty, |$this:ident| $body:expr) => {
        $($doc)*
        #[inline]
        pub fn $field(&self) -> $type {
            let $this = self;
            $body
        }
    };
    (@set $field:ident $with:ident, $type:ty, |$value:ident| $body:expr) => {
        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        #[inline]
        #[must_use]
        pub fn $with(mut self, $value: $type) -> Self {
            self.$field = $body;
            self
        }
    };
}

/// Gives a fieldless enum the names by which settings and the command line know its values.
macro_rules! named {
    ($type:ident { $($variant:ident = $name:literal),* $(,)? }) => {
        impl $type {
            /// Every value.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name used in settings and on the command line.
            #[inline]
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }
        }

        impl std::fmt::Display for $type {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            #[inline]
            fn from_str(name: &str) -> $crate::Result<Self> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err($crate::Error::msg(format_args!(
                        "`{name}` is not one of: {}",
                        [$($name),*].join(", ")
                    ))),
                }
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            #[inline]
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            #[inline]
            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "enum": [$($name),*] })
            }
        }
    };
}

/// `Debug` for a type that holds closures or handles, showing only the fields named.
macro_rules! opaque_debug {
    ($type:ident $(, $field:ident)*) => {
        impl std::fmt::Debug for $type {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($type))
                    $(.field(stringify!($field), &self.$field))*
                    .finish_non_exhaustive()
            }
        }
    };
}
