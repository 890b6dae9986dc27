//! A run whose answer is a value that a schema accepts.

use std::sync::Arc;

use helve::catalog::Wire;
use helve::model::{Dialect, Message, OfferedTool, OutputSchema, Request, ToolCall, ToolChoice};
use helve::{Args, Output, ToolDefinition};
use helve_core::Limits;
use helve_core::schema::{Checker, lower, parse_arguments};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::providers::{self, ReadyModel};
use crate::{Error, ErrorKind};

const TOOL: &str = "final_answer";
const ABOUT_TOOL: &str = "Gives your final answer. Call it once, when you have all that you need.";

/// The APIs take only an object, so anything else is the one field of this.
#[derive(Deserialize, JsonSchema)]
struct Wrapped<T> {
    value: T,
}

/// What a prompt asks for. It is described as a tool's arguments are, and read as leniently.
pub(crate) struct WantedOutput {
    tool: ToolDefinition,
    is_wrapped: bool,
    /// Asks the type, which may refuse more than its schema does.
    try_read: fn(&Self, &str) -> serde_json::Result<()>,
}

impl WantedOutput {
    pub(crate) fn of_type<T: DeserializeOwned + JsonSchema + 'static>() -> Result<Self, Error> {
        let is_wrapped = !is_plain_object(schemars::schema_for!(T).as_value());
        let tool = if is_wrapped {
            ToolDefinition::new(TOOL, ABOUT_TOOL, |_: Wrapped<T>, _| async { Ok(()) })
        } else {
            ToolDefinition::new(TOOL, ABOUT_TOOL, |_: T, _| async { Ok(()) })
        };
        Self { tool, is_wrapped, try_read: |wanted, json| wanted.read::<T>(json).map(drop) }.checked()
    }

    pub(crate) fn of_schema(mut schema: Value) -> Result<Self, Error> {
        if !schema.is_object() {
            return Err(ErrorKind::Usage.because("the output's schema must be a JSON object"));
        }
        Checker::new(&schema).map_err(unusable)?;
        let is_wrapped = !is_plain_object(&schema);
        if is_wrapped {
            move_references(&mut schema);
            let keywords = schema.as_object_mut().map(|root| [root.shift_remove("$schema"), root.shift_remove("$id")]);
            schema = json!({"type": "object", "properties": {"value": schema}, "required": ["value"]});
            if let Some([Some(draft), _]) = keywords {
                schema["$schema"] = draft;
            }
        }
        let tool = ToolDefinition::raw(TOOL, ABOUT_TOOL, schema, |_: Args, _| async { Ok(()) });
        Self { tool, is_wrapped, try_read: |_, _| Ok(()) }.checked()
    }

    fn checked(self) -> Result<Self, Error> {
        Checker::of(&self.tool).map_err(|fault| unusable(fault.clone()))?;
        Ok(self)
    }

    /// Reads JSON that was accepted.
    pub(crate) fn read<T: DeserializeOwned>(&self, json: &str) -> serde_json::Result<T> {
        if self.is_wrapped {
            serde_json::from_str::<Wrapped<T>>(json).map(|it| it.value)
        } else {
            serde_json::from_str(json)
        }
    }

    /// The JSON as it is accepted, or what the model has to change.
    fn judge(&self, written: &str, is_strict: bool, limits: &Limits) -> Result<String, Miss> {
        let checker = Checker::of(&self.tool).map_err(|fault| Miss(fault.to_string()))?;
        let as_written = parse_arguments(written, limits).map_err(|why| Miss(why.to_string()))?;
        let mut value = as_written.clone();
        if is_strict {
            checker.drop_optional_nulls(&mut value);
        }
        checker.coerce_for(&self.tool, &mut value);
        checker.validate(&value).map_err(|why| Miss(why.to_string()))?;
        // The text has all the digits of a wide number.
        let is_unchanged = value == as_written && written.trim_start().starts_with('{');
        let json = if is_unchanged { written.to_owned() } else { value.to_string() };
        (self.try_read)(self, &json).map_err(|why| Miss(why.to_string()))?;
        Ok(json)
    }
}

fn unusable(fault: impl std::error::Error + Send + Sync + 'static) -> Error {
    ErrorKind::Usage.because(format!("the output's schema can't be used: {fault}")).with_source(fault)
}

fn is_plain_object(schema: &Value) -> bool {
    let is_combined = ["oneOf", "anyOf", "allOf"].iter().any(|keyword| schema.get(keyword).is_some());
    schema["type"] == "object" && schema["properties"].is_object() && !is_combined
}

/// For a schema that becomes the field `value` of another.
fn move_references(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            for (name, field) in fields {
                match field.as_str().and_then(|target| target.strip_prefix('#')).filter(|_| name == "$ref") {
                    Some(path) if path.is_empty() || path.starts_with('/') => {
                        *field = format!("#/properties/value{path}").into()
                    }
                    _ => move_references(field),
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                move_references(item);
            }
        }
        _ => {}
    }
}

/// Why an answer wasn't accepted, in words for the model.
pub(super) struct Miss(pub(super) String);

