//! A broken rule, before it is put in a vendor's envelope.

use serde_json::{Value, json};

use crate::api::{Refusal, RefusalKind};
use crate::http::HttpRequest;

pub(crate) type Checked<T = ()> = Result<T, Problem>;

/// The name of what a vendor does wrong in silence, if it does.
pub(crate) type Harm = Option<&'static str>;

pub(crate) struct Problem {
    pub(crate) kind: RefusalKind,
    pub(crate) rule: &'static str,
    pub(crate) status: u16,
    pub(crate) message: String,
    pub(crate) param: Option<String>,
    pub(crate) code: Option<&'static str>,
    /// The error's `type`, where it isn't the vendor's usual one.
    pub(crate) class: Option<&'static str>,
    /// Fields that are added to the error, or replace its own.
    pub(crate) extra: Option<Box<Value>>,
}

impl Problem {
    pub(crate) fn new(kind: RefusalKind, rule: &'static str, message: impl Into<String>) -> Self {
        Self { kind, rule, status: 400, message: message.into(), param: None, code: None, class: None, extra: None }
    }

    pub(crate) fn fault(rule: &'static str, message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Fault, rule, message)
    }

    pub(crate) fn unsupported(rule: &'static str, message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Unsupported, rule, message)
    }

    pub(crate) fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn at(self, param: impl Into<String>) -> Self {
        Self { param: Some(param.into()), ..self }
    }

    pub(crate) fn code(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }

    pub(crate) fn class(self, class: &'static str) -> Self {
        Self { class: Some(class), ..self }
    }

    pub(crate) fn with(self, extra: Value) -> Self {
        Self { extra: Some(Box::new(extra)), ..self }
    }

    pub(crate) fn refusal(&self, body: Value) -> Box<Refusal> {
        Box::new(Refusal { kind: self.kind, rule: self.rule, status: self.status, body })
    }

    pub(crate) fn as_openai_writes_it(&self) -> Value {
        let class = self.class.unwrap_or("invalid_request_error");
        json!({"error": {"message": self.message, "type": class, "param": self.param, "code": self.code}})
    }

    /// rig: openai/error_identity_edge.
    pub(crate) fn wrong_key() -> Self {
        let message = "Incorrect API key provided: ***. You can find your API key at \
                       https://platform.openai.com/account/api-keys.";
        Self::fault("key", message).status(401).code("invalid_api_key")
    }

    pub(crate) fn no_route(http: &HttpRequest) -> Self {
        let message = format!("Invalid URL ({} {})", http.method, http.path);
        Self::new(RefusalKind::NoRoute, "no-route", message).status(404)
    }

    /// pydantic-ai: cassettes/test_model_name_suggestions, for OpenAI and for Groq.
    pub(crate) fn unknown_model(name: &str) -> Self {
        let message = format!("The model `{name}` does not exist or you do not have access to it.");
        Self::fault("unknown-model", message).status(404).code("model_not_found")
    }

    /// Reported for each parameter that it is used for.
    pub(crate) fn unsupported_parameter(rule: &'static str, param: &str) -> Self {
        let message = format!("Unsupported parameter: '{param}' is not supported with this model.");
        Self::unsupported(rule, message).at(param).code("unsupported_parameter")
    }
}

/// Values as OpenAI lists them: `'low', 'medium', and 'high'`.
pub(crate) fn listed(values: &[&str]) -> String {
    let quoted: Vec<String> = values.iter().map(|value| format!("'{value}'")).collect();
    match quoted.as_slice() {
        [first, last] => format!("{first} and {last}"),
        [others @ .., last] if !others.is_empty() => format!("{}, and {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}
