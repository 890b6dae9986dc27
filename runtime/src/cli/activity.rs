//! Shows calls on stderr: a live line for each that runs, and one folded line for those that have finished.

use helve::{Diff, Failure, Progress};
use helve_core::text::shortened;

use super::diffs;
use super::screen::{self, Piece, Stream, Tone};
use crate::{Agent, Event};

/// How much is shown of a result that was streamed.
const LAST_LINES: usize = 5;

struct ShownCall {
    id: String,
    tool: String,
    label: String,
    /// Its latest progress, or the start of its result.
    detail: String,
    /// Whether it has shown its output as it came, so that the end of that is worth seeing.
    has_streamed: bool,
}

pub(super) struct Activity {
    agent: Agent,
    running: Vec<ShownCall>,
    finished: Vec<ShownCall>,
    /// What is being waited for when no call is.
    waiting: Option<&'static str>,
    status: String,
    paused: bool,
}

impl Activity {
    pub(super) fn new(agent: &Agent) -> Self {
        Self {
            agent: agent.clone(),
            running: Vec::new(),
            finished: Vec::new(),
            waiting: None,
            status: String::new(),
            paused: false,
        }
    }

    /// Takes in an event about a call or a turn, and passes over the others.
    pub(super) fn observe(&mut self, event: &Event) {
        match event {
            Event::TurnStart { .. } => self.waiting = Some("Thinking"),
            Event::CallStart { id, tool, label, .. } => self.start(id.clone(), tool, label.clone()),
            Event::Progress { id, progress, .. } => self.update(id, describe(progress)),
            Event::Partial { id, text, .. } => {
                self.update(id, text.lines().next_back().unwrap_or_default().into());
                if let Some(call) = self.running.iter_mut().find(|call| call.id == *id) {
                    call.has_streamed = true;
                }
            }
            Event::CallEnd { id, tool, text, failure, diffs, .. } => self.end(id, tool, text, *failure, diffs),
            Event::SubAgent { .. } if Stream::Err.is_terminal() => self.observe_below(event, "", ""),
            Event::Retry { attempt, reason, wait_ms, .. } => {
                let seconds = *wait_ms as f64 / 1000.0;
                screen::warn(format!(
                    "attempt {attempt} failed, so the reply starts again in {seconds:.1} s: {reason}"
                ));
            }
            Event::RunEnd { .. } => return self.settle(),
            _ => return,
        }
        self.draw();
    }

    fn start(&mut self, id: String, tool: &str, label: String) {
        self.running.push(ShownCall { id, tool: tool.to_owned(), label, detail: String::new(), has_streamed: false });
    }

    fn take(&mut self, id: &str) -> Option<ShownCall> {
        Some(self.running.remove(self.running.iter().position(|call| call.id == id)?))
    }

    fn end(&mut self, id: &str, tool: &str, text: &str, failure: Option<Failure>, changes: &[Diff]) {
        let call = self.take(id);
        let has_streamed = call.as_ref().is_some_and(|call| call.has_streamed);
        let label = call.map_or_else(|| tool.to_owned(), |call| call.label);
        let has_more_to_show = Stream::Err.is_terminal() && (has_streamed || !changes.is_empty());
        if failure.is_none() && !has_more_to_show {
            let detail = screen::fitted(text, 0);
            return self.finished.push(ShownCall { id: id.into(), tool: tool.into(), label, detail, has_streamed });
        }
        self.fold();
        let shows_end = has_streamed && has_more_to_show;
        let report = if failure.is_some() { report_failure } else { report_success };
        report(&label, if shows_end { "" } else { text });
        if shows_end {
            let lines: Vec<&str> = text.lines().rev().filter(|line| !line.trim().is_empty()).take(LAST_LINES).collect();
            for line in lines.iter().rev() {
                screen::note(format!("│ {}", screen::fitted(line, 2)));
            }
        }
        diffs::print_made(changes);
    }

