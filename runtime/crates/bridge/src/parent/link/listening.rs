//! What an instance does with the messages of its process, and when that ends.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use helve::__private::{Addition, Contributed};
use helve::{BoxFuture, Result};
use helve_core::agent::Purpose;
use helve_core::guard::Serving;
use serde_json::{Value, json};

use super::{FIRST_PAUSE, Link};
use crate::parent::process::{Listener, Process};
use crate::parent::{callbacks, handle_calls};
use crate::peer::{CANCELLED, Fault, Incoming};
use crate::wire::code::{Code, Runner};
use crate::wire::context::Actor;
use crate::wire::fields::field;
use crate::wire::parts;

const MOST_ADDITIONS: usize = 100_000;

impl Listener for Link {
    fn take(self: Arc<Self>, process: &Arc<Process>, incoming: Incoming) -> Result<()> {
        let runtime = self.runtime.clone();
        let _entered = runtime.enter();
        match incoming {
            Incoming::Request { id, method, params } => self.take_request(process, id, method, params),
            Incoming::Notification { method, params } => self.take_notification(&method, &params),
            Incoming::Junk(line) => Err(line.into()),
        }
    }

    /// Its background tasks are of use without any call, so an agent that stays doesn't wait for one.
    fn ended(self: Arc<Self>, why: Fault) {
        let was_ready = self.state.lock().is_ready;
        let Some(agent) = self.agent.upgrade().filter(|_| was_ready && !self.is_stopped.load(Ordering::Acquire)) else {
            return;
        };
        agent.notice(&format!("`{}` will be started again, as {}", self.name, why.into_error()));
        if agent.options.purpose != Purpose::LongRunning {
            return;
        }
        let this = Arc::downgrade(&self);
        self.runtime.spawn(async move {
            while let Some(link) = this.upgrade().filter(|link| !link.is_stopped.load(Ordering::Acquire)) {
                if link.clone().restart().await.is_ok() {
                    return;
                }
                let pause = link.state.lock().due.saturating_duration_since(Instant::now());
                drop(link);
                tokio::time::sleep(pause.max(FIRST_PAUSE)).await;
            }
        });
    }
}

impl Link {
    fn take_notification(self: &Arc<Self>, method: &str, params: &Value) -> Result<()> {
        match method {
            CANCELLED => {
                if let Some(asked) = self.state.lock().asked.get(&params["requestId"].to_string()) {
                    asked.cancel();
                }
            }
            "helve/register" => self.register(&params["part"])?,
            "helve/dispose" => {
                let number = self.state.lock().additions.remove(&field::<String>(params, "id")?);
                self.host.dispose(number.ok_or("nothing is registered under that id")?);
            }
            "helve/reload" => self.host.reload(),
            "notifications/resources/updated" => self.host.resource_changed(&field::<String>(params, "uri")?),
            "helve/follow_config" => self.follow_config(),
            // A call's last words may cross its cancellation.
            _ => {
                if let Ok(served) = self.tokens.of(params) {
                    callbacks::act(&self.name, &served.map(|it| it.actor).unwrap_or_default(), method, params)?;
                }
            }
        }
        Ok(())
    }

    fn register(self: &Arc<Self>, part: &Value) -> Result<()> {
        let id: String = field(part, "id")?;
        if self.state.lock().additions.len() >= MOST_ADDITIONS {
            return Err(format!("it has registered more than {MOST_ADDITIONS} things").into());
        }
        let number = self.host.add(match parts::read(part, &Code::of(self.clone()))? {
            Contributed::Item(item) => Addition::Item(item),
            Contributed::Transform(transform) => Addition::Transform(transform),
            Contributed::Fault(fault) => return Err(fault.into()),
            _ => return Err("only an item or a transform can be registered later".into()),
        });
        let replaced = self.state.lock().additions.insert(id, number);
        if let Some(replaced) = replaced {
            self.host.dispose(replaced);
        }
        Ok(())
    }

    fn follow_config(self: &Arc<Self>) {
        if self.follows_config.swap(true, Ordering::AcqRel) {
            return;
        }
        let this = Arc::downgrade(self);
        self.host.follow_config(Some(Arc::new(move |_| {
            let Some(this) = this.upgrade() else { return };
            if let Err(error) =
                this.request_blocking("helve/config", json!({ "config": this.config() }), Actor::default())
            {
                tracing::warn!("it couldn't follow its settings: {error}");
            }
        })));
    }

    fn take_request(self: Arc<Self>, process: &Arc<Process>, id: Value, method: String, params: Value) -> Result<()> {
        let peer = process.peer.clone();
        let admitted =
            self.room_for_callbacks.clone().try_acquire_owned().map_err(|_| "it has too many requests open".into());
        let (room, served) = match admitted.and_then(|room| Ok((room, self.tokens.of(&params)?))) {
            Ok(admitted) => admitted,
            Err(error) => {
                peer.respond(id, Err(Fault::new(&error)));
                return Err(error);
            }
        };
        let gone = self.state.lock().gone.clone();
        if method == "helve/background" {
            handle_calls::lend_turn(&*self.host, peer, id, gone, room);
            return Ok(());
        }
        // The executor may be waiting for the very function that asks.
        if handle_calls::is_plain(&method) {
            self.runtime.clone().spawn_blocking(move || {
                let is_in_view = self.transforms_under_way.load(Ordering::Acquire) > 0;
                let view =
                    || self.agent().ok().and_then(|it| if is_in_view { it.last_view() } else { Some(it.view()) });
                let value = handle_calls::answer_plainly(&*self.host, &method, &params, view);
                peer.respond(id, value.map(|value| json!({ "value": value })).map_err(Fault::of));
                drop(room);
            });
            return Ok(());
        }
        let withdrawn = gone.child_token();
        self.state.lock().asked.insert(id.to_string(), withdrawn.clone());
        self.runtime.clone().spawn(async move {
            let (actor, over) = served.map(|served| (served.actor, served.over)).unwrap_or_default();
            let work = self.answer(&actor, &method, &params);
            let work: BoxFuture<'_, _> = match actor.host() {
                Some(host) => Box::pin(Serving::Actor(host).during(work)),
                None => Box::pin(work),
            };
            if let Some(answer) = withdrawn.run_until_cancelled(over.run_until_cancelled(work)).await {
                peer.respond(id.clone(), answer.unwrap_or_else(|| Err(Fault::new("its call has ended"))));
            }
            self.state.lock().asked.remove(&id.to_string());
            drop(room);
        });
        Ok(())
    }

    async fn answer(&self, actor: &Actor, method: &str, params: &Value) -> crate::peer::Answer {
        let value = match handle_calls::answer(&*self.host, method, params).await.map_err(Fault::of)? {
            Some(value) => Some(value),
            None => callbacks::answer(actor, method, params).await.map_err(Fault::of)?,
        };
        value.map(|value| json!({ "value": value })).ok_or_else(|| Fault::unknown_method(method))
    }
}
