//! One session of the editor's. One task sends all its updates, questions and answers, so they keep their order.

use std::time::Duration;

use agent_client_protocol::v1::schema::{ContentBlock, PromptResponse, SessionId, SessionModeState, StopReason};
use agent_client_protocol::{Error, Responder, V1};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use helve::{BoxFuture, Mode};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tokio::time::MissedTickBehavior;
use tokio_util::sync::CancellationToken;

use super::person::{Person, Telling};
use super::prompt::{self, Arrival};
use super::updates::{self, Editor, Updates};
use crate::cli::run::{IfEmpty, leave};
use crate::{Agent, Events, Session};

/// An update of a call's output repeats the end of it, so they are sent no oftener than this.
const OUTPUT_PACE: Duration = Duration::from_millis(100);

type PromptAnswerer = Box<Responder<PromptResponse, V1>>;

pub(super) enum Order {
    Prompt(Vec<ContentBlock>, PromptAnswerer),
    Cancel,
    Close,
}

pub(super) struct Thread {
    agent: Agent,
    session: Session,
    events: Events,
    tellings: UnboundedReceiver<Telling>,
    updates: Updates,
    /// Told with the first reply, when the person is looking.
    problems: Vec<String>,
    prompts: FuturesUnordered<BoxFuture<'static, (PromptAnswerer, Result<StopReason, Error>)>>,
    /// Stops all prompts so far.
    cancel: CancellationToken,
}

pub(super) struct OpenThread {
    session: Session,
    orders: UnboundedSender<Order>,
    task: JoinHandle<()>,
}

impl OpenThread {
    pub(super) fn order(&self, order: Order) -> Result<(), Error> {
        self.orders.send(order).map_err(|_| Error::internal_error())
    }

    pub(super) fn set_mode(&self, mode: Mode) {
        self.session.set_mode(mode);
    }

    pub(super) async fn close(self) {
        let _ = self.orders.send(Order::Close);
        let _ = self.task.await;
    }
}

impl Thread {
    pub(super) async fn open(
        agent: Agent,
        id: Option<&SessionId>,
        editor: Editor,
        has_forms: bool,
        problems: Vec<String>,
    ) -> Result<Self, crate::Error> {
        let id = id.map_or_else(|| helve_core::ids::random_id(6), SessionId::to_string);
        let (person, tellings) = Person::new(editor.clone(), id.clone().into(), has_forms);
        let session =
            agent.session().id(id).approver(person.clone()).ui(person.clone()).default_session().open().await?;
        person.arrive();
        let updates = Updates::new(editor, agent.clone(), session.clone());
        let (prompts, cancel) = (FuturesUnordered::new(), CancellationToken::new());
        Ok(Self { events: session.events(), agent, session, tellings, updates, problems, prompts, cancel })
    }

    pub(super) fn id(&self) -> SessionId {
        self.session.id().to_owned().into()
    }

    pub(super) fn modes(&self) -> SessionModeState {
        updates::modes(self.session.mode())
    }

    pub(super) fn replay(&self) {
        self.updates.replay();
    }

    pub(super) fn start(self) -> OpenThread {
        let (orders, received) = unbounded_channel();
        OpenThread { session: self.session.clone(), orders, task: tokio::spawn(self.serve(received)) }
    }

    async fn serve(mut self, mut orders: UnboundedReceiver<Order>) {
        let mut generation = self.agent.generation();
        self.updates.send_commands();
        let mut pace = tokio::time::interval(OUTPUT_PACE);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                order = orders.recv() => match order.unwrap_or(Order::Close) {
                    Order::Prompt(blocks, responder) => self.begin(blocks, responder),
                    Order::Cancel => self.stop(),
                    Order::Close => break,
                },
                _ = pace.tick(), if self.updates.has_unsent_output() => self.updates.send_output(),
                Some(event) = self.events.next() => self.updates.take(&event),
                Some(telling) = self.tellings.recv() => self.tell(telling),
                Some((responder, ending)) = self.prompts.next() => self.answer(responder, ending),
                now = self.agent.changed(generation) => {
                    generation = now;
                    self.updates.send_commands();
                }
            }
        }
        self.stop();
        while let Some((responder, ending)) = self.prompts.next().await {
            self.answer(responder, ending);
        }
        // The editor has its id, and may load it however little was said.
        leave(&self.agent, &self.session, IfEmpty::Keep).await;
    }

    fn begin(&mut self, blocks: Vec<ContentBlock>, responder: PromptAnswerer) {
        for problem in std::mem::take(&mut self.problems) {
            self.updates.note(&problem);
        }
        let arrival = if self.updates.is_in_turn() { Arrival::DuringRun } else { Arrival::Otherwise };
        let (agent, session, cancel) = (self.agent.clone(), self.session.clone(), self.cancel.clone());
        self.prompts.push(Box::pin(async move {
            let answered = async {
                let ending = prompt::answer(&agent, &session, blocks, arrival).await;
                session.idle().await;
                ending
            };
            let ending = cancel.run_until_cancelled(answered).await.filter(|_| !cancel.is_cancelled());
            session.idle().await;
            (responder, ending.unwrap_or(Ok(StopReason::Cancelled)))
        }));
    }

    fn stop(&mut self) {
        self.session.core().take_back_steering();
        std::mem::take(&mut self.cancel).cancel();
        self.session.cancel();
    }

    fn catch_up(&mut self) {
        while let Some(event) = self.events.try_next() {
            self.updates.take(&event);
        }
    }

    fn tell(&mut self, telling: Telling) {
        self.catch_up();
        match telling {
            Telling::Note(text) => self.updates.note(&text),
            Telling::Panel { key, text } => self.updates.set_panel(key, text),
            Telling::Approval(request, reply) => drop(reply.send(self.updates.asked_about(&request))),
            Telling::Question(reply) => drop(reply.send(self.updates.asking_call())),
        }
    }

    fn answer(&mut self, responder: PromptAnswerer, ending: Result<StopReason, Error>) {
        while let Ok(telling) = self.tellings.try_recv() {
            self.tell(telling);
        }
        self.catch_up();
        self.updates.send_mode();
        // It fails only if the editor has gone.
        let _ = responder.respond_with_result(ending.map(PromptResponse::new));
    }
}
