//! What the person sees of a session.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use helve_core::text::shortened;

use super::editor::Editor;
use super::layout::{clipped, visible};
use super::markdown::{Kind, Markdown};
use super::recall;
use crate::cli::activity::Activity;
use crate::cli::dock::Size;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::folder::program_name;
use crate::cli::screen::{self, Stream, Tone};
use crate::cli::{extensions, person, setup};
use crate::session::ContextUse;
use crate::{Agent, Event, Session};

/// How often the spinner turns.
pub(super) const TICK: Duration = Duration::from_millis(100);
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const MOST_PANEL_LINES: usize = 12;

pub(super) struct ChatView {
    pub(super) activity: Activity,
    running: bool,
    /// Whether the run has logged its own message, so that another would come after that.
    has_begun: bool,
    /// Where text is being streamed as it comes, which is how a pipe gets it.
    streaming: Option<Stream>,
    /// The text that is being rendered for a terminal.
    arriving: Option<Markdown>,
    panels: BTreeMap<String, String>,
    model: String,
    used: String,
    born: Instant,
    /// Whether the current task's failure has been shown, or is just the person's own Ctrl-C.
    explained: bool,
    stopping: bool,
}

impl ChatView {
    pub(super) fn new(agent: &Agent, session: &Session) -> Self {
        let mut view = Self {
            activity: Activity::new(agent),
            running: false,
            has_begun: false,
            streaming: None,
            arriving: None,
            panels: BTreeMap::new(),
            model: String::new(),
            used: String::new(),
            born: Instant::now(),
            explained: false,
            stopping: false,
        };
        view.take_stock(session);
        view
    }

    pub(super) fn can_be_steered(&self) -> bool {
        self.running && self.has_begun && !self.stopping
    }

    pub(super) fn is_running(&self) -> bool {
        self.running
    }

    pub(super) fn show(&mut self, event: &Event) {
        match event {
            Event::Text { text, .. } => return self.stream(Kind::Reply, text),
            Event::Thinking { text, .. } => return self.stream(Kind::Thinking, text),
            Event::Notice { text, .. } => {
                return screen::line(Stream::Err, &[Tone::Caution.name("! "), Tone::Plain.text(text)]);
            }
            // The command that made this call prints its whole result.
            Event::CallEnd { .. } if !self.running => return self.activity.settle(),
            Event::RunStart => (self.running, self.has_begun) = (true, false),
            Event::TurnStart { .. } => self.has_begun = true,
            Event::Message { from, text, .. } => {
                if Stream::Err.is_terminal() {
                    self.activity.fold();
                }
                screen::line(Stream::Err, &[Tone::Good.name(&format!("[{from}] ")), Tone::Plain.text(text)]);
            }
            _ => {}
        }
        self.end_text();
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

    fn end_text(&mut self) {
        if let Some(markdown) = self.arriving.take() {
            screen::rows(Stream::Out, &markdown.finish(columns()));
        }
        if self.streaming.take().is_some() {
            screen::end_line();
        }
    }

    fn stream(&mut self, kind: Kind, text: &str) {
        if Stream::Out.is_terminal() && screen::with_dock(|_| ()).is_some() {
            if self.arriving.as_ref().is_none_or(|markdown| markdown.kind() != kind) {
                self.end_text();
                self.activity.settle();
            }
            let markdown = self.arriving.get_or_insert_with(|| Markdown::new(kind));
            return screen::rows(Stream::Out, &markdown.push(text, columns()));
        }
        let (stream, tone) = if kind == Kind::Reply { (Stream::Out, Tone::Plain) } else { (Stream::Err, Tone::Faint) };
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

    pub(super) fn set_panel(&mut self, key: String, text: String) {
        if text.trim().is_empty() {
            self.panels.remove(&key);
        } else {
            self.panels.insert(key, text);
        }
    }

    /// For when a turn or a command may have changed what the footer says.
    pub(super) fn take_stock(&mut self, session: &Session) {
        let ContextUse { tokens, window } = session.core().context_use();
        let usage = session.usage();
        let spent = match usage.cost() {
            Some(cost) => format!("${cost:.4}"),
            None => format!("{} tokens", usage.input().saturating_add(usage.output())),
        };
        self.model = screen::joined(&session.model().unwrap_or_else(|| "no model".into()));
        self.used = format!("{}% of context · {spent}", tokens.saturating_mul(100) / window.max(1));
    }

    /// Draws all that is not final around the input line.
    pub(super) fn draw<'a>(&self, editor: &Editor, session: &Session, waiting: impl Iterator<Item = &'a String>) {
        let size = Size::of_terminal();
        let columns = size.columns.saturating_sub(1);
        let row = |tone: Tone, text: &str| screen::styled(Stream::Err, &[tone.name(&clipped(text, columns))]);
        let line = |text: &str| screen::one_line(&shortened(&screen::redacted(text), 2 * columns));
        let mut rows = self.arriving.as_ref().map(|markdown| markdown.preview(columns)).unwrap_or_default();
        let spinner = SPINNER[(self.born.elapsed().as_millis() / TICK.as_millis()) as usize % SPINNER.len()];
        for (number, text) in screen::with_dock(|dock| dock.live()).unwrap_or_default().iter().enumerate() {
            rows.push(row(Tone::Plain, &format!("{} {}", if number == 0 { spinner } else { ' ' }, line(text))));
        }
        for text in self.panels.values() {
            rows.push(String::new());
            let lines = text.lines().take(MOST_PANEL_LINES);
            rows.extend(lines.map(|text| row(Tone::Plain, &format!("│ {}", visible(&shortened(text, 2 * columns))))));
        }
        rows.extend(waiting.take(MOST_PANEL_LINES).map(|text| row(Tone::Faint, &format!("↳ {}", line(text)))));
        if !self.activity.status().is_empty() {
            rows.push(row(Tone::Faint, &line(self.activity.status())));
        }
        let keys = if self.running { " · Enter steers, Esc stops" } else { "" };
        editor.draw(size, rows, &format!("{} · {} mode · {}{keys}", self.model, session.mode(), self.used));
    }
}

/// The last column stays free, as terminals differ on what follows a character there.
fn columns() -> usize {
    Size::of_terminal().columns.saturating_sub(1)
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
        recall::introduce(agent, session);
    }
}

pub(super) fn take_leave(session: &Session) {
    if person::is_present() && !session.transcript().messages().is_empty() {
        let hint = format!("Resume with `{} chat --session {}`.", program_name(), session.id());
        screen::line(Stream::Err, &[Tone::Faint.name(&hint)]);
    }
}
