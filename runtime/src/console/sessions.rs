//! The list of sessions, and one session's transcript.

use askama::Template;
use axum::extract::{Query, State};
use helve::model::{Part, Role, ToolCall, ToolResult};
use helve_core::agent::View;
use serde_json::Value;

use super::filters;
use super::page::{Named, Problem, Reply, Shared, render};
use super::site::pretty;
use crate::{SessionInfo, Transcript};

#[derive(Template)]
#[template(path = "sessions.html")]
struct List {
    sessions: Vec<SessionInfo>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Page {
    id: String,
    transcript: Transcript,
    blocks: Vec<Block>,
}

enum Block {
    Said {
        role: Role,
        text: String,
    },
    /// Neighbouring calls, and the phrase that counts them.
    Calls {
        phrase: String,
        calls: Vec<ShownCall>,
    },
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
    render(&site, &List { sessions })
}

fn started(session: &SessionInfo) -> String {
    humantime::format_rfc3339_seconds(session.created()).to_string().replace('T', " ").replace('Z', " UTC")
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let transcript = site.agent.transcript(&name).await.map_err(Problem::missing)?;
    let blocks = blocks(&site.agent.core().view(), &transcript);
    render(&site, &Page { id: name, transcript, blocks })
}

fn blocks(view: &View, transcript: &Transcript) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for message in transcript.messages() {
        for part in message.parts() {
            match part {
                Part::Text(text) => blocks.push(Block::Said { role: message.role(), text: text.clone() }),
                Part::Call(call) => match blocks.last_mut() {
                    Some(Block::Calls { calls, .. }) => calls.push(shown(view, call)),
                    _ => blocks.push(Block::Calls { phrase: String::new(), calls: vec![shown(view, call)] }),
                },
                Part::Result(result) => add_result(&mut blocks, result),
                _ => {}
            }
        }
    }
    for block in &mut blocks {
        if let Block::Calls { phrase, calls } = block {
            *phrase = view.folded(calls.iter().map(|call| (&*call.tool, &*call.label)));
        }
    }
    blocks
}

/// Gives a result to the latest call with its id.
fn add_result(blocks: &mut [Block], result: &ToolResult) {
    for block in blocks.iter_mut().rev() {
        if let Block::Calls { calls, .. } = block
            && let Some(call) = calls.iter_mut().rfind(|call| call.id == result.id())
        {
            call.result = result.text().to_owned();
            call.is_error = result.is_error();
            return;
        }
    }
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
