//! What stands behind a tool's `&Call`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use helve::__private::{ActorHost, CallHost, UiHost, program_spec};
use helve::{BoxFuture, Call, Identity, McpRequest, Output, Program, ProgramOutput, Progress, Question, Session};
use serde_json::Value;

use super::face::MayRepeat;
use super::nested::NestedCalls;
use super::state::CallState;
use crate::agent::staging_of;
use crate::event::Event;
use crate::files::Gate;

pub fn state_of(call: &Call) -> &CallState {
    helve::__private::call_host(call).downcast_ref().unwrap_or_else(|| unreachable!("only the pipeline makes calls"))
}

pub fn gate_of(call: &Call) -> Gate {
    state_of(call).gate()
}

impl UiHost for CallState {
    fn is_present(&self) -> bool {
        let caller = self.context().caller();
        caller.has_person() || (self.may_repeat() == MayRepeat::ForAll && caller.answers_by_repeating())
    }

    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async {
            let _waiting = self.wait_for_person();
            // A plain `fn` that waits for an answer can't be dropped with its call, and would keep its thread for ever.
            tokio::select! {
                biased;
                () = self.stopped() => None,
                answer = self.context().caller().ask(question, self.may_repeat()) => answer,
            }
        })
    }

    fn notify(&self, text: &str) {
        self.context().caller().notify(text);
    }

    fn status(&self, text: &str) {
        self.context().caller().status(text);
    }

    fn panel(&self, key: &str, text: &str) {
        self.context().caller().panel(key, text);
    }
}

impl ActorHost for CallState {
    fn id(&self) -> &str {
        self.id_text()
    }

    fn identity(&self) -> &Identity {
        self.context().caller().identity()
    }

    fn run(&self, program: Program) -> BoxFuture<'_, helve::Result<ProgramOutput>> {
        Box::pin(crate::program::run(program_spec(program), self.working_folder(), &self.agent().linked.redactor))
    }

    fn spawn_agent<'a>(&'a self, name: &'a str, task: &'a str) -> BoxFuture<'a, helve::Result<String>> {
        Box::pin(super::nested::spawn_agent(self.nested_context(), name, task))
    }
}

impl CallHost for CallState {
    fn working_dir(&self) -> &Path {
        self.working_folder()
    }

    fn is_cancelled(&self) -> bool {
        self.is_stopped()
    }

    fn cancelled(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.stopped())
    }

    fn progress(&self, progress: Progress) {
        self.tell(|id| Event::Progress { id, progress });
    }

    fn partial(&self, text: String) {
        self.tell(|id| Event::Partial { id, text });
    }

    fn staging(&self, side: &str) -> helve::Result<PathBuf> {
        let session = self.context().conversation();
        let session = session.ok_or("staging folders belong to a session, and this call has none")?;
        Ok(self.agent().folder.make(staging_of(session.staging_id()).join(side))?)
    }

    fn session(&self) -> Option<Session> {
        self.context().session()
    }

    fn mcp_request(&self) -> Option<McpRequest> {
        self.context().caller().mcp_face().map(|face| face.request())
    }

    fn call_tool<'a>(&'a self, name: &'a str, args: Value) -> BoxFuture<'a, Output> {
        Box::pin(async move { NestedCalls::new(self.nested_context()).call(name, args, None).await })
    }

    fn open_file(&self, path: &Path) -> io::Result<File> {
        self.gate().open(path)
    }

    fn read_text(&self, path: &Path) -> io::Result<String> {
        self.gate().read_text(path)
    }

    fn write_file(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        self.gate().write(path, contents)
    }
}
