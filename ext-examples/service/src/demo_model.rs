//! Stands in for a model, so that the service runs with no key. It follows a few rules, and understands nothing.

use helve::BoxFuture;
use helve::model::{Delta, Message, Part, Provider, ProviderError, Reply, Request, ToolCall, Usage};
use serde_json::json;

const HELP: &str =
    "I am a stand-in. Say `order 17`, `refund 17` or `use TOOL {…}`, or set SERVICE_MODEL to a real model.";

pub struct DemoModel;

impl Provider for DemoModel {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        stream: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(async move {
            let part = answer_to(request);
            if let Part::Text(text) = &part {
                for word in text.split_inclusive(' ') {
                    stream(Delta::Text(word));
                }
            }
            let tokens = 20 * request.messages().len() as u64;
            Ok(Reply::new([part]).with_usage(Usage::default().with_input(tokens).with_output(20)))
        })
    }
}

fn answer_to(request: &Request) -> Part {
    let call = |tool: &str, args: String| Part::Call(ToolCall::new("", tool, args));
    if request.tools().iter().any(|tool| tool.name() == "final_answer") {
        let title = request.messages().first().map(Message::text).unwrap_or_default();
        return call("final_answer", json!({ "urgent": title.contains("refund"), "title": title }).to_string());
    }
    let said = match request.messages().last().and_then(|message| message.parts().last()) {
        Some(Part::Result(result)) => return Part::Text(result.text().to_owned()),
        Some(Part::Text(text)) => text.trim(),
        _ => "",
    };
    match said.split_once(' ').unwrap_or_default() {
        ("order", number) => call("order_status", json!({ "order": number }).to_string()),
        ("refund", number) => call("refund", json!({ "order": number }).to_string()),
        ("use", rest) if let Some((tool, args)) = rest.split_once(' ') => call(tool, args.to_owned()),
        // What the person didn't type, such as an approval's outcome, starts with a line that says so.
        ("[Message", _) => Part::Text(said.lines().last().unwrap_or_default().to_owned()),
        _ => Part::Text(HELP.to_owned()),
    }
}
