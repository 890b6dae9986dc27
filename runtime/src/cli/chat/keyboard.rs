//! Reads the person's lines on a thread of its own, with editing, history and completion on a terminal.

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use rustyline::completion::{Completer, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{Behavior, Cmd, CompletionType, Config, Context, ExternalPrinter, KeyCode, KeyEvent, Modifiers};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::cli::screen::{self, Stream};

pub(super) enum Typed {
    Line(String),
    Interrupt,
    End,
}

/// What a line will be taken for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Message,
    Answer,
}

/// Gives the words that may follow the ones before the cursor.
pub(super) type Suggest = Box<dyn Fn(&[&str]) -> Vec<String> + Send>;

pub(super) struct Keyboard {
    wanted: mpsc::Sender<()>,
    typed: UnboundedReceiver<Typed>,
    printer: Option<mpsc::Sender<String>>,
    prompt: Prompt,
    reading: bool,
}

impl Keyboard {
    pub(super) fn start(history: Option<PathBuf>, suggest: Suggest) -> io::Result<Self> {
        let prompt = Prompt::default();
        let (mut editor, mut printer) = (None, None);
        if io::stdin().is_terminal() {
            let mut new = Editor::new(history, suggest, prompt.clone()).map_err(io::Error::other)?;
            printer = new.printer()?;
            editor = Some(new);
        }
        let ((wanted, wants), (send, typed)) = (mpsc::channel(), unbounded_channel());
        std::thread::Builder::new().name("keyboard".into()).spawn(move || {
            for () in wants {
                let _ = send.send(editor.as_mut().map_or_else(read_piped, Editor::read));
            }
        })?;
        Ok(Self { wanted, typed, printer, prompt, reading: false })
    }

    pub(super) fn is_reading(&self) -> bool {
        self.reading
    }

    /// Says what the next line is, also if it is being typed already.
    pub(super) fn read_next(&self, reading: Reading) {
        self.prompt.answering.store(reading == Reading::Answer, Ordering::Relaxed);
    }

    /// Shows the prompt, unless it is there already.
    pub(super) fn begin(&mut self) {
        if !std::mem::replace(&mut self.reading, true) {
            screen::end_line();
            screen::share_with_editor(self.printer.clone());
            let _ = self.wanted.send(());
        }
    }

    pub(super) async fn next(&mut self) -> Typed {
        let typed = self.typed.recv().await.unwrap_or(Typed::End);
        self.reading = false;
        screen::share_with_editor(None);
        typed
    }
}

fn read_piped() -> Typed {
    let mut line = Vec::new();
    match io::stdin().lock().read_until(b'\n', &mut line) {
        Ok(1..) => Typed::Line(encoding_rs::UTF_8.decode(&line).0.into()),
        _ => Typed::End,
    }
}

/// Both prompts have one width, as the editor measures a prompt once and this one can change under it.
#[derive(Clone, Default)]
struct Prompt {
    answering: Arc<AtomicBool>,
}

impl Prompt {
    fn is_answering(&self) -> bool {
        self.answering.load(Ordering::Relaxed)
    }
}

impl rustyline::Prompt for Prompt {
    fn raw(&self) -> &str {
        if self.is_answering() { "? " } else { "> " }
    }

    fn styled(&self) -> &str {
        if !Stream::Out.has_colour() {
            return self.raw();
        }
        if self.is_answering() { "\x1b[1;33m?\x1b[0m " } else { "\x1b[1;36m>\x1b[0m " }
    }
}

struct Editor {
    lines: rustyline::Editor<Completion, FileHistory>,
    history: Option<PathBuf>,
    prompt: Prompt,
}

impl Editor {
    fn new(history: Option<PathBuf>, suggest: Suggest, prompt: Prompt) -> rustyline::Result<Self> {
        // With stdout piped, the prompt still belongs on the terminal.
        let behavior = if Stream::Out.is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
        let config = Config::builder().completion_type(CompletionType::List).behavior(behavior);
        let mut lines = rustyline::Editor::with_config(config.max_history_size(1000)?.build())?;
        lines.set_helper(Some(Completion(suggest)));
        lines.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        if let Some(path) = &history {
            // There is none the first time, and a chat is worth having without it.
            let _ = lines.load_history(path);
        }
        Ok(Self { lines, history, prompt })
    }

    /// Printing waits for the editor to take each message, so it has a thread too.
    fn printer(&mut self) -> io::Result<Option<mpsc::Sender<String>>> {
        let Ok(mut printer) = self.lines.create_external_printer() else { return Ok(None) };
        let (send, messages) = mpsc::channel();
        let print = move || {
            for message in messages {
                if printer.print(message).is_err() {
                    return;
                }
            }
        };
        std::thread::Builder::new().name("printer".into()).spawn(print)?;
        Ok(Some(send))
    }

    fn read(&mut self) -> Typed {
        match self.lines.readline(&self.prompt) {
            Ok(line) => {
                if !self.prompt.is_answering() {
                    self.remember(&line);
                }
                Typed::Line(line)
            }
            Err(ReadlineError::Interrupted) => Typed::Interrupt,
            Err(_) => Typed::End,
        }
    }

    fn remember(&mut self, line: &str) {
        let added = self.lines.add_history_entry(screen::redacted(line)).unwrap_or(false);
        if let Some(path) = self.history.as_ref().filter(|_| added)
            && path
                .parent()
                .is_some_and(|folder| folder.is_dir() || helve_core::disk::create_private_dir(folder).is_ok())
        {
            let _ = self.lines.append_history(path);
        }
    }
}

struct Completion(Suggest);

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let (before, word) = line[..cursor].rsplit_once(' ').unwrap_or(("", &line[..cursor]));
        let mut words = (self.0)(&before.split_whitespace().collect::<Vec<_>>());
        words.retain(|candidate| line.starts_with('/') && candidate.starts_with(word));
        let shown = words.iter().map(|word| screen::joined(word));
        let pairs = shown.map(|word| Pair { replacement: format!("{word} "), display: word });
        Ok((cursor - word.len(), pairs.collect()))
    }
}

impl Hinter for Completion {
    type Hint = String;
}

impl Highlighter for Completion {}

impl Validator for Completion {}

impl rustyline::Helper for Completion {}
