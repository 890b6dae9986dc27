//! What stands behind the extension's `Handle` here.

use std::any::{Any, TypeId};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::__private::{Addition, ConfigListener, Contributed, DeliverySpec, ExtensionHost, PluginSource, Shared};
use helve::catalog::{Item, Plugin, PluginReport};
use helve::{Args, BoxFuture, Output, Result};
use helve_core::guard::{self, Serving};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::actor::{Remote, ask_now, timing_name};
use super::table::Table;
use crate::peer::{Fault, Peer};
use crate::wire::fields::field;
use crate::wire::items::for_each_item;
use crate::wire::{output, transforms};

pub(super) struct RemoteHandle {
    peer: Arc<Peer>,
    table: Arc<Table>,
    runtime: tokio::runtime::Handle,
    working_dir: PathBuf,
    has_channel: bool,
    private_dir: OnceLock<PathBuf>,
    shared_dir: OnceLock<PathBuf>,
    config: Mutex<Shared>,
    listeners: Mutex<Vec<ConfigListener>>,
    additions: AtomicU64,
    /// Ends its background tasks.
    pub(super) unloaded: CancellationToken,
    pub(super) is_not_set_up: AtomicBool,
    /// The first thing that it wanted and that can't cross.
    pub(super) uncrossable: OnceLock<String>,
}

impl RemoteHandle {
    pub(super) fn new(peer: Arc<Peer>, table: Arc<Table>, params: &Value, config: Shared) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            peer,
            table,
            runtime: tokio::runtime::Handle::current(),
            working_dir: field(params, "working_dir")?,
            has_channel: params["has_channel"] == true,
            private_dir: OnceLock::new(),
            shared_dir: OnceLock::new(),
            config: Mutex::new(config),
            listeners: Mutex::default(),
            additions: AtomicU64::new(0),
            unloaded: CancellationToken::new(),
            is_not_set_up: AtomicBool::new(false),
            uncrossable: OnceLock::new(),
        }))
    }

    pub(super) fn take_config(&self, config: Shared) {
        *self.config.lock() = config.clone();
        let listeners = self.listeners.lock().clone();
        for listener in listeners {
            if let Err(panic) = guard::catch(|| listener(config.clone())) {
                tracing::error!("a settings listener panicked: {panic}");
            }
        }
    }

    fn ask(&self, method: &str, params: Value) -> Result<Value> {
        ask_now(&self.peer, method, params).map_err(Fault::into_error)
    }

    /// Using a folder that the agent couldn't name fails with the system's own error.
    fn dir(&self, kind: &str) -> PathBuf {
        self.ask("helve/dir", json!({ "kind": kind }))
            .and_then(|it| field(&it, "value"))
            .unwrap_or_else(|_| "\0".into())
    }
}

/// With the token of what the running member serves, if it serves anything.
fn signed(mut params: Value) -> Value {
    if let Some(Serving::Actor(actor)) = Serving::current()
        && let Some(remote) = (&*actor as &dyn Any).downcast_ref::<Remote>()
    {
        params["token"] = remote.token().into();
    }
    params
}

impl ExtensionHost for RemoteHandle {
    fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    fn private_dir(&self) -> &Path {
        self.private_dir.get_or_init(|| self.dir("private"))
    }

    fn shared_dir(&self) -> &Path {
        self.shared_dir.get_or_init(|| self.dir("shared"))
    }

    fn lock_private_dir(&self) -> Result<()> {
        self.ask("helve/lock", json!({})).map(drop)
    }

    fn mark_not_set_up(&self) {
        self.is_not_set_up.store(true, Ordering::Release);
    }

    fn resource(&self, _: TypeId) -> Option<Shared> {
        let _ = self.uncrossable.set(crate::wire::parts::cannot_cross("a typed resource of the host's").to_string());
        None
    }

    fn config(&self) -> Shared {
        self.config.lock().clone()
    }

    fn follow_config(&self, listener: Option<ConfigListener>) {
        self.listeners.lock().extend(listener);
        self.peer.notify("helve/follow_config", json!({}));
    }

