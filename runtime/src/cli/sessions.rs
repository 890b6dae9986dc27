//! `sessions`: the stored conversations.

use helve::model::{Message, Part, Role};
use serde_json::json;

use super::exit::{Exit, Outcome};
use super::folder::{self, Untrusted};
use super::options::Format;
use super::screen::{self, Stream, Tone};
use super::setup::Setup;
use super::store;
use super::table;
use crate::store::FileStore;
use crate::{Agent, Purpose, Session, Transcript};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the sessions (the default)
    List,
    /// Print a session's messages
    Show {
        /// The session
        id: String,
    },
    /// Give a session a name
    Name {
        /// The session
        id: String,
        /// Its new name
        name: String,
    },
    /// Copy a session, and print the copy's id
    Fork {
        /// The session
        id: String,
    },
    /// Delete a session and its staging folder
    Delete {
        /// The session
        id: String,
    },
    /// Copy the folder's sessions, approvals and grants to a database
    Copy {
        /// The database, like postgres://user@host/name
        #[arg(long, value_name = "URL")]
        to: String,
    },
}

/// The session that `chat` or `run` is to use.
#[derive(clap::Args)]
pub(super) struct Which {
    /// Resume the session with this id, or start it
    #[arg(long, value_name = "ID")]
    pub(super) session: Option<String>,
    /// Resume the session that was last used in this folder
    #[arg(long = "continue", conflicts_with = "session")]
    pub(super) continues: bool,
}

impl Which {
    /// `None` for a new session.
    pub(super) async fn id(self, agent: &Agent) -> Result<Option<String>, Exit> {
        if !self.continues {
            return Ok(self.session);
        }
        let last = super::last_session::find(agent).await?;
        if last.is_none() {
            screen::note("No session has been used in this folder, so this is a new one.");
        }
        Ok(last)
    }
}

pub(super) async fn run(setup: &Setup, Arguments { action, format: Format { json } }: Arguments) -> Outcome {
    let action = action.unwrap_or(Action::List);
    if let Action::Copy { to } = &action {
        return copy(setup, to, Format { json }).await;
    }
    let only_reads = matches!(action, Action::List | Action::Show { .. });
    let agent = setup.open(if only_reads { Purpose::Listing } else { Purpose::Single }).await?;
    match action {
        Action::List if json => screen::json(&agent.sessions(agent.owner()).await?),
        Action::List => print(&agent).await?,
        Action::Show { id } => {
            let transcript = agent.transcript(&id).await?;
            let (name, usage, messages) = (transcript.name(), transcript.usage(), transcript.messages());
            if json {
                let failures = transcript.failures();
                screen::json(
                    &json!({ "id": id, "name": name, "usage": usage, "messages": messages, "failures": failures }),
                );
            } else {
                print_transcript(&transcript);
            }
        }
        Action::Name { id, name } => {
            let session = existing(&agent, &id).await?;
            session.set_name(name);
            session.close().await;
        }
        Action::Fork { id } => {
            let session = existing(&agent, &id).await?;
            let fork = session.fork().await?;
            if json {
                screen::json(&json!({ "id": fork.id() }))
            } else {
                screen::out_name(fork.id())
            }
            fork.close().await;
            session.close().await;
        }
        Action::Delete { id } => agent.delete_session(&id).await?,
        Action::Copy { .. } => {}
    }
    Ok(())
}

/// The source is the folder even if `HELVE_STORE` is set, as that is likely to be the target.
async fn copy(setup: &Setup, url: &str, Format { json }: Format) -> Outcome {
    let folder = folder::choose(&setup.host, &setup.options, std::path::Path::new("."), Untrusted::Stop).await?;
    if !folder.is_dir() {
        return Err(Exit::usage(format_args!(
            "there is no folder {}; name the agent's with `--agent`",
            folder.display()
        )));
    }
    let copied = crate::store::copy(&FileStore::new(folder), &*store::connect(url).await?).await?;
    if json {
        screen::json(&copied);
    } else {
        screen::out(format!(
            "Sessions copied: {}. Approvals and grants copied: {}.",
            copied.sessions(),
            copied.records()
        ));
    }
    Ok(())
}

/// Opening an id alone would start a session where there is none.
async fn existing(agent: &Agent, id: &str) -> Result<Session, Exit> {
    agent.transcript(id).await?;
    Ok(agent.session().id(id).open().await?)
}

pub(super) async fn print(agent: &Agent) -> Outcome {
    let sessions = agent.sessions(agent.owner()).await?;
    if sessions.is_empty() {
        screen::note("There are no sessions.");
    }
    let rows = sessions.iter().map(|session| {
        let about = screen::fitted(session.name().unwrap_or(session.opening()), session.id().len() + 24);
        [session.id().to_owned(), humantime::format_rfc3339_seconds(session.created()).to_string(), about]
    });
    table::print(&rows.collect::<Vec<_>>());
    Ok(())
}

fn print_transcript(transcript: &Transcript) {
    let mut failures = transcript.failures().iter().peekable();
    for (printed, message) in (1..).zip(transcript.messages()) {
        print_message(message);
        while let Some(failed) = failures.next_if(|failed| failed.after() <= printed) {
            screen::line(Stream::Out, &[Tone::Bad.name("The run failed: "), Tone::Plain.text(failed.error())]);
        }
    }
}

pub(super) fn print_message(message: &Message) {
    for part in message.parts() {
        let (mark, tone, text) = match part {
            Part::Text(text) if message.role() == Role::User => ("> ", Tone::Strong, text.clone()),
            Part::Text(text) => ("", Tone::Plain, text.clone()),
            Part::Call(call) => ("→ ", Tone::Faint, format!("{} {}", call.name(), call.arguments())),
            Part::Result(result) => (if result.is_error() { "✗ " } else { "✓ " }, Tone::Faint, result.text().into()),
            Part::Image { mime, .. } => ("", Tone::Faint, format!("[{mime}]")),
            Part::Document { name, .. } => ("", Tone::Faint, format!("[{name}]")),
            _ => continue,
        };
        screen::line(Stream::Out, &[tone.name(mark), tone.text(&text)]);
    }
}
