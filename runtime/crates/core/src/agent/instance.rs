//! What stands behind one instance's `Handle`.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use helve::__private::{
    Addition, ConfigListener, Constructor, ContextInput, DeliverySpec, ExtensionHost, Shared, handle,
};
use helve::catalog::{Origin, Plugin, PluginReport};
use helve::{BoxFuture, Output};
use parking_lot::Mutex;
use serde_json::Value;

use super::background::Background;
use super::errors::Cause;
use super::programs;
use super::settings::{ExtensionSettings, Policy};
use super::start_stop::nothing;
use super::{AgentCore, Declared, Folder, Purpose, Surroundings, Upward, imported_names, items_of};
use crate::guard;

const UNLOADED: &str = "this instance of the extension has been unloaded";

pub(super) struct Instance {
    pub(super) origin: Origin,
    name: Arc<str>,
    agent: Weak<AgentCore>,
    folder: Arc<Folder>,
    working_dir: PathBuf,
    has_channel: bool,
    private_dir: OnceLock<PathBuf>,
    shared_dir: OnceLock<PathBuf>,
    lock: Mutex<Option<Arc<File>>>,
    config: Mutex<Shared>,
    /// `Some` once the extension follows its settings itself.
    listeners: Mutex<Option<Vec<ConfigListener>>>,
    /// Numbered across all instances, so that the latest registration of an id can be told.
    pub(super) additions: Mutex<BTreeMap<u64, (Origin, Addition)>>,
    is_unloaded: AtomicBool,
    pub(super) is_not_set_up: AtomicBool,
    pub(super) background: Arc<Background>,
}

impl Instance {
    pub(super) fn new(agent: &Arc<AgentCore>, declared: &Declared, policy: &Policy, config: Shared) -> Arc<Self> {
        Arc::new(Self {
            origin: if declared.built_in { Origin::BuiltIn } else { Origin::Extension(declared.name.clone()) },
            name: declared.name.clone(),
            agent: Arc::downgrade(agent),
            folder: agent.folder.clone(),
            working_dir: agent.options.working_dir.clone(),
            has_channel: policy.channel.is_some(),
            private_dir: OnceLock::new(),
            shared_dir: OnceLock::new(),
            lock: Mutex::new(None),
            config: Mutex::new(config),
            listeners: Mutex::new(None),
            additions: Mutex::default(),
            is_unloaded: AtomicBool::new(false),
            is_not_set_up: AtomicBool::new(false),
            background: Background::new(declared.name.clone(), agent.folder.clone(), agent.store.clone()),
        })
    }

    /// Runs `#[create]` or `#[connect]`, with a handle to this.
    pub(super) async fn construct<T: 'static>(
        self: &Arc<Self>,
        constructor: Constructor,
        settings: ExtensionSettings,
        limit: Duration,
    ) -> Result<T, Cause> {
        Ok(guard::member(&self.name, &constructor.routine.bind(&nothing()), self.context_of(settings), limit).await?)
    }

    pub(super) fn context_of(self: &Arc<Self>, settings: ExtensionSettings) -> ContextInput {
        ContextInput { config: settings.config, secrets: settings.secrets, handle: handle(self.clone()) }
    }

    /// Drops all that the extension handed over, much of which holds this very handle.
    pub(super) fn unload(&self) {
        self.is_unloaded.store(true, Ordering::Release);
        self.background.end();
        let handed_over = (std::mem::take(&mut *self.additions.lock()), self.listeners.lock().take());
        drop(handed_over);
    }

    /// Hands new settings to an extension that follows them, and says whether it does.
    pub(super) fn offer_config(&self, config: &Shared) -> bool {
        let Some(listeners) = self.listeners.lock().clone() else { return false };
        *self.config.lock() = config.clone();
        let _span = guard::span(&self.name).entered();
        for listener in listeners {
            if let Err(panic) = guard::catch(|| listener(config.clone())) {
                tracing::error!("a settings listener panicked: {panic}");
            }
        }
        true
    }

    fn agent(&self) -> helve::Result<Arc<AgentCore>> {
        Ok(self.agent.upgrade().ok_or(UNLOADED)?)
    }

    fn invalidate(&self) {
        if let Some(agent) = self.agent.upgrade() {
            agent.invalidate();
        }
    }

    fn upward(&self) -> helve::Result<Arc<dyn Upward>> {
        let agent = self.agent()?;
        let upward = agent.upward.get().ok_or("this program has no sessions; build it on helve-runtime")?;
        Ok(upward.upgrade().ok_or(UNLOADED)?)
    }

    /// A folder that can't be made is still named, so that using it fails with the system's own error.
    fn dir(&self, kind: &str) -> PathBuf {
        let inside = Path::new(kind).join("ext").join(&*self.name);
        let made = self.folder.make(&inside).inspect_err(|error| tracing::warn!("{error}"));
        self.invalidate();
        made.or_else(|_| self.folder.path(&inside)).unwrap_or_else(|_| std::env::temp_dir().join(inside))
    }

    fn add_from(&self, origin: Origin, addition: Addition) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let mut additions = self.additions.lock();
        if !self.is_unloaded.load(Ordering::Acquire) {
            additions.insert(number, (origin, addition));
        }
        number
    }
}

