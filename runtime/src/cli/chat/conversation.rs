//! The loop of a chat: it takes lines, starts tasks, and serves the terminal while they run.

use std::io::IsTerminal;
use std::sync::Arc;

use futures_util::future::{LocalBoxFuture, OptionFuture};
use tokio::sync::mpsc::{Receiver, UnboundedReceiver};
use tokio::time::Instant;

use super::commands::{self, Then};
use super::completion::Completions;
use super::editor::Typed;
use super::keyboard::Keyboard;
use super::picker::Choice;
use super::view::{self, ChatView};
use super::waiting::Waiting;
use super::{message, recall};
use crate::cli::exit::{Exit, Outcome};
use crate::cli::folder::Untrusted;
use crate::cli::person::{Inquiry, Person, Request};
use crate::cli::run::{IfEmpty, leave, session_with};
use crate::cli::run_files::AttachedFile;
use crate::cli::screen::{Stream, Tone};
use crate::cli::sessions::Which;
use crate::cli::setup::Setup;
use crate::cli::{catalog, screen, tty};
use crate::{Agent, Event, Events, Purpose, Session};

const EVENTS_AT_ONCE: usize = 1000;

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

struct Question {
    inquiry: Inquiry,
    /// Until it is, no line can answer it.
    is_shown: bool,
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
    question: Option<Question>,
    waiting: Waiting,
    /// For the next message.
    attached: Vec<AttachedFile>,
    ended: bool,
}

