//! What is amiss in settings that can still be used.

use std::fmt;

use crate::text::{nearest, printable, shortened, unknown};

#[derive(Clone, Debug)]
pub enum Warning {
    UnknownKey(UnknownKey),
    /// It isn't named: a secret that was pasted on the wrong side of the colon is a key.
    UnknownSecret {
        place: String,
        nearest: Option<String>,
    },
    /// `locked` names a setting that the extension doesn't have.
    UnknownLock {
        place: String,
        key: String,
        known: Vec<String>,
    },
    Locked {
        place: String,
        key: String,
    },
}

impl Warning {
    pub(super) fn suggests_a_name(&self) -> bool {
        match self {
            Self::UnknownKey(UnknownKey { nearest, .. }) | Self::UnknownSecret { nearest, .. } => nearest.is_some(),
            Self::UnknownLock { key, known, .. } => !nearest(key, known.iter().map(String::as_str)).is_empty(),
            Self::Locked { .. } => false,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownKey(key) => key.fmt(f),
            Self::UnknownSecret { place, nearest } => {
                write!(f, "{place}: an unknown key is ignored{}", suggestion(nearest.as_deref()))
            }
            Self::UnknownLock { place, key, known } => {
                write!(f, "{place}: `locked`: {}", unknown("setting", key, known.iter().map(String::as_str)))
            }
            Self::Locked { place, key } => {
                write!(f, "{place}: `{key}` is locked in capabilities.json, so this is ignored")
            }
        }
    }
}

/// A key that the type doesn't have.
#[derive(Clone, Debug)]
pub struct UnknownKey {
    pub(super) place: String,
    pub(super) path: Vec<String>,
    pub(super) nearest: Option<String>,
    pub(super) fate: UnknownKeys,
}

/// What a format makes of keys that it doesn't have.
#[derive(Clone, Copy, Debug)]
pub enum UnknownKeys {
    Ignored,
    /// The caller takes each as a fault, and may list it beside faults of its own.
    NotAllowed,
}

impl fmt::Display for UnknownKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fate = match self.fate {
            UnknownKeys::Ignored => "is ignored",
            UnknownKeys::NotAllowed => "is not allowed",
        };
        let (path, hint) = (self.path.join("."), suggestion(self.nearest.as_deref()));
        write!(f, "{}: the unknown key `{}` {fate}{hint}", self.place, printable(&shortened(&path, 100)))
    }
}

fn suggestion(nearest: Option<&str>) -> String {
    nearest.map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}
