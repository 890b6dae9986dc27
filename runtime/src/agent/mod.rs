//! An agent: a folder, one instance of each extension, and the catalogs that they add up to.

mod background;
mod commands;
mod declared;
mod discovery;
mod folder;
mod hooks;
mod instance;
mod labels;
mod lifecycle;
mod linked;
mod loaded;
mod models;
mod options;
mod settings;
mod tools;
mod view;

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use helve::__private::DeliverySpec;
use helve::{BoxFuture, Mode, Output};
use parking_lot::{Mutex, ReentrantMutex, RwLock};
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

pub(crate) use commands::configured_commands;
pub(crate) use declared::Declared;
pub(crate) use folder::{Folder, staging_of};
pub(crate) use linked::Linked;
pub(crate) use models::ChosenModel;
pub(crate) use options::Options;
pub use options::Purpose;
pub(crate) use tools::{PAGING_TOOL, SKILL_TOOL, SPAWN_TOOL, is_for_runs};
pub(crate) use view::View;

use crate::event::{Event, Subscribers};
use crate::servers::Servers;
use crate::store::Store;
use crate::{Error, ErrorKind, Limits};

/// What an extension's handle needs of the layers above. The host wires it with a weak reference.
pub(crate) trait Upward: Send + Sync {
    fn deliver(self: Arc<Self>, from: Arc<str>, delivery: DeliverySpec) -> BoxFuture<'static, helve::Result<String>>;
    fn call(self: Arc<Self>, tool: String, args: Value) -> BoxFuture<'static, Output>;
}

/// The log target of the catalogs' faults, each of which is logged when it first appears.
pub(crate) const FAULTS: &str = "helve_runtime::agent::faults";

/// A resource for built-in extensions.
pub(crate) struct Surroundings {
    pub(crate) folder: Option<PathBuf>,
    pub(crate) limits: Arc<Limits>,
}

pub(crate) struct AgentCore {
    pub(crate) linked: Arc<Linked>,
    pub(crate) options: Options,
    pub(crate) folder: Arc<Folder>,
    pub(crate) limits: Arc<Limits>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) servers: Servers,
    pub(crate) events: Subscribers,
    pub(crate) upward: OnceLock<Weak<dyn Upward>>,
    pub(crate) state: Mutex<State>,
    /// Counts changes. A view that is behind it is rebuilt when next read, so a burst costs one replay.
    generation: AtomicU64,
    changes: watch::Sender<u64>,
    view: RwLock<Option<Arc<View>>>,
    rebuilding: ReentrantMutex<Cell<bool>>,
    reloading: tokio::sync::Mutex<()>,
    /// Files whose change couldn't be followed, as another was broken. The next change takes them up again.
    unfollowed: tokio::sync::Mutex<BTreeSet<PathBuf>>,
    /// Unloaded instances, waiting for their calls to end before they are stopped.
    retiring: TaskTracker,
}

#[derive(Clone, Default)]
pub(crate) struct State {
    pub(crate) settings: Arc<settings::AgentFiles>,
    /// One for each extension of the host, in load order.
    pub(crate) slots: Vec<lifecycle::Slot>,
    discovered: Arc<discovery::Discovered>,
    /// The account that each provider was switched to.
    accounts: HashMap<String, String>,
}

impl AgentCore {
    /// Reads the agent's own settings. No extension is loaded until [`reload`](Self::reload).
    pub(crate) fn new(linked: Arc<Linked>, options: Options, store: Arc<dyn Store>) -> Result<Arc<Self>, Error> {
        let settings =
            settings::AgentFiles::read(&options, &linked).map_err(|why| ErrorKind::Configuration.because(why))?;
        let limits = Arc::new(settings.agent.limits.clone());
        let folder = Arc::new(Folder::new(options.folder.clone(), options.purpose));
        Ok(Arc::new_cyclic(|this: &Weak<Self>| {
            let this = this.clone();
            let changed = Arc::new(move || this.upgrade().iter().for_each(|agent| agent.invalidate()));
            Self {
                servers: Servers::new(limits.clone(), options.working_dir.clone(), linked.redactor.clone(), changed),
                state: Mutex::new(State { settings: Arc::new(settings), ..State::default() }),
                linked,
                options,
                folder,
                limits,
                store,
                events: Subscribers::default(),
                upward: OnceLock::new(),
                generation: AtomicU64::new(0),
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
    pub(crate) fn view(&self) -> Arc<View> {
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

    pub(crate) fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    pub(crate) fn invalidate(&self) {
        let generation = self.generation.fetch_add(1, Ordering::AcqRel) + 1;
        self.changes.send_replace(generation);
    }

    pub(crate) async fn changed(&self, seen: u64) -> u64 {
        let _ = self.changes.subscribe().wait_for(|_| self.generation() != seen).await;
        self.generation()
    }

    /// The mode of calls outside a session, and of new sessions.
    pub(crate) fn mode(&self) -> Mode {
        self.options.mode.or_else(|| self.state.lock().settings.agent.mode).unwrap_or_default()
    }

    /// Tells the operator: whoever listens to the agent's events, or else the log.
    pub(crate) fn notice(&self, text: &str) {
        let text = self.linked.redactor.text(text).into_owned();
        if !self.events.send(&Event::Notice { text: text.clone() }) {
            tracing::warn!("{text}");
        }
    }

    /// Starts the MCP servers, and waits a while for their tools.
    pub(crate) async fn connect_servers(&self) {
        self.view();
        self.servers.connect_all().await;
    }

    /// Starts the MCP servers that a call of this tool needs, if it needs any.
    pub(crate) async fn connect_servers_for(&self, tool: &str) {
        match (self.view().needs_servers(tool), crate::servers::is_imported(tool)) {
            (true, true) => self.servers.connect_for(tool).await,
            (true, false) => self.servers.connect_all().await,
            (false, _) => {}
        }
    }
}
