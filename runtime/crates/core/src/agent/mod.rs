//! An agent: a folder, one instance of each extension, and the catalogs that they add up to.

mod background;
pub mod built_in_providers;
mod closing;
mod composition;
mod connect;
mod declared;
mod dropped_in;
mod errors;
mod extension_info;
mod facilities;
mod folder;
mod given;
mod hooks;
pub mod imported_names;
mod instance;
pub mod kept;
mod labels;
mod linked;
mod linking;
mod loaded;
mod mcp_client;
mod models;
mod options;
mod phase;
mod plain_skill;
mod programs;
mod reload;
mod settings;
mod slot;
mod slot_loading;
mod start_stop;
mod tool_names;
mod tools;
mod trial;
mod view;
mod view_building;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use helve::__private::DeliverySpec;
use helve::{BoxFuture, Mode, Output};
use parking_lot::{Mutex, ReentrantMutex, RwLock};
use serde_json::Value;
use tokio::sync::{broadcast, watch};
use tokio_util::task::TaskTracker;

pub use declared::Declared;
pub use dropped_in::{DroppedIn, Started};
pub use errors::{Inactive, UnknownName};
pub use extension_info::{ExtensionInfo, SettingsView};
pub use facilities::{Discovered, Facilities, FoundPlugin, LinkedOnly, items_of};
pub use folder::{Folder, staging_of};
pub use hooks::{BoundHook, GuardError, StandIn};
pub use linked::Linked;
pub use linking::Linking;
pub use mcp_client::{ImportedTool, McpClient, McpClientSetup, NoMcpClient};
pub use models::ChosenModel;
pub use options::Options;
pub use options::Purpose;
pub use phase::Phase;
pub use settings::AgentFiles;
pub use slot::Slot;
pub use tools::{FIND_TOOL, PAGING_TOOL, SKILL_TOOL, SPAWN_TOOL, USE_TOOL, is_for_runs};
pub use trial::UnsavedSettings;
pub use view::View;

use self::composition::Composition;
use self::phase::SharedPhase;
use self::programs::Programs;
use crate::disk::off_executor;
use crate::event::{Event, Subscribers};
use crate::guard::ThreadQuotas;
use crate::redact::Redactor;
use crate::store::Store;
use crate::{Error, ErrorKind, Limits};

/// What an extension's handle needs of the layers above. The host wires it with a weak reference.
pub trait Upward: Send + Sync {
    fn deliver(self: Arc<Self>, from: Arc<str>, delivery: DeliverySpec) -> BoxFuture<'static, helve::Result<String>>;
    fn call(self: Arc<Self>, tool: String, args: Value) -> BoxFuture<'static, Output>;
}

/// The log target of the catalogs' faults, each of which is logged when it first appears.
pub const FAULTS: &str = "helve_core::agent::faults";

/// How far a subscriber can fall behind. One that is further behind is told that all its resources have changed.
const CHANGES_KEPT: usize = 256;

/// A resource for built-in extensions.
pub struct Surroundings {
    pub folder: Option<PathBuf>,
    pub limits: Arc<Limits>,
    pub redactor: Redactor,
}

pub struct AgentCore {
    pub linked: Arc<Linked>,
    pub options: Options,
    pub folder: Arc<Folder>,
    pub limits: Arc<Limits>,
    pub store: Arc<dyn Store>,
    /// Whether the store tells of what other processes write.
    pub is_store_watched: bool,
    pub facilities: Arc<dyn Facilities>,
    pub servers: Box<dyn McpClient>,
    pub events: Subscribers,
    /// The addresses of resources that have changed.
    pub resource_changes: broadcast::Sender<Arc<str>>,
    pub tool_threads: ThreadQuotas,
    pub upward: OnceLock<Weak<dyn Upward>>,
    /// What the runtime keeps of its providers' keys.
    pub tokens: OnceLock<helve::__private::Shared>,
    composition: Mutex<Composition>,
    programs: Programs,
    /// Counts changes. A view that is behind it is rebuilt when next read, so a burst costs one replay.
    generation: AtomicU64,
    phase: SharedPhase,
    changes: watch::Sender<u64>,
    view: RwLock<Option<Arc<View>>>,
    rebuilding: ReentrantMutex<Cell<bool>>,
    reloading: tokio::sync::Mutex<()>,
    /// Files whose change couldn't be followed, as another was broken. The next change takes them up again.
    unfollowed: tokio::sync::Mutex<BTreeSet<PathBuf>>,
    /// Unloaded instances, waiting for their calls to end before they are stopped.
    retiring: TaskTracker,
}

