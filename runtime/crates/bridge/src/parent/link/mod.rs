//! One instance of a dropped-in extension. It outlives its process, which is started again when it ends.

mod listening;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use helve::__private::ExtensionHost;
use helve::{Args, BoxFuture, Result};
use helve_core::agent::{AgentCore, Purpose};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::process::{Launch, Listener, PATIENCE, Process, Running};
use super::served::{Issued, Tokens};
use crate::peer::Fault;
use crate::wire::code::Runner;
use crate::wire::context::{self, Actor, Context};

const MOST_OPEN_CALLBACKS: usize = 1000;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(super) struct Link {
    name: Arc<str>,
    launch: Launch,
    agent: Weak<AgentCore>,
    host: Arc<dyn ExtensionHost>,
    secrets: Args,
    runtime: tokio::runtime::Handle,
    state: Mutex<State>,
    restarting: tokio::sync::Mutex<()>,
    tokens: Tokens,
    room_for_callbacks: Arc<Semaphore>,
    /// How many of its transforms a view is waiting for.
    transforms_under_way: AtomicUsize,
    follows_config: AtomicBool,
    is_stopped: AtomicBool,
}

struct State {
    running: Running,
    /// Whether it has answered `helve/start`.
    is_ready: bool,
    /// Ends all that this process has asked for.
    gone: CancellationToken,
    /// Its requests, by their ids.
    asked: HashMap<String, CancellationToken>,
    /// The numbers of what it has registered, by its own ids.
    additions: HashMap<String, u64>,
    born: Instant,
    /// How long the next start waits. A process that ends young doubles it.
    pause: Duration,
    due: Instant,
}

impl Link {
    pub(super) fn new(
        running: Running,
        launch: Launch,
        agent: &Arc<AgentCore>,
        host: Arc<dyn ExtensionHost>,
        secrets: Args,
    ) -> Arc<Self> {
        let (name, now) = (running.0.name.clone(), Instant::now());
        let (gone, asked, additions) = (CancellationToken::new(), HashMap::new(), HashMap::new());
        let state =
            State { running, is_ready: false, gone, asked, additions, born: now, pause: Duration::ZERO, due: now };
        Arc::new(Self {
            name,
            launch,
            agent: Arc::downgrade(agent),
            host,
            secrets,
            runtime: tokio::runtime::Handle::current(),
            state: Mutex::new(state),
            restarting: tokio::sync::Mutex::default(),
            tokens: Tokens::default(),
            room_for_callbacks: Arc::new(Semaphore::new(MOST_OPEN_CALLBACKS)),
            transforms_under_way: AtomicUsize::new(0),
            follows_config: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
        })
    }

    fn agent(&self) -> Result<Arc<AgentCore>> {
        Ok(self.agent.upgrade().ok_or("the agent has been closed")?)
    }

    fn process(&self) -> Arc<Process> {
        self.state.lock().running.0.clone()
    }

    fn config(&self) -> Args {
        self.host.config().downcast_ref::<Args>().cloned().unwrap_or_default()
    }

    /// Sends `helve/start` or `helve/connect`, with the settings.
    pub(super) async fn begin(self: &Arc<Self>, method: &str) -> Result<Value> {
        self.begin_for(method, self.agent()?.options.purpose).await
    }

    pub(super) async fn begin_for(self: &Arc<Self>, method: &str, purpose: Purpose) -> Result<Value> {
        let (agent, process) = (self.agent()?, self.process());
        let _ = process.listener.set(Arc::downgrade(self) as Weak<dyn Listener>);
        let purpose = match purpose {
            Purpose::Listing => "listing",
            Purpose::Single => "single",
            _ => "long_running",
        };
        let params = json!({
            "name": &*self.name,
            "config": self.config(),
            "secrets": self.secrets,
            "working_dir": self.host.working_dir().to_string_lossy(),
            "has_channel": self.host.has_channel(),
            "purpose": purpose,
        });
        let answer = process.within(agent.limits.hook_time, process.peer.request(method, params)).await;
        match answer.ok_or_else(|| format!("its program didn't answer `{method}` in time (`limits.hook_time`)"))? {
            // One that has no use for settings needn't know the method.
            Err(fault) if fault.is_unknown_method() && method == "helve/start" => Ok(json!({})),
            Err(fault) => {
                if fault.data["kind"] == "not_set_up" {
                    self.host.mark_not_set_up();
                }
                Err(fault.into_error())
            }
            Ok(answer) => Ok(answer),
        }
    }

    pub(super) fn mark_ready(&self) {
        self.state.lock().is_ready = true;
    }

    /// Its process, after starting another if that has ended and the pause is over.
    async fn live_process(self: &Arc<Self>) -> Result<Arc<Process>> {
        let live = || {
            let state = self.state.lock();
            (state.is_ready && state.running.0.peer.why_closed().is_none()).then(|| state.running.0.clone())
        };
        if let Some(process) = live() {
            return Ok(process);
        }
        // On a task of its own, so that a caller who gives up leaves no half-started process.
        let this = self.clone();
        let restarted = self.runtime.spawn(async move { this.restart().await }).await?;
        restarted.map_err(|why| format!("the extension `{}` isn't running: {why}", self.name).into())
    }