/// How one model is asked for the output.
pub(super) struct OutputPlan {
    wanted: Arc<WantedOutput>,
    /// If its API can hold the model to a schema.
    native: Option<OutputSchema>,
    /// If the answer is to be a call, as the API can't do that beside tools.
    pub(super) tool: Option<OfferedTool>,
    /// Whether the API shows the schema to the model, besides holding it to that.
    shows_schema: bool,
}

impl OutputPlan {
    /// `callable` are the tools that the model may call first. It is `None` if it may call nothing at all.
    pub(super) fn new(wanted: Arc<WantedOutput>, model: &ReadyModel, callable: Option<&[OfferedTool]>) -> Self {
        let (provider, schema) = (model.definition(), wanted.tool.input_schema());
        let (dialect, wire) =
            (providers::dialect(provider), Some(provider.wire()).filter(|_| provider.__own().is_none()));
        let lowered = lower(
            schema,
            match (wire, dialect) {
                (Some(Wire::Ollama), _) => Dialect::LlamaCpp,
                (Some(_), Dialect::OpenAi | Dialect::Anthropic) => Dialect::OpenAiStrict,
                _ => dialect,
            },
        );
        // A provider of a user's own has to say so, as one that has never heard of a schema would ignore it.
        let is_capable = model.can("structured_output") && (wire.is_some() || model.capabilities().is_some());
        let is_taken = wire != Some(Wire::Anthropic) || (lowered.strict && lowered.schema.get("$defs").is_none());
        let native = (is_capable && is_taken).then(|| OutputSchema::__new(lowered.schema, lowered.strict));
        let shows_schema = native.is_some() && matches!(wire, Some(Wire::OpenAi | Wire::Anthropic));
        let tool = callable.filter(|tools| !shows_schema && (native.is_none() || !tools.is_empty())).map(|tools| {
            let mut name = TOOL.to_owned();
            while tools.iter().any(|tool| tool.name() == name) {
                name.push('_');
            }
            let lowered = lower(schema, dialect);
            OfferedTool::__new(name, ABOUT_TOOL.into(), lowered.schema, lowered.strict)
        });
        Self { wanted, native, tool, shows_schema }
    }

    /// For the end of the system prompt.
    pub(super) fn instructions(&self) -> String {
        match &self.tool {
            Some(tool) => format!("Give your final answer by calling the tool `{}`, and not as text.", tool.name()),
            None if self.shows_schema => String::new(),
            None => self.request_for_json(),
        }
    }

    fn request_for_json(&self) -> String {
        let schema = self.wanted.tool.input_schema();
        format!(
            "Give your final answer as one JSON object, with nothing around it, that fits this JSON Schema: {schema}"
        )
    }

    /// What the model is told after an answer in text that wasn't accepted.
    pub(super) fn correction(&self, Miss(why): &Miss) -> String {
        let ask = if self.native.is_some() { self.request_for_json() } else { self.instructions() };
        format!("That answer can't be used: {why}\n{ask}")
    }

    /// A model that answered in words is held to the schema, or to the tool.
    pub(super) fn applied(&self, request: Request, has_answered_in_words: bool) -> Request {
        match (&self.native, &self.tool) {
            (Some(native), None) => request.__with_output_schema(native.clone()),
            (Some(native), Some(_)) if has_answered_in_words => {
                request.__with_output_schema(native.clone()).with_tool_choice(ToolChoice::None)
            }
            (None, Some(tool)) if has_answered_in_words => {
                request.with_tool_choice(ToolChoice::Tool(tool.name().into()))
            }
            _ => request,
        }
    }

    fn judge_call(&self, call: &ToolCall, limits: &Limits) -> Option<Result<String, Miss>> {
        let tool = self.tool.as_ref().filter(|tool| tool.name() == call.name())?;
        Some(self.wanted.judge(call.arguments(), tool.is_strict(), limits))
    }

    /// The result of a call, if that is the answer.
    pub(super) fn result_of(&self, call: &ToolCall, limits: &Limits) -> Option<Output> {
        let judged = self.judge_call(call, limits)?;
        Some(judged.map_or_else(|Miss(why)| Output::error(why), |_| Output::text("The answer is accepted.")))
    }

    /// `None` for a reply that only calls other tools.
    pub(super) fn judge_reply(&self, reply: &Message, limits: &Limits) -> Option<Result<String, Miss>> {
        if reply.calls().next().is_some() {
            return reply.calls().filter_map(|call| self.judge_call(call, limits)).reduce(Result::or);
        }
        let text = reply.text();
        let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
        let json = fenced.map_or(text.trim(), |inside| inside.trim_start_matches("json").trim());
        let Ok(value) = serde_json::from_str::<Value>(json) else { return Some(Err(Miss("it is not JSON.".into()))) };
        let is_strict = self.native.as_ref().is_some_and(OutputSchema::is_strict);
        let is_bare = self.wanted.is_wrapped && value.get("value").is_none();
        let json = if is_bare { format!("{{\"value\":{json}}}") } else { json.to_owned() };
        Some(self.wanted.judge(&json, is_strict, limits))
    }
}
