//! Warns of a key of `#[arg]` that doesn't suit one of std's types. Any other type is left to `check`.
//!
//! A macro can't warn, but the use of a deprecated constant does.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Known;
use crate::{ReadPath, WritePath};

/// What a type is in JSON.
#[derive(Clone, Copy)]
pub enum JsonForm {
    Unknown,
    Boolean,
    Integer { least: i128, most: i128 },
    Number,
    Text,
    List,
    Map,
}

/// What a key of `#[arg]` says of a parameter.
#[derive(Clone, Copy)]
pub enum ArgKey {
    BooleanDefault,
    IntegerDefault(i128),
    FractionDefault,
    TextDefault,
    ListDefault,
    Bound,
    Length,
    Pattern,
}

impl JsonForm {
    pub const fn allows(self, key: ArgKey) -> bool {
        match (self, key) {
            (Self::Unknown, _) => true,
            (Self::Integer { least, most }, ArgKey::IntegerDefault(value)) => least <= value && value <= most,
            (_, ArgKey::IntegerDefault(_) | ArgKey::FractionDefault) => matches!(self, Self::Number),
            (_, ArgKey::BooleanDefault) => matches!(self, Self::Boolean),
            (_, ArgKey::TextDefault | ArgKey::Pattern) => matches!(self, Self::Text),
            (_, ArgKey::ListDefault) => matches!(self, Self::List),
            (_, ArgKey::Bound) => matches!(self, Self::Integer { .. } | Self::Number),
            (_, ArgKey::Length) => matches!(self, Self::Text | Self::List | Self::Map),
        }
    }
}

pub trait StdType {
    const FORM: JsonForm;
}

impl<T: StdType> Known<T> {
    pub const FORM: JsonForm = T::FORM;
}

macro_rules! std_types {
    ($($form:expr => $([$($generics:tt)*] $type:ty),+;)*) => {$($(
        impl<$($generics)*> StdType for $type {
            const FORM: JsonForm = $form;
        }
    )+)*};
}

std_types! {
    JsonForm::Boolean => [] bool;
    JsonForm::Number => [] f32, [] f64;
    JsonForm::Integer { least: 0, most: i128::MAX } => [] u128;
    JsonForm::Text => [] char, [] str, [] String, [] Path, [] PathBuf, [] ReadPath, [] WritePath;
    JsonForm::List => [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>, [T] BTreeSet<T>, [T, S] HashSet<T, S>;
    JsonForm::Map => [K, V] BTreeMap<K, V>, [K, V, S] HashMap<K, V, S>;
    T::FORM => [T: StdType] Option<T>, [T: StdType + ?Sized] &T, [T: StdType + ?Sized] Box<T>, [T: StdType + ?Sized] Arc<T>;
    T::FORM => [T: StdType + ToOwned + ?Sized] Cow<'_, T>;
}

macro_rules! integers {
    ($($type:ty),*) => {$(std_types! {
        JsonForm::Integer { least: <$type>::MIN as i128, most: <$type>::MAX as i128 } => [] $type;
        JsonForm::Integer { least: Self::MIN.get() as i128, most: Self::MAX.get() as i128 } => [] NonZero<$type>;
    })*};
}

integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize);

/// Has a constant for each kind of key, which is deprecated if the key doesn't suit its parameter.
pub struct Arg<const SUITS: bool>;

impl Arg<true> {
    pub const DEFAULT: () = ();
    pub const BOUND: () = ();
    pub const LENGTH: () = ();
    pub const PATTERN: () = ();
}

impl Arg<false> {
    #[deprecated = "this default is no value of the parameter's type, so a call that leaves the argument out fails; change the default or the type"]
    pub const DEFAULT: () = ();
    #[deprecated = "`min` and `max` are for numbers, so this tool can't be called; text, lists and maps take `min_len` and `max_len`"]
    pub const BOUND: () = ();
    #[deprecated = "`min_len` and `max_len` are for text, lists and maps, so this tool can't be called; numbers take `min` and `max`"]
    pub const LENGTH: () = ();
    #[deprecated = "`pattern` is for text, so this tool can't be called; remove it, or take `&str`"]
    pub const PATTERN: () = ();
}
