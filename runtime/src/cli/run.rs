//! `run`: one prompt, one reply.

use std::pin::pin;
use std::sync::Arc;

use super::activity::Activity;
use super::call::read_stdin;
use super::exit::{Exit, Outcome};
use super::person::{Person, Request};
use super::screen::{self, Stream};
use super::setup::Setup;
use crate::{Agent, Event, Purpose, Session, SessionBuilder};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// What to tell the agent, or `-` to read it from stdin
    prompt: String,
    /// Resume the session with this id, or start it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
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

/// Closes a session. One that isn't wanted and has no message is deleted, or false starts would fill the list.
pub(super) async fn leave(agent: &Agent, session: &Session, is_wanted: bool) {
    session.close().await;
    if !is_wanted && session.transcript().messages().is_empty() {
        let _ = agent.delete_session(session.id()).await;
    }
}

pub(super) async fn run(setup: &Setup, Arguments { mut prompt, session: id, json }: Arguments) -> Outcome {
    let agent = setup.open(Purpose::Single).await?;
    if prompt == "-" {
        prompt = read_stdin(agent.limits().message_bytes, "message_bytes").await?;
    }
    if prompt.trim().is_empty() {
        return Err(Exit::usage("the prompt is empty"));
    }
    super::extensions::problems(&agent).iter().for_each(screen::warn);
    super::catalog::connect_servers(&agent).await;
    let (person, requests) = Person::new();
    let session = session_with(&agent, &person, id.as_deref()).open().await?;
    let mut watcher = Watcher { activity: Activity::new(&agent), session: &session, json };
    let reply = watcher.follow(setup, prompt, requests).await;
    leave(&agent, &session, id.is_some() || reply.is_ok()).await;
    let pending = if json { Vec::new() } else { agent.approvals(agent.owner()).await? };
    for call in pending.iter().filter(|call| call.session() == session.id()) {
        let (id, program) = (call.id(), super::folder::program_name());
        screen::note(format!(
            "`{}` is pending approval {id}; answer with `{program} approve {id}` or `deny`.",
            call.tool()
        ));
    }
    let reply = reply?;
    if !json && !reply.is_empty() {
        screen::out(reply);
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
        prompt: String,
        mut requests: tokio::sync::mpsc::UnboundedReceiver<Request>,
    ) -> Result<String, Exit> {
        let (session, mut interrupts) = (self.session, setup.take_interrupts()?);
        let mut events = session.events();
        let mut running = pin!(session.run(prompt));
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
            () = interrupts.next() => None,
            never = watching => never,
        };
        if finished.is_none() {
            // The run is let finish, so that its open calls get their results in the log.
            session.cancel();
            tokio::select! {
                _ = running => {}
                () = interrupts.next() => {}
            }
        }
        std::iter::from_fn(|| events.try_next()).for_each(|event| self.show(&event));
        while let Ok(request) = requests.try_recv() {
            self.serve(request).await;
        }
        self.activity.settle();
        Ok(finished.ok_or_else(Exit::interrupted)??)
    }

    async fn serve(&mut self, request: Request) {
        self.activity.pause(matches!(request, Request::Inquiry(_)));
        if let Some(status) = request.serve().await {
            self.activity.set_status(status);
        }
        self.activity.pause(false);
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
