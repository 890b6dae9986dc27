//! The list of sessions, and one session's transcript.

use askama::Template;
use axum::extract::{Query, State};
use helve::model::{Part, Role, ToolCall};
use serde_json::Value;

use super::page::{Named, Problem, Reply, Shared, pretty};
use crate::{SessionInfo, Transcript};
use helve_core::agent::View;

#[derive(Template)]
#[template(path = "sessions.html")]
struct List {
    /// Each with when it started.
    sessions: Vec<(SessionInfo, String)>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Page {
    id: String,
    transcript: Transcript,
    blocks: Vec<Block>,
}

enum Block {
    Said(Role, String),
    /// Neighbouring calls, and the phrase that counts them.
    Calls(String, Vec<ShownCall>),
}

struct ShownCall {
    id: String,
    tool: String,
    label: String,
    args: String,
    result: String,
    is_error: bool,
}

pub(super) async fn list(State(site): Shared) -> Reply {
    let sessions = site.agent.sessions(site.agent.owner()).await.map_err(Problem::failed)?;
    let dated = sessions.into_iter().map(|session| {
        let started = session.created();
        (session, humantime::format_rfc3339_seconds(started).to_string().replace('T', " ").replace('Z', " UTC"))
    });
    site.render(&List { sessions: dated.collect() })
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let transcript = site.agent.transcript(&name).await.map_err(Problem::missing)?;
    let view = site.agent.core().view();
    let mut blocks: Vec<Block> = Vec::new();
    for (role, part) in
        transcript.messages().iter().flat_map(|message| message.parts().iter().map(|part| (message.role(), part)))
    {
        match (part, blocks.last_mut()) {
            (Part::Text(text), _) => blocks.push(Block::Said(role, text.clone())),
            (Part::Call(call), Some(Block::Calls(_, calls))) => calls.push(shown(&view, call)),
            (Part::Call(call), _) => blocks.push(Block::Calls(String::new(), vec![shown(&view, call)])),
            (Part::Result(result), _) => {
                let mut earlier = blocks
                    .iter_mut()
                    .rev()
                    .filter_map(|block| if let Block::Calls(_, calls) = block { Some(calls) } else { None });
                if let Some(call) = earlier.find_map(|calls| calls.iter_mut().rfind(|call| call.id == result.id())) {
                    (call.result, call.is_error) = (result.text().to_owned(), result.is_error());
                }
            }
            _ => {}
        }
    }
    for block in &mut blocks {
        if let Block::Calls(phrase, calls) = block {
            *phrase = view.folded(calls.iter().map(|call| (&*call.tool, &*call.label)));
        }
    }
    site.render(&Page { id: name, transcript, blocks })
}

fn shown(view: &View, call: &ToolCall) -> ShownCall {
    let args: Option<Value> = serde_json::from_str(call.arguments()).ok();
    ShownCall {
        id: call.id().to_owned(),
        tool: call.name().to_owned(),
        label: view.label(call.name(), view.tools.get(call.name()), args.as_ref().unwrap_or(&Value::Null)),
        args: args.as_ref().map_or_else(|| call.arguments().to_owned(), pretty),
        result: "No result yet.".to_owned(),
        is_error: false,
    }
}
