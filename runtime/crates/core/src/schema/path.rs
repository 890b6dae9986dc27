//! The way to a place in a value.

use serde_json::Value;

use crate::text::{printable, shortened};

#[derive(Clone, PartialEq)]
pub(super) enum Step {
    Field(String),
    Item(usize),
}

impl Step {
    pub(super) fn text(&self) -> String {
        match self {
            Self::Field(name) => name.clone(),
            Self::Item(index) => index.to_string(),
        }
    }
}

/// Such as `` `ids[1].name` ``.
pub(super) fn shown(path: &[Step]) -> String {
    if path.is_empty() {
        return "as a whole".to_owned();
    }
    let steps = path.iter().enumerate().map(|(position, step)| match step {
        Step::Field(name) => format!("{}{}", if position == 0 { "" } else { "." }, shortened(name, 80)),
        Step::Item(index) => format!("[{index}]"),
    });
    format!("`{}`", printable(&steps.collect::<String>()).replace('\n', "\\n"))
}

pub(super) fn follow<'v>(value: &'v mut Value, path: &[Step]) -> Option<&'v mut Value> {
    path.iter().try_fold(value, |value, step| match step {
        Step::Field(name) => value.get_mut(name),
        Step::Item(index) => value.get_mut(index),
    })
}