impl ExtensionHost for Instance {
    fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    fn private_dir(&self) -> &Path {
        self.private_dir.get_or_init(|| self.dir("data"))
    }

    fn shared_dir(&self) -> &Path {
        self.shared_dir.get_or_init(|| self.dir("shared"))
    }

    fn lock_private_dir(&self) -> helve::Result<()> {
        let lock = self.folder.lock(&format!("{}.private", self.name))?;
        *self.lock.lock() = Some(lock.ok_or("another process has locked its private folder; stop that one first")?);
        Ok(())
    }

    fn mark_not_set_up(&self) {
        self.is_not_set_up.store(true, Ordering::Release);
    }

    fn resource(&self, kind: TypeId) -> Option<Shared> {
        let agent = self.agent.upgrade()?;
        if kind == TypeId::of::<Surroundings>() {
            return Some(Arc::new(Surroundings {
                folder: agent.options.folder.clone(),
                limits: agent.limits.clone(),
                redactor: agent.linked.redactor.clone(),
            }));
        }
        agent.linked.resources.get(&kind).cloned()
    }

    fn config(&self) -> Shared {
        self.config.lock().clone()
    }

    fn follow_config(&self, listener: Option<ConfigListener>) {
        self.listeners.lock().get_or_insert_default().extend(listener);
    }

    fn has_channel(&self) -> bool {
        self.has_channel
    }

    fn deliver(&self, delivery: DeliverySpec) -> BoxFuture<'static, helve::Result<String>> {
        match self.upward() {
            Ok(upward) => upward.deliver(self.name.clone(), delivery),
            Err(error) => Box::pin(async { Err(error) }),
        }
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        if self.agent().is_ok_and(|agent| agent.options.purpose == Purpose::LongRunning) {
            self.background.spawn(task);
        }
    }

    fn add(&self, addition: Addition) -> u64 {
        if let (Addition::Item(item), Some(agent)) = (&addition, self.agent.upgrade()) {
            agent.programs.search(programs::needed_by_item(item));
        }
        let number = self.add_from(self.origin.clone(), addition);
        self.invalidate();
        number
    }

    fn dispose(&self, addition: u64) {
        let removed = self.additions.lock().remove(&addition);
        drop(removed);
        self.invalidate();
    }

    fn reload(&self) {
        let Some(agent) = self.agent.upgrade() else { return };
        // What has changed may be that the extension installed one.
        agent.programs.search(agent.programs.missing());
        agent.invalidate();
    }

    fn resource_changed(&self, uri: &str) {
        if let Some(agent) = self.agent.upgrade() {
            // An error only says that nobody has subscribed.
            let _ = agent.resource_changes.send(uri.into());
        }
    }

    fn catalog(&self, item: TypeId) -> Option<Shared> {
        self.agent.upgrade()?.view().catalog_of(item)
    }

    fn use_account(&self, provider: &str, account: &str) -> helve::Result<()> {
        Ok(self.agent()?.use_account(provider, account)?)
    }

    fn load_plugin(&self, plugin: Plugin) -> helve::Result<PluginReport> {
        let agent = self.agent()?;
        let mut found = agent.facilities.load_plugin(&agent, plugin.__source())?;
        found.servers.retain(|_| plugin.loads_servers());
        let skills = found.skills.iter().map(|skill| skill.name().to_owned()).collect();
        let servers = found.servers.iter().map(|server| server.name().to_owned()).collect();
        let origin = Origin::Plugin(found.name.as_str().into());
        self.additions.lock().retain(|_, (other, _)| *other != origin);
        let others = found.others.into_iter().map(|item| (origin.clone(), item));
        for (origin, item) in items_of(origin.clone(), found.skills, found.servers).chain(others) {
            self.add_from(origin, Addition::Item(item));
        }
        self.invalidate();
        Ok(PluginReport::__new(found.name, skills, servers, found.skipped))
    }

    fn dispose_plugin(&self, name: &str) -> bool {
        let origin = Origin::Plugin(name.into());
        let removed: Vec<_> = self.additions.lock().extract_if(.., |_, (other, _)| *other == origin).collect();
        self.invalidate();
        // Its servers are stopped when the next view is built without them.
        if let Some(agent) = self.agent.upgrade() {
            agent.view();
        }
        !removed.is_empty()
    }

    fn call_server<'a>(&'a self, server: &'a str, tool: &'a str, args: Value) -> BoxFuture<'a, Output> {
        let call = async move {
            let agent = self.agent()?;
            let servers = agent.view().servers.clone();
            servers
                .get(server)
                .ok_or_else(|| crate::text::unknown("MCP server", server, servers.list().map(|it| it.name())))?;
            agent.servers.connect_for(&imported_names::imported(server, tool)).await;
            helve::Result::<Output>::Ok(self.upward()?.call(imported_names::imported(server, tool), args).await)
        };
        Box::pin(async { call.await.unwrap_or_else(Output::error) })
    }
}
