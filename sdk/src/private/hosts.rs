//! What the runtime implements behind the SDK's handles.

use std::any::{Any, TypeId};
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use serde_json::Value;

use super::{EmbeddedFiles, Shared, Transform};
use crate::catalog::{Plugin, PluginReport};
use crate::model::{Message, Thinking, Usage};
use crate::{
    Approved, BoxFuture, Call, Content, Diff, Handle, Identity, McpRequest, Mode, Output, Program, ProgramOutput,
    Progress, Question, Result, Session, Timing, Ui,
};

/// How often a person is asked for an answer that fits.
pub const FORM_ATTEMPTS: usize = 3;

/// The prompt of a form whose last answer didn't fit.
pub fn asked_again(prompt: &str, fault: &dyn std::fmt::Display) -> String {
    format!("{prompt}\n\nThe last answer didn't fit: {fault}")
}

pub trait UiHost: Any + Send + Sync {
    fn is_present(&self) -> bool;
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>>;
    fn notify(&self, text: &str);
    fn status(&self, text: &str);
    fn panel(&self, key: &str, text: &str);
}

/// What calls and sessions both offer.
pub trait ActorHost: UiHost {
    fn id(&self) -> &str;
    fn identity(&self) -> &Identity;
    fn run(&self, program: Program) -> BoxFuture<'_, Result<ProgramOutput>>;
    fn spawn_agent<'a>(&'a self, name: &'a str, task: &'a str) -> BoxFuture<'a, Result<String>>;
}

pub trait CallHost: ActorHost {
    fn working_dir(&self) -> &Path;
    fn is_cancelled(&self) -> bool;
    fn cancelled(&self) -> BoxFuture<'_, ()>;
    fn progress(&self, progress: Progress);
    fn partial(&self, text: String);
    fn staging(&self, side: &str) -> Result<PathBuf>;
    fn session(&self) -> Option<Session>;
    fn mcp_request(&self) -> Option<McpRequest>;
    fn call_tool<'a>(&'a self, name: &'a str, args: Value) -> BoxFuture<'a, Output>;
    fn open_file(&self, path: &Path) -> io::Result<File>;
    fn read_text(&self, path: &Path) -> io::Result<String>;
    fn write_file(&self, path: &Path, contents: &[u8]) -> io::Result<()>;
}

pub enum SessionAction {
    Send { from: Option<String>, text: String, timing: Timing },
    Append { kind: String, data: Value },
    Name(String),
    Tools(Vec<String>),
    Thinking(Thinking),
}

pub trait SessionHost: ActorHost {
    fn mode(&self) -> Mode;
    fn act(&self, action: SessionAction);
    fn entries(&self, kind: &str) -> Vec<Value>;
    fn active_tools(&self) -> Vec<String>;
    fn model(&self) -> Option<String>;
    fn set_model(&self, model: &str) -> Result<()>;
    fn thinking(&self) -> Option<Thinking>;
    fn profile(&self) -> Option<String>;
    fn set_profile(&self, name: &str) -> Result<()>;
    fn request_mode(&self, mode: Mode) -> BoxFuture<'_, bool>;
    fn usage(&self) -> Usage;
    fn messages(&self) -> Vec<Message>;
    fn read_file(&self, path: PathBuf) -> BoxFuture<'_, Result<Vec<u8>>>;
    fn approved(&self) -> Vec<Approved>;
    fn compact_later(&self, guidance: String);
    fn fork_later(&self) -> Result<String>;
}

#[derive(Clone)]
pub enum Addition {
    Item(Shared),
    Transform(Transform),
}

pub struct DeliverySpec {
    pub text: String,
    pub reply_to: Option<String>,
    pub timing: Timing,
}

#[derive(Clone, Debug)]
pub enum PluginSource {
    Folder(PathBuf),
    Embedded(EmbeddedFiles),
}

pub type ConfigListener = Arc<dyn Fn(Shared) + Send + Sync>;

