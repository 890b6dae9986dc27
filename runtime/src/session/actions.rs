//! What extensions and the person can do to a session.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use helve::__private::{ActorHost, CommandInput, SessionAction, SessionHost, UiHost, program_spec};
use helve::catalog::{Command, Profile};
use helve::events::{ModeChange, ModelChange};
use helve::model::{Message, Thinking, Usage};
use helve::{Approved, BoxFuture, Failure, Identity, Mode, Output, Program, ProgramOutput, Question};
use serde_json::Value;

use super::core::SessionCore;
use super::log::Entry;
use super::mailbox::QueuedMessage;
use super::messages::rule_of;
use helve_core::catalog::name_of;
use helve_core::guard::{Serving, TimeLimit};
use helve_core::pipeline::{self, CallContext, Conversation};
use helve_core::{guard, text};

impl SessionCore {
    pub(crate) fn set_mode(&self, mode: Mode) {
        if mode != Conversation::mode(self) {
            self.record_soon(Entry::Mode(mode));
            self.observe(|session| ModeChange::__new(session, mode));
        }
    }

    /// Asks through the call that is being served, if there is one, so that the wait is no part of its time.
    async fn person_agrees_to(&self, mode: Mode) -> bool {
        let (now, rule) = (Conversation::mode(self), rule_of(mode));
        let question = Question::Confirm(format!("Go from {now} mode to {mode} mode, in which {rule}?"));
        let is_own = CallContext::below_current_call().and_then(|context| Self::of(&context));
        let answer = match Serving::current() {
            Some(Serving::Actor(call)) if is_own.is_some_and(|own| std::ptr::eq(&*own, self)) => {
                call.ask(question).await
            }
            _ => self.ask(question).await,
        };
        answer.as_deref() == Some("yes")
    }

    /// Runs a slash command. It may take as long as a pending approval, as it may wait for the person.
    pub(crate) async fn command(self: &Arc<Self>, name: &str, text: &str) -> Output {
        if let Err(closed) = self.require_open() {
            return Output::error(closed).with_failure(Failure::Refused);
        }
        let view = self.agent().view();
        let Some(entry) = view.commands.entry(name) else {
            let unknown = text::unknown("command", name, view.commands.list().map(Command::name));
            return Output::error(unknown).with_failure(Failure::UnknownTool);
        };
        let (serving, extension) = (Serving::Actor(self.clone()), name_of(entry.origin()));
        let input = CommandInput { text: text.to_owned(), session: self.handle() };
        let limit = TimeLimit { time: self.agent().limits.approval_time, setting: "approval_time" };
        let answer = guard::member_for::<Output>(serving, &extension, entry.item().__routine(), input, limit).await;
        let output = answer.unwrap_or_else(|why| Output::error(format_args!("/{name} failed: {why}")));
        let output = self.flush().await.map_or_else(Output::error, |()| output);
        self.agent().linked.redactor.redact(output).into_inner()
    }
}

impl UiHost for SessionCore {
    fn is_present(&self) -> bool {
        self.caller.has_person()
    }

    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(self.caller.ask(question, helve_core::pipeline::MayRepeat::Never))
    }

    fn notify(&self, text: &str) {
        self.caller.notify(text);
    }

    fn status(&self, text: &str) {
        self.caller.status(text);
    }

    fn panel(&self, key: &str, text: &str) {
        self.caller.panel(key, text);
    }
}

impl ActorHost for SessionCore {
    fn id(&self) -> &str {
        &self.header.id
    }

    fn identity(&self) -> &Identity {
        self.caller.identity()
    }

    fn run(&self, program: Program) -> BoxFuture<'_, helve::Result<ProgramOutput>> {
        Box::pin(helve_core::program::run(
            program_spec(program),
            &self.agent().options.working_dir,
            &self.agent().linked.redactor,
        ))
    }

    fn spawn_agent<'a>(&'a self, name: &'a str, task: &'a str) -> BoxFuture<'a, helve::Result<String>> {
        Box::pin(async {
            let this = self.shared().ok_or("the session has ended")?;
            // A call of this session may have fewer rights than the session, as one that a sub-agent left pending has.
            let is_in_this = |context: &CallContext| Self::of(context).is_some_and(|own| Arc::ptr_eq(&own, &this));
            let context = CallContext::below_current_call().filter(is_in_this).unwrap_or_else(|| this.context());
            pipeline::spawn_agent(this.narrowed_for_run(context), name, task).await
        })
    }
}

impl SessionHost for SessionCore {
    fn mode(&self) -> Mode {
        Conversation::mode(self)
    }

    fn act(&self, action: SessionAction) {
        self.record_soon(match action {
            SessionAction::Send { from, text, timing } => return self.post(QueuedMessage::new(from, text, timing)),
            SessionAction::Append { kind, data } => Entry::Custom { kind, data },
            SessionAction::Name(name) => Entry::Name(name),
            SessionAction::Tools(patterns) => Entry::Tools(patterns),
            SessionAction::Thinking(level) => Entry::Thinking(level),
        });
    }

    fn entries(&self, kind: &str) -> Vec<Value> {
        let history = self.history.lock();
        history.custom.iter().filter(|(other, _)| other == kind).map(|(_, data)| data.clone()).collect()
    }

    fn active_tools(&self) -> Vec<String> {
        let tools = self.shared().map(|this| this.run_context().tools().clone()).unwrap_or_default();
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

    fn request_mode(&self, mode: Mode) -> BoxFuture<'_, bool> {
        Box::pin(async move {
            let now = Conversation::mode(self);
            if self.delegated.is_some() || mode == now {
                return mode == now;
            }
            let width = |mode: Mode| Mode::ALL.iter().position(|other| *other == mode);
            let is_agreed = width(mode) < width(now) || self.person_agrees_to(mode).await;
            if is_agreed {
                self.set_mode(mode);
            }
            is_agreed
        })
    }

    fn usage(&self) -> Usage {
        self.history.lock().usage
    }

    fn messages(&self) -> Vec<Message> {
        self.history.lock().messages.iter().map(|logged| logged.message.clone().__with_raw(None)).collect()
    }

    fn read_file(&self, path: PathBuf) -> BoxFuture<'_, helve::Result<Vec<u8>>> {
        Box::pin(async move {
            let gate = self.shared().ok_or("the session has ended")?.context().gate();
            let (most, shown) =
                (self.agent().limits.attachment_bytes, text::printable(&path.to_string_lossy()).into_owned());
            let read = move || -> std::io::Result<Vec<u8>> {
                let mut bytes = Vec::new();
                gate.open(&path)?.take((most as u64).saturating_add(1)).read_to_end(&mut bytes)?;
                Ok(bytes)
            };
            let bytes = helve_core::disk::off_executor(read).await?;
            if bytes.len() > most {
                return Err(format!("`{shown}` has more than {most} bytes (`limits.attachment_bytes`)").into());
            }
            Ok(bytes)
        })
    }

    fn approved(&self) -> Vec<Approved> {
        match self.delegated.as_ref().and_then(|delegated| Self::of(&delegated.parent)) {
            Some(above) => above.approved(),
            None => self.history.lock().consents.all().to_vec(),
        }
    }

    fn compact_later(&self, guidance: String) {
        if let Some(this) = self.shared() {
            this.queue_compaction(guidance);
        }
    }

    fn fork_later(&self) -> helve::Result<String> {
        Ok(self.shared().ok_or("the session has ended")?.queue_fork()?)
    }
}