    async fn restart(self: Arc<Self>) -> Result<Arc<Process>> {
        let _restarting = self.restarting.lock().await;
        let Some(why) = self.process().peer.why_closed() else { return Ok(self.process()) };
        self.forget_process();
        if self.is_stopped.load(Ordering::Acquire) || Instant::now() < self.state.lock().due {
            return Err(why.into_error());
        }
        let started = async {
            let (running, _) = Process::start(&self.name, &self.launch, &self.agent()?.linked.redactor).await?;
            let old = {
                let mut state = self.state.lock();
                (state.gone, state.born) = (CancellationToken::new(), Instant::now());
                std::mem::replace(&mut state.running, running)
            };
            drop(old);
            self.begin("helve/start").await.inspect_err(|error| self.process().end(&error.to_string()))
        };
        if let Err(error) = started.await {
            self.state.lock().postpone();
            return Err(error);
        }
        self.mark_ready();
        self.host.reload();
        Ok(self.process())
    }

    /// Takes away what the process that has ended asked for and registered.
    fn forget_process(&self) {
        let additions = {
            let mut state = self.state.lock();
            if std::mem::take(&mut state.is_ready) {
                if state.born.elapsed() > LONGEST_PAUSE {
                    state.pause = Duration::ZERO;
                }
                state.postpone();
            }
            state.gone.cancel();
            std::mem::take(&mut state.additions)
        };
        for number in additions.into_values() {
            self.host.dispose(number);
        }
    }

    pub(super) async fn stop(&self) -> Result<()> {
        self.is_stopped.store(true, Ordering::Release);
        let process = self.process();
        let answer = process.peer.request("helve/stop", json!({})).await;
        let has_ended = process.peer.why_closed().is_some();
        process.end("it has been unloaded");
        match answer {
            Err(fault) if !fault.is_unknown_method() && !has_ended => Err(fault.into_error()),
            _ => Ok(()),
        }
    }

    /// Adds the context, and takes out others' secrets where it is shown others' calls and items.
    fn prepared(&self, method: &str, mut params: Value, actor: Actor) -> Result<(Value, Option<Issued>)> {
        if matches!(method, "helve/hook" | "helve/transform") {
            let redactor = &self.agent()?.linked.redactor;
            for key in ["data", "items"] {
                if let Some(shown) = params.get_mut(key) {
                    redactor.json(shown);
                }
            }
        }
        let issued = actor.host().map(|_| self.tokens.issue(actor.clone()));
        if let Some(Issued { token, .. }) = &issued {
            let context = Context::of(&actor, token.clone(), self.host.working_dir());
            params["_meta"] = json!({ "progressToken": token, context::KEY: context });
        }
        Ok((params, issued))
    }
}

impl State {
    fn postpone(&mut self) {
        self.due = Instant::now() + self.pause;
        self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
    }
}

/// Has a process checked if a request to it is given up.
struct Watched(Option<Arc<Process>>);

impl Drop for Watched {
    fn drop(&mut self) {
        if let Some(process) = self.0.take() {
            process.check_pulse();
        }
    }
}

impl Runner for Link {
    fn request(
        self: Arc<Self>,
        method: &'static str,
        params: Value,
        actor: Actor,
    ) -> BoxFuture<'static, Result<Value>> {
        Box::pin(async move {
            let process = self.live_process().await?;
            let (params, _issued) = self.prepared(method, params, actor)?;
            let mut watched = Watched(Some(process.clone()));
            let answer = process.peer.request(method, params).await;
            watched.0 = None;
            answer.map_err(|fault| match process.peer.why_closed() {
                Some(why) => {
                    format!("the extension `{}` stopped, with effects unknown: {}", self.name, why.into_error()).into()
                }
                None => fault.into_error(),
            })
        })
    }

    fn request_blocking(&self, method: &'static str, params: Value, actor: Actor) -> Result<Value> {
        let (process, (params, _issued)) = (self.process(), self.prepared(method, params, actor)?);
        let is_transform = usize::from(method == "helve/transform");
        self.transforms_under_way.fetch_add(is_transform, Ordering::AcqRel);
        // A judge has a thread of its own, and the time of a hook.
        let limit = if method == "helve/judge" { self.agent()?.limits.hook_time } else { PATIENCE };
        let answer = process.peer.request_blocking(method, params, limit);
        self.transforms_under_way.fetch_sub(is_transform, Ordering::AcqRel);
        let Some(answer) = answer else {
            process.end(&format!("its program didn't answer `{method}` within {} s", limit.as_secs()));
            return Err(format!("the extension `{}` hangs", self.name).into());
        };
        answer.map_err(Fault::into_error)
    }
}