pub trait ExtensionHost: Send + Sync {
    fn working_dir(&self) -> &Path;
    fn private_dir(&self) -> &Path;
    fn shared_dir(&self) -> &Path;
    fn lock_private_dir(&self) -> Result<()>;
    fn mark_not_set_up(&self);
    fn resource(&self, kind: TypeId) -> Option<Shared>;
    fn config(&self) -> Shared;
    fn follow_config(&self, listener: Option<ConfigListener>);
    fn has_channel(&self) -> bool;
    fn deliver(&self, delivery: DeliverySpec) -> BoxFuture<'static, Result<String>>;
    fn spawn(&self, task: BoxFuture<'static, ()>);
    fn add(&self, addition: Addition) -> u64;
    fn dispose(&self, addition: u64);
    fn reload(&self);
    fn resource_changed(&self, uri: &str);
    fn catalog(&self, item: TypeId) -> Option<Shared>;
    fn use_account(&self, provider: &str, account: &str) -> Result<()>;
    fn load_plugin(&self, plugin: Plugin) -> Result<PluginReport>;
    fn dispose_plugin(&self, name: &str) -> bool;
    fn call_server<'a>(&'a self, server: &'a str, tool: &'a str, args: Value) -> BoxFuture<'a, Output>;
}

pub type LineListener = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone, Default)]
pub struct ProgramSpec {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub dir: PathBuf,
    pub on_line: Option<LineListener>,
    pub output_limit: Option<usize>,
}

/// What is kept of one of a program's output streams.
#[derive(Clone, Debug)]
pub struct KeptOutput {
    pub text: String,
    pub omitted: u64,
}

#[inline]
pub fn call(host: Arc<dyn CallHost>) -> Call {
    Call(host)
}

#[inline]
pub fn call_host(call: &Call) -> &dyn Any {
    &*call.0
}

pub fn host_of_call(call: &Call) -> Arc<dyn CallHost> {
    call.0.clone()
}

pub fn host_of_session(session: &Session) -> Arc<dyn SessionHost> {
    session.0.clone()
}

pub fn host_of_handle(handle: &Handle) -> Arc<dyn ExtensionHost> {
    handle.0.clone()
}

#[inline]
pub fn session(host: Arc<dyn SessionHost>) -> Session {
    Session(host)
}

#[inline]
pub fn ui(host: Arc<dyn UiHost>) -> Ui {
    Ui(host)
}

#[inline]
pub fn ask(ui: &Ui, question: Question) -> BoxFuture<'_, Option<String>> {
    ui.0.ask(question)
}

#[inline]
pub fn handle(host: Arc<dyn ExtensionHost>) -> Handle {
    Handle(host)
}

#[inline]
pub fn program_spec(program: Program) -> ProgramSpec {
    program.0
}

#[inline]
pub fn program_output(status: ExitStatus, stdout: KeptOutput, stderr: KeptOutput) -> ProgramOutput {
    ProgramOutput { status, stdout, stderr }
}

/// Every piece of text and of JSON in an output, for redaction.
pub fn edit_output(output: &mut Output, text: impl Fn(&mut String), json: impl Fn(&mut Value)) {
    let output = &mut *output.0;
    for piece in output.content.as_mut_slice() {
        match piece {
            Content::Text(body) | Content::Blob { uri: body, .. } => text(body),
            Content::Resource { uri, text: body, .. } | Content::Link { uri, name: body } => {
                text(uri);
                text(body);
            }
            Content::Image { .. } | Content::Audio { .. } => {}
        }
    }
    for diff in &mut output.diffs {
        edit_diff(diff, &text);
    }
    let metadata = output.metadata.iter_mut().map(|(_, value)| value);
    for value in output.value.iter_mut().chain(&mut output.details).chain(metadata) {
        json(value);
    }
}

/// Every piece of text in a diff, for redaction.
pub fn edit_diff(diff: &mut Diff, text: impl Fn(&mut String)) {
    for piece in diff.old_text.iter_mut().chain([&mut diff.new_text, &mut diff.path]) {
        text(piece);
    }
}
