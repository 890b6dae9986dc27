//! The templates' own filters.

use std::fmt::Display;
use std::time::SystemTime;

use askama::filters::{Html, Safe, escape};
use helve_core::redact::Redactor;

/// The key under which a template is given the [`Redactor`].
pub(super) const REDACTOR: &str = "redactor";

/// For text that a tool, a model, a file or a person wrote. Names and ids go without, as links and forms need them.
#[askama::filter_fn]
pub(super) fn redacted(text: impl Display, values: &dyn askama::Values) -> askama::Result<String> {
    let redactor: &Redactor = askama::get_value(values, REDACTOR)?;
    Ok(redactor.text(&text.to_string()).into_owned())
}

/// Like `redacted`, and what is between backticks is set as code.
#[askama::filter_fn]
pub(super) fn prose(text: impl Display, values: &dyn askama::Values) -> askama::Result<Safe<String>> {
    let redactor: &Redactor = askama::get_value(values, REDACTOR)?;
    let escaped = escape(redactor.text(&text.to_string()), Html)?.to_string();
    let (mut html, mut rest) = (String::new(), escaped.as_str());
    while let Some((before, after)) = rest.split_once('`')
        && let Some((code, after)) = after.split_once('`')
    {
        html += &format!("{before}<code>{code}</code>");
        rest = after;
    }
    Ok(Safe(html + rest))
}

/// A moment in UTC, which the page's script puts into the reader's own time.
#[askama::filter_fn]
pub(super) fn time(moment: &SystemTime, _: &dyn askama::Values) -> askama::Result<Safe<String>> {
    let exact = humantime::format_rfc3339_seconds(*moment).to_string();
    Ok(Safe(format!(r#"<time datetime="{exact}">{}</time>"#, exact.replace('T', " ").replace('Z', " UTC"))))
}
