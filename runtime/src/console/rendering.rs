//! Templates and values as text.

use std::any::Any;

use askama::Template;
use helve_core::redact::Redactor;
use helve_core::text::printable;
use serde_json::Value;

use super::filters;
use crate::Agent;

pub(super) fn html(agent: &Agent, template: &impl Template) -> askama::Result<String> {
    let redactor: &Redactor = &agent.core().linked.redactor;
    template.render_with_values(&(filters::REDACTOR, redactor as &dyn Any))
}

pub(super) fn pretty(value: &Value) -> String {
    printable(&format!("{value:#}")).into_owned()
}
