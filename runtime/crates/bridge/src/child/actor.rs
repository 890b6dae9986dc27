//! What stands behind a `Call` and a `Session` here: requests to the agent, each with the token of what is being served.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::__private::{ActorHost, CallHost, SessionAction, SessionHost, UiHost, program_spec};
use helve::model::{Message, Thinking, Usage};
use helve::{
    Approved, BoxFuture, Identity, McpRequest, Mode, Output, Program, ProgramOutput, Progress, Question, Result,
    Session, Timing,
};
use helve_core::redact::Redactor;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::peer::{Answer, Fault, Peer};
use crate::wire::context::{Actor, Context};
use crate::wire::fields::field;
use crate::wire::output;

#[derive(Clone)]
pub(super) struct Remote {
    peer: Arc<Peer>,
    context: Arc<Context>,
    identity: Identity,
    /// The call's, or the session's.
    id: String,
    cancel: CancellationToken,
}

pub(super) fn timing_name(timing: Timing) -> &'static str {
    match timing {
        Timing::Steer => "steer",
        Timing::NextTurn => "next_turn",
        _ => "follow_up",
    }
}

/// The agent answers or goes, so there is no time limit.
pub(super) fn ask_now(peer: &Arc<Peer>, method: &str, params: Value) -> Answer {
    peer.request_blocking(method, params, Duration::MAX).unwrap_or_else(|| Err(Fault::new("the agent has gone")))
}

impl Remote {
    pub(super) fn actor(peer: &Arc<Peer>, context: Context, cancel: CancellationToken) -> Actor {
        let (identity, context) = (context.identity(), Arc::new(context));
        let with_id = |id: &String| {
            let (peer, context, identity, cancel) = (peer.clone(), context.clone(), identity.clone(), cancel.clone());
            Arc::new(Self { peer, context, identity, id: id.clone(), cancel })
        };
        Actor {
            call: context.call.as_ref().map(|id| helve::__private::call(with_id(id))),
            session: context.session.as_ref().map(|id| helve::__private::session(with_id(id))),
        }
    }

    pub(super) fn token(&self) -> &str {
        &self.context.token
    }

    fn signed(&self, mut params: Value) -> Value {
        params["token"] = self.token().into();
        params
    }

    fn tell(&self, method: &str, params: Value) {
        self.peer.notify(method, self.signed(params));
    }

    fn ask_now(&self, method: &str, params: Value) -> Answer {
        ask_now(&self.peer, method, self.signed(params))
    }

    async fn ask_for<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        field(&self.peer.request(method, self.signed(params)).await.map_err(Fault::into_error)?, "value")
    }

    /// These can't fail where an extension is linked. Here they can, once the token has lapsed.
    fn fact<T: DeserializeOwned>(&self, what: &str, more: Value) -> Option<T> {
        let answer =
            self.ask_now("helve/session/get", json!({ "what": what, "kind": more })).map_err(Fault::into_error);
        answer.and_then(|answer| field(&answer, "value")).inspect_err(|error| tracing::warn!("{error}")).ok()
    }

    fn set(&self, what: &str, value: impl Into<Value>) -> Result<()> {
        self.ask_now("helve/session/set", json!({ "what": what, "value": value.into() }))
            .map(drop)
            .map_err(Fault::into_error)
    }
}

impl UiHost for Remote {
    fn is_present(&self) -> bool {
        self.ask_now("helve/ui/present", json!({})).is_ok_and(|answer| answer["value"] == true)
    }

    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        let params = match question {
            Question::Select(prompt, options) => json!({ "kind": "select", "prompt": prompt, "options": options }),
            Question::Confirm(prompt) => json!({ "kind": "confirm", "prompt": prompt }),
            Question::Input(prompt) => json!({ "kind": "input", "prompt": prompt }),
            Question::Form(prompt, schema) => json!({ "kind": "form", "prompt": prompt, "schema": schema }),
            _ => return Box::pin(async { None }),
        };
        Box::pin(async { self.ask_for("helve/ui/ask", params).await.ok() })
    }

    fn notify(&self, text: &str) {
        self.tell("helve/ui/notify", json!({ "text": text }));
    }

    fn status(&self, text: &str) {
        self.tell("helve/ui/status", json!({ "text": text }));
    }

    fn panel(&self, key: &str, text: &str) {
        self.tell("helve/ui/panel", json!({ "key": key, "text": text }));
    }
}

impl ActorHost for Remote {
    fn id(&self) -> &str {
        &self.id
    }

    fn identity(&self) -> &Identity {
        &self.identity
    }

    /// This process was started with no secret in its environment.
    fn run(&self, program: Program) -> BoxFuture<'_, Result<ProgramOutput>> {
        Box::pin(helve_core::program::run(program_spec(program), &self.context.working_dir, &Redactor::default()))
    }

    fn spawn_agent<'a>(&'a self, name: &'a str, task: &'a str) -> BoxFuture<'a, Result<String>> {
        Box::pin(self.ask_for("helve/spawn_agent", json!({ "name": name, "task": task })))
    }
}

impl CallHost for Remote {
    fn working_dir(&self) -> &Path {
        &self.context.working_dir
    }

    fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    fn cancelled(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.cancel.cancelled())
    }

    fn progress(&self, progress: Progress) {
        let (done, total, message) = (progress.done(), progress.total(), progress.message());
        let params = json!({ "progressToken": self.token(), "progress": done, "total": total, "message": message });
        self.peer.notify("notifications/progress", params);
    }

    fn partial(&self, text: String) {
        self.tell("helve/partial", json!({ "text": text }));
    }

    fn staging(&self, side: &str) -> Result<PathBuf> {
        field(&self.ask_now("helve/staging", json!({ "side": side })).map_err(Fault::into_error)?, "value")
    }

    fn session(&self) -> Option<Session> {
        let id = self.context.session.clone()?;
        Some(helve::__private::session(Arc::new(Self { id, ..self.clone() })))
    }

    fn mcp_request(&self) -> Option<McpRequest> {
        let client = self.context.mcp.as_ref()?;
        Some(McpRequest::__new(client.name.clone(), client.version.clone(), client.meta.clone()))
    }

    fn call_tool<'a>(&'a self, name: &'a str, args: Value) -> BoxFuture<'a, Output> {
        let answer = self.ask_for::<Value>("helve/call_tool", json!({ "name": name, "arguments": args }));
        Box::pin(async { answer.await.and_then(|result| output::read(&result)).unwrap_or_else(Output::error) })
    }

    fn open_file(&self, path: &Path) -> io::Result<File> {
        let answer =
            self.ask_now("helve/file/locate", json!({ "path": path.to_string_lossy() })).map_err(Fault::into_io)?;
        File::open(answer["value"].as_str().unwrap_or_default())
    }

    fn read_text(&self, path: &Path) -> io::Result<String> {
        let answer =
            self.ask_now("helve/file/read", json!({ "path": path.to_string_lossy() })).map_err(Fault::into_io)?;
        Ok(answer["value"].as_str().unwrap_or_default().to_owned())
    }

    fn write_file(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        let params = json!({ "path": path.to_string_lossy(), "base64": BASE64_STANDARD.encode(contents) });
        self.ask_now("helve/file/write", params).map(drop).map_err(Fault::into_io)
    }
}

impl SessionHost for Remote {
    /// If it can't be told, the mode that allows least.
    fn mode(&self) -> Mode {
        self.fact("mode", Value::Null).unwrap_or(Mode::Plan)
    }

    fn act(&self, action: SessionAction) {
        let (what, value) = match action {
            SessionAction::Send { from, text, timing } => {
                let params = json!({ "from": from, "text": text, "timing": timing_name(timing) });
                return self.tell("helve/session/send", params);
            }
            SessionAction::Append { kind, data } => {
                return self.tell("helve/session/append", json!({ "kind": kind, "data": data }));
            }
            SessionAction::Name(name) => ("name", json!(name)),
            SessionAction::Tools(patterns) => ("tools", json!(patterns)),
            SessionAction::Thinking(level) => ("thinking", json!(level)),
        };
        if let Err(error) = self.set(what, value) {
            tracing::warn!("{error}");
        }
    }

    fn entries(&self, kind: &str) -> Vec<Value> {
        self.fact("entries", kind.into()).unwrap_or_default()
    }

    fn active_tools(&self) -> Vec<String> {
        self.fact("tools", Value::Null).unwrap_or_default()
    }

    fn model(&self) -> Option<String> {
        self.fact("model", Value::Null).flatten()
    }

    fn set_model(&self, model: &str) -> Result<()> {
        self.set("model", model)
    }

    fn thinking(&self) -> Option<Thinking> {
        self.fact("thinking", Value::Null).flatten()
    }

    fn profile(&self) -> Option<String> {
        self.fact("profile", Value::Null).flatten()
    }

    fn set_profile(&self, name: &str) -> Result<()> {
        self.set("profile", name)
    }

    fn request_mode(&self, mode: Mode) -> BoxFuture<'_, bool> {
        Box::pin(
            async move { self.ask_for("helve/session/request_mode", json!({ "mode": mode })).await.unwrap_or(false) },
        )
    }

    fn usage(&self) -> Usage {
        self.fact("usage", Value::Null).unwrap_or_default()
    }

    fn messages(&self) -> Vec<Message> {
        self.fact("transcript", Value::Null).unwrap_or_default()
    }

    fn read_file(&self, path: PathBuf) -> BoxFuture<'_, Result<Vec<u8>>> {
        let answer = self.ask_for::<String>("helve/session/read_file", json!({ "path": path.to_string_lossy() }));
        Box::pin(async { Ok(BASE64_STANDARD.decode(answer.await?)?) })
    }

    fn approved(&self) -> Vec<Approved> {
        let read = |it: Value| {
            let (tool, preview) = (field(&it, "tool").ok()?, field(&it, "preview").ok()?);
            Some(Approved::__new(tool, preview, field(&it, "items").ok()?, it["standing"] == true))
        };
        self.fact::<Vec<Value>>("approved", Value::Null).into_iter().flatten().filter_map(read).collect()
    }

    fn compact_later(&self, guidance: String) {
        self.tell("helve/session/compact", json!({ "guidance": guidance }));
    }

    fn fork_later(&self) -> Result<String> {
        field(&self.ask_now("helve/session/fork", json!({})).map_err(Fault::into_error)?, "value")
    }
}
