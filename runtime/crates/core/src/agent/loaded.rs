//! One instance of an extension, from `#[create]` to `#[stop]`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve::__private::{Constructor, ContextInput, Contributed, Member, Shared, handle, parts};
use helve::{Connection, Contribution};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::instance::Instance;
use super::linked::nothing;
use super::{AgentCore, Declared, Purpose};
use crate::{Error, ErrorKind, guard};

/// Every view that can reach the instance holds this, so its last drop says that no call is under way.
pub struct Loaded {
    pub declared: Arc<Declared>,
    pub value: Shared,
    pub(super) instance: Arc<Instance>,
    pub(super) parts: Vec<Contributed>,
    /// The tools that say `replaces`. They are registered after all others.
    pub(super) replacing: Vec<Shared>,
    released: DropGuard,
}

pub(super) enum NotLoaded {
    Fault(String),
    /// It says itself that nobody has asked for it, and what they would have to set.
    NotSetUp(String),
}

impl From<String> for NotLoaded {
    fn from(why: String) -> Self {
        Self::Fault(why)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.instance.unload();
    }
}

impl Loaded {
    pub(super) async fn create(
        agent: &Arc<AgentCore>,
        declared: &Arc<Declared>,
        has_channel: bool,
        settings: (Shared, Shared),
    ) -> Result<Self, NotLoaded> {
        let mut loaded = Self::empty(agent, declared, has_channel, &settings);
        let (limit, starts) = (agent.limits.hook_time, agent.options.purpose != Purpose::Listing);
        if starts {
            agent.linked.start(declared, limit).await.map_err(|why| format!("`#[start]` failed: {why}"))?;
        }
        if let Some(spec) = declared.spec {
            loaded.value = match (agent.linked.instances.get(&spec.id), spec.create, spec.unit) {
                (Some(given), ..) => given.clone(),
                (None, Some(create), _) => loaded.construct(create, settings, limit).await.map_err(|why| {
                    let is_not_set_up = loaded.instance.is_not_set_up.load(Ordering::Acquire);
                    if is_not_set_up { NotLoaded::NotSetUp(why) } else { NotLoaded::Fault(why) }
                })?,
                (None, None, unit) => unit.map_or_else(nothing, |unit| unit()),
            };
        }
        loaded.collect(agent, limit).await?;
        for member in &declared.members {
            if let (Member::Start { per_agent: true, routine }, true) = (member, starts) {
                let started = guard::member::<()>(&declared.name, &routine.bind(&loaded.value), (), limit).await;
                started.map_err(|why| format!("`#[start]` failed: {why}"))?;
            }
        }
        Ok(loaded)
    }

    fn empty(agent: &Arc<AgentCore>, declared: &Arc<Declared>, has_channel: bool, settings: &(Shared, Shared)) -> Self {
        Self {
            declared: declared.clone(),
            value: nothing(),
            instance: Instance::new(agent, declared, has_channel, settings.0.clone()),
            parts: Vec::with_capacity(declared.members.len()),
            replacing: Vec::new(),
            released: CancellationToken::new().drop_guard(),
        }
    }

    async fn construct<T: 'static>(
        &self,
        constructor: Constructor,
        (config, secrets): (Shared, Shared),
        limit: Duration,
    ) -> Result<T, String> {
        let input = ContextInput { config, secrets, handle: handle(self.instance.clone()) };
        guard::member(&self.declared.name, &constructor.routine.bind(&nothing()), input, limit).await
    }

    /// Gathers the contribution: what the attributes state, what `#[contribute]` adds, and the manual's skill.
    async fn collect(&mut self, agent: &AgentCore, limit: Duration) -> Result<(), String> {
        for member in &self.declared.members {
            match (member, member.bind(&self.value)) {
                (Member::Tool(tool), Some(Contributed::Item(item))) if tool.replaces() => self.replacing.push(item),
                (Member::Contribute(routine), _) => {
                    let more =
                        guard::member::<Contribution>(&self.declared.name, &routine.bind(&self.value), (), limit).await;
                    self.parts.extend(parts(more.map_err(|why| format!("`#[contribute]` failed: {why}"))?));
                }
                (_, part) => self.parts.extend(part),
            }
        }
        self.parts.extend(self.declared.manual_file("SKILL.md").map(|text| match agent.facilities.read_skill(text) {
            Ok(skill) => Contributed::Item(Arc::new(skill)),
            Err(why) => Contributed::Fault(format!("manual/SKILL.md: {why}")),
        }));
        Ok(())
    }

    /// Ends its background tasks now. The future runs `#[stop]` once nothing uses the instance.
    pub(super) fn retire(
        self: Arc<Self>,
        agent: &AgentCore,
        patience: Option<Duration>,
    ) -> impl Future<Output = ()> + use<> {
        self.instance.unload();
        let (limit, stops) = (agent.limits.hook_time, agent.options.purpose != Purpose::Listing);
        let (declared, value, redactor) = (self.declared.clone(), self.value.clone(), agent.linked.redactor.clone());
        let (background, released) = (self.instance.background.clone(), self.released.token().clone());
        async move {
            let idle = async { tokio::join!(released.cancelled(), background.ended()) };
            let _ = tokio::time::timeout(patience.unwrap_or(Duration::MAX), idle).await;
            for member in &declared.members {
                if let (Member::Stop { per_agent: true, routine }, true) = (member, stops)
                    && let Err(why) = guard::member::<()>(&declared.name, &routine.bind(&value), (), limit).await
                {
                    tracing::warn!("`#[stop]` of `{}` failed: {}", declared.name, redactor.text(&why));
                }
            }
        }
    }
}

impl AgentCore {
    /// Runs an extension's `#[connect]` on its settings as they are on disk now.
    pub async fn connect(self: &Arc<Self>, extension: &str) -> Result<Connection, Error> {
        let declared = self.linked.find(extension).map_err(|why| ErrorKind::Usage.because(why))?;
        let connect = declared.connect();
        let connect =
            connect.ok_or_else(|| ErrorKind::Usage.because(format!("`{extension}` has nothing to connect to")))?;
        self.facilities.check_trust(self).map_err(|why| ErrorKind::Configuration.because(why))?;
        let files = self.state.lock().settings.clone();
        let resolved = files.resolve(extension, &connect.settings, &self.options, &self.linked);
        let settings = resolved.and_then(|it| it.decoded).map_err(|why| ErrorKind::Configuration.because(why))?;
        let has_channel = files.policy(extension, &self.linked).channel.is_some();
        let found = Loaded::empty(self, declared, has_channel, &settings)
            .construct(connect, settings, self.limits.hook_time)
            .await;
        let found: Connection = found.unwrap_or_else(Connection::failed);
        let clean = |text: &str| self.linked.redactor.text(text).into_owned();
        let verdict = if found.is_ok() { Connection::ok } else { Connection::failed }(clean(found.message()));
        Ok(found
            .items()
            .iter()
            .fold(verdict, |all, item| all.with_item(item.kind(), clean(item.id()), clean(item.label()))))
    }
}