pub(in crate::cli) async fn run(setup: &Setup, which: Which) -> Outcome {
    screen::escape_always();
    let agent = setup.open_with(&setup.options, Purpose::LongRunning, Untrusted::Ask).await?;
    crate::cli::theme::apply(&agent);
    let notices = agent.events();
    let (person, requests) = Person::new();
    let id = which.id(&agent).await?;
    let session = session_with(&agent, &person, id.as_deref()).open().await?;
    let events = session.events();
    view::greet(&agent, &session);
    catalog::connect_servers(&agent).await;
    let mut chat = Chat {
        keyboard: Keyboard::start(agent.folder().map(|folder| folder.join("history")))?,
        view: ChatView::new(&agent, &session),
        agent,
        session,
        events,
        person,
        if_empty: IfEmpty::for_id(id.as_deref()),
        task: None,
        question: None,
        waiting: Waiting::default(),
        attached: Vec::new(),
        ended: false,
    };
    chat.converse(setup.signals.every_interrupt(), requests, notices).await;
    drop(chat.keyboard);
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
            if asked.is_empty() && !self.is_busy() {
                match self.waiting.next_to_start() {
                    Some(line) => self.start(line),
                    None if self.ended => return,
                    None => self.keyboard.want_line("> "),
                }
            }
            if self.view.can_be_steered() {
                self.waiting.steer(&self.session);
            }
            self.show_question();
            if let Some(editor) = self.keyboard.editor() {
                self.view.draw(editor, &self.session, self.waiting.lines());
            }
            let ticks = self.keyboard.editor().is_some() && (self.is_busy() || self.question.is_some());
            // Keys come before events, so that a flood of output can be stopped.
            tokio::select! {
                biased;
                Some(()) = interrupts.recv() => self.interrupt(),
                Some(done) = OptionFuture::from(self.task.as_mut().map(|task| &mut task.work)) => self.finish(done).await,
                typed = self.keyboard.next(), if !self.ended => self.take(typed).await,
                Some(event) = self.events.next() => self.show(&event),
                Some(event) = notices.next() => self.show(&event),
                Some(request) = asked.recv() => self.receive(request),
                Some(()) = OptionFuture::from(self.question.as_mut().map(|it| it.inquiry.reply.closed())) => {
                    self.answer(None);
                    screen::note("The question was withdrawn.");
                }
                posted = self.waiting.posted() => {
                    if let Err((line, error)) = posted {
                        self.retype(&line, &error.into());
                    }
                }
                () = tokio::time::sleep(view::TICK), if ticks => {}
            }
        }
    }

    fn is_busy(&self) -> bool {
        self.task.is_some() || self.view.is_running()
    }

    /// Not all at once, so that keys are heard between.
    fn show_waiting_events(&mut self) {
        for _ in 0..EVENTS_AT_ONCE {
            let Some(event) = self.events.try_next() else { return };
            self.show(&event);
        }
    }

    fn show_all_events(&mut self) {
        while let Some(event) = self.events.try_next() {
            self.show(&event);
        }
    }

    fn show(&mut self, event: &Event) {
        self.view.show(event);
        if matches!(event, Event::TurnStart { .. } | Event::RunEnd { .. }) && self.keyboard.editor().is_some() {
            self.view.take_stock(&self.session);
            for line in self.waiting.take_read(&self.session) {
                self.view.activity.fold();
                recall::echo(&line);
            }
        }
    }

    fn receive(&mut self, request: Request) {
        self.show_all_events();
        match request {
            Request::Inquiry(_) if self.ended => {}
            Request::Inquiry(inquiry) => self.question = Some(Question { inquiry, is_shown: false }),
            Request::Notify(text) if self.keyboard.editor().is_some() => {
                self.view.activity.fold();
                screen::line(Stream::Err, &[Tone::Plain.text(&text)]);
            }
            Request::Notify(text) => screen::note(text),
            Request::Status(text) => self.view.activity.set_status(text),
            Request::Panel { key, text } => self.view.set_panel(key, text),
        }
    }

    /// A question waits for a pause in the typing, so that the rest of a message can't answer it.
    fn show_question(&mut self) {
        let Some(question) = self.question.as_mut().filter(|question| !question.is_shown) else { return };
        match self.keyboard.editor() {
            Some(editor) if editor.free_at() > Instant::now() => {
                return screen::set_live(&["A question waits until you stop typing.".to_owned()]);
            }
            Some(editor) => editor.lend_to_question(),
            None => tty::discard_typed(),
        }
        self.view.activity.pause();
        question.inquiry.show();
        question.is_shown = true;
        self.keyboard.want_line("? ");
    }

    fn answer(&mut self, answer: Option<String>) {
        let Some(question) = self.question.take() else { return };
        if let Some(editor) = self.keyboard.editor().filter(|_| question.is_shown) {
            editor.take_back();
            if let Some(answer) = &answer {
                screen::line(Stream::Err, &[Tone::Caution.name("› "), Tone::Plain.text(answer)]);
            }
        }
        let _ = question.inquiry.reply.send(answer);
        self.view.activity.resume();
    }

    async fn take(&mut self, typed: Typed) {
        let is_asked = self.question.as_ref().is_some_and(|question| question.is_shown);
        match typed {
            Typed::Nothing => {}
            Typed::Escape if !self.is_busy() => self.answer(None),
            Typed::Interrupt | Typed::Escape => self.interrupt(),
            Typed::Line(line) if is_asked => self.answer(Some(line)),
            Typed::End if self.question.is_some() => self.answer(None),
            Typed::End => self.ended = true,
            Typed::Line(line) if line.trim().is_empty() => {}
            Typed::Line(line) => match commands::parse(line.trim()).filter(|it| it.is_urgent() && self.is_busy()) {
                Some(command) => match command.obey(&self.agent, &self.session).await {
                    Ok(Then::Quit) => self.quit(),
                    Ok(_) => {}
                    Err(exit) => exit.report(),
                },
                None => self.waiting.add(line.trim().to_owned()),
            },
            Typed::Chosen(choice) => self.start_work(async { Ok(Then::Go(choice)) }, OnInterrupt::Drop),
            Typed::Complete(text) => {
                let completions = Completions::of(&self.agent, &self.session, &text).await;
                if let Some(editor) = self.keyboard.editor() {
                    editor.complete(completions);
                }
            }
        }
    }

    fn start_work(&mut self, work: impl Future<Output = Result<Then, Exit>> + 'static, on_interrupt: OnInterrupt) {
        self.view.begin_task();
        self.task = Some(Task { work: Box::pin(work), on_interrupt });
    }

    fn start(&mut self, line: String) {
        let (agent, session, is_typed) = (self.agent.clone(), self.session.clone(), std::io::stdin().is_terminal());
        if self.keyboard.editor().is_some() {
            recall::echo(&line);
        }
        if let Some(command) = line.strip_prefix('!').filter(|_| is_typed).map(|command| command.trim().to_owned()) {
            let work = async move { message::run_command(&session, &command).await.map(|()| Then::Prompt) };
            return self.start_work(work, OnInterrupt::Drop);
        }
        let mut prompt = match commands::parse(&line) {
            None if is_typed => session.prompt(&line).with_mentions(),
            None => session.prompt(&line),
            Some(command) if let Some(template) = command.as_template(&agent, &session) => template,
            Some(command) => {
                if !command.only_looks() {
                    self.if_empty = IfEmpty::Keep;
                }
                return self.start_work(async move { command.obey(&agent, &session).await }, OnInterrupt::Drop);
            }
        };
        let mut files = std::mem::take(&mut self.attached);
        let work = async move {
            match message::mentioned_files(&agent, &session, if is_typed { &line } else { "" }).await {
                Ok(mentioned) => files.extend(mentioned),
                Err(refusal) => return Ok(Then::Retype(line, refusal)),
            }
            for file in files {
                screen::note(format!("Attached {}.", file.name));
                prompt = prompt.attach_named(file.name, file.bytes, file.mime);
            }
            Ok(prompt.reply().await.map(|_| Then::Prompt)?)
        };
        self.view.activity.wait_for("Thinking");
        self.start_work(work, OnInterrupt::LetFinish);
    }

    fn interrupt(&mut self) {
        if !self.is_busy() {
            self.answer(None);
            self.ended |= !std::io::stdin().is_terminal();
            return screen::note("Ctrl-D or /quit ends the chat.");
        }
        let unread = self.waiting.take_unread(&self.session);
        self.session.cancel();
        self.answer(None);
        self.put_back(&unread.join("\n"));
        self.view.stopping();
        let is_running = self.view.is_running();
        if let Some(task) = self.task.as_mut().filter(|task| task.on_interrupt == OnInterrupt::LetFinish && is_running)
        {
            task.on_interrupt = OnInterrupt::Drop;
        } else {
            self.task = None;
            self.view.end_task(Ok(()));
        }
    }

    fn quit(&mut self) {
        self.waiting.take_unread(&self.session);
        self.session.cancel();
        self.answer(None);
        if self.view.is_running() {
            self.view.stopping();
        }
        self.ended = true;
    }

    fn put_back(&mut self, text: &str) {
        if let Some(editor) = self.keyboard.editor().filter(|_| !text.is_empty()) {
            editor.put_back(text);
        }
    }

    fn retype(&mut self, line: &str, why: &Exit) {
        why.report();
        self.put_back(line);
    }

    async fn finish(&mut self, done: Result<Then, Exit>) {
        self.task = None;
        self.show_all_events();
        let outcome = match done {
            Ok(then) => self.go_on(then).await,
            Err(exit) => Err(exit),
        };
        self.view.end_task(outcome);
        self.view.take_stock(&self.session);
    }

    async fn go_on(&mut self, then: Then) -> Outcome {
        match then {
            Then::Prompt => {}
            Then::Switch(id) => self.switch(id.as_deref()).await?,
            Then::Go(Choice::Session(id)) => self.switch(Some(&id)).await?,
            Then::Go(Choice::Text(text)) => self.put_back(&text),
            Then::Go(Choice::Message(place)) => {
                let said = self.session.transcript().messages().get(place).map(recall::typed_in).unwrap_or_default();
                let fork = self.session.fork_before(place).await?;
                fork.close().await;
                screen::note(format!("Session {} stays as it was. No file has been changed back.", self.session.id()));
                self.switch(Some(fork.id())).await?;
                self.put_back(&said);
            }
            Then::Pick(picker) => {
                if let Some(editor) = self.keyboard.editor() {
                    editor.lend_to(picker);
                }
            }
            Then::Attach(file) => {
                screen::note(format!("{} will go with your next message.", file.name));
                self.attached.push(file);
            }
            Then::Retype(line, why) => self.retype(&line, &why),
            Then::Quit => self.quit(),
        }
        Ok(())
    }

    async fn switch(&mut self, id: Option<&str>) -> Outcome {
        if id != Some(self.session.id()) {
            let next = session_with(&self.agent, &self.person, id).open().await?;
            self.events = next.events();
            leave(&self.agent, &std::mem::replace(&mut self.session, next), self.if_empty).await;
            self.if_empty = IfEmpty::for_id(id);
            self.view = ChatView::new(&self.agent, &self.session);
        }
        recall::introduce(&self.agent, &self.session);
        Ok(())
    }
}
