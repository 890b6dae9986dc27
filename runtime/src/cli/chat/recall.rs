//! Going back: to another session, or to an earlier message, and showing what was said there.

use std::time::SystemTime;

use helve::model::{Message, Part, Role};
use helve_core::text::shortened;

use super::markdown::{Kind, Markdown};
use super::picker::{Choice, Picker};
use crate::cli::activity::{report_failure, report_success};
use crate::cli::dock::Size;
use crate::cli::exit::Exit;
use crate::cli::screen::{self, Stream, Tone};
use crate::cli::{diffs, last_session, sessions};
use crate::session::sender_of;
use crate::{Agent, Session, SessionInfo, Transcript};

const MOST_MESSAGES: usize = 200;
/// Of one of the person's messages, which may be a long paste.
const MOST_LINES: usize = 12;

/// Those of this folder come first.
pub(super) async fn session_picker(agent: &Agent, current: &Session) -> Result<Picker, Exit> {
    let mut others = last_session::own_sessions(agent).await?;
    others.retain(|info| info.id() != current.id());
    others.sort_by_key(|info| !last_session::is_from(info, agent.working_dir()));
    if others.is_empty() {
        return Err(Exit::usage("there is no other session"));
    }
    let option = |info: &SessionInfo| {
        let age = SystemTime::now().duration_since(info.created()).unwrap_or_default();
        let age = match age.as_secs() / 60 {
            minutes @ ..60 => format!("{minutes} min"),
            minutes @ ..2880 => format!("{} h", minutes / 60),
            minutes => format!("{} days", minutes / 1440),
        };
        let about = screen::one_line(info.name().unwrap_or(info.opening()));
        let label = format!("{about} · {} messages · {age} ago · {}", info.message_count(), info.id());
        (label, Choice::Session(info.id().to_owned()))
    };
    Ok(Picker::new("Sessions", others.iter().map(option).collect()))
}

/// The person's own messages, latest first, each with its place.
fn own_messages(session: &Session) -> Vec<(usize, String)> {
    let transcript = session.transcript();
    let said = transcript.messages().iter().enumerate().rev().filter(|(_, message)| message.role() == Role::User);
    said.filter(|(_, message)| sender_of(message).0.is_none())
        .map(|(place, message)| (place, typed_in(message)))
        .collect()
}

/// Attached text follows it, in parts of its own.
pub(super) fn typed_in(message: &Message) -> String {
    if let Some(Part::Text(text)) = message.parts().first() { text.clone() } else { String::new() }
}

pub(super) fn message_picker(session: &Session) -> Result<Picker, Exit> {
    let option = |(place, text): (usize, String)| (screen::one_line(&shortened(&text, 500)), Choice::Message(place));
    let options: Vec<_> = own_messages(session).into_iter().map(option).collect();
    if options.is_empty() {
        return Err(Exit::usage("you have said nothing yet"));
    }
    Ok(Picker::new("Go back to before", options))
}

pub(super) fn message_before(session: &Session, count: &str) -> Result<Choice, Exit> {
    let messages = own_messages(session);
    let back = if count.is_empty() { Some(1) } else { count.parse::<usize>().ok() };
    let found = back.and_then(|back| messages.get(back.checked_sub(1)?));
    let wrong = || Exit::usage(format_args!("write it as /rewind COUNT; you have sent {} messages", messages.len()));
    found.map(|(place, _)| Choice::Message(*place)).ok_or_else(wrong)
}

/// Shows a line that the person has entered.
pub(super) fn echo(line: &str) {
    let line = screen::redacted(line);
    let mut rows = vec![String::new()];
    for (number, text) in line.lines().take(MOST_LINES).enumerate() {
        let mark = if number == 0 { "› " } else { "  " };
        rows.push(screen::styled(Stream::Err, &[Tone::Accent.name(mark), Tone::Strong.name(&shortened(text, 2000))]));
    }
    if let more @ 1.. = line.lines().count().saturating_sub(MOST_LINES) {
        rows.push(screen::styled(Stream::Err, &[Tone::Faint.name(&format!("  … {more} more lines"))]));
    }
    screen::rows(Stream::Err, &rows);
}

/// Names a session, and recalls its history on a terminal, or else its last exchange.
pub(super) fn introduce(agent: &Agent, session: &Session) {
    let transcript = session.transcript();
    let messages = transcript.messages();
    let name = transcript.name().map(|name| format!(" ({name})")).unwrap_or_default();
    screen::note(format!("In session {}{name}, with {} messages so far.", session.id(), messages.len()));
    if Stream::Out.is_terminal() {
        return replay(agent, &transcript);
    }
    let last = |role| messages.iter().rposition(|message| message.role() == role && !message.text().is_empty());
    let (asked, answered) = (last(Role::User), last(Role::Assistant));
    if let Some(asked) = asked {
        sessions::print_message(&messages[asked]);
    }
    if let Some(answered) = answered.filter(|answered| Some(*answered) > asked) {
        sessions::print_message(&messages[answered]);
    }
}

fn replay(agent: &Agent, transcript: &Transcript) {
    let left_out = transcript.messages().len().saturating_sub(MOST_MESSAGES);
    if left_out > 0 {
        screen::note(format!("The first {left_out} are left out here; `sessions show` has all."));
    }
    let (view, columns) = (agent.core().view(), Size::of_terminal().columns.saturating_sub(1));
    let mut labels = std::collections::HashMap::new();
    for message in &transcript.messages()[left_out..] {
        match (message.role(), sender_of(message), message.parts().first()) {
            (_, _, Some(Part::Result(result))) => {
                let label = labels.remove(result.id()).unwrap_or_else(|| result.name().to_owned());
                if result.is_error() {
                    report_failure(&label, result.text())
                } else {
                    report_success(&label, result.text())
                }
                diffs::print_made(transcript.diffs_of(result.id()));
            }
            (Role::User, (Some(from), text), _) => screen::note(screen::fitted(&format!("[{from}] {text}"), 0)),
            (Role::User, (None, _), _) => echo(&typed_in(message)),
            _ => {
                let mut markdown = Markdown::new(Kind::Reply);
                screen::rows(Stream::Out, &markdown.push(&screen::redacted(&message.text()), columns));
                screen::rows(Stream::Out, &markdown.finish(columns));
                for call in message.calls() {
                    let args = serde_json::from_str(call.arguments()).unwrap_or_default();
                    labels.insert(call.id(), view.label(call.name(), view.registered_tools.get(call.name()), &args));
                }
            }
        }
    }
}
