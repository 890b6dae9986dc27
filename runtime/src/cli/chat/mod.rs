//! `chat`: a conversation at the terminal.

pub(super) mod commands;
mod keyboard;
mod view;

use std::sync::Arc;

use futures_util::future::{LocalBoxFuture, OptionFuture};
use tokio::sync::mpsc::UnboundedReceiver;

use self::keyboard::{Keyboard, Typed};
use self::view::View;
use super::exit::{Exit, Interrupts, Outcome};
use super::folder::Untrusted;
use super::person::{Inquiry, Person, Request};
use super::run::{leave, session_with};
use super::setup::Setup;
use super::{screen, tty};
use crate::{Agent, Events, Purpose, Session};

#[derive(Default, clap::Args)]
pub(super) struct Arguments {
    /// Resume the session with this id, or start it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

/// What a line set going. The terminal stays served while it runs.
type Task = LocalBoxFuture<'static, Result<Then, Exit>>;

/// What follows a task.
enum Then {
    Prompt,
    /// Go over to the session with this id, or to a new one.
    Switch(Option<String>),
    Quit,
}

struct Chat {
    agent: Agent,
    session: Session,
    events: Events,
    person: Arc<Person>,
    keyboard: Keyboard,
    view: View,
    /// Whether the session is to be kept even if it has no message.
    is_wanted: bool,
    task: Option<Task>,
    inquiry: Option<Inquiry>,
    /// Whether the task has been asked to stop already.
    stopping: bool,
    /// Whether the task is a run, which ends by itself when the session is cancelled.
    conversing: bool,
    ended: bool,
}

pub(super) async fn run(setup: &Setup, Arguments { session: id }: Arguments) -> Outcome {
    screen::escape_always();
    let agent = setup.open_with(&setup.options, Purpose::LongRunning, Untrusted::Ask).await?;
    let notices = agent.events();
    let (person, requests) = Person::new();
    let session = session_with(&agent, &person, id.as_deref()).open().await?;
    let events = session.events();
    view::greet(&agent, &session);
    super::catalog::connect_servers(&agent).await;
    let history = agent.folder().map(|folder| folder.join("history"));
    let mut chat = Chat {
        keyboard: Keyboard::start(history, commands::suggestions(agent.clone()))?,
        view: View::new(&agent),
        agent,
        session,
        events,
        person,
        is_wanted: id.is_some(),
        task: None,
        inquiry: None,
        stopping: false,
        conversing: false,
        ended: false,
    };
    chat.converse(setup.take_interrupts()?, requests, notices).await;
    view::take_leave(&chat.session);
    leave(&chat.agent, &chat.session, chat.is_wanted).await;
    Ok(())
}

impl Chat {
    async fn converse(
        &mut self,
        mut interrupts: Interrupts,
        mut asked: UnboundedReceiver<Request>,
        mut notices: Events,
    ) {
        while screen::write_failure().is_none() {
            std::iter::from_fn(|| self.events.try_next()).for_each(|event| self.view.show(&event));
            let idle = self.task.is_none() && !self.view.is_running() && asked.is_empty();
            if self.ended && idle {
                return;
            }
            if idle && !self.keyboard.is_reading() {
                self.view.before_prompt();
            }
            if idle || self.inquiry.is_some() {
                self.keyboard.begin();
            }
            tokio::select! {
                biased;
                () = interrupts.next() => self.interrupt(),
                Some(event) = self.events.next() => self.view.show(&event),
                Some(event) = notices.next() => self.view.show(&event),
                Some(request) = asked.recv() => self.receive(request),
                Some(()) = OptionFuture::from(self.inquiry.as_mut().map(|inquiry| inquiry.reply.closed())) => {
                    self.answer(None);
                    screen::note("The question was withdrawn.");
                }
                Some(done) = OptionFuture::from(self.task.as_mut()) => self.finish(done).await,
                typed = self.keyboard.next(), if self.keyboard.is_reading() => self.take(typed),
            }
        }
    }

    fn receive(&mut self, request: Request) {
        match request {
            Request::Inquiry(_) if self.ended => {}
            Request::Inquiry(inquiry) => {
                self.view.activity.pause(true);
                tty::discard_typed();
                self.keyboard.set_answering(true);
                inquiry.show();
                self.inquiry = Some(inquiry);
            }
            Request::Notify(text) => screen::note(text),
            Request::Status(text) => self.view.activity.set_status(text),
        }
    }

    fn answer(&mut self, answer: Option<String>) {
        if let Some(inquiry) = self.inquiry.take() {
            let _ = inquiry.reply.send(answer);
            self.keyboard.set_answering(false);
            self.view.activity.pause(false);
        }
    }

    fn take(&mut self, typed: Typed) {
        match typed {
            Typed::Interrupt => self.interrupt(),
            Typed::Line(line) if self.inquiry.is_some() => self.answer(Some(line)),
            Typed::End if self.inquiry.is_some() => self.answer(None),
            Typed::End => self.ended = true,
            Typed::Line(_) if self.task.is_some() => screen::note("The agent is busy. Ctrl-C stops it."),
            Typed::Line(line) => self.start(line.trim()),
        }
    }

    fn start(&mut self, line: &str) {
        let (agent, session) = (self.agent.clone(), self.session.clone());
        let command = commands::parse(line).map(|(name, text)| (name.to_owned(), text.to_owned()));
        (self.stopping, self.conversing) = (false, command.is_none());
        self.is_wanted |= command.as_ref().is_some_and(|(name, _)| !commands::only_looks(name));
        let line = line.to_owned();
        self.task = Some(match command {
            _ if line.is_empty() => return,
            Some((name, text)) => Box::pin(async move { commands::obey(&agent, &session, &name, &text).await }),
            None => Box::pin(async move { Ok(session.run(line).await.map(|_| Then::Prompt)?) }),
        });
        self.view.begin_task(self.conversing);
    }

    /// A run is first asked to stop, so that its log is left whole. Anything else is dropped, which cancels it.
    fn interrupt(&mut self) {
        if self.task.is_none() && !self.view.is_running() {
            self.ended |= !std::io::IsTerminal::is_terminal(&std::io::stdin());
            return screen::note("Ctrl-D or /quit ends the chat.");
        }
        self.session.cancel();
        self.answer(None);
        self.view.stopping();
        if std::mem::replace(&mut self.stopping, true) || !self.conversing {
            self.task = None;
            self.view.end_task(Ok(()));
        }
    }

    async fn finish(&mut self, done: Result<Then, Exit>) {
        self.task = None;
        std::iter::from_fn(|| self.events.try_next()).for_each(|event| self.view.show(&event));
        let outcome = match done {
            Ok(Then::Switch(id)) => self.switch(id.as_deref()).await,
            Ok(Then::Quit) => {
                self.session.cancel();
                self.ended = true;
                Ok(())
            }
            other => other.map(drop),
        };
        self.view.end_task(outcome);
    }

    async fn switch(&mut self, id: Option<&str>) -> Outcome {
        if id != Some(self.session.id()) {
            let next = session_with(&self.agent, &self.person, id).open().await?;
            self.events = next.events();
            leave(&self.agent, &std::mem::replace(&mut self.session, next), self.is_wanted).await;
            self.is_wanted = id.is_some();
            self.view = View::new(&self.agent);
        }
        view::introduce(&self.session);
        Ok(())
    }
}
