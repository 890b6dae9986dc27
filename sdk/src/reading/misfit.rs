//! Why a type refuses some JSON, and where.

use std::fmt;

use serde::de::{Error, Expected, Unexpected};

use super::trace::{Complaint, ComplaintKind, note_complaint};

#[derive(Debug)]
pub struct Misfit(Box<Details>);

#[derive(Debug)]
struct Details {
    complaint: Complaint,
    positions: Vec<usize>,
    is_of_key: bool,
}

impl Misfit {
    pub(super) fn new(kind: ComplaintKind, message: fmt::Arguments<'_>) -> Self {
        let complaint = Complaint { kind, message: message.to_string() };
        note_complaint(&complaint);
        Self(Box::new(Details { complaint, positions: Vec::new(), is_of_key: false }))
    }

    pub(super) fn of_json(error: serde_json::Error) -> Self {
        Self::new(ComplaintKind::Other, format_args!("{error}"))
    }

    pub(super) fn at(mut self, position: usize) -> Self {
        self.0.positions.insert(0, position);
        self
    }

    pub(super) fn at_key(mut self, position: usize) -> Self {
        self.0.is_of_key = true;
        self.at(position)
    }

    pub fn complaint(&self) -> &Complaint {
        &self.0.complaint
    }

    /// The way in from the parameter, by the positions of fields and items. It ends where serde began to buffer.
    pub fn positions(&self) -> &[usize] {
        &self.0.positions
    }

    /// Whether the field at the last position is refused for its name.
    pub fn is_of_key(&self) -> bool {
        self.0.is_of_key
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.complaint.message)
    }
}

impl std::error::Error for Misfit {}

/// The words are serde_json's.
impl Error for Misfit {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ComplaintKind::Other, format_args!("{message}"))
    }

    fn invalid_type(given: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let text = if let Unexpected::Str(text) = given { Some(text.to_owned()) } else { None };
        let said = serde_json::Error::invalid_type(given, expected);
        Self::new(ComplaintKind::WrongType(text), format_args!("{said}"))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(ComplaintKind::Missing(field), format_args!("missing field `{field}`"))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(ComplaintKind::Repeated(field), format_args!("duplicate field `{field}`"))
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::new(ComplaintKind::UnknownField, format_args!("{}", serde_json::Error::unknown_field(field, expected)))
    }
}
