//! A session's log as blocks of HTML, for its page and for the chat.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use askama::Template;
use helve::Failure;
use helve::model::{Message, Part, ToolCall, Usage};
use helve_core::agent::View;
use helve_core::diffs;
use helve_core::pipeline::PendingApprovals;
use serde_json::Value;

use super::page::address;
use super::rendering::{html, pretty};
use super::site::Site;
use super::{filters, markdown};
use crate::session::{Moment, Timeline, sender_of};

/// What is known of the calls that have no result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Activity {
    /// The console has the session, so they are running.
    Here,
    Unknown,
}

#[derive(Template)]
#[template(path = "block.html")]
enum Block {
    #[template(block = "said")]
    Said { from: Option<String>, text: String, at: Option<SystemTime>, pictures: Vec<String>, files: Vec<String> },
    #[template(block = "reply")]
    Reply { reply: ShownReply },
    #[template(block = "failed")]
    Failed { error: String },
    #[template(block = "summary")]
    Summary { text: String },
}

struct ShownReply {
    thinking: String,
    /// As HTML.
    text: String,
    model: String,
    at: Option<SystemTime>,
    usage: Usage,
    /// The address of what the model was sent, if that is kept.
    request: Option<String>,
    /// Counts the calls that succeeded, and only those.
    phrase: String,
    calls: Vec<ShownCall>,
}

struct ShownCall {
    id: String,
    tool: String,
    label: String,
    args: String,
    state: String,
    tone: &'static str,
    result: String,
    diff: String,
    pictures: Vec<String>,
    approval: Option<String>,
}

impl ShownCall {
    fn of(view: &View, call: &ToolCall, activity: Activity) -> Self {
        let args: Option<Value> = serde_json::from_str(call.arguments()).ok();
        Self {
            id: call.id().to_owned(),
            tool: call.name().to_owned(),
            label: view.label(call.name(), view.tools.get(call.name()), args.as_ref().unwrap_or(&Value::Null)),
            args: args.as_ref().map_or_else(|| call.arguments().to_owned(), pretty),
            state: if activity == Activity::Here { "running" } else { "no result yet" }.to_owned(),
            tone: "warn",
            result: String::new(),
            diff: String::new(),
            pictures: Vec::new(),
            approval: None,
        }
    }

    fn end(&mut self, state: &str, tone: &'static str, result: &str) {
        (self.state, self.tone, self.result) = (state.replace('_', " "), tone, result.to_owned());
    }
}

struct Reader<'a> {
    site: &'a Site,
    session: &'a str,
    activity: Activity,
    blocks: Vec<Block>,
    replies: usize,
    /// The ids of the approvals so far.
    approvals: Vec<String>,
    /// What the session was told of each one's end.
    outcomes: HashMap<String, String>,
}

pub(super) async fn blocks(
    site: &Site,
    session: &str,
    timeline: Timeline,
    activity: Activity,
) -> askama::Result<Vec<String>> {
    let (blocks, approvals, outcomes) = (Vec::new(), Vec::new(), HashMap::new());
    let mut reader = Reader { site, session, activity, blocks, replies: 0, approvals, outcomes };
    for (place, moment) in timeline.moments.into_iter().enumerate() {
        reader.take(place, moment);
    }
    let view = site.agent.core().view();
    for block in &mut reader.blocks {
        let Block::Reply { reply } = block else { continue };
        for call in &mut reply.calls {
            follow_approval(site, call, &reader.outcomes).await;
        }
        let done = reply.calls.iter().filter(|call| call.state == "done");
        reply.phrase = view.folded(done.map(|call| (&*call.tool, &*call.label)));
    }
    reader.blocks.iter().map(|block| html(&site.agent, block)).collect()
}

