//! The person at the terminal, as approver and user interface.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use helve::{BoxFuture, Diff, Question};
use tokio::sync::{Mutex, mpsc, oneshot};

use super::screen::{self, Stream, Tone};
use super::{diffs, stdin};
use crate::{Answer, ApprovalRequest, Approver, Reach, UserInterface};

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
    /// Shown after the lines.
    diffs: Vec<Diff>,
    /// The answers that it takes, and on further lines what they mean.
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
        if !self.diffs.is_empty() {
            diffs::print_asked(Stream::Err, &self.diffs);
        }
        for (number, line) in self.choices.lines().enumerate() {
            screen::line(Stream::Err, &[if number == 0 { Tone::Strong } else { Tone::Faint }.name(line)]);
        }
    }
}

pub(super) enum Request {
    Inquiry(Inquiry),
    Notify(String),
    Status(String),
    Panel { key: String, text: String },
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
    async fn inquire<T>(&self, lines: Vec<Line>, choices: &str, understand: impl Fn(&str) -> Option<T>) -> Option<T> {
        self.inquire_about(lines, Vec::new(), choices, understand).await
    }

    async fn inquire_about<T>(
        &self,
        mut lines: Vec<Line>,
        mut diffs: Vec<Diff>,
        choices: &str,
        understand: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        if !self.present {
            return None;
        }
        let _turn = self.turn.lock().await;
        loop {
            let (reply, replied) = oneshot::channel();
            let (lines, diffs) = (std::mem::take(&mut lines), std::mem::take(&mut diffs));
            let inquiry = Inquiry { lines, diffs, choices: choices.to_owned(), reply };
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
        if request.diffs().is_empty() && !is_all_in_preview(request) {
            lines.extend(quoted(Tone::Plain, &serde_json::to_string_pretty(request.args()).unwrap_or_default()));
        }
        let lasting = "[y] yes, once  [s] for this session  [a] always  [n] no  [never]";
        let choices = match request.reach() {
            Reach::ThisCall => "[y] yes, once  [n] no\nThis can be allowed only once.".to_owned(),
            reach => format!("{lasting}\nA lasting answer covers {reach}."),
        };
        Box::pin(async move {
            let choices = format!("{choices}\nTo tell the model why not, type n and your reason.");
            let answer =
                self.inquire_about(lines, request.diffs().to_vec(), &choices, |typed| answer_in(typed, request));
            Ok(answer.await.unwrap_or(Answer::No))
        })
    }
}

/// Whether the arguments would only repeat the preview, as with a command line.
fn is_all_in_preview(request: &ApprovalRequest) -> bool {
    let mut values = request.args().as_object().into_iter().flat_map(|args| args.values());
    values.next().is_some_and(|only| only == request.preview()) && values.next().is_none()
}

fn answer_in(typed: &str, request: &ApprovalRequest) -> Option<Answer> {
    let (word, reason) = typed.split_once([' ', ',', ':', '\n']).unwrap_or((typed, ""));
    let may_last = *request.reach() != Reach::ThisCall;
    match (word.to_lowercase().as_str(), reason.trim()) {
        ("y" | "yes" | "once", "") => Some(Answer::Once),
        ("s" | "session", "") if may_last => Some(Answer::Session),
        ("a" | "always", "") if may_last => Some(Answer::Always),
        ("never", "") if may_last => Some(Answer::Never),
        ("n" | "no", reason) => Some(request.deny(reason)),
        _ => None,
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

    fn panel(&self, key: &str, text: &str) {
        let _ = self.requests.send(Request::Panel { key: key.to_owned(), text: text.to_owned() });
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
            Self::Panel { .. } => {}
        }
        None
    }
}
