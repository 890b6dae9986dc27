use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use helve::catalog::{Catalog, Item, ServerStatus};
use helve::{Connection, Extension, Mode, Output, ToolDefinition};
use parking_lot::Mutex;

use super::SessionBuilder;
use crate::session::{SessionCore, SessionInfo, Transcript};
use crate::watch::Watcher;
use crate::{Error, ErrorKind};
use helve_core::Limits;
use helve_core::agent::{AgentCore, ExtensionInfo, staging_of};
use helve_core::event::Events;
use helve_core::pipeline::{Arguments, CallBuilder, Caller, Grants, PendingApproval, PendingApprovals};

/// One instance of each extension, with its settings, catalogs and sessions. Clones are the same agent.
///
/// [`close`](Self::close) it when done, so that `#[stop]` runs and MCP servers are shut down.
#[derive(Clone)]
pub struct Agent(pub(super) Arc<Inner>);

pub(super) struct Inner {
    /// The owner, with the host's approver and user interface.
    pub(super) caller: Arc<Caller>,
    pub(super) watcher: Mutex<Option<Watcher>>,
    pub(super) sessions: Mutex<HashMap<String, Weak<SessionCore>>>,
    pub(super) default_session: Mutex<Weak<SessionCore>>,
    pub(super) deliveries: super::deliver::Deliveries,
}

impl Inner {
    pub(super) fn new(caller: Caller) -> Self {
        let (watcher, sessions, default_session) = Default::default();
        Self { caller: Arc::new(caller), watcher, sessions, default_session, deliveries: Default::default() }
    }

    pub(super) fn remember(&self, session: &Arc<SessionCore>) {
        let mut sessions = self.sessions.lock();
        // Swept only when the map is about to grow, so that opening stays cheap with many open.
        if sessions.len() == sessions.capacity() {
            sessions.retain(|_, session| session.strong_count() > 0);
        }
        sessions.insert(session.header.id.clone(), Arc::downgrade(session));
    }
}

impl Agent {
    pub(crate) fn core(&self) -> &Arc<AgentCore> {
        &self.0.caller.agent
    }

    #[cfg(feature = "mcp")]
    pub(crate) fn owners_context(&self) -> Arc<Caller> {
        self.0.caller.clone()
    }

    /// Its folder, if it has one.
    pub fn folder(&self) -> Option<&Path> {
        self.core().options.folder.as_deref()
    }

    /// The folder that its file tools work in.
    pub fn working_dir(&self) -> &Path {
        &self.core().options.working_dir
    }

    /// The participant who operates it.
    pub fn owner(&self) -> &str {
        &self.core().options.owner
    }

    /// The mode of calls outside a session, and of new sessions.
    pub fn mode(&self) -> Mode {
        self.core().mode()
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.core().limits
    }

    /// A catalog as it is now.
    pub fn catalog<T: Item>(&self) -> Arc<Catalog<T>> {
        self.core().view().catalog_of(TypeId::of::<T>()).and_then(|found| found.downcast().ok()).unwrap_or_default()
    }

    /// Its tools. Those of MCP servers appear once they are [connected](Self::connect_servers).
    pub fn tools(&self) -> Arc<Catalog<ToolDefinition>> {
        self.core().view().tools.clone()
    }

    /// Its extensions, in load order.
    pub fn extensions(&self) -> Vec<ExtensionInfo> {
        self.core().extensions()
    }

    /// What is amiss without stopping anything: unknown keys, skipped plugins, undone transforms.
    pub fn warnings(&self) -> Vec<String> {
        self.core().warnings()
    }

    /// The lines that extensions add to `/help`.
    pub(crate) fn help_lines(&self) -> Vec<String> {
        self.core().view().help.iter().map(|line| self.core().linked.redactor.text(line).into_owned()).collect()
    }

    /// A number that changes whenever a catalog may have.
    pub fn generation(&self) -> u64 {
        self.core().generation()
    }

    /// Waits until the [`generation`](Self::generation) is another than this, and gives it.
    pub async fn changed(&self, seen: u64) -> u64 {
        self.core().changed(seen).await
    }

    /// Notices for the operator, such as a settings file that was refused. With no reader they are logged.
    pub fn events(&self) -> Events {
        self.core().events.subscribe()
    }

    /// Starts its MCP servers, and waits up to `limits.server_wait` for them. A run does this by itself.
    pub async fn connect_servers(&self) {
        self.core().connect_servers().await;
    }

    /// Where the connection to an MCP server stands.
    pub fn server_status(&self, server: &str) -> ServerStatus {
        self.core().view();
        self.core().servers.status(server)
    }

    /// Runs an extension's `#[connect]`.
    pub async fn connect(&self, extension: &str) -> Result<Connection, Error> {
        self.core().connect(extension).await
    }

