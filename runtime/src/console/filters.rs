//! The templates' own filters.

use std::fmt::Display;

use helve_core::redact::Redactor;

/// The key under which a template is given the [`Redactor`].
pub(super) const REDACTOR: &str = "redactor";

/// For text that a tool, a model, a file or a person wrote. Names and ids go without, as links and forms need them.
#[askama::filter_fn]
pub(super) fn redacted(text: impl Display, values: &dyn askama::Values) -> askama::Result<String> {
    let redactor: &Redactor = askama::get_value(values, REDACTOR)?;
    Ok(redactor.text(&text.to_string()).into_owned())
}
