//! The person at the terminal, as approver and user interface.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use helve::{BoxFuture, Question};
use tokio::sync::{Mutex, mpsc, oneshot};

use super::screen::{self, Stream, Tone};
use super::stdin;
use crate::{Answer, ApprovalRequest, Approver, UserInterface};

/// A line of a question.
struct Line {
    tone: Tone,
    /// Redacted already, unless it is words of our own.
    words: String,
}

impl Line {
    fn text(tone: Tone, text: &str) -> Self {
        Self { tone, words: screen::redacted(text).into_owned() }
    }
}

/// A question on its way to whoever reads the keyboard.
pub(super) struct Inquiry {
    lines: Vec<Line>,
    /// The answers that it takes.
    choices: String,
    /// Receives a line that was typed. The question is withdrawn if this closes.
    pub(super) reply: oneshot::Sender<Option<String>>,
}

impl Inquiry {
    pub(super) fn show(&self) {
        screen::set_live(&[]);
        for Line { tone, words } in &self.lines {
            screen::line(Stream::Err, &[tone.name(words)]);
        }
        if !self.choices.is_empty() {
            screen::line(Stream::Err, &[Tone::Strong.name(&self.choices)]);
        }
    }
}

pub(super) enum Request {
    Inquiry(Inquiry),
    Notify(String),
    Status(String),
}

/// Passes what tools ask of the person to the loop that owns the terminal.
pub(super) struct Person {
    requests: mpsc::UnboundedSender<Request>,
    /// Calls that run side by side ask one after another.
    turn: Mutex<()>,
    present: bool,
}

/// Whether someone can both see a question and answer it.
pub(super) fn is_present() -> bool {
    io::stdin().is_terminal() && Stream::Err.is_terminal()
}

pub(super) fn is_yes(answer: &str) -> bool {
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

/// Awaits some work, while showing its events and status and putting its questions to the person.
pub(super) async fn attend<T, E>(
    work: impl IntoFuture<Output = T>,
    mut requests: mpsc::UnboundedReceiver<Request>,
    mut events: mpsc::UnboundedReceiver<E>,
    mut show: impl FnMut(E),
    show_status: impl Fn(Option<String>),
) -> T {
    let watching = async {
        loop {
            tokio::select! {
                biased;
                Some(event) = events.recv() => show(event),
                Some(request) = requests.recv() => show_status(request.serve().await),
                else => std::future::pending::<()>().await,
            }
        }
    };
    let result = tokio::select! {
        result = work.into_future() => result,
        never = watching => never,
    };
    while let Ok(event) = events.try_recv() {
        show(event);
    }
    while let Ok(request) = requests.try_recv() {
        request.serve().await;
    }
    result
}

impl Person {
    pub(super) fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<Request>) {
        let (requests, received) = mpsc::unbounded_channel();
        (Arc::new(Self { requests, turn: Mutex::default(), present: is_present() }), received)
    }

    /// The person as approver, if there is one.
    pub(super) fn approver(self: &Arc<Self>) -> Option<Arc<Self>> {
        self.present.then(|| self.clone())
    }

    /// Asks until `understand` takes the answer, or the person declines to give one.
    async fn inquire<T>(
        &self,
        mut lines: Vec<Line>,
        choices: &str,
        understand: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        if !self.present {
            return None;
        }
        let _turn = self.turn.lock().await;
        loop {
            let (reply, replied) = oneshot::channel();
            let inquiry = Inquiry { lines: std::mem::take(&mut lines), choices: choices.to_owned(), reply };
            self.requests.send(Request::Inquiry(inquiry)).ok()?;
            if let Some(answer) = understand(replied.await.ok()??.trim()) {
                return Some(answer);
            }
        }
    }
}

impl Approver for Person {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        let mut lines = vec![Line { tone: Tone::Caution, words: format!("Allow {}?", request.tool()) }];
        // The bar marks what a tool or a model wrote, so that it can't pass for the question.
        let quoted = |tone, text: &str| -> Vec<Line> {
            screen::redacted(text).lines().map(|line| Line { tone, words: format!("│ {line}") }).collect()
        };
        lines.extend(quoted(Tone::Strong, request.preview()));
        lines.extend(quoted(Tone::Plain, &serde_json::to_string_pretty(request.args()).unwrap_or_default()));
        let choices = "[y] yes, once  [s] for this session  [a] always  [n] no  [never]";
        let understand = |answer: &str| match answer.to_lowercase().as_str() {
            "y" | "yes" | "once" => Some(Answer::Once),
            "s" | "session" => Some(Answer::Session),
            "a" | "always" => Some(Answer::Always),
            "n" | "no" => Some(Answer::No),
            "never" => Some(Answer::Never),
            _ => None,
        };
        Box::pin(async move { Ok(self.inquire(lines, choices, understand).await.unwrap_or(Answer::No)) })
    }
}

impl UserInterface for Person {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async move {
            match question {
                Question::Select(prompt, options) => {
                    let mut lines = vec![Line::text(Tone::Caution, &prompt)];
                    for (number, option) in (1..).zip(&options) {
                        lines.push(Line::text(Tone::Plain, &format!("  {number}. {option}")));
                    }
                    let understand = |answer: &str| {
                        let by_number = || options.get(answer.parse::<usize>().ok()?.checked_sub(1)?);
                        let chosen = by_number().or_else(|| options.iter().find(|option| *option == answer));
                        (chosen.is_some() || answer.is_empty()).then(|| chosen.cloned())
                    };
                    self.inquire(lines, "Type a number, or nothing for none.", understand).await?
                }
                Question::Confirm(prompt) => {
                    let understand = |answer: &str| Some(if is_yes(answer) { "yes" } else { "no" }.to_owned());
                    self.inquire(vec![Line::text(Tone::Caution, &prompt)], "[y] yes  [n] no", understand).await
                }
                Question::Input(prompt) => {
                    self.inquire(vec![Line::text(Tone::Caution, &prompt)], "", |answer| Some(answer.to_owned())).await
                }
                _ => None,
            }
        })
    }

    fn notify(&self, text: &str) {
        let _ = self.requests.send(Request::Notify(text.to_owned()));
    }

    fn status(&self, text: &str) {
        let _ = self.requests.send(Request::Status(text.to_owned()));
    }

    fn is_present(&self) -> bool {
        self.present
    }
}

impl Request {
    /// Deals with a request where there is no line editor, and gives the new status line if that is what it was.
    pub(super) async fn serve(self) -> Option<String> {
        match self {
            Self::Inquiry(mut inquiry) => {
                inquiry.show();
                tokio::select! {
                    answer = stdin::read_line("? ") => drop(inquiry.reply.send(answer)),
                    () = inquiry.reply.closed() => {}
                }
                screen::end_line();
            }
            Self::Notify(text) => screen::note(text),
            Self::Status(text) => return Some(text),
        }
        None
    }
}