    fn has_channel(&self) -> bool {
        self.has_channel
    }

    fn deliver(&self, DeliverySpec { text, reply_to, timing }: DeliverySpec) -> BoxFuture<'static, Result<String>> {
        let (peer, params) =
            (self.peer.clone(), json!({ "text": text, "reply_to": reply_to, "timing": timing_name(timing) }));
        Box::pin(async move {
            field(&peer.request("helve/deliver", signed(params)).await.map_err(Fault::into_error)?, "value")
        })
    }

    /// The agent says when, as only one of its processes runs an extension's background tasks.
    fn spawn(&self, task: BoxFuture<'static, ()>) {
        let (turn, unloaded) = (self.peer.request("helve/background", json!({})), self.unloaded.clone());
        self.runtime.spawn(unloaded.run_until_cancelled_owned(async move {
            if turn.await.is_ok()
                && let Err(panic) = guard::catch_future(task).await
            {
                tracing::error!("a background task panicked: {panic}");
            }
        }));
    }

    fn add(&self, addition: Addition) -> u64 {
        let number = self.additions.fetch_add(1, Ordering::Relaxed);
        let part = match addition {
            Addition::Item(item) => Contributed::Item(item),
            Addition::Transform(transform) => Contributed::Transform(transform),
        };
        match self.table.keep(format!("added:{number}"), part) {
            Ok(part) => self.peer.notify("helve/register", json!({ "part": part })),
            Err(error) => {
                tracing::error!("{error}");
                let _ = self.uncrossable.set(error.to_string());
            }
        }
        number
    }

    /// It stays in the table, for runs that began with it.
    fn dispose(&self, addition: u64) {
        self.peer.notify("helve/dispose", json!({ "id": format!("added:{addition}") }));
    }

    fn reload(&self) {
        self.peer.notify("helve/reload", json!({}));
    }

    fn resource_changed(&self, uri: &str) {
        self.peer.notify("notifications/resources/updated", json!({ "uri": uri }));
    }

    fn catalog(&self, item: TypeId) -> Option<Shared> {
        for_each_item!(T => {
            if item == TypeId::of::<T>() {
                let answer = self.ask("helve/catalog", json!({ "catalog": T::KIND })).ok()?;
                return Some(Arc::new(transforms::read_catalog::<T>(&answer["value"]).ok()?));
            }
        });
        None
    }

    fn use_account(&self, provider: &str, account: &str) -> Result<()> {
        self.ask("helve/use_account", json!({ "provider": provider, "account": account })).map(drop)
    }

    fn load_plugin(&self, plugin: Plugin) -> Result<PluginReport> {
        let mut params = json!({ "servers": plugin.loads_servers() });
        match plugin.__source() {
            PluginSource::Folder(folder) => params["path"] = std::path::absolute(folder)?.to_string_lossy().into(),
            PluginSource::Embedded(files) => {
                let encoded =
                    files.iter().map(|(name, bytes)| ((*name).to_owned(), BASE64_STANDARD.encode(bytes).into()));
                params["files"] = encoded.collect::<Args>().into();
            }
        }
        let report = &self.ask("helve/plugin/load", params)?["value"];
        let list = |key: &str| field::<Vec<String>>(report, key);
        Ok(PluginReport::__new(field(report, "name")?, list("skills")?, list("servers")?, list("skipped")?))
    }

    fn dispose_plugin(&self, name: &str) -> bool {
        self.ask("helve/plugin/dispose", json!({ "name": name })).is_ok_and(|answer| answer["value"] == true)
    }

    fn call_server<'a>(&'a self, server: &'a str, tool: &'a str, args: Value) -> BoxFuture<'a, Output> {
        Box::pin(async move {
            let params = signed(json!({ "server": server, "name": tool, "arguments": args }));
            let answer = self.peer.request("helve/call_server", params).await.map_err(Fault::into_error);
            answer.and_then(|answer| output::read(&answer["value"])).unwrap_or_else(Output::error)
        })
    }
}
