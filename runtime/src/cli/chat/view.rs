//! What the person sees of a session.

use helve::model::Role;

use crate::cli::activity::Activity;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::folder::program_name;
use crate::cli::screen::{self, Stream, Tone};
use crate::cli::{extensions, person, sessions, setup};
use crate::{Agent, Event, Session};

pub(super) struct ChatView {
    pub(super) activity: Activity,
    running: bool,
    /// The kind of text that is being streamed.
    streaming: Option<Stream>,
    /// Whether the current task's failure has been shown, or is just the person's own Ctrl-C.
    explained: bool,
    stopping: bool,
}

impl ChatView {
    pub(super) fn new(agent: &Agent) -> Self {
        Self { activity: Activity::new(agent), running: false, streaming: None, explained: false, stopping: false }
    }

    pub(super) fn is_running(&self) -> bool {
        self.running
    }

    pub(super) fn show(&mut self, event: &Event) {
        match event {
            Event::Text { text, .. } => return self.stream(Stream::Out, Tone::Plain, text),
            Event::Thinking { text, .. } => return self.stream(Stream::Err, Tone::Faint, text),
            Event::Notice { text, .. } => {
                return screen::line(Stream::Err, &[Tone::Caution.name("! "), Tone::Plain.text(text)]);
            }
            // The command that made this call prints its whole result.
            Event::CallEnd { .. } if !self.running => return self.activity.settle(),
            Event::RunStart => self.running = true,
            Event::Message { from, text, .. } => {
                screen::line(Stream::Err, &[Tone::Good.name(&format!("[{from}] ")), Tone::Plain.text(text)]);
            }
            _ => {}
        }
        if self.streaming.take().is_some() {
            screen::end_line();
        }
        self.activity.observe(event);
        if let Event::RunEnd { error, .. } = event {
            self.running = false;
            self.explained = error.is_some();
            match error {
                Some(_) if self.stopping => screen::note("Stopped."),
                Some(error) => Exit::failed(error).report(),
                None => {}
            }
            self.stopping = false;
        }
    }

    fn stream(&mut self, stream: Stream, tone: Tone, text: &str) {
        if self.streaming.replace(stream) != Some(stream) {
            self.activity.settle();
            screen::end_line();
        }
        screen::fragment(stream, tone.text(text));
    }

    pub(super) fn begin_task(&mut self) {
        self.explained = false;
        self.stopping = false;
    }

    pub(super) fn stopping(&mut self) {
        self.stopping = true;
    }

    pub(super) fn end_task(&mut self, outcome: Outcome) {
        if !self.running {
            self.activity.settle();
            if std::mem::take(&mut self.stopping) {
                screen::note("Stopped.");
            }
        }
        if let Err(exit) = outcome
            && !self.explained
        {
            exit.report();
        }
    }

    pub(super) fn before_prompt(&mut self) {
        self.activity.settle();
        if person::is_present() {
            screen::note("");
            if !self.activity.status().is_empty() {
                screen::note(screen::fitted(self.activity.status(), 0));
            }
        }
    }
}

pub(super) fn greet(agent: &Agent, session: &Session) {
    if person::is_present() {
        let model = session.model().unwrap_or_else(|| "no model".into());
        let about = format!(" · {model} · {} mode · /help lists the commands", session.mode());
        screen::line(Stream::Err, &[Tone::Strong.name(&program_name()), Tone::Faint.name(&about)]);
    }
    setup::print_warnings(agent);
    screen::warn_of_each(extensions::problems(agent));
    if session.model().is_none() {
        let file = agent.folder().unwrap_or(agent.working_dir()).join("agent.json");
        screen::line(
            Stream::Err,
            &[Tone::Caution.name("No model is set up."), Tone::Plain.name(" To add one, do one of these:")],
        );
        screen::note(format!(
            "  type /model anthropic/MODEL, with ANTHROPIC_API_KEY set (likewise openai, gemini)\n  \
             start with --model openai-compatible/MODEL --base-url URL, for a local server\n  \
             put {{\"model\": \"PROVIDER/MODEL\"}} in {}\n\
             Without one, /tools, /call and the other commands still work.",
            file.display()
        ));
    }
    if person::is_present() && !session.transcript().messages().is_empty() {
        introduce(session);
    }
}

/// Names a session, and recalls its last exchange.
pub(super) fn introduce(session: &Session) {
    let transcript = session.transcript();
    let messages = transcript.messages();
    let name = transcript.name().map(|name| format!(" ({name})")).unwrap_or_default();
    screen::note(format!("In session {}{name}, with {} messages so far.", session.id(), messages.len()));
    let last = |role| messages.iter().rposition(|message| message.role() == role && !message.text().is_empty());
    let (asked, answered) = (last(Role::User), last(Role::Assistant));
    if let Some(asked) = asked {
        sessions::print_message(&messages[asked]);
    }
    if let Some(answered) = answered.filter(|answered| Some(*answered) > asked) {
        sessions::print_message(&messages[answered]);
    }
}

pub(super) fn take_leave(session: &Session) {
    if person::is_present() && !session.transcript().messages().is_empty() {
        let hint = format!("Resume with `{} chat --session {}`.", program_name(), session.id());
        screen::line(Stream::Err, &[Tone::Faint.name(&hint)]);
    }
}