/// Puts how an approval ended in the place of "has not run". The log has that only once the session has run again.
async fn follow_approval(site: &Site, call: &mut ShownCall, logged: &HashMap<String, String>) {
    let Some(id) = call.approval.clone() else { return };
    if let Some(text) = logged.get(&id) {
        return call.end("answered later", "note", text);
    }
    match PendingApprovals::of(site.agent.core()).outcome(&id).await {
        Ok(Some(outcome)) if outcome.approved == Some(true) => call.end("approved later", "note", &outcome.text),
        Ok(Some(outcome)) => call.end("not approved", "bad", &outcome.text),
        Ok(None) => (call.state, call.tone) = ("waits for approval".into(), "warn"),
        Err(error) => call.end("unknown", "bad", &error.to_string()),
    }
}

fn time(at: Option<u64>) -> Option<SystemTime> {
    // Only a damaged log claims a time past the year 9999, which formatters refuse.
    at.filter(|at| *at < 253_402_300_799_000).map(|at| SystemTime::UNIX_EPOCH + Duration::from_millis(at))
}

impl Reader<'_> {
    fn take(&mut self, place: usize, moment: Moment) {
        match moment {
            Moment::Said { message, at, settles } => {
                let (from, text) = sender_of(&message);
                self.outcomes.extend(settles.map(|approval| (approval, text.clone())));
                let files = message.parts().iter().filter_map(|part| match part {
                    Part::Document { name, .. } => Some(name.clone()),
                    _ => None,
                });
                let pictures = self.pictures(place, &message);
                self.blocks.push(Block::Said { from, text, at: time(at), pictures, files: files.collect() });
            }
            Moment::Reply { message, at, model, usage } => self.add_reply(&message, time(at), model, usage),
            Moment::Result { message, failure, diffs } => {
                self.add_result(place, &message, failure, diffs::unified(&diffs));
            }
            Moment::Pending { approval } => self.approvals.push(approval),
            Moment::Failed { error } => self.blocks.push(Block::Failed { error }),
            Moment::Summary { text } => self.blocks.push(Block::Summary { text }),
        }
    }

    fn pictures(&self, place: usize, message: &Message) -> Vec<String> {
        let pictures = message.parts().iter().enumerate().filter(|(_, part)| matches!(part, Part::Image { .. }));
        pictures.map(|(part, _)| format!("{}&moment={place}&part={part}", address("picture", self.session))).collect()
    }

    fn add_reply(&mut self, message: &Message, at: Option<SystemTime>, model: String, usage: Usage) {
        let view = self.site.agent.core().view();
        let thinking = message.parts().iter().filter_map(|part| match part {
            Part::Reasoning(reasoning) => reasoning.text(),
            _ => None,
        });
        let is_kept = self.site.chats.request(self.session, self.replies).is_some();
        let reply = ShownReply {
            thinking: thinking.collect::<Vec<_>>().join("\n\n"),
            text: markdown::render(&message.text(), self.site.redactor()),
            model,
            at,
            usage,
            request: is_kept.then(|| format!("{}&after={}", address("chat-request", self.session), self.replies)),
            phrase: String::new(),
            calls: message.calls().map(|call| ShownCall::of(&view, call, self.activity)).collect(),
        };
        self.replies += 1;
        self.blocks.push(Block::Reply { reply });
    }

    /// Gives a result to the latest call with its id.
    fn add_result(&mut self, place: usize, message: &Message, failure: Option<String>, diff: String) {
        let Some(Part::Result(result)) = message.parts().first() else { return };
        let pictures = self.pictures(place, message);
        let calls = self.blocks.iter_mut().rev().filter_map(|block| match block {
            Block::Reply { reply } => Some(&mut reply.calls),
            _ => None,
        });
        let Some(call) = calls.flatten().find(|call| call.id == result.id()) else { return };
        (call.diff, call.pictures) = (diff, pictures);
        if !result.is_error() {
            return call.end("done", "good", result.text());
        }
        call.end(failure.as_deref().unwrap_or("error"), "bad", result.text());
        // A result has its approval's id, and older logs tie the two in no other way.
        if failure.is_none_or(|failure| failure == Failure::Pending.to_string()) {
            call.approval = self.approvals.iter().rfind(|id| result.text().contains(id.as_str())).cloned();
        }
    }
}
