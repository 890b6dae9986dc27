//! A request as one model can take it.

use helve::catalog::Wire;
use helve::model::{OfferedTool, OutputSchema, Request, Thinking, ToolChoice};
use serde_json::Value;

use crate::conversation::{self, Content, Turn};
use crate::lessons::{Lessons, Quirk, Thought};
use crate::reading::Reader;

/// No API takes more. Any others are looked for in the reply.
const MOST_STOP_SEQUENCES: usize = 4;

pub(crate) struct Outgoing<'a> {
    pub(crate) request: &'a Request,
    pub(crate) lessons: &'a Lessons,
    pub(crate) turns: Vec<Turn<'a>>,
    notices: Vec<String>,
}

/// A request in an API's form, and what will read its reply.
pub(crate) struct Written {
    pub(crate) endpoint: String,
    pub(crate) body: Value,
    pub(crate) reader: Box<dyn Reader>,
}

impl<'a> Outgoing<'a> {
    pub(crate) fn new(wire: Wire, request: &'a Request, lessons: &'a Lessons) -> Self {
        let (mut turns, mut notices) = conversation::turns(wire, request, lessons);
        let plea = match request.tool_choice() {
            _ if !lessons.has(Quirk::NoForcedTool) || request.tools().is_empty() => None,
            ToolChoice::Required => Some("[Call one of your tools now.]".to_owned()),
            ToolChoice::Tool(name) => Some(format!("[Call the tool `{name}` now.]")),
            _ => None,
        };
        if plea.is_some() {
            notices.push("This model can't be made to call a tool, so it is asked to.".into());
        }
        let schema = request.output_schema().filter(|_| lessons.has(Quirk::NoOutputSchema)).map(OutputSchema::schema);
        let form =
            schema.map(|schema| format!("[Answer with just one JSON object that fits this JSON Schema: {schema}]"));
        for text in plea.into_iter().chain(form) {
            match turns.last_mut() {
                Some(Turn::User(contents)) => contents.push(Content::Text(text.into())),
                _ => turns.push(Turn::User(vec![Content::Text(text.into())])),
            }
        }
        Self { request, lessons, turns, notices }
    }

    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        self.lessons.has(quirk)
    }

    pub(crate) fn system(&self) -> Option<&'a str> {
        Some(self.request.system()).filter(|system| !system.trim().is_empty())
    }

    pub(crate) fn level(&self) -> Option<Thinking> {
        if self.has(Quirk::NoThinkingWithTools) && !self.request.tools().is_empty() {
            return Some(Thinking::Off);
        }
        self.lessons.nearest(self.request.thinking()?)
    }

    pub(crate) fn thought(&self) -> Thought {
        match self.level() {
            None => Thought::Unsaid,
            Some(Thinking::Off) => Thought::Off,
            Some(_) => Thought::On,
        }
    }

    pub(crate) fn temperature(&self) -> Option<f64> {
        let quirks = [Quirk::NoTemperature, Quirk::NoTemperatureWith(self.thought()), Quirk::TemperatureOutOfRange];
        self.request.temperature().filter(|it| it.is_finite() && !quirks.into_iter().any(|quirk| self.has(quirk)))
    }

    pub(crate) fn max_tokens(&self) -> Option<u32> {
        Some(self.request.max_tokens()?.min(self.lessons.output_limit.unwrap_or(u32::MAX)).max(1))
    }

    pub(crate) fn stop_sequences(&self) -> Option<Vec<String>> {
        let taken = self.request.stop_sequences().iter().filter(|stop| !stop.trim().is_empty());
        let taken: Vec<String> = taken.take(MOST_STOP_SEQUENCES).cloned().collect();
        Some(taken).filter(|taken| !taken.is_empty() && !self.has(Quirk::NoStopSequences))
    }

    pub(crate) fn output_schema(&self) -> Option<&'a OutputSchema> {
        self.request.output_schema().filter(|_| !self.has(Quirk::NoOutputSchema))
    }

    pub(crate) fn tool_choice(&self) -> &'a ToolChoice {
        match self.request.tool_choice() {
            _ if self.request.tools().is_empty() => &ToolChoice::Auto,
            ToolChoice::Required | ToolChoice::Tool(_) if self.has(Quirk::NoForcedTool) => &ToolChoice::Auto,
            ToolChoice::Tool(_) if self.has(Quirk::NoNamedTool) => &ToolChoice::Required,
            choice => choice,
        }
    }

    /// Where a server can't be told which tool to call, it is offered only that one.
    pub(crate) fn tools(&self) -> impl Iterator<Item = &'a OfferedTool> + use<'a> {
        let only = match self.request.tool_choice() {
            ToolChoice::Tool(name) if self.has(Quirk::NoNamedTool) => Some(name),
            _ => None,
        };
        self.request.tools().iter().filter(move |tool| only.is_none_or(|name| name == tool.name()))
    }

    /// How the body differs from what was asked for.
    pub(crate) fn notices(&self, body: &Value) -> Vec<String> {
        let mut notices = self.notices.clone();
        let places = [body, &body["generationConfig"], &body["options"]];
        if self.request.temperature().is_some() && places.iter().all(|place| place["temperature"].is_null()) {
            notices.push("This model doesn't take that temperature at this thinking level, so none is sent.".into());
        }
        match (self.request.thinking(), self.level()) {
            (Some(wanted), Some(sent)) if wanted != sent => {
                notices.push(format!("This model doesn't take the thinking level {wanted}, so it gets {sent}."));
            }
            (Some(wanted), None) if wanted != Thinking::Off => {
                notices.push("This model takes no thinking level, so none is sent.".into());
            }
            _ => {}
        }
        notices
    }
}
