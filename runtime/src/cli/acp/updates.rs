//! A session's events and history, as the protocol's updates.

use std::collections::BTreeMap;

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandsUpdate, ContentBlock, ContentChunk, Cost, CurrentModeUpdate, ImageContent, Plan,
    PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionMode, SessionModeState, SessionNotification, SessionUpdate,
    ToolCall, ToolCallId, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, UsageUpdate,
};
use agent_client_protocol::{Client, v1};
use helve::Mode;
use helve::model::{Message, Part, Role};
use helve_core::text::printable;

use super::{calls, prompt};
use crate::cli::screen;
use crate::session::{ContextUse, rule_of, sender_of};
use crate::{Agent, ApprovalRequest, Event, Session};

/// How much of the end of a call's output is shown while it runs.
const SHOWN_OUTPUT: usize = 4000;

pub(super) type Editor = v1::ConnectionTo<Client>;

pub(super) struct Updates {
    editor: Editor,
    agent: Agent,
    session: Session,
    running: Vec<RunningCall>,
    is_in_turn: bool,
    /// As the editor last heard them.
    mode: Mode,
    commands: Vec<AvailableCommand>,
    panels: BTreeMap<String, String>,
}

struct RunningCall {
    /// A sub-agent's has those of the calls above it before its own, each followed by a space.
    id: String,
    tool: String,
    label: String,
    output: String,
    has_unsent_output: bool,
}

pub(super) fn modes(current: Mode) -> SessionModeState {
    let described = |mode: &Mode| {
        let name = mode.name()[..1].to_uppercase() + &mode.name()[1..];
        SessionMode::new(mode.name(), name).description(format!("In this mode {}.", rule_of(*mode)))
    };
    SessionModeState::new(current.name(), Mode::ALL.iter().map(described).collect())
}

fn chunk(text: &str) -> ContentChunk {
    ContentChunk::new(printable(text).into_owned().into())
}

fn ended(id: &str, is_error: bool) -> (ToolCallId, ToolCallUpdateFields) {
    let status = if is_error { ToolCallStatus::Failed } else { ToolCallStatus::Completed };
    (id.to_owned().into(), ToolCallUpdateFields::new().status(status))
}

impl Updates {
    pub(super) fn new(editor: Editor, agent: Agent, session: Session) -> Self {
        let (running, commands, panels) = (Vec::new(), Vec::new(), BTreeMap::new());
        Self { editor, agent, mode: session.mode(), session, running, is_in_turn: false, commands, panels }
    }

    fn send(&self, update: SessionUpdate) {
        // It fails only if the editor has gone, which the server notices.
        let _ = self.editor.send_notification(SessionNotification::new(self.session.id().to_owned(), update));
    }

