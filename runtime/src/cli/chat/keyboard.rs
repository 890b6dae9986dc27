//! Where the person's lines come from: an editor on a terminal, or else stdin as it is.

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::editor::{Editor, Typed};
use crate::cli::screen::{self, Stream, Tone};

pub(super) enum Keyboard {
    Editor(Box<Editor>),
    Lines(Lines),
}

/// Reads a line only when one is wanted, so that the next of a script waits for the run before it.
pub(super) struct Lines {
    wanted: mpsc::Sender<()>,
    typed: UnboundedReceiver<Typed>,
    is_reading: bool,
}

impl Keyboard {
    pub(super) fn start(history: Option<PathBuf>) -> io::Result<Self> {
        let can_draw = io::stdin().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        if let Some(stream) = [Stream::Err, Stream::Out].into_iter().find(|stream| can_draw && stream.is_terminal()) {
            return Ok(Self::Editor(Box::new(Editor::start(stream, history)?)));
        }
        let ((wanted, wants), (send, typed)) = (mpsc::channel(), unbounded_channel());
        std::thread::Builder::new().name("keyboard".into()).spawn(move || {
            for () in wants {
                let _ = send.send(read_line());
            }
        })?;
        Ok(Self::Lines(Lines { wanted, typed, is_reading: false }))
    }

    pub(super) fn editor(&mut self) -> Option<&mut Editor> {
        if let Self::Editor(editor) = self { Some(editor) } else { None }
    }

    /// Says that a line is wanted now. An editor takes lines at any time.
    pub(super) fn want_line(&mut self, prompt: &str) {
        if let Self::Lines(lines) = self
            && !std::mem::replace(&mut lines.is_reading, true)
        {
            screen::end_line();
            if io::stdin().is_terminal() {
                screen::fragment(Stream::Err, Tone::Strong.name(prompt));
            }
            let _ = lines.wanted.send(());
        }
    }

    pub(super) async fn next(&mut self) -> Typed {
        match self {
            Self::Editor(editor) => editor.next().await,
            Self::Lines(lines) => {
                let typed = lines.typed.recv().await.unwrap_or(Typed::End);
                lines.is_reading = false;
                if io::stdin().is_terminal() {
                    screen::line_was_entered();
                }
                typed
            }
        }
    }
}

fn read_line() -> Typed {
    let mut line = Vec::new();
    match io::stdin().lock().read_until(b'\n', &mut line) {
        Ok(1..) => Typed::Line(encoding_rs::UTF_8.decode(&line).0.into()),
        _ => Typed::End,
    }
}
