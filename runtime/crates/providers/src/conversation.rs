//! Turns our messages and tools into genai's.

use genai::chat::{self, CacheControl, ChatMessage, ChatRequest, ContentPart, MessageContent, Tool, ToolResponse};
use helve::catalog::Wire;
use helve::model::{Message, Part, Reasoning, Request, Role, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::names::Names;
use super::reply::ECHOED;

/// Introduces the images of tool results, which most APIs take only from the user.
pub(super) const IMAGES: &str = "The images of the tool results above:";

pub(super) fn of(wire: Wire, request: &Request, names: &Names) -> ChatRequest {
    let mut chat = ChatRequest::default();
    let system = Some(request.system()).filter(|system| !system.trim().is_empty());
    if wire != Wire::OpenAi {
        chat.messages = Translation { wire, names }.messages(request.messages());
    }
    if wire == Wire::Anthropic {
        // Two marks: the tools and prompt that sessions share, and the conversation so far.
        let last = chat.messages.pop();
        chat.messages.extend(last.map(cached));
        chat.messages.splice(..0, system.map(ChatMessage::system).map(cached));
    } else {
        chat.system = system.map(str::to_owned);
    }
    let tools = request.tools().iter().map(|offered| {
        let tool = Tool::new(names.outward(offered.name())).with_description(offered.description());
        let tool = tool.with_schema(offered.schema().clone());
        // Unless told not to, the Responses API makes a tool strict by itself, and optional fields required.
        if offered.is_strict() || wire == Wire::OpenAi { tool.with_strict(offered.is_strict()) } else { tool }
    });
    chat.tools = Some(tools.collect::<Vec<_>>()).filter(|tools| !tools.is_empty());
    chat
}

fn cached(message: ChatMessage) -> ChatMessage {
    message.with_options(CacheControl::Ephemeral)
}

/// Groups neighbouring tool messages, as nothing may come between the results of one turn.
pub(super) fn turns(messages: &[Message]) -> impl Iterator<Item = (Role, Vec<&Part>)> {
    let groups = messages.chunk_by(|a, b| a.role() == Role::Tool && b.role() == Role::Tool);
    groups.map(|group| {
        let parts = group.iter().flat_map(Message::parts);
        (group[0].role(), parts.filter(|part| !matches!(part, Part::Text(text) if text.trim().is_empty())).collect())
    })
}

/// A call's arguments as an object. Servers refuse a history with anything else, and the result says what was wrong.
pub(super) fn arguments(call: &ToolCall) -> Value {
    let parsed = match serde_json::from_str(call.arguments()) {
        Ok(Value::String(inner)) => serde_json::from_str(&inner),
        parsed => parsed,
    };
    parsed.ok().filter(Value::is_object).unwrap_or_else(|| json!({}))
}

/// A result for an API that has no flag for errors.
pub(super) fn marked(result: &ToolResult) -> String {
    if result.is_error() { format!("Error: {}", said(result)) } else { said(result).to_owned() }
}

fn said(result: &ToolResult) -> &str {
    if result.text().trim().is_empty() { "(no output)" } else { result.text() }
}

struct Translation<'a> {
    wire: Wire,
    names: &'a Names,
}

impl Translation<'_> {
    fn messages(&self, messages: &[Message]) -> Vec<ChatMessage> {
        let mut sent = Vec::new();
        for (role, parts) in turns(messages) {
            let mut content: Vec<ContentPart> = parts.iter().filter_map(|part| self.content(part)).collect();
            if role == Role::Assistant {
                if parts.iter().any(|part| matches!(part, Part::Text(_) | Part::Call(_))) {
                    sent.push(ChatMessage::assistant(MessageContent::from_parts(content)));
                }
                continue;
            }
            let results = parts.iter().filter_map(|part| self.result(part));
            if self.wire == Wire::Ollama {
                // genai keeps only the last result of a message there.
                sent.extend(results.map(|result| ChatMessage::tool(MessageContent::from_parts(vec![result]))));
            } else if let results @ [_, ..] = results.collect::<Vec<_>>().as_slice() {
                sent.push(ChatMessage::tool(MessageContent::from_parts(results.to_vec())));
            }
            if !content.is_empty() {
                content.splice(..0, (role == Role::Tool).then(|| ContentPart::from_text(IMAGES)));
                sent.push(ChatMessage::user(MessageContent::from_parts(content)));
            }
        }
        sent
    }

    fn content(&self, part: &Part) -> Option<ContentPart> {
        match part {
            Part::Text(text) => Some(ContentPart::from_text(text)),
            Part::Image { mime, base64, .. } => Some(ContentPart::from_binary_base64(mime, base64.as_str(), None)),
            Part::Reasoning(reasoning) => self.reasoning(reasoning),
            Part::Call(call) => Some(ContentPart::ToolCall(chat::ToolCall {
                call_id: self.id(call.id()),
                fn_name: self.names.outward(call.name()),
                fn_arguments: arguments(call),
                thought_signatures: call.signature().filter(|_| self.wire == Wire::Gemini).map(|one| vec![one.into()]),
            })),
            _ => None,
        }
    }

    fn reasoning(&self, reasoning: &Reasoning) -> Option<ContentPart> {
        let text = reasoning.text().unwrap_or_default();
        Some(match (self.wire, reasoning.signature(), reasoning.opaque()) {
            (Wire::Anthropic, Some(signature), _) => {
                ContentPart::from_custom(json!({"type": "thinking", "thinking": text, "signature": signature}), None)
            }
            (Wire::Anthropic, _, Some(block)) if block["type"] == "redacted_thinking" => {
                ContentPart::from_custom(block.clone(), None)
            }
            (Wire::Gemini, Some(signature), _) => ContentPart::ThoughtSignature(signature.into()),
            (Wire::OpenAiCompatible, _, Some(field)) if field == ECHOED => ContentPart::ReasoningContent(text.into()),
            _ => return None,
        })
    }

    fn result(&self, part: &Part) -> Option<ContentPart> {
        let Part::Result(result) = part else { return None };
        Some(if self.wire == Wire::Anthropic {
            let (id, is_error) = (result.id(), result.is_error());
            let block =
                json!({"type": "tool_result", "tool_use_id": id, "content": said(result), "is_error": is_error});
            ContentPart::from_custom(block, None)
        } else {
            let response = ToolResponse::new(self.id(result.id()), marked(result));
            ContentPart::ToolResponse(response.with_fn_name(self.names.outward(result.name())))
        })
    }

    /// Gemini pairs calls without ids by their order, and is sent only the ids that it made.
    fn id(&self, id: &str) -> String {
        if self.wire == Wire::Gemini && id.starts_with("helve_") { String::new() } else { id.to_owned() }
    }
}
