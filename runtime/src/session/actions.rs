//! What extensions, the pipeline and the person can do to a session.

use std::any::TypeId;
use std::sync::Arc;

use helve::__private::{ActorHost, CommandInput, SessionAction, SessionHost, Shared, UiHost, program_spec};
use helve::catalog::{Command, Profile};
use helve::events::{ModeChange, ModelChange};
use helve::model::Thinking;
use helve::{BoxFuture, Failure, Mode, Output, Program, ProgramOutput, Question};
use serde_json::Value;

use super::log::Entry;
use super::{Letter, SessionCore};
use helve_core::catalog::name_of;
use helve_core::pipeline::{Conversation, Scope, Turn};
use helve_core::{guard, text};

impl SessionCore {
    /// The conversation whose mode, grants and approvals a sub-agent shares.
    fn above(&self) -> Option<&Arc<dyn Conversation>> {
        self.delegated.as_ref()?.parent.caller.conversation.as_ref()
    }

    fn model_scope(&self) -> Option<Scope> {
        let scope = self.this.upgrade()?.scope();
        let (tools, view) = (self.tools(&scope), scope.view.clone());
        Some(scope.for_run(self.chosen_profile(&view).map(Profile::name), tools))
    }

    pub(crate) fn set_mode(&self, mode: Mode) {
        if mode != Conversation::mode(self) {
            self.record_soon(Entry::Mode(mode));
            self.observe(|session| ModeChange::__new(session, mode));
        }
    }

    /// Runs a slash command. It may take as long as a pending approval, as it may wait for the person.
    pub(crate) async fn command(self: &Arc<Self>, name: &str, text: &str) -> Output {
        let view = self.agent().view();
        let Some(entry) = view.commands.entry(name) else {
            let unknown = text::unknown("command", name, view.commands.list().map(Command::name));
            return Output::error(unknown).with_failure(Failure::UnknownTool);
        };
        let input = CommandInput { text: text.to_owned(), session: self.handle() };
        let limit = (self.agent().limits.approval_time, "approval_time");
        let answer =
            guard::member_within::<Output>(&name_of(entry.origin()), entry.item().__routine(), input, limit).await;
        let mut output = answer.unwrap_or_else(|why| Output::error(format_args!("/{name} failed: {why}")));
        self.agent().linked.redactor.output(&mut output);
        self.flush().await.map_or_else(Output::error, |()| output)
    }
}

impl Conversation for SessionCore {
    fn handle(self: Arc<Self>) -> helve::Session {
        SessionCore::handle(&self)
    }

    fn mode(&self) -> Mode {
        match &self.delegated {
            Some(delegated) => delegated.parent.mode(),
            None => {
                let chosen = self.state.lock().history.mode;
                chosen.unwrap_or_else(|| self.agent().mode())
            }
        }
    }

    fn staging_id(&self) -> &str {
        self.above().map_or(&self.header.id, |above| above.staging_id())
    }

    fn lasting_id(&self) -> Option<&str> {
        self.above().map_or(self.is_saved.then_some(&self.header.id), |above| above.lasting_id())
    }

    fn expect_outcome(self: Arc<Self>, approval: String) -> BoxFuture<'static, Result<(), String>> {
        if let Some(above) = self.above() {
            return above.clone().expect_outcome(approval);
        }
        self.record(Entry::Pending(approval));
        Box::pin(async move { self.flush().await.map_err(|error| error.to_string()) })
    }

    fn is_granted(&self, tool: &str) -> bool {
        self.above().map_or_else(|| self.state.lock().history.grants.contains(tool), |above| above.is_granted(tool))
    }

    fn grant(self: Arc<Self>, tool: &str) {
        self.above().map_or_else(|| self.record_soon(Entry::Grant(tool.to_owned())), |above| above.clone().grant(tool));
    }

    fn asking(&self) -> &tokio::sync::Mutex<()> {
        self.above().map_or(&self.asking, |above| above.asking())
    }

    fn take_turn(&self, concurrent: bool) -> BoxFuture<'static, Turn> {
        let turns = self.turns.clone();
        Box::pin(async move {
            if concurrent { Arc::new(turns.read_owned().await) as Turn } else { Arc::new(turns.write_owned().await) }
        })
    }
}

impl UiHost for SessionCore {
    fn is_present(&self) -> bool {
        self.caller.has_person()
    }

    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(self.caller.ask(question))
    }

    fn notify(&self, text: &str) {
        self.caller.notify(text);
    }

    fn status(&self, text: &str) {
        self.caller.status(text);
    }
}

impl ActorHost for SessionCore {
    fn id(&self) -> &str {
        &self.header.id
    }

    fn participant(&self) -> &str {
        &self.header.participant
    }

    fn run(&self, program: Program) -> BoxFuture<'_, helve::Result<ProgramOutput>> {
        Box::pin(helve_core::program::run(
            program_spec(program),
            &self.agent().options.working_dir,
            &self.agent().linked.redactor,
        ))
    }

    fn spawn_agent<'a>(&'a self, name: &'a str, task: &'a str) -> BoxFuture<'a, helve::Result<String>> {
        Box::pin(async { self.model_scope().ok_or("the session has ended")?.spawn_agent(name, task).await })
    }
}

impl SessionHost for SessionCore {
    fn data(&self, kind: TypeId) -> Option<Shared> {
        self.data.get(&kind).cloned()
    }

    fn mode(&self) -> Mode {
        Conversation::mode(self)
    }

    fn act(&self, action: SessionAction) {
        let redactor = &self.agent().linked.redactor;
        self.record_soon(match action {
            SessionAction::Send { from, text, timing } => return self.post(Letter::new(from, text, timing)),
            SessionAction::Append { kind, mut data } => {
                redactor.json(&mut data);
                Entry::Custom { kind, data }
            }
            SessionAction::Name(name) => Entry::Name(redactor.text(&name).into_owned()),
            SessionAction::Tools(patterns) => Entry::Tools(patterns),
            SessionAction::Thinking(level) => Entry::Thinking(level),
        });
    }

    fn entries(&self, kind: &str) -> Vec<Value> {
        let history = &self.state.lock().history;
        history.custom.iter().filter(|(other, _)| other == kind).map(|(_, data)| data.clone()).collect()
    }

    fn active_tools(&self) -> Vec<String> {
        let tools = self.model_scope().map(|scope| scope.tools).unwrap_or_default();
        tools.list().filter(|tool| tool.locked().is_none()).map(|tool| tool.name().to_owned()).collect()
    }

    fn model(&self) -> Option<String> {
        Some(self.chosen_model(&self.agent().view()).ok()?.model.qualified_name().to_owned())
    }

    fn set_model(&self, model: &str) -> helve::Result<()> {
        let model = self.agent().view().choose_model(Some(model))?.model.qualified_name().to_owned();
        self.record_soon(Entry::Model(model.clone()));
        self.observe(|session| ModelChange::__new(session, model));
        Ok(())
    }

    fn thinking(&self) -> Option<Thinking> {
        self.chosen_thinking(&self.agent().view())
    }

    fn profile(&self) -> Option<String> {
        self.chosen_profile(&self.agent().view()).map(|profile| profile.name().to_owned())
    }

    fn set_profile(&self, name: &str) -> helve::Result<()> {
        let profiles = self.agent().view().profiles.clone();
        profiles.get(name).ok_or_else(|| text::unknown("profile", name, profiles.list().map(Profile::name)))?;
        self.record_soon(Entry::Profile(name.to_owned()));
        Ok(())
    }
}
