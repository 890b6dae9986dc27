//! The loop of a chat: it takes lines, starts tasks, and serves the terminal while they run.

use std::io::IsTerminal;
use std::sync::Arc;

use futures_util::future::{LocalBoxFuture, OptionFuture};
use tokio::sync::mpsc::{Receiver, UnboundedReceiver};

use super::commands::{self, Then};
use super::keyboard::{Keyboard, Reading, Typed};
use super::view::{self, ChatView};
use crate::cli::exit::{Exit, Outcome};
use crate::cli::folder::Untrusted;
use crate::cli::person::{Inquiry, Person, Request};
use crate::cli::run::{IfEmpty, leave, session_with};
use crate::cli::setup::Setup;
use crate::cli::{catalog, screen, tty};
use crate::{Agent, Events, Purpose, Session};

#[derive(Default, clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Resume the session with this id, or start it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

/// What a line set going. The terminal stays served while it runs.
struct Task {
    work: LocalBoxFuture<'static, Result<Then, Exit>>,
    on_interrupt: OnInterrupt,
}

#[derive(Clone, Copy, PartialEq)]
enum OnInterrupt {
    /// A run ends by itself when its session is cancelled, and leaves its log whole.
    LetFinish,
    /// Dropping a task cancels it.
    Drop,
}

struct Chat {
    agent: Agent,
    session: Session,
    events: Events,
    person: Arc<Person>,
    keyboard: Keyboard,
    view: ChatView,
    if_empty: IfEmpty,
    task: Option<Task>,
    inquiry: Option<Inquiry>,
    ended: bool,
}

pub(in crate::cli) async fn run(setup: &Setup, Arguments { session: id }: Arguments) -> Outcome {
    screen::escape_always();
    let agent = setup.open_with(&setup.options, Purpose::LongRunning, Untrusted::Ask).await?;
    let notices = agent.events();
    let (person, requests) = Person::new();
    let session = session_with(&agent, &person, id.as_deref()).open().await?;
    let events = session.events();
    view::greet(&agent, &session);
    catalog::connect_servers(&agent).await;
    let history = agent.folder().map(|folder| folder.join("history"));
    let mut chat = Chat {
        keyboard: Keyboard::start(history, commands::suggestions(agent.clone()))?,
        view: ChatView::new(&agent),
        agent,
        session,
        events,
        person,
        if_empty: IfEmpty::for_id(id.as_deref()),
        task: None,
        inquiry: None,
        ended: false,
    };
    chat.converse(setup.signals.every_interrupt(), requests, notices).await;
    view::take_leave(&chat.session);
    leave(&chat.agent, &chat.session, chat.if_empty).await;
    Ok(())
}

impl Chat {
    async fn converse(
        &mut self,
        mut interrupts: Receiver<()>,
        mut asked: UnboundedReceiver<Request>,
        mut notices: Events,
    ) {
        while screen::write_failure().is_none() {
            self.show_waiting_events();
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
                Some(()) = interrupts.recv() => self.interrupt(),
                Some(event) = self.events.next() => self.view.show(&event),
                Some(event) = notices.next() => self.view.show(&event),
                Some(request) = asked.recv() => self.receive(request),
                Some(()) = OptionFuture::from(self.inquiry.as_mut().map(|inquiry| inquiry.reply.closed())) => {
                    self.answer(None);
                    screen::note("The question was withdrawn.");
                }
                Some(done) = OptionFuture::from(self.task.as_mut().map(|task| &mut task.work)) => self.finish(done).await,
                typed = self.keyboard.next(), if self.keyboard.is_reading() => self.take(typed),
            }
        }
    }

    fn show_waiting_events(&mut self) {
        while let Some(event) = self.events.try_next() {
            self.view.show(&event);
        }
    }

    fn receive(&mut self, request: Request) {
        match request {
            Request::Inquiry(_) if self.ended => {}
            Request::Inquiry(inquiry) => {
                self.view.activity.pause();
                tty::discard_typed();
                self.keyboard.read_next(Reading::Answer);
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
            self.keyboard.read_next(Reading::Message);
            self.view.activity.resume();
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
        if line.is_empty() {
            return;
        }
        let (agent, session) = (self.agent.clone(), self.session.clone());
        self.view.begin_task();
        let prompt = match commands::parse(line) {
            None if std::io::stdin().is_terminal() => session.prompt(line).with_mentions(),
            None => session.prompt(line),
            Some(command) if let Some(template) = command.as_template(&agent, &session) => template,
            Some(command) => {
                if !command.only_looks() {
                    self.if_empty = IfEmpty::Keep;
                }
                let work = Box::pin(async move { command.obey(&agent, &session).await });
                self.task = Some(Task { work, on_interrupt: OnInterrupt::Drop });
                return;
            }
        };
        self.view.activity.wait_for("Thinking");
        let work = Box::pin(async move { Ok(prompt.reply().await.map(|_| Then::Prompt)?) });
        self.task = Some(Task { work, on_interrupt: OnInterrupt::LetFinish });
    }

    fn interrupt(&mut self) {
        if self.task.is_none() && !self.view.is_running() {
            self.ended |= !std::io::stdin().is_terminal();
            return screen::note("Ctrl-D or /quit ends the chat.");
        }
        self.session.cancel();
        self.answer(None);
        self.view.stopping();
        if let Some(task) = self.task.as_mut().filter(|task| task.on_interrupt == OnInterrupt::LetFinish) {
            task.on_interrupt = OnInterrupt::Drop;
        } else {
            self.task = None;
            self.view.end_task(Ok(()));
        }
    }

    async fn finish(&mut self, done: Result<Then, Exit>) {
        self.task = None;
        self.show_waiting_events();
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
            leave(&self.agent, &std::mem::replace(&mut self.session, next), self.if_empty).await;
            self.if_empty = IfEmpty::for_id(id);
            self.view = ChatView::new(&self.agent);
        }
        view::introduce(&self.session);
        Ok(())
    }
}
