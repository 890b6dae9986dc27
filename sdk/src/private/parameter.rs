//! Which types a tool can take. The marker type keeps the blanket impls apart, and is inferred.

use std::path::PathBuf;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BadArgument, Invocation, SchemaFn};
use crate::reading::{Misfit, Piece, Reader};
use crate::{Call, ReadPath, WritePath};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub struct ParamKind<'de> {
    /// `None` for what the runtime supplies.
    pub schema: Option<SchemaFn>,
    pub facts: fn() -> TypeFacts<'de>,
    pub access: Option<Access>,
}

/// Behind one pointer, because each one in a descriptor adds to every parameter's time to compile.
pub struct TypeFacts<'de> {
    pub is_option: bool,
    /// For `check`, which can't tell a `PathBuf` from a `String` by its schema.
    pub name: &'static str,
    /// Asks the type whether it takes a piece, outside any call.
    pub try_read: fn(&Piece<'de>) -> Result<(), Misfit>,
}

impl<'de> ParamKind<'de> {
    pub const AMBIENT: Self =
        Self { schema: None, facts: || TypeFacts { is_option: false, name: "", try_read: |_| Ok(()) }, access: None };

    pub const fn of<T: Deserialize<'de> + JsonSchema>() -> Self {
        Self { schema: Some(schema_of::<T>), facts: facts_of::<T>, access: None }
    }
}

/// Judges a parameter of a `read_only` tool while compiling.
pub const fn only_reading(kind: ParamKind<'_>) -> ParamKind<'_> {
    assert!(
        !matches!(kind.access, Some(Access::Write)),
        "a `read_only` tool can't take a `WritePath`; remove `read_only`, or take a `ReadPath`"
    );
    kind
}

pub fn schema_of<T: JsonSchema + ?Sized>(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<T>()
}

fn facts_of<'de, T: Deserialize<'de> + JsonSchema>() -> TypeFacts<'de> {
    TypeFacts {
        is_option: T::schema_id().starts_with("Option<"),
        name: std::any::type_name::<T>(),
        try_read: try_read::<T>,
    }
}

fn try_read<'de, T: Deserialize<'de>>(piece: &Piece<'de>) -> Result<(), Misfit> {
    T::deserialize(Reader::of(piece))?;
    Ok(())
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a tool's parameter",
    label = "this type can't be read from JSON with a schema",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type",
    note = "a tool can also take `&str`, `&[T]`, `ReadPath`, `WritePath` and `&Call`",
    note = "if it is state and no argument, keep it in a field of an `#[extension]`, and take `&self`"
)]
pub trait ToolParameter<'a, Marker>: Sized {
    const KIND: ParamKind<'a>;

    fn take(invocation: &'a Invocation, index: usize) -> Result<Self, BadArgument>;
}

pub enum Decoded {}
pub enum Borrowed {}
pub enum Slice {}
pub enum Supplied {}

#[diagnostic::do_not_recommend]
impl<'a, T: Deserialize<'a> + JsonSchema> ToolParameter<'a, Decoded> for T {
    const KIND: ParamKind<'a> = ParamKind::of::<T>();

    fn take(invocation: &'a Invocation, index: usize) -> Result<Self, BadArgument> {
        invocation.decode(index)
    }
}

macro_rules! borrowed {
    ($($marker:ty: $type:ty = $owned:ty => $lend:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: DeserializeOwned + JsonSchema + Send + Sync + 'static> ToolParameter<'a, $marker> for $type {
            const KIND: ParamKind<'a> = ParamKind::of::<$owned>();

            fn take(invocation: &'a Invocation, index: usize) -> Result<Self, BadArgument> {
                Ok($lend(invocation.keep(invocation.decode::<$owned>(index)?)))
            }
        }
    )*};
}

borrowed! {
    Borrowed: &'a T = T => std::convert::identity;
    Borrowed: Option<&'a T> = Option<T> => Option::as_ref;
    Slice: &'a [T] = Vec<T> => Vec::as_slice;
    Slice: Option<&'a [T]> = Option<Vec<T>> => Option::as_deref;
}

#[diagnostic::do_not_recommend]
impl<'a> ToolParameter<'a, Supplied> for &'a Call {
    const KIND: ParamKind<'a> = ParamKind::AMBIENT;

    #[inline]
    fn take(invocation: &'a Invocation, _: usize) -> Result<Self, BadArgument> {
        Ok(&invocation.call)
    }
}

#[diagnostic::do_not_recommend]
impl<'a> ToolParameter<'a, Supplied> for Call {
    const KIND: ParamKind<'a> = ParamKind::AMBIENT;

    #[inline]
    fn take(invocation: &'a Invocation, _: usize) -> Result<Self, BadArgument> {
        Ok(invocation.call.clone())
    }
}

macro_rules! paths {
    ($($path:ty, $access:ident, $wrap:expr;)*) => {$(
        paths!(@one $path, PathBuf, $access, $wrap, |given, open| open(given));
        paths!(@one Option<$path>, Option<PathBuf>, $access, $wrap, |given, open| given.map(open));
        paths!(@one Vec<$path>, Vec<PathBuf>, $access, $wrap, |given, open| given.into_iter().map(open).collect());

        #[diagnostic::do_not_recommend]
        impl<'a> ToolParameter<'a, Supplied> for &'a $path {
            const KIND: ParamKind<'a> = <$path as ToolParameter<'a, Supplied>>::KIND;

            #[inline]
            fn take(invocation: &'a Invocation, index: usize) -> Result<Self, BadArgument> {
                Ok(invocation.keep(<$path as ToolParameter<'a, Supplied>>::take(invocation, index)?))
            }
        }
    )*};
    (@one $type:ty, $json:ty, $access:ident, $wrap:expr, |$given:ident, $open:ident| $convert:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'a> ToolParameter<'a, Supplied> for $type {
            const KIND: ParamKind<'a> = ParamKind { access: Some(Access::$access), ..ParamKind::of::<$json>() };

            #[inline]
            fn take(invocation: &'a Invocation, index: usize) -> Result<Self, BadArgument> {
                let $open = |path: PathBuf| $wrap(ReadPath { path, call: invocation.call.clone() });
                let $given: $json = invocation.decode(index)?;
                Ok($convert)
            }
        }
    };
}

paths! {
    ReadPath, Read, std::convert::identity;
    WritePath, Write, WritePath;
}

/// A parameter written as `_`, which only something that the runtime supplies can be.
#[diagnostic::on_unimplemented(
    message = "a parameter of type `{Self}` needs a name",
    label = "the model would have nothing to call this by",
    note = "name it, with a leading `_` if it is unused"
)]
pub trait Unnamed {
    const KIND: ParamKind<'static> = ParamKind::AMBIENT;
}

#[diagnostic::do_not_recommend]
impl Unnamed for &Call {}
#[diagnostic::do_not_recommend]
impl Unnamed for Call {}

/// The value of `default`, `min` and the like.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be written into a schema",
    note = "derive `serde::Serialize` for it, or give the value as it is written in JSON, such as `\"fast\"`"
)]
pub trait SchemaValue {
    fn json(self) -> Value;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> SchemaValue for T {
    fn json(self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}
