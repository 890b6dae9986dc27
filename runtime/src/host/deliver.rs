//! Carries an extension's message up to a session.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;

use helve::__private::DeliverySpec;
use helve::{BoxFuture, Output, Timing};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::Agent;
use super::agent::Inner;
use crate::session::{Letter, Opening, SessionCore};
use helve_core::agent::{Purpose, Upward};
use helve_core::pipeline::Caller;
use helve_core::{guard, text};

/// Receives what has no channel while no session is the default one.
const DEFAULT_SESSION: &str = "default";

#[derive(Default)]
pub(super) struct Deliveries {
    /// When each extension delivered during the last minute.
    recent: Mutex<HashMap<Arc<str>, VecDeque<Instant>>>,
    /// Held while a session is opened or closed for a delivery, so that no letter goes to one that is closing.
    routing: tokio::sync::Mutex<()>,
}

type Answer = Option<oneshot::Receiver<helve::Result<String>>>;

impl Inner {
    fn count_delivery(&self, from: &Arc<str>) -> Result<(), String> {
        let most = self.caller.agent.limits.deliveries_per_minute;
        let mut recent = self.deliveries.recent.lock();
        let times = recent.entry(from.clone()).or_default();
        times.retain(|time| time.elapsed() < Duration::from_secs(60));
        if times.len() >= most {
            return Err(format!(
                "`{from}` has delivered {most} messages in a minute (`limits.deliveries_per_minute`); try later"
            ));
        }
        times.push_back(Instant::now());
        Ok(())
    }

    async fn route(self: Arc<Self>, from: Arc<str>, delivery: DeliverySpec, is_awaited: bool) -> helve::Result<Answer> {
        let agent = &self.caller.agent;
        let channel = agent.settings().policy(&from, &agent.linked).channel;
        let named = delivery.reply_to.or(channel);
        let routing = self.deliveries.routing.lock().await;
        let is_open = |session: &Arc<SessionCore>| !session.is_closed();
        let default = self.default_session.lock().upgrade().filter(|session| named.is_none() && is_open(session));
        let id = named.unwrap_or_else(|| DEFAULT_SESSION.to_owned());
        let open = default.or_else(|| self.sessions.lock().get(&id).and_then(Weak::upgrade).filter(is_open));
        let session = match &open {
            Some(session) => session.clone(),
            // Nobody watches this session, so its calls become pending rather than ask whoever uses the host.
            None => {
                Opening {
                    id: Some(id),
                    ..Opening::new(Caller { spawn: self.caller.spawn, ..Caller::owner(agent.clone()) })
                }
                .open()
                .await?
            }
        };
        let mut letter = Letter::new(Some(format!("the extension {from}")), delivery.text, delivery.timing);
        // A busy session may be waiting for the very tool or hook that is delivering.
        let can_wait = delivery.timing != Timing::NextTurn && !(is_awaited && session.is_busy());
        let answer = can_wait.then(|| letter.expect_answer());
        if open.is_none() {
            self.remember(&session);
            tokio::spawn(self.clone().attend(session.clone(), session.events.subscribe(), from));
        }
        session.post(letter);
        drop(routing);
        Ok(answer)
    }

    /// Keeps a session that was opened for a delivery until it falls idle, and tells the operator what it said.
    async fn attend(self: Arc<Self>, session: Arc<SessionCore>, mut events: crate::Events, from: Arc<str>) {
        drop(self.deliveries.routing.lock().await);
        loop {
            session.idle().await;
            while let Some(event) = events.try_next() {
                if let crate::Event::RunEnd { reply, error, .. } = event {
                    let said = text::shortened(error.as_ref().unwrap_or(&reply), 400).into_owned();
                    self.caller.agent.notice(&format!("`{from}` woke session `{}`: {said}", session.header.id));
                }
            }
            let _routing = self.deliveries.routing.lock().await;
            if session.is_closed() || !(session.has_letters() || session.is_busy()) {
                return session.close().await;
            }
        }
    }
}

impl Upward for Inner {
    fn deliver(self: Arc<Self>, from: Arc<str>, delivery: DeliverySpec) -> BoxFuture<'static, helve::Result<String>> {
        let is_awaited = guard::is_awaited();
        Box::pin(async move {
            if self.caller.agent.options.purpose == Purpose::Listing {
                return Err("nothing can be delivered to an agent that is only being listed".into());
            }
            self.count_delivery(&from)?;
            // The hooks of a session that is being opened or closed for a delivery run while routing waits for them.
            if is_awaited && self.deliveries.routing.try_lock().is_err() {
                let later = self.route(from, delivery, true);
                tokio::spawn(async { later.await.inspect_err(|why| tracing::warn!("a delivery failed: {why}")) });
                return Ok(String::new());
            }
            match self.route(from, delivery, is_awaited).await? {
                Some(answer) => Ok(answer.await.map_err(|_| "the session was closed before it answered")??),
                None => Ok(String::new()),
            }
        })
    }

    fn call(self: Arc<Self>, tool: String, args: Value) -> BoxFuture<'static, Output> {
        Box::pin(async move { Agent(self).call(&tool, args).await })
    }
}
