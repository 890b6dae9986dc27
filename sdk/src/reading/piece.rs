//! What a reader reads: JSON as it was given, or an edited form of it.

use std::borrow::Cow;

use serde::de::Unexpected;
use serde_json::{Number, Value, map};

/// Unlike a `Value`, it can borrow its parts, and an object can have a key twice.
#[derive(Clone)]
pub enum Piece<'de> {
    Given(&'de Value),
    Null,
    Flag(bool),
    Number(Number),
    Text(Cow<'de, str>),
    List(Vec<Self>),
    Object(Vec<(Cow<'de, str>, Self)>),
    /// What no type takes, so a type that looks at it complains.
    Unreadable,
}

/// A borrowed piece, or the key of an object.
#[derive(Clone, Copy)]
pub(super) enum Source<'s, 'de> {
    Given(&'de Value),
    Edited(&'s Piece<'de>),
    Key(Text<'s, 'de>),
}

#[derive(Clone, Copy)]
pub(super) enum Text<'s, 'de> {
    /// The parameter may keep a reference to it.
    Lent(&'de str),
    Passing(&'s str),
}

pub(super) enum Shape<'s, 'de> {
    Null,
    Flag(bool),
    Number(&'s Number),
    Text(Text<'s, 'de>),
    Key(Text<'s, 'de>),
    List(Items<'s, 'de>),
    Object(Entries<'s, 'de>),
    Unreadable,
}

pub(super) enum Items<'s, 'de> {
    Given(std::slice::Iter<'de, Value>),
    Edited(std::slice::Iter<'s, Piece<'de>>),
}

pub(super) enum Entries<'s, 'de> {
    Given(map::Iter<'de>),
    Edited(std::slice::Iter<'s, (Cow<'de, str>, Piece<'de>)>),
}

impl<'s, 'de> Source<'s, 'de> {
    #[inline]
    pub(super) fn of(piece: &'s Piece<'de>) -> Self {
        match piece {
            Piece::Given(value) => Self::Given(value),
            edited => Self::Edited(edited),
        }
    }

    #[inline]
    pub(super) fn shape(self) -> Shape<'s, 'de> {
        match self {
            Self::Given(Value::Null) => Shape::Null,
            Self::Given(Value::Bool(flag)) => Shape::Flag(*flag),
            Self::Given(Value::Number(number)) => Shape::Number(number),
            Self::Given(Value::String(text)) => Shape::Text(Text::Lent(text)),
            Self::Given(Value::Array(items)) => Shape::List(Items::Given(items.iter())),
            Self::Given(Value::Object(fields)) => Shape::Object(Entries::Given(fields.iter())),
            Self::Key(text) => Shape::Key(text),
            Self::Edited(piece) => Shape::of_edited(piece),
        }
    }
}

impl<'s, 'de> Shape<'s, 'de> {
    fn of_edited(piece: &'s Piece<'de>) -> Self {
        match piece {
            Piece::Given(value) => Source::Given(value).shape(),
            Piece::Null => Self::Null,
            Piece::Flag(flag) => Self::Flag(*flag),
            Piece::Number(number) => Self::Number(number),
            Piece::Text(text) => Self::Text(Text::of(text)),
            Piece::List(items) => Self::List(Items::Edited(items.iter())),
            Piece::Object(entries) => Self::Object(Entries::Edited(entries.iter())),
            Piece::Unreadable => Self::Unreadable,
        }
    }

    pub(super) fn unexpected(&self) -> Unexpected<'s> {
        match self {
            Self::Null => Unexpected::Unit,
            Self::Flag(flag) => Unexpected::Bool(*flag),
            Self::Number(_) => Unexpected::Other("number"),
            Self::Text(text) | Self::Key(text) => Unexpected::Str(text.as_str()),
            Self::List(_) => Unexpected::Seq,
            Self::Object(_) => Unexpected::Map,
            Self::Unreadable => Unexpected::Bytes(&[]),
        }
    }
}

impl<'s, 'de: 's> Text<'s, 'de> {
    fn of(text: &'s Cow<'de, str>) -> Self {
        match text {
            Cow::Borrowed(text) => Self::Lent(text),
            Cow::Owned(text) => Self::Passing(text),
        }
    }

    #[inline]
    pub(super) fn as_str(self) -> &'s str {
        match self {
            Self::Lent(text) => text,
            Self::Passing(text) => text,
        }
    }
}

impl<'s, 'de> Items<'s, 'de> {
    #[inline]
    pub(super) fn next(&mut self) -> Option<Source<'s, 'de>> {
        match self {
            Self::Given(items) => Some(Source::Given(items.next()?)),
            Self::Edited(items) => Some(Source::of(items.next()?)),
        }
    }

    #[inline]
    pub(super) fn left(&self) -> usize {
        match self {
            Self::Given(items) => items.len(),
            Self::Edited(items) => items.len(),
        }
    }
}

impl<'s, 'de> Entries<'s, 'de> {
    #[inline]
    pub(super) fn next(&mut self) -> Option<(Source<'s, 'de>, Source<'s, 'de>)> {
        match self {
            Self::Given(entries) => {
                let (key, value) = entries.next()?;
                Some((Source::Key(Text::Lent(key)), Source::Given(value)))
            }
            Self::Edited(entries) => {
                let (key, value) = entries.next()?;
                Some((Source::Key(Text::of(key)), Source::of(value)))
            }
        }
    }

    #[inline]
    pub(super) fn left(&self) -> usize {
        match self {
            Self::Given(entries) => entries.len(),
            Self::Edited(entries) => entries.len(),
        }
    }
}