impl AgentCore {
    /// Reads the agent's own settings. No extension is loaded until [`reload`](Self::reload).
    pub async fn new(
        linked: Arc<Linked>,
        options: Options,
        store: Arc<dyn Store>,
        facilities: Arc<dyn Facilities>,
    ) -> Result<Arc<Self>, Error> {
        let read = if options.folder.is_some() && !options.opens_in_place {
            let (options, linked, facilities) = (options.clone(), linked.clone(), facilities.clone());
            off_executor(move || AgentFiles::read(&options, &linked, &*facilities)).await
        } else {
            AgentFiles::read(&options, &linked, &*facilities)
        };
        let settings = read.map_err(|error| ErrorKind::Configuration.caused_by(error))?;
        let limits = Arc::new(settings.agent.limits.clone());
        let folder = Arc::new(Folder::new(options.folder.clone(), options.purpose));
        Ok(Arc::new_cyclic(|this: &Weak<Self>| {
            let this = this.clone();
            let changed = Arc::new(move || {
                if let Some(agent) = this.upgrade() {
                    agent.invalidate();
                }
            });
            Self {
                servers: facilities.mcp_client(McpClientSetup {
                    limits: limits.clone(),
                    working_dir: options.working_dir.clone(),
                    folder: options.folder.clone(),
                    redactor: linked.redactor.clone(),
                    changed,
                }),
                facilities,
                composition: Mutex::new(Composition { settings: Arc::new(settings), ..Composition::default() }),
                programs: Programs::default(),
                linked,
                options,
                folder,
                limits,
                is_store_watched: store.watch().is_some(),
                store,
                events: Subscribers::default(),
                resource_changes: broadcast::Sender::new(CHANGES_KEPT),
                tool_threads: ThreadQuotas::default(),
                upward: OnceLock::new(),
                tokens: OnceLock::new(),
                generation: AtomicU64::new(0),
                phase: SharedPhase::opening(),
                changes: watch::Sender::new(0),
                view: RwLock::new(None),
                rebuilding: ReentrantMutex::new(Cell::new(false)),
                reloading: tokio::sync::Mutex::new(()),
                unfollowed: tokio::sync::Mutex::default(),
                retiring: TaskTracker::new(),
            }
        }))
    }

    /// The catalogs as they are now.
    pub fn view(&self) -> Arc<View> {
        let current = || self.view.read().clone().filter(|view| view.generation == self.generation());
        if let Some(view) = current() {
            return view;
        }
        let rebuilding = self.rebuilding.lock();
        if let Some(view) = current() {
            return view;
        }
        // A transform that reads a catalog gets the one from before its own replay.
        if rebuilding.replace(true) {
            return self.view.read().clone().unwrap_or_else(|| Arc::new(View::empty(self)));
        }
        let view = Arc::new(View::build(self));
        let before = self.view.write().replace(view.clone());
        rebuilding.set(false);
        for fault in view.faults.iter().filter(|fault| before.iter().all(|before| !before.faults.contains(fault))) {
            tracing::warn!(target: FAULTS, "{fault}");
        }
        view
    }

    pub fn phase(&self) -> Phase {
        self.phase.get()
    }

    /// Whether calls are to be refused. While the agent is only [closing](Phase::Closing), they aren't.
    pub fn is_closed(&self) -> bool {
        self.phase() == Phase::Closed
    }

    /// `agent.json` and `capabilities.json`, as they were last loaded.
    pub fn settings(&self) -> Arc<AgentFiles> {
        self.composition.lock().settings.clone()
    }

    /// One for each extension of the host, in load order.
    pub fn slots(&self) -> Vec<Slot> {
        self.composition.lock().slots.clone()
    }

    /// A linked extension, or one that was dropped in.
    pub fn find(&self, name: &str) -> Result<Arc<Declared>, UnknownName> {
        let all = self.declared();
        all.iter().find(|declared| &*declared.name == name).cloned().ok_or_else(|| {
            let public = all.iter().filter(|declared| !declared.built_in);
            UnknownName::new("extension", name, public.map(|declared| &*declared.name))
        })
    }

    /// The linked extensions, and then those that were dropped in.
    pub fn declared(&self) -> Vec<Arc<Declared>> {
        [self.linked.declared.as_slice(), &self.composition.lock().dropped_in].concat()
    }

    /// The catalogs as they were last built, for code that their building waits for.
    pub fn last_view(&self) -> Option<Arc<View>> {
        self.view.read().clone()
    }

    /// Does work that may read the agent's files, off the executor. An agent that has none is spared the thread.
    async fn with_files<T: Send + 'static>(self: &Arc<Self>, work: impl FnOnce(&Self) -> T + Send + 'static) -> T {
        let Options { folder, plugins, user_plugins, extensions, .. } = &self.options;
        let has_files = folder.is_some() || !plugins.is_empty() || *user_plugins || !extensions.is_empty();
        if !has_files || (self.options.opens_in_place && self.phase() == Phase::Opening) {
            return work(self);
        }
        let agent = self.clone();
        off_executor(move || work(&agent)).await
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    pub fn invalidate(&self) {
        let generation = self.generation.fetch_add(1, Ordering::AcqRel) + 1;
        self.changes.send_replace(generation);
    }

    pub async fn changed(&self, seen: u64) -> u64 {
        let _ = self.changes.subscribe().wait_for(|_| self.generation() != seen).await;
        self.generation()
    }

    /// The mode of calls outside a session, and of new sessions.
    pub fn mode(&self) -> Mode {
        self.options.mode.or_else(|| self.composition.lock().settings.agent.mode).unwrap_or_default()
    }

    /// Tells the operator: whoever listens to the agent's events, or else the log.
    pub fn notice(&self, text: &str) {
        if !self.events.send(self.linked.redactor.redact(Event::Notice { text: text.to_owned() })) {
            tracing::warn!("{}", *self.linked.redactor.redact(text.to_owned()));
        }
    }

    /// Starts the MCP servers, and waits a while for their tools.
    pub async fn connect_servers(&self) {
        if self.is_closed() {
            return;
        }
        self.view();
        self.servers.connect_all().await;
    }

    /// Starts the MCP servers that a call of this tool needs, if it needs any.
    pub async fn connect_servers_for(&self, tool: &str) {
        if self.is_closed() || !self.view().needs_servers(tool) {
            return;
        }
        if imported_names::is_imported(tool) {
            self.servers.connect_for(tool).await;
        } else {
            self.servers.connect_all().await;
        }
    }
}