    /// Each sub-agent numbers its own calls, so an id is told from others by the calls above it.
    fn observe_below(&mut self, event: &Event, above: &str, names: &str) {
        match event {
            Event::SubAgent { call, agent, event, .. } => {
                let (call, agent) = (call.as_deref().unwrap_or_default(), agent.as_deref().unwrap_or("agent"));
                self.observe_below(event, &format!("{above}{call} "), &format!("{names}{agent} › "));
            }
            Event::CallStart { id, tool, label, .. } => {
                self.start(format!("{above}{id}"), tool, format!("{names}{label}"))
            }
            Event::CallEnd { id, text, failure, diffs, .. } => {
                let Some(call) = self.take(&format!("{above}{id}")) else { return };
                self.fold();
                if failure.is_some() {
                    report_failure(&call.label, text)
                } else {
                    report_success(&call.label, "")
                }
                diffs::print_made(diffs);
            }
            _ => {}
        }
    }

    fn update(&mut self, id: &str, detail: String) {
        if let Some(call) = self.running.iter_mut().find(|call| call.id == id) {
            call.detail = detail;
        }
    }

    pub(super) fn wait_for(&mut self, what: &'static str) {
        self.waiting = Some(what);
        self.draw();
    }

    pub(super) fn status(&self) -> &str {
        &self.status
    }

    pub(super) fn set_status(&mut self, status: String) {
        self.status = status;
        self.draw();
    }

    /// Keeps the live lines away while a question is open.
    pub(super) fn pause(&mut self) {
        self.paused = true;
        self.draw();
        self.fold();
    }

    pub(super) fn resume(&mut self) {
        self.paused = false;
        self.draw();
    }

    /// Makes way for text: removes the live lines, and prints the finished calls for good.
    pub(super) fn settle(&mut self) {
        self.waiting = None;
        self.running.clear();
        screen::set_live(&[]);
        self.fold();
    }

    /// Prints the finished calls for good.
    pub(super) fn fold(&mut self) {
        match self.finished.as_slice() {
            [] => {}
            [only] => report_success(&only.label, &only.detail),
            _ => report_success(&self.counts(), ""),
        }
        self.finished.clear();
    }

    fn counts(&self) -> String {
        self.agent.core().view().folded(self.finished.iter().map(|call| (&*call.tool, &*call.label)))
    }

    fn draw(&self) {
        let line = |call: &ShownCall| match call.detail.as_str() {
            "" => call.label.clone(),
            detail => format!("{} · {detail}", call.label),
        };
        let mut lines: Vec<String> = self.running.iter().map(line).collect();
        if let Some(what) = self.waiting.filter(|_| lines.is_empty()) {
            lines.push(format!("{what}…"));
        }
        if self.paused || lines.is_empty() {
            return screen::set_live(&[]);
        }
        if !self.finished.is_empty() {
            lines.push(format!("✓ {}", self.counts()));
        }
        // A dock shows the status at all times.
        if !self.status.is_empty() && screen::with_dock(|_| ()).is_none() {
            lines.push(self.status.clone());
        }
        screen::set_live(&lines);
    }
}

pub(super) fn report_success(label: &str, result: &str) {
    let label = screen::one_line(label);
    report(Tone::Good.name("✓ "), &label, &screen::fitted(result, label.chars().count() + 5));
}

/// The reason for a failure is worth more than one line of the terminal.
pub(super) fn report_failure(label: &str, reason: &str) {
    report(Tone::Bad.name("✗ "), &screen::one_line(label), &shortened(&screen::one_line(reason), 400));
}

fn report(mark: Piece<'_>, label: &str, detail: &str) {
    let detail = if detail.is_empty() { String::new() } else { format!(" · {detail}") };
    screen::line(Stream::Err, &[mark, Tone::Plain.name(label), Tone::Faint.name(&detail)]);
}

fn describe(progress: &Progress) -> String {
    let amount = match (progress.done(), progress.total()) {
        (Some(done), Some(total)) if total > 0.0 => format!("{:.0}%", 100.0 * done / total),
        (Some(done), _) => done.to_string(),
        (None, _) => String::new(),
    };
    format!("{amount} {}", progress.message().unwrap_or_default()).trim().to_owned()
}

/// The live line of a call that is made outside a session.
pub(super) fn line_of(tool: &str, event: &Event) -> Option<String> {
    match event {
        Event::Progress { progress, .. } => Some(format!("{tool} · {}", describe(progress))),
        Event::Partial { text, .. } => Some(format!("{tool} · {}", text.lines().next_back()?)),
        _ => None,
    }
}
