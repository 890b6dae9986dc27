use std::path::PathBuf;
use std::sync::{Arc, Weak};

use helve::Mode;
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use super::agent::Agent;
use super::open_agent::OpenAgent;
use super::process::Host;
use super::store_changes;
use crate::facilities::AllFacilities;
use crate::watch::Watcher;
use crate::{Error, ErrorKind, trust};
use helve_core::agent::{AgentCore, Options, Purpose, Upward};
use helve_core::disk::off_executor;
use helve_core::pipeline::Caller;
use helve_core::store::{FileStore, MemoryStore, Namespaced, Store};

/// Describes an [`Agent`]. What is given here takes the place of the file that would say the same.
///
/// With no [`folder`](Self::folder) or [`store`](Self::store), nothing outlasts the agent.
///
/// ```
/// # async fn example(host: helve_runtime::Host) -> Result<(), helve_runtime::Error> {
/// let settings = serde_json::json!({ "instructions": "Be brief.", "temperature": 0.2 });
/// let agent = host.agent().folder("support-bot").model("ollama/qwen3").settings(settings).open().await?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct AgentBuilder {
    host: Host,
    options: Options,
    store: Option<Arc<dyn Store>>,
    namespace: Option<String>,
}

impl Host {
    /// Starts describing an agent to open.
    pub fn agent(&self) -> AgentBuilder {
        let options = Options { owner: "owner".into(), working_dir: ".".into(), ..Options::default() };
        AgentBuilder { host: self.clone(), options, store: self.0.store.clone(), namespace: None }
    }
}

