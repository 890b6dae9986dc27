//! `run`: one prompt, one reply.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;

use helve_core::command_line::signals::Signal;
use serde_json::{Value, json};

use super::activity::Activity;
use super::exit::{Exit, Outcome};
use super::person::{Person, Request};
use super::screen::{self, Stream, Tone};
use super::sessions::Which;
use super::setup::Setup;
use super::{catalog, extensions, folder, last_session, run_files, stdin, tty};
use crate::{Agent, Error, Event, Purpose, Session, SessionBuilder};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// What to tell the agent, or `-` to read it from stdin
    prompt: String,
    #[command(flatten)]
    which: Which,
    /// Send a picture, a PDF file or text along, or `-` for stdin; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Answer with JSON that fits the JSON Schema in this file, and print that alone
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Print events as JSON lines
    #[arg(long)]
    json: bool,
}

/// A session with the person at the terminal.
pub(super) fn session_with(agent: &Agent, person: &Arc<Person>, id: Option<&str>) -> SessionBuilder {
    let mut builder = agent.session().ui(person.clone()).default_session();
    if let Some(approver) = person.approver() {
        builder = builder.approver(approver);
    }
    match id {
        Some(id) => builder.id(id),
        None => builder,
    }
}

/// What becomes of a session that is closed with no message in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfEmpty {
    Keep,
    /// Otherwise false starts would fill the list.
    Delete,
}

impl IfEmpty {
    /// A session that the person named is wanted.
    pub(super) fn for_id(id: Option<&str>) -> Self {
        if id.is_some() { Self::Keep } else { Self::Delete }
    }
}

pub(super) async fn leave(agent: &Agent, session: &Session, if_empty: IfEmpty) {
    session.close().await;
    if !session.transcript().messages().is_empty() {
        last_session::remember(agent, session).await;
    } else if if_empty == IfEmpty::Delete {
        let _ = agent.delete_session(session.id()).await;
    }
}

pub(super) async fn run(setup: &Setup, arguments: Arguments) -> Outcome {
    let Arguments { mut prompt, which, attach, schema, json } = arguments;
    let reads_of_stdin = attach.iter().filter(|path| *path == Path::new("-")).count() + usize::from(prompt == "-");
    if reads_of_stdin > 1 {
        return Err(Exit::usage("stdin can be read only once; give `-` as the prompt or as one attachment"));
    }
    let agent = setup.open(Purpose::Single).await?;
    let is_piped = prompt == "-";
    if is_piped {
        prompt = stdin::read_all(agent.limits().message_bytes, "message_bytes").await?;
    }
    if prompt.trim().is_empty() {
        return Err(Exit::usage("the prompt is empty"));
    }
    let schema = schema.map(|path| run_files::schema(&path, agent.limits())).transpose()?;
    let mut files = Vec::new();
    for path in attach {
        files.push(run_files::attachment(path, agent.limits()).await?);
    }
    screen::warn_of_each(extensions::problems(&agent));
    catalog::connect_servers(&agent).await;
    let id = which.id(&agent).await?;
    let (person, requests) = Person::new();
    let session = session_with(&agent, &person, id.as_deref()).open().await?;
    let mut watcher = Watcher { activity: Activity::new(&agent), session: &session, json };
    // What is piped in may be anyone's text, which mustn't pull resources into the request.
    let prompt = if is_piped { session.prompt(prompt) } else { session.prompt(prompt).with_mentions() };
    let prompt = files.into_iter().fold(prompt, |it, file| it.attach_named(file.name, file.bytes, file.mime));
    let answer = async {
        match schema {
            Some(schema) => prompt.output_matching(schema).await.map(Answer::Value),
            None => prompt.reply().await.map(Answer::Text),
        }
    };
    let reply = watcher.follow(setup, answer, requests).await;
    leave(&agent, &session, if reply.is_ok() { IfEmpty::Keep } else { IfEmpty::for_id(id.as_deref()) }).await;
    // It isn't read, as a script that loops over its own stdin would lose the rest of its lines.
    if reads_of_stdin == 0 && tty::is_input_waiting() {
        screen::note("What was piped in has not been read. To send it along, add `--attach -`.");
    }
    if !json {
        point_out_pending(&agent, &session).await?;
    }
    match reply? {
        Answer::Value(value) if json => screen::json_line(&json!({"type": "output", "value": value})),
        Answer::Value(value) => screen::json(&value),
        Answer::Text(text) if json || text.is_empty() => {}
        Answer::Text(text) => screen::out(text),
    }
    Ok(())
}

enum Answer {
    Text(String),
    Value(Value),
}

async fn point_out_pending(agent: &Agent, session: &Session) -> Outcome {
    for call in agent.approvals(agent.owner()).await?.iter().filter(|call| call.session() == session.id()) {
        let (tool, id, program) = (call.tool(), call.id(), folder::program_name());
        let hint = format!("`{tool}` is pending approval {id}; answer with `{program} approve {id}` or `deny`.");
        screen::line(Stream::Err, &[Tone::Faint.name(&hint)]);
    }
    Ok(())
}

struct Watcher<'a> {
    activity: Activity,
    session: &'a Session,
    json: bool,
}

impl Watcher<'_> {
    async fn follow(
        &mut self,
        setup: &Setup,
        answer: impl Future<Output = Result<Answer, Error>>,
        mut requests: tokio::sync::mpsc::UnboundedReceiver<Request>,
    ) -> Result<Answer, Exit> {
        let session = self.session;
        let interrupted = setup.signals.first_interrupt();
        let mut events = session.events();
        let mut running = pin!(answer);
        let watching = async {
            loop {
                tokio::select! {
                    biased;
                    Some(event) = events.next() => self.show(&event),
                    Some(request) = requests.recv() => self.serve(request).await,
                    else => std::future::pending::<()>().await,
                }
            }
        };
        let finished = tokio::select! {
            reply = &mut running => Some(reply),
            () = interrupted => None,
            never = watching => never,
        };
        if finished.is_none() {
            // The run is let finish, so that its open calls get their results in the log.
            session.cancel();
            let _ = running.await;
        }
        while let Some(event) = events.try_next() {
            self.show(&event);
        }
        while let Ok(request) = requests.try_recv() {
            self.serve(request).await;
        }
        self.activity.settle();
        match finished {
            Some(reply) => Ok(reply?),
            None => Err(Signal::Interrupt.into()),
        }
    }

    async fn serve(&mut self, request: Request) {
        if matches!(request, Request::Inquiry(_)) {
            self.activity.pause();
        }
        if let Some(status) = request.serve().await {
            self.activity.set_status(status);
        }
        self.activity.resume();
    }

    fn show(&mut self, event: &Event) {
        match event {
            _ if self.json => {
                screen::json_line(event);
                if screen::write_failure().is_some() {
                    self.session.cancel();
                }
            }
            Event::Notice { text, .. } => screen::note(text),
            _ if Stream::Err.is_terminal() => self.activity.observe(event),
            _ => {}
        }
    }
}
