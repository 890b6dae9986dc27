//! Approvals and a tool's questions as MCP's forms.

use helve::Question;
use helve_core::pipeline::{Answer, ApprovalRequest};
use helve_core::{diffs, text};
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Value, json};

pub(crate) struct Form {
    /// Its name among the questions of an `input_required` result.
    pub(crate) key: String,
    pub(crate) request: ElicitRequestParams,
}

impl Form {
    pub(crate) fn of_approval(request: &ApprovalRequest) -> Option<Self> {
        let (preview, tool) = (request.preview(), request.tool());
        let message = match request.diffs() {
            [] => format!("{preview}\n\nRun `{tool}` with {:#}?", request.args()),
            changes => format!("{preview}\n\n{}\nRun `{tool}`?", diffs::unified(changes)),
        };
        Self::new("approval".to_owned(), &text::printable(&message), confirmation())
    }

    pub(crate) fn of_question(question: &Question) -> Option<Self> {
        let (prompt, schema) = match question {
            Question::Confirm(prompt) => (prompt, confirmation()),
            Question::Select(prompt, options) => {
                (prompt, one_field("answer", json!({ "type": "string", "enum": options })))
            }
            Question::Input(prompt) => (prompt, one_field("answer", json!({ "type": "string" }))),
            Question::Form(prompt, schema) => return Self::new(key_of(schema), prompt, schema.clone()),
            _ => return None,
        };
        Self::new("question".to_owned(), prompt, schema)
    }

    fn new(key: String, message: &str, schema: Value) -> Option<Self> {
        let read = serde_json::from_value(schema).inspect_err(|error| tracing::warn!("MCP has no such form: {error}"));
        let (message, requested_schema) = (message.to_owned(), read.ok()?);
        Some(Self {
            key,
            request: ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema },
        })
    }
}

fn one_field(name: &str, field: Value) -> Value {
    json!({ "type": "object", "properties": { name: field }, "required": [name] })
}

fn confirmation() -> Value {
    one_field("ok", json!({ "type": "boolean", "title": "Go ahead" }))
}

/// The name of the form's type, in snake case.
fn key_of(schema: &Value) -> String {
    let mut key = String::new();
    for letter in schema["title"].as_str().unwrap_or("form").chars() {
        if letter.is_uppercase() && !key.is_empty() {
            key.push('_');
        }
        key.extend(letter.to_lowercase());
    }
    key
}

/// Accepting the form is not enough, as some clients do that by themselves.
fn is_yes(answer: &ElicitResult) -> bool {
    answer.action == ElicitationAction::Accept && answer.content.as_ref().is_some_and(|form| form["ok"] == true)
}

pub(crate) fn approval_in(answer: &ElicitResult) -> Answer {
    if is_yes(answer) { Answer::Once } else { Answer::No }
}

/// The answer as a user interface gives it.
pub(crate) fn answer_in(answer: ElicitResult, question: &Question) -> Option<String> {
    if let Question::Confirm(_) = question {
        return Some(if is_yes(&answer) { "yes" } else { "no" }.into());
    }
    let fields = (answer.action == ElicitationAction::Accept).then(|| answer.content.unwrap_or_else(|| json!({})))?;
    match question {
        Question::Form(..) => Some(fields.to_string()),
        _ => fields["answer"].as_str().map(str::to_owned),
    }
}