    fn change_call(&self, id: impl Into<ToolCallId>, fields: ToolCallUpdateFields) {
        self.send(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id, fields)));
    }

    /// Says something that the model didn't.
    pub(super) fn note(&self, text: &str) {
        if !text.is_empty() {
            self.send(SessionUpdate::AgentMessageChunk(chunk(&format!("\n\n{}\n\n", screen::redacted(text)))));
        }
    }

    /// Whether a run has logged its own message, so that another would come after that.
    pub(super) fn is_in_turn(&self) -> bool {
        self.is_in_turn
    }

    pub(super) fn take(&mut self, event: &Event) {
        match event {
            Event::Text { text, .. } => self.send(SessionUpdate::AgentMessageChunk(chunk(text))),
            Event::Thinking { text, .. } => self.send(SessionUpdate::AgentThoughtChunk(chunk(text))),
            Event::Notice { text, .. } => self.note(text),
            Event::Retry { reason, .. } => self.note(&format!("The reply starts again: {reason}")),
            Event::TurnStart { .. } => self.is_in_turn = true,
            Event::TurnEnd { .. } => self.send_usage(),
            Event::RunEnd { .. } => {
                self.is_in_turn = false;
                // A sub-agent that was stopped tells of no ends.
                for call in std::mem::take(&mut self.running) {
                    let (id, fields) = ended(&call.id, true);
                    self.change_call(id, fields);
                }
            }
            other => self.take_of_call(other, "", ""),
        }
    }

    fn take_of_call(&mut self, event: &Event, above: &str, names: &str) {
        match event {
            Event::SubAgent { call, agent, event, .. } => {
                let (call, agent) = (call.as_deref().unwrap_or_default(), agent.as_deref().unwrap_or("agent"));
                self.take_of_call(event, &format!("{above}{call} "), &format!("{names}{agent} › "));
            }
            Event::CallStart { id, tool, label, args, .. } => {
                let (id, label) = (format!("{above}{id}"), format!("{names}{label}"));
                let call = calls::started(&self.agent, &id, tool, &label, args);
                self.send(SessionUpdate::ToolCall(call.status(ToolCallStatus::InProgress)));
                self.running.push(RunningCall {
                    id,
                    tool: tool.clone(),
                    label,
                    output: String::new(),
                    has_unsent_output: false,
                });
            }
            Event::Partial { id, text, .. } => self.add_output(id, |output| *output += text),
            Event::Progress { id, progress, .. } if let Some(message) = progress.message() => {
                self.add_output(id, |output| *output = message.to_owned());
            }
            Event::CallEnd { id, text, failure, diffs, .. } => {
                let id = format!("{above}{id}");
                let Some(place) = self.running.iter().position(|call| call.id == id) else { return };
                // A question may have changed its title.
                let title = printable(&self.running.remove(place).label).into_owned();
                let (id, fields) = ended(&id, failure.is_some());
                self.change_call(id, fields.title(title).content(calls::result(&self.agent, text, diffs)));
                self.send_mode();
            }
            _ => {}
        }
    }

    fn add_output(&mut self, id: &str, change: impl FnOnce(&mut String)) {
        if let Some(call) = self.running.iter_mut().find(|call| call.id == id) {
            change(&mut call.output);
            call.output.drain(..call.output.ceil_char_boundary(call.output.len().saturating_sub(SHOWN_OUTPUT)));
            call.has_unsent_output = true;
        }
    }

    pub(super) fn has_unsent_output(&self) -> bool {
        self.running.iter().any(|call| call.has_unsent_output)
    }

    pub(super) fn send_output(&mut self) {
        for call in self.running.iter().filter(|call| call.has_unsent_output) {
            self.change_call(call.id.clone(), ToolCallUpdateFields::new().content(vec![calls::text(&call.output)]));
        }
        for call in &mut self.running {
            call.has_unsent_output = false;
        }
    }

    /// A call that another call makes has no events, so the editor first hears of it here.
    pub(super) fn asked_about(&self, request: &ApprovalRequest) -> ToolCallUpdate {
        let is_it =
            |call: &&RunningCall| call.tool == request.tool() && call.id.rsplit(' ').next() == Some(request.call_id());
        let id = self.running.iter().rfind(is_it).map_or(request.call_id(), |call| &call.id);
        let ToolCall { title, kind, locations, raw_input, .. } =
            calls::started(&self.agent, id, request.tool(), request.preview(), request.args());
        let content = calls::result(&self.agent, &format!("{:#}", request.args()), request.diffs());
        let fields = ToolCallUpdateFields::new().title(title).kind(kind).locations(locations).raw_input(raw_input);
        ToolCallUpdate::new(id.to_owned(), fields.content(content))
    }

    /// The protocol asks only about calls, so a command's question is given one.
    pub(super) fn asking_call(&self) -> ToolCallId {
        let own = || format!("question_{}", helve_core::ids::random_id(6));
        self.running.last().map_or_else(own, |call| call.id.clone()).into()
    }

    pub(super) fn send_mode(&mut self) {
        let mode = self.session.mode();
        if std::mem::replace(&mut self.mode, mode) != mode {
            self.send(SessionUpdate::CurrentModeUpdate(CurrentModeUpdate::new(mode.name())));
        }
    }

    pub(super) fn send_commands(&mut self) {
        let commands = prompt::commands(&self.agent);
        if commands != self.commands {
            self.send(SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.clone())));
            self.commands = commands;
        }
    }

    fn send_usage(&self) {
        let ContextUse { tokens, window } = self.session.core().context_use();
        let cost = self.session.usage().cost().map(|amount| Cost::new(amount, "USD"));
        self.send(SessionUpdate::UsageUpdate(UsageUpdate::new(tokens, window).cost(cost)));
    }

    /// An editor has one such place, its plan, which takes the lines that start with `[ ]` or `[x]`.
    pub(super) fn set_panel(&mut self, key: String, text: String) {
        self.panels.insert(key, text);
        let entry = |line: &str| {
            let done = line.strip_prefix("[x] ").zip(Some(PlanEntryStatus::Completed));
            let (step, status) = done.or(line.strip_prefix("[ ] ").zip(Some(PlanEntryStatus::Pending)))?;
            Some(PlanEntry::new(printable(step), PlanEntryPriority::Medium, status))
        };
        self.send(SessionUpdate::Plan(Plan::new(
            self.panels.values().flat_map(|it| it.lines()).filter_map(entry).collect(),
        )));
    }

    pub(super) fn replay(&self) {
        let (transcript, view) = (self.session.transcript(), self.agent.core().view());
        let is_shown = |message: &&Message| message.role() != Role::User || sender_of(message).0.is_none();
        for message in transcript.messages().iter().filter(is_shown) {
            let is_persons = message.role() == Role::User;
            for part in message.parts() {
                match part {
                    Part::Text(text) if is_persons => self.send(SessionUpdate::UserMessageChunk(chunk(text))),
                    Part::Text(text) => self.send(SessionUpdate::AgentMessageChunk(chunk(text))),
                    Part::Image { mime, base64, .. } if is_persons => {
                        let picture = ContentBlock::Image(ImageContent::new(base64.to_string(), mime));
                        self.send(SessionUpdate::UserMessageChunk(ContentChunk::new(picture)));
                    }
                    Part::Reasoning(reasoning) if let Some(text) = reasoning.text() => {
                        self.send(SessionUpdate::AgentThoughtChunk(chunk(text)));
                    }
                    Part::Call(call) => {
                        let args = serde_json::from_str(call.arguments()).unwrap_or_default();
                        let label = view.label(call.name(), view.registered_tools.get(call.name()), &args);
                        self.send(SessionUpdate::ToolCall(calls::started(
                            &self.agent,
                            call.id(),
                            call.name(),
                            &label,
                            &args,
                        )));
                    }
                    Part::Result(result) => {
                        let (id, fields) = ended(result.id(), result.is_error());
                        let content = calls::result(&self.agent, result.text(), transcript.diffs_of(result.id()));
                        self.change_call(id, fields.content(content));
                    }
                    _ => {}
                }
            }
        }
    }
}