impl AgentBuilder {
    /// Its folder. Without one, nothing that it keeps outlasts it.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.folder = Some(folder.into());
        self
    }

    /// The folder that its file tools work in. By default the current one.
    pub fn working_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.working_dir = folder.into();
        self
    }

    /// What it is opened for. By default, to stay open.
    pub fn purpose(mut self, purpose: Purpose) -> Self {
        self.options.purpose = purpose;
        self
    }

    /// Stands for `agent.json`.
    pub fn settings(mut self, settings: Value) -> Self {
        self.options.settings = Some(settings);
        self
    }

    /// Stands for `capabilities.json`.
    pub fn capabilities(mut self, capabilities: Value) -> Self {
        self.options.capabilities = Some(capabilities);
        self
    }

    /// Stands for an extension's `config.json`.
    pub fn config(mut self, extension: impl Into<String>, config: Value) -> Self {
        self.options.configs.insert(extension.into(), config);
        self
    }

    /// Stands for an extension's `secrets.json`.
    pub fn secrets(mut self, extension: impl Into<String>, secrets: Value) -> Self {
        self.options.secrets.insert(extension.into(), secrets);
        self
    }

    /// The mode, whatever the settings or a resumed session say.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.options.mode = Some(mode);
        self
    }

    /// The model, as `provider/model`, whatever the settings or a resumed session say.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.options.model = Some(model.into());
        self
    }

    /// Pins an account, by its name or as `provider/name`.
    pub fn account(mut self, account: impl Into<String>) -> Self {
        self.options.account = Some(account.into());
        self
    }

    /// Sends requests for models to this address.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.options.base_url = Some(url.into());
        self
    }

    /// Adds a plugin's folder.
    pub fn plugin(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.plugins.push(folder.into());
        self
    }

    /// Drops in the extension in this folder: a package, which is built with `cargo`, or a program that an
    /// `extension.json` names. It has the folder's name, less any `helve-ext-`, and runs with the rights of this process.
    pub fn extension_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.extensions.push(folder.into());
        self
    }

    /// Whether to drop in the extensions that its [folder](Self::folder) holds or has installed, and with
    /// [`user_plugins`](Self::user_plugins) the user's. Whoever can write there can then run code in your name.
    pub fn find_extensions(mut self, find: bool) -> Self {
        self.options.finds_extensions = find;
        self
    }

    #[cfg(feature = "acp")]
    pub(crate) fn servers(mut self, servers: Vec<helve::catalog::McpServer>) -> Self {
        self.options.servers = servers;
        self
    }

    /// Whether to load the plugins in the user's configuration folder too, and the skills in `.agents/skills`.
    pub fn user_plugins(mut self, load: bool) -> Self {
        self.options.user_plugins = load;
        self
    }

    /// The participant who operates it. By default `owner`.
    pub fn owner(mut self, participant: impl Into<String>) -> Self {
        self.options.owner = participant.into();
        self
    }

    /// Answers approvals with yes. That doesn't override a block, a "never" or an owner-only approval.
    pub fn assume_yes(mut self, yes: bool) -> Self {
        self.options.assume_yes = yes;
        self
    }

    #[cfg(feature = "cli")]
    pub(crate) fn needs_trust(mut self, needs: bool) -> Self {
        self.options.needs_trust = needs;
        self
    }

    /// Keeps its sessions, approvals and grants here.
    pub fn store(mut self, store: Arc<dyn Store>) -> Self {
        self.store = Some(store);
        self
    }

    /// Keeps its sessions, pending approvals and grants apart from those of other agents in the same store.
    ///
    /// The name has up to 32 lower-case letters, digits, `-` and `_`. What the agent stored without a namespace, or
    /// under another, is no longer its own.
    pub fn namespace(mut self, name: impl Into<String>) -> Self {
        self.namespace = Some(name.into());
        self
    }

    /// Reads its settings and creates its extensions. One that fails is inactive, and the rest run.
    pub async fn open(mut self) -> Result<Agent, Error> {
        let facilities = Arc::new(AllFacilities::default());
        self.options.settle(&self.host.0.linked, &*facilities)?;
        let host = &self.host.0;
        let store = self.store.unwrap_or_else(|| match &self.options.folder {
            Some(folder) => Arc::new(FileStore::new(folder)),
            None => Arc::new(MemoryStore::default()),
        });
        let store = Arc::new(Namespaced::new(store, self.namespace.as_deref())?);
        if let Some(password) = store.password() {
            host.linked.redactor.add_guessed("the store's password", password);
        }
        let core = AgentCore::new(host.linked.clone(), self.options, store, facilities.clone()).await?;
        let owner = Caller::owner(core.clone()).with_approver(host.approver.clone()).with_ui(host.ui.clone());
        let agent = Agent(Arc::new(OpenAgent::new(owner, host.identify.clone())));
        let _ = core.upward.set(Arc::downgrade(&agent.0) as Weak<dyn Upward>);
        if let Some(changes) = core.store.watch().filter(|_| core.options.purpose == Purpose::LongRunning) {
            let following = tokio::spawn(store_changes::follow(Arc::downgrade(&agent.0), changes));
            *agent.0.store_watch.lock() = Some(AbortOnDropHandle::new(following));
        }
        // Started first, so that no change falls between reading a file and watching it.
        let watcher = watch(&core, facilities).await;
        *agent.0.watcher.lock() = watcher;
        let loaded = core.reload(None).await.and_then(|()| {
            let pinned = core.options.account.as_ref().map_or(Ok(()), |account| core.view().check_account(account));
            pinned.map_err(|why| ErrorKind::Configuration.caused_by(why))
        });
        if let Err(error) = loaded {
            agent.close().await;
            return Err(error);
        }
        let mut agents = host.agents.lock();
        agents.retain(|agent| agent.strong_count() > 0);
        agents.push(Arc::downgrade(&agent.0));
        Ok(agent)
    }
}

async fn watch(core: &Arc<AgentCore>, facilities: Arc<AllFacilities>) -> Option<Watcher> {
    let options = core.options.clone();
    if options.purpose != Purpose::LongRunning || (options.folder.is_none() && options.extensions.is_empty()) {
        return None;
    }
    let (agent, runtime) = (Arc::downgrade(core), tokio::runtime::Handle::current());
    let changed = move |paths: Vec<PathBuf>| {
        if let Some(agent) = agent.upgrade() {
            runtime.spawn(async move { agent.files_changed(paths).await });
        }
    };
    let (folder, watched) = (options.folder.clone(), Arc::downgrade(&facilities));
    let sources = move || {
        let mut all = watched.upgrade().map(|it| it.dropped_in.watched(&options)).unwrap_or_default();
        // A change that waited for trust is followed as soon as it has it.
        all.files.extend(options.folder.as_deref().filter(|_| options.needs_trust).and_then(trust::record_of));
        all
    };
    let started = off_executor(move || Watcher::start(folder, sources, changed)).await;
    let watcher = started.inspect_err(|error| tracing::warn!("settings won't reload by themselves: {error}")).ok()?;
    facilities.dropped_in.on_built.get_or_init(|| Box::new(watcher.waker()));
    Some(watcher)
}