    /// The instance of an active extension. Its methods run below the gates: no hook, mode or approval applies.
    pub fn service<T: Extension>(&self) -> Option<Arc<T>> {
        self.core().view().active.iter().find_map(|loaded| loaded.value.clone().downcast().ok())
    }

    /// A value that an extension contributed under this name.
    pub fn api<T: Any + Send + Sync>(&self, name: &str) -> Option<Arc<T>> {
        self.core().view().apis.get(name)?.clone().downcast().ok()
    }

    /// Reads settings again and re-creates one extension, or all. On an error, what ran still does.
    pub async fn reload(&self, extension: Option<&str>) -> Result<(), Error> {
        self.core().reload(extension).await
    }

    /// Makes an account the active one of its provider.
    pub fn use_account(&self, provider: &str, account: &str) -> Result<(), Error> {
        Ok(self.core().use_account(provider, account)?)
    }

    /// Calls a tool through the pipeline, outside any session. Await it for the result.
    pub fn call<'a>(&'a self, tool: &'a str, args: impl Into<Arguments<'a>>) -> CallBuilder<'a> {
        CallBuilder::__new(self.0.caller.clone(), tool, args.into())
    }

    /// Starts describing a session to open.
    pub fn session(&self) -> SessionBuilder {
        SessionBuilder::new(self.clone())
    }

    /// A participant's sessions, newest first. The owner sees everyone's.
    pub async fn sessions(&self, participant: &str) -> Result<Vec<SessionInfo>, Error> {
        SessionInfo::list(self.core(), participant).await
    }

    /// What was said in a session, which may be open elsewhere.
    pub async fn transcript(&self, session: &str) -> Result<Transcript, Error> {
        Ok(Transcript::read(self.core(), session).await?.0)
    }

    /// Deletes a session that isn't open, with its staging folders and pending approvals.
    pub async fn delete_session(&self, session: &str) -> Result<(), Error> {
        let core = self.core();
        let failed = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::WouldBlock => ErrorKind::Refused.because(format!("session `{session}` is open")),
            _ => ErrorKind::Storage.because(format!("session `{session}` couldn't be deleted: {error}")),
        };
        let pending = match Transcript::read(core, session).await {
            Err(error) if error.kind() == ErrorKind::Usage => return Err(error),
            read => read.map(|(_, pending)| pending).unwrap_or_default(),
        };
        drop(core.store.open_log(session).await.map_err(failed)?);
        core.store.delete_log(session).await.map_err(failed)?;
        for id in pending {
            PendingApprovals(core).discard(&id).await;
        }
        let staging = core.folder.existing_root().map(|root| root.join(staging_of(session)));
        match staging.filter(|staging| staging.exists()) {
            Some(staging) => tokio::fs::remove_dir_all(staging).await.map_err(failed),
            None => Ok(()),
        }
    }

    /// A participant's pending approvals, oldest first. The owner sees everyone's.
    pub async fn approvals(&self, participant: &str) -> Result<Vec<PendingApproval>, Error> {
        PendingApprovals(self.core()).list(participant).await
    }

    /// Claims a pending call in this participant's name, checks the gates again and runs it at most once.
    pub async fn approve(&self, id: &str, participant: &str) -> Result<Output, Error> {
        let (caller, id, participant) = (self.0.caller.clone(), id.to_owned(), participant.to_owned());
        // On its own task, because a call that has been claimed must come to an outcome.
        let approved = tokio::spawn(async move {
            let shelf = PendingApprovals(&caller.agent);
            let mode = match shelf.list(&participant).await?.iter().find(|pending| pending.id() == id) {
                Some(pending) => crate::session::chosen_mode(&caller.agent, pending.session()).await?,
                None => None,
            };
            shelf.approve(&id, &participant, &caller, mode).await
        });
        approved.await.unwrap_or_else(|lost| Err(ErrorKind::Failed.because(lost)))
    }

    /// Refuses a pending call in this participant's name.
    pub async fn deny(&self, id: &str, participant: &str) -> Result<(), Error> {
        PendingApprovals(self.core()).deny(id, participant).await
    }

    /// Takes back a participant's "always" or "never" for a tool, and says whether there was one.
    pub async fn forget_grant(&self, participant: &str, tool: &str) -> Result<bool, Error> {
        Grants::of(self.core(), participant).forget(tool).await.map_err(|error| ErrorKind::Storage.because(error))
    }

    /// Closes its sessions, shuts its MCP servers down and stops its extensions.
    pub async fn close(&self) {
        self.core().begin_closing();
        let watcher = self.0.watcher.lock().take();
        drop(watcher);
        let sessions = std::mem::take(&mut *self.0.sessions.lock());
        let sessions: Vec<Arc<SessionCore>> = sessions.values().filter_map(Weak::upgrade).collect();
        futures_util::future::join_all(sessions.iter().map(SessionCore::close)).await;
        self.core().close().await;
    }
}

impl std::fmt::Debug for Agent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Agent").field("folder", &self.folder()).finish_non_exhaustive()
    }
}
