//! What a prompt of the editor's starts: a run, a command, or the steering of a run under way.

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, ContentBlock, EmbeddedResourceResource, ResourceLink, StopReason,
    UnstructuredCommandInput,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use helve::catalog::{Command, Skill, Template};
use helve_core::text::printable;

use super::errors::{error_of, invalid};
use crate::cli::run_files::AttachedFile;
use crate::cli::screen;
use crate::{Agent, ErrorKind, Reason, Session, Stop};

/// An extension's command or a template of the same name takes the place of one of these.
const BUILT_IN: [(&str, &str); 3] = [
    ("compact", "Fold older turns into a summary"),
    ("model", "Show the model, or switch to PROVIDER/MODEL"),
    ("reload", "Read settings, skills and extensions again"),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    DuringRun,
    Otherwise,
}

#[derive(Default)]
struct Message {
    text: String,
    attached: Vec<Attached>,
}

struct Attached {
    name: String,
    bytes: Vec<u8>,
    mime: String,
}

pub(super) fn commands(agent: &Agent) -> Vec<AvailableCommand> {
    let (commands, templates) = (agent.catalog::<Command>(), agent.catalog::<Template>());
    let skills = agent.catalog::<Skill>();
    let all = commands.list().map(|it| (it.name(), it.description()));
    let all = all.chain(templates.list().map(|it| (it.name(), it.description()))).chain(BUILT_IN);
    let all = all.chain(skills.list().map(|it| (it.name(), it.description())));
    let mut listed: Vec<AvailableCommand> = Vec::new();
    for (name, description) in all {
        if listed.iter().all(|other| other.name != name) {
            let input = AvailableCommandInput::Unstructured(UnstructuredCommandInput::new("text"));
            listed.push(AvailableCommand::new(name, screen::one_line(screen::summary(description))).input(input));
        }
    }
    listed
}

pub(super) async fn answer(
    agent: &Agent,
    session: &Session,
    blocks: Vec<ContentBlock>,
    arrival: Arrival,
) -> Result<StopReason, Error> {
    let Message { text, attached } = Message::of(blocks, session).await?;
    let command = text.trim().strip_prefix('/').map(|line| line.split_once(char::is_whitespace).unwrap_or((line, "")));
    let mut prompt = match command {
        Some((name, typed)) if agent.catalog::<Command>().get(name).is_some() => {
            session.ui().notify(&session.command(name, typed.trim()).await.to_text());
            return Ok(StopReason::EndTurn);
        }
        Some((name, typed)) if agent.catalog::<Template>().get(name).is_some() => session.template(name, typed),
        Some((name, typed)) if BUILT_IN.iter().any(|(own, _)| *own == name) => {
            session.ui().notify(&obey(agent, session, name, typed.trim()).await.unwrap_or_else(|why| why.to_string()));
            return Ok(StopReason::EndTurn);
        }
        Some((name, typed)) if agent.catalog::<Skill>().get(name).is_some() => session.template(name, typed),
        _ if arrival == Arrival::DuringRun && attached.is_empty() => {
            return session.steer(text).await.map(|()| StopReason::EndTurn).map_err(|error| error_of(&error));
        }
        _ if text.trim().is_empty() && !attached.is_empty() => session.prompt("See what is attached."),
        _ => session.prompt(text),
    };
    for Attached { name, bytes, mime } in attached {
        prompt = prompt.attach_named(name, bytes, mime);
    }
    match prompt.await {
        Ok(completion) => Ok(match completion.stop() {
            Stop::Length => StopReason::MaxTokens,
            Stop::Budget => StopReason::MaxTurnRequests,
            Stop::Hook(reason) => {
                session.ui().notify(&format!("An extension stopped the run: {reason}"));
                StopReason::EndTurn
            }
            _ => StopReason::EndTurn,
        }),
        Err(error) if error.kind() == ErrorKind::Cancelled => Ok(StopReason::Cancelled),
        Err(error) if error.kind() == ErrorKind::Failed && error.reason() == Some(Reason::OverLimit) => {
            session.ui().notify(&error.to_string());
            Ok(StopReason::MaxTurnRequests)
        }
        Err(error) => Err(error_of(&error)),
    }
}

async fn obey(agent: &Agent, session: &Session, name: &str, typed: &str) -> helve::Result<String> {
    match name {
        "compact" => {
            Ok(session.compact_with(typed).await.map(|()| "The messages so far were replaced by a summary.")?.into())
        }
        "reload" => Ok(agent.reload(None).await.map(|()| "Reloaded.")?.into()),
        _ => {
            if !typed.is_empty() {
                session.set_model(typed)?;
            }
            Ok(format!("The model is {}.", session.model().as_deref().unwrap_or("not set")))
        }
    }
}

impl Message {
    async fn of(blocks: Vec<ContentBlock>, session: &Session) -> Result<Self, Error> {
        let decoded = |data: &str| BASE64_STANDARD.decode(data).map_err(|_| invalid("an attachment is not base64"));
        let mut message = Self::default();
        for block in blocks {
            match block {
                ContentBlock::Text(text) => message.add_text(&text.text),
                ContentBlock::Image(image) => message.attach("picture", decoded(&image.data)?, &image.mime_type),
                ContentBlock::ResourceLink(link) => message.follow(&link, session).await,
                ContentBlock::Resource(embedded) => match embedded.resource {
                    EmbeddedResourceResource::TextResourceContents(it) => {
                        message.add_text(&it.uri);
                        message.attach(&it.uri, (it.text + "\n").into(), "text/plain");
                    }
                    EmbeddedResourceResource::BlobResourceContents(it) => {
                        let file =
                            AttachedFile::of(it.uri, decoded(&it.blob)?).map_err(|exit| invalid(exit.message()))?;
                        message.attach(&file.name, file.bytes, file.mime);
                    }
                    _ => return Err(invalid("that kind of resource can't be sent")),
                },
                _ => return Err(invalid("only text, pictures and resources can be sent")),
            }
        }
        Ok(message)
    }

    fn add_text(&mut self, text: &str) {
        let is_apart =
            self.text.is_empty() || self.text.ends_with(char::is_whitespace) || text.starts_with(char::is_whitespace);
        self.text += if is_apart { "" } else { " " };
        self.text += text;
    }

    fn attach(&mut self, name: &str, bytes: Vec<u8>, mime: &str) {
        self.attached.push(Attached { name: name.to_owned(), bytes, mime: mime.to_owned() });
    }

    /// A link to a file is read through the gate. Any other, and one to a folder, is only named.
    async fn follow(&mut self, link: &ResourceLink, session: &Session) {
        let Some(path) = url::Url::parse(&link.uri)
            .ok()
            .filter(|url| url.scheme() == "file")
            .and_then(|url| url.to_file_path().ok())
        else {
            return self.add_text(&link.uri);
        };
        let name = printable(&path.to_string_lossy()).into_owned();
        self.add_text(&name);
        if path.is_dir() {
            return;
        }
        let read = session.read_file(&path).await.map_err(|error| error.to_string());
        match read.and_then(|bytes| AttachedFile::of(name, bytes).map_err(|exit| exit.message().to_owned())) {
            Ok(file) => self.attach(&file.name, file.bytes, file.mime),
            Err(why) => session.ui().notify(&format!("A file was not sent along: {why}")),
        }
    }
}
