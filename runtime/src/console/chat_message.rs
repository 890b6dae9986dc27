//! What a message of the person's starts: a run, a command, or the steering of a run under way.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use helve::catalog::{Command, Skill, Template};
use helve_core::text;
use serde::{Deserialize, Serialize};

use super::chat::{Chat, Note};
use super::page::{Named, Shared, refusal};
use crate::builtin::{decoded_text, image_type};
use crate::session::Attachment;
use crate::{Agent, Error, PromptBuilder, Session};

/// An extension's command or a template of this name takes its place.
const COMPACT: (&str, &str) = ("compact", "Fold older turns into a summary");
const MOST_COMPLETIONS: usize = 30;

#[derive(Deserialize)]
pub(super) struct Message {
    text: String,
    #[serde(default)]
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    name: String,
    base64: String,
}

#[derive(Deserialize)]
pub(super) struct Typing {
    name: String,
    typed: String,
}

#[derive(Serialize)]
pub(super) struct Completion {
    /// Takes the place of all that is typed.
    text: String,
    about: String,
}

pub(super) async fn send(
    State(site): Shared,
    Query(Named { name }): Query<Named>,
    Json(message): Json<Message>,
) -> Response {
    let sent = async { dispatch(&site.agent, site.chats.open(&site.agent, &name).await?, message).await };
    sent.await.map_or_else(|why| refusal(&site, why), |()| StatusCode::NO_CONTENT.into_response())
}

async fn dispatch(agent: &Agent, chat: Arc<Chat>, Message { text, files }: Message) -> helve::Result<()> {
    let attachments = files.into_iter().map(attachment).collect::<helve::Result<Vec<_>>>()?;
    let session = chat.session.clone();
    chat.live.lock().clear_notes();
    let command = text.trim().strip_prefix('/').map(|line| line.split_once(char::is_whitespace).unwrap_or((line, "")));
    // A path such as /etc/hosts starts a message, not a command.
    let command =
        command.filter(|(name, _)| !name.contains('/')).map(|(name, typed)| (name.to_owned(), typed.trim().to_owned()));
    let mut prompt = match command {
        Some((name, typed)) if agent.catalog::<Command>().get(&name).is_some() => {
            chat.start(async move {
                let output = session.command(&name, &typed).await;
                Some(Note { text: output.to_text(), is_error: output.is_error() }).filter(|note| !note.text.is_empty())
            });
            return Ok(());
        }
        Some((name, typed)) if agent.catalog::<Template>().get(&name).is_some() => session.template(name, typed),
        Some((name, typed)) if name == COMPACT.0 => {
            chat.start(async move { session.compact_with(typed).await.err().map(failure) });
            return Ok(());
        }
        Some((name, typed)) if agent.catalog::<Skill>().get(&name).is_some() => session.template(name, typed),
        Some((name, _)) => {
            return Err(text::unknown("command", &name, commands(agent).iter().map(|(name, _)| &**name)).into());
        }
        None if text.trim().is_empty() && attachments.is_empty() => return Err("There is nothing to send.".into()),
        None if chat.is_running() && attachments.is_empty() => {
            chat.start(async move { session.steer(text).await.err().map(failure) });
            return Ok(());
        }
        None if text.trim().is_empty() => session.prompt("See what is attached."),
        None => session.prompt(text).with_mentions(),
    };
    for Attachment { name, bytes, mime } in attachments {
        prompt = prompt.attach_named(name.unwrap_or_default(), bytes, mime);
    }
    chat.start(run(session, prompt));
    Ok(())
}

/// Gives the error of a run that the log doesn't tell of.
async fn run(session: Session, prompt: PromptBuilder) -> Option<Note> {
    let before = session.core().failure_count();
    prompt.await.err().filter(|_| session.core().failure_count() == before).map(failure)
}

fn failure(error: Error) -> Note {
    Note { text: error.to_string(), is_error: true }
}

/// Its type is told by what it holds, as a browser only guesses from the name.
fn attachment(File { name, base64 }: File) -> helve::Result<Attachment> {
    let bytes = BASE64_STANDARD.decode(base64)?;
    if let Some(mime) = image_type(&bytes).or(bytes.starts_with(b"%PDF-").then_some("application/pdf")) {
        return Ok(Attachment { name: Some(name), bytes, mime: mime.into() });
    }
    let text = decoded_text(&bytes).ok_or_else(|| format!("`{name}` is not a picture, a PDF file or text"))?;
    Ok(Attachment { name: Some(name), bytes: text.into_bytes(), mime: "text/plain".into() })
}

/// Each name with its description.
fn commands(agent: &Agent) -> Vec<(String, String)> {
    let (commands, templates) = (agent.catalog::<Command>(), agent.catalog::<Template>());
    let all = commands.list().map(|it| (it.name(), it.description()));
    let all = all.chain(templates.list().map(|it| (it.name(), it.description()))).chain([COMPACT]);
    let skills = agent.catalog::<Skill>();
    let all = all.chain(skills.list().map(|it| (it.name(), it.description())));
    let mut all: Vec<_> =
        all.map(|(name, about)| (name.to_owned(), about.lines().next().unwrap_or_default().to_owned())).collect();
    all.sort_by(|one, other| one.0.cmp(&other.0));
    all.dedup_by(|later, first| later.0 == first.0);
    all
}

pub(super) async fn completions(
    State(site): Shared,
    Query(Typing { name, typed }): Query<Typing>,
) -> Json<Vec<Completion>> {
    let Some(chat) = site.chats.get(&name) else { return Json(Vec::new()) };
    let plain = |text: String| Completion { text: site.redacted(text), about: String::new() };
    let mut found: Vec<Completion> = match typed.strip_prefix('/').map(|line| line.split_once(' ').ok_or(line)) {
        Some(Ok((command, rest))) => {
            let values = chat.session.core().complete_command(command, rest).await;
            values.iter().map(|value| plain(format!("/{command} {value}"))).collect()
        }
        Some(Err(start)) => {
            let named = commands(&site.agent).into_iter().filter(|(name, _)| name.starts_with(start));
            named.map(|(name, about)| Completion { text: format!("/{name} "), about: site.redacted(about) }).collect()
        }
        None => {
            let (before, start) = typed.rsplit_once('@').unwrap_or_default();
            let addresses = chat.session.core().complete_address(start).await;
            addresses.iter().map(|address| plain(format!("{before}@{address}"))).collect()
        }
    };
    found.truncate(MOST_COMPLETIONS);
    Json(found)
}
