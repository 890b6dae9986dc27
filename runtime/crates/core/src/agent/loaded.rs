//! One instance of an extension, from `#[create]` to `#[stop]`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve::__private::{Contributed, Member, Shared, parts};
use helve::Contribution;
use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::AgentCore;
use super::declared::Declared;
use super::dropped_in::Started;
use super::errors::CreateError;
use super::given::Share;
use super::instance::Instance;
use super::options::Purpose;
use super::settings::{ExtensionSettings, Policy};
use super::start_stop::{self, Subject, nothing};
use crate::guard;

/// An instance with what it contributes. Every view that can reach the instance holds one.
pub struct Loaded {
    pub declared: Arc<Declared>,
    pub value: Shared,
    pub(super) instance: Arc<Instance>,
    pub(super) parts: Vec<Contributed>,
    /// The tools that say `replaces`. They are registered after all others.
    pub(super) replacing: Vec<Shared>,
    life: Arc<Life>,
}

/// Shared by all that is loaded of one instance, so its drop says that no call is under way.
struct Life {
    instance: Arc<Instance>,
    released: DropGuard,
    /// Set while the agent uses an instance that the host gave.
    share: Mutex<Option<Share>>,
}

impl Drop for Life {
    fn drop(&mut self) {
        self.instance.unload();
    }
}

impl Loaded {
    pub(super) async fn create(
        agent: &Arc<AgentCore>,
        declared: &Arc<Declared>,
        policy: &Policy,
        settings: ExtensionSettings,
    ) -> Result<Self, CreateError> {
        let instance = Instance::new(agent, declared, policy, settings.config.clone());
        let released = CancellationToken::new().drop_guard();
        let life = Arc::new(Life { instance: instance.clone(), released, share: Mutex::new(None) });
        let (linked, limit) = (&agent.linked, agent.limits.hook_time);
        let starts = agent.options.purpose != Purpose::Listing;
        if starts {
            linked.start(declared, limit).await?;
        }
        let given = linked.given(declared);
        let value = match given {
            Some(given) => given.clone(),
            None => construct(agent, declared, &instance, settings).await?,
        };
        let loaded = Self::collect(agent, declared, value, life).await?;
        match given {
            _ if !starts => {}
            Some(given) => {
                let share = linked.running.join(declared, given, limit).await?;
                *loaded.life.share.lock() = Some(share);
            }
            None => start_stop::start(declared, Subject::Instance(&loaded.value), limit).await?,
        }
        Ok(loaded)
    }

    /// The same running instance with what it contributes now, which is all that a reload does to a given one.
    pub(super) async fn contributed_anew(&self, agent: &AgentCore) -> Result<Self, CreateError> {
        Self::collect(agent, &self.declared, self.value.clone(), self.life.clone()).await
    }

    /// Gathers the contribution: what the attributes state, what `#[contribute]` adds, and the manual's skill.
    async fn collect(
        agent: &AgentCore,
        declared: &Arc<Declared>,
        value: Shared,
        life: Arc<Life>,
    ) -> Result<Self, CreateError> {
        let mut contributed: Vec<Contributed> = Vec::with_capacity(declared.members.len());
        let mut replacing: Vec<Shared> = Vec::new();
        if let Some(started) = value.downcast_ref::<Started>() {
            (contributed, replacing) = (started.parts.clone(), started.replacing.clone());
        }
        for member in &declared.members {
            match (member, member.bind(&value)) {
                (Member::Tool(tool), Some(Contributed::Item(item))) if tool.replaces() => replacing.push(item),
                (Member::Contribute(routine), _) => {
                    let (routine, limit) = (routine.bind(&value), agent.limits.hook_time);
                    let more = guard::member::<Contribution>(&declared.name, &routine, (), limit).await;
                    contributed.extend(parts(more.map_err(|error| CreateError::Contribute(error.into()))?));
                }
                (_, part) => contributed.extend(part),
            }
        }
        if let Some(text) = declared.manual_file("SKILL.md") {
            contributed.push(match agent.facilities.read_skill(text) {
                Ok(skill) => Contributed::Item(Arc::new(skill)),
                Err(why) => Contributed::Fault(format!("manual/SKILL.md: {why}")),
            });
        }
        let instance = life.instance.clone();
        Ok(Self { declared: declared.clone(), value, instance, parts: contributed, replacing, life })
    }

    /// Ends its background tasks now. The future runs `#[stop]` once nothing uses the instance.
    pub(super) fn retire(&self, agent: &AgentCore, patience: Duration) -> impl Future<Output = ()> + use<> {
        self.instance.unload();
        let (linked, limit, purpose) = (agent.linked.clone(), agent.limits.hook_time, agent.options.purpose);
        let (declared, value, share) = (self.declared.clone(), self.value.clone(), self.life.share.lock().take());
        let (background, released) = (self.instance.background.clone(), self.life.released.token().clone());
        async move {
            let idle = async { tokio::join!(released.cancelled(), background.ended()) };
            let _ = tokio::time::timeout(patience, idle).await;
            match share {
                Some(share) => linked.running.leave(share, &declared, &value, limit, &linked.redactor).await,
                None if purpose == Purpose::Listing => {}
                None => start_stop::stop(&declared, Subject::Instance(&value), limit, &linked.redactor).await,
            }
        }
    }
}

/// The extension's value: from its own process, or else from `#[create]`, or else its unit struct, or else none.
pub(super) async fn construct(
    agent: &Arc<AgentCore>,
    declared: &Declared,
    instance: &Arc<Instance>,
    settings: ExtensionSettings,
) -> Result<Shared, CreateError> {
    let made = match (&declared.dropped_in, declared.spec.and_then(|spec| spec.create)) {
        (Some(dropped_in), _) => {
            let started = dropped_in.start(agent, instance.context_of(settings)).await;
            started.map(|started| Arc::new(started) as Shared).map_err(helve::Error::into_inner)
        }
        (None, Some(create)) => instance.construct(create, settings, agent.limits.hook_time).await,
        (None, None) => Ok(declared.spec.and_then(|spec| spec.unit).map_or_else(nothing, |unit| unit())),
    };
    made.map_err(|cause| {
        if instance.is_not_set_up.load(Ordering::Acquire) {
            CreateError::NotSetUp(cause)
        } else {
            CreateError::Create(cause)
        }
    })
}
