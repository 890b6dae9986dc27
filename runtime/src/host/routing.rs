//! Carries what an extension asks of its `Handle` up to a session, or to the pipeline.

use std::any::Any;
use std::sync::{Arc, Weak};
use std::time::Duration;

use helve::__private::DeliverySpec;
use helve::{BoxFuture, Output, Timing};
use helve_core::agent::{Purpose, Upward};
use helve_core::guard::Serving;
use helve_core::pipeline::{CallContext, Caller, NestedCalls};
use helve_core::text;
use serde_json::Value;
use tokio::sync::oneshot;

use super::open_agent::OpenAgent;
use crate::session::{Opening, QueuedMessage, SessionCore, SessionHold, Whose, inbox};
use crate::{Error, ErrorKind, Event, Events, Reason};

/// Receives what has no channel while no session is the default one.
const DEFAULT_SESSION: &str = "default";

/// The seconds between looks at a stored delivery. After the last it waits for whoever next opens its session.
const PAUSES: [u64; 9] = [1, 2, 4, 8, 8, 16, 32, 64, 128];

/// Where a delivery is made from.
#[derive(Clone, Copy, PartialEq)]
enum Sender {
    /// A tool or another member, for which a session may be waiting.
    Awaited,
    Background,
}

type Reply = oneshot::Receiver<helve::Result<String>>;

impl OpenAgent {
    /// Gives the reply to wait for, unless waiting could never end.
    async fn route(
        self: Arc<Self>,
        from: Arc<str>,
        delivery: DeliverySpec,
        sender: Sender,
    ) -> Result<Option<Reply>, Error> {
        let agent = self.core();
        let named = delivery.reply_to.or(agent.settings().policy(&from, &agent.linked).channel);
        let _routing = self.deliveries.routing.lock().await;
        let default = self.default_session.lock().upgrade().filter(|session| named.is_none() && !session.is_closing());
        let id = named.unwrap_or_else(|| DEFAULT_SESSION.to_owned());
        let mut message = QueuedMessage::new(Some(format!("the extension {from}")), delivery.text, delivery.timing);
        let session = match default.or_else(|| self.open_session(&id)) {
            Some(session) => session,
            None => match self.open_for(&from, &id).await {
                Err(busy) if busy.reason() == Some(Reason::Busy) && agent.is_store_watched => {
                    let key = inbox::leave(agent, &id, message).await.map_err(|it| ErrorKind::Storage.caused_by(it))?;
                    if delivery.timing != Timing::NextTurn {
                        tokio::spawn(Self::see_delivered(Arc::downgrade(&self), from, id, key));
                    }
                    return Ok(None);
                }
                opened => opened?,
            },
        };
        let can_wait = delivery.timing != Timing::NextTurn && !(sender == Sender::Awaited && session.is_busy());
        let reply = can_wait.then(|| message.expect_reply());
        session.post(message);
        Ok(reply)
    }

    /// To be called while routing is locked.
    async fn open_for(self: &Arc<Self>, from: &Arc<str>, id: &str) -> Result<Arc<SessionCore>, Error> {
        // Nobody watches this session, so its calls become pending rather than ask whoever uses the host.
        let unattended = Opening::new(Caller::owner(self.core().clone()));
        let opening = Opening { id: Some(id.to_owned()), whose: Whose::Reopened(self.identify.clone()), ..unattended };
        let session = self.keep(opening.open()).await?;
        tokio::spawn(self.clone().attend(session.clone(), session.hold(), session.events.subscribe(), from.clone()));
        Ok(session)
    }

    /// The process that has the session may close it or die before it reads a stored delivery. It is then opened here.
    async fn see_delivered(agent: Weak<Self>, from: Arc<str>, id: String, key: String) {
        for pause in PAUSES {
            tokio::time::sleep(Duration::from_secs(pause)).await;
            let Some(agent) = agent.upgrade().filter(|agent| agent.require_open().is_ok()) else { return };
            if agent.core().store.get(&key).await.is_ok_and(|record| record.is_none()) {
                return;
            }
            let _routing = agent.deliveries.routing.lock().await;
            if agent.open_session(&id).is_some() || agent.open_for(&from, &id).await.is_ok() {
                return;
            }
        }
    }

    /// Keeps a session that was opened for a delivery until it falls idle, and tells the operator what it said.
    async fn attend(self: Arc<Self>, session: Arc<SessionCore>, hold: SessionHold, mut events: Events, from: Arc<str>) {
        drop(self.deliveries.routing.lock().await);
        loop {
            session.idle().await;
            while let Some(event) = events.try_next() {
                if let Event::RunEnd { reply, error, .. } = event {
                    let said = text::shortened(error.as_ref().unwrap_or(&reply), 400).into_owned();
                    self.core().notice(&format!("`{from}` woke session `{}`: {said}", session.header.id));
                }
            }
            let _routing = self.deliveries.routing.lock().await;
            if session.is_closing() || !(session.has_messages_to_answer() || session.is_running()) {
                if let Err(error) = self.leave(&session, hold).await {
                    tracing::warn!("{error}");
                }
                return;
            }
        }
    }

    /// The context of the call or session of this agent that the code which is running now works for.
    fn current_context(&self) -> Option<CallContext> {
        let context = CallContext::below_current_call().or_else(|| {
            let Serving::Actor(actor) = Serving::current()? else { return None };
            let actor: Arc<dyn Any + Send + Sync> = actor;
            Some(actor.downcast::<SessionCore>().ok()?.context())
        })?;
        Arc::ptr_eq(context.agent(), self.core()).then_some(context)
    }
}

impl Upward for OpenAgent {
    fn deliver(self: Arc<Self>, from: Arc<str>, delivery: DeliverySpec) -> BoxFuture<'static, helve::Result<String>> {
        let sender = if Serving::current().is_some() { Sender::Awaited } else { Sender::Background };
        Box::pin(async move {
            if self.core().options.purpose == Purpose::Listing {
                return Err("nothing can be delivered to an agent that is only being listed".into());
            }
            self.deliveries.count(&from, self.core().limits.deliveries_per_minute)?;
            // The hooks of a session that is being opened or closed for a delivery run while routing waits for them.
            if sender == Sender::Awaited && self.deliveries.routing.try_lock().is_err() {
                let later = self.route(from, delivery, sender);
                tokio::spawn(async { later.await.inspect_err(|why| tracing::warn!("a delivery failed: {why}")) });
                return Ok(String::new());
            }
            match self.route(from, delivery, sender).await? {
                Some(reply) => reply.await.map_err(|_| "the session was closed before it answered")?,
                None => Ok(String::new()),
            }
        })
    }

    fn call(self: Arc<Self>, tool: String, args: Value) -> BoxFuture<'static, Output> {
        let context = self.current_context().unwrap_or_else(|| CallContext::direct(self.owner.clone()));
        Box::pin(async move { NestedCalls::new(context.for_extensions_server()).call(&tool, args, None).await })
    }
}
