//! An agent as a host holds it.

use std::any::{Any, TypeId};
use std::path::Path;
use std::sync::Arc;

use helve::catalog::{Catalog, Item, ServerStatus};
use helve::{Connection, Extension, Mode, ToolDefinition};
use helve_core::agent::{AgentCore, ExtensionInfo, staging_of};
use helve_core::event::Events;
use helve_core::pipeline::{Arguments, CallBuilder, Caller, PendingApprovals};

use super::open_agent::OpenAgent;
use crate::session::{SessionInfo, Transcript};
use crate::{Error, ErrorKind, Reason};

/// One instance of each extension, with its settings, catalogs and sessions. Clones are the same agent.
///
/// [`close`](Self::close) it when done, so that `#[stop]` runs and MCP servers are shut down.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = helve_runtime::Host::builder().build()?.agent().open().await?;
/// for tool in agent.tools().list() {
///     println!("{}: {}", tool.name(), tool.description());
/// }
/// assert!(agent.call("no_such_tool", "{}").await.is_error());
/// agent.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Agent(pub(super) Arc<OpenAgent>);

impl Agent {
    pub(crate) fn core(&self) -> &Arc<AgentCore> {
        self.0.core()
    }

    /// The owner, with the host's approver and user interface.
    pub(crate) fn owners_context(&self) -> Arc<Caller> {
        self.0.owner.clone()
    }

    pub(crate) fn require_open(&self) -> Result<(), Error> {
        self.0.require_open()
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

    #[cfg(any(feature = "cli", feature = "console"))]
    pub(crate) fn limits(&self) -> &helve_core::Limits {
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
    #[cfg(feature = "cli")]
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
        CallBuilder::__new(self.0.owner.clone(), tool, args.into())
    }

    /// Reads a [resource](helve::catalog::Resource) through the pipeline. Each piece of the result is a document with an
    /// address and a type. Where there is nothing, it fails with [`NotFound`](helve::Failure::NotFound).
    pub fn read<'a>(&'a self, uri: &'a str) -> CallBuilder<'a> {
        CallBuilder::__of_address(self.0.owner.clone(), uri)
    }

    /// Begins a participant's OAuth login to an MCP server. The issuer will send their browser to `redirect_uri`.
    #[cfg(feature = "http")]
    pub async fn login(&self, server: &str, participant: &str, redirect_uri: &str) -> Result<crate::mcp::Login, Error> {
        crate::mcp::Login::begin(self.core(), server, participant, redirect_uri).await
    }

    /// Deletes a participant's tokens for an MCP server, and says whether there were any.
    #[cfg(feature = "http")]
    pub async fn logout(&self, server: &str, participant: &str) -> Result<bool, Error> {
        crate::mcp::Login::forget(self.core(), server, participant).await
    }

    /// A participant's sessions, newest first. The owner sees everyone's.
    pub async fn sessions(&self, participant: &str) -> Result<Vec<SessionInfo>, Error> {
        SessionInfo::list(self.core(), participant).await
    }

    /// What was said in a session, which may be open elsewhere.
    pub async fn transcript(&self, session: &str) -> Result<Transcript, Error> {
        Ok(Transcript::read(self.core(), session).await?.0)
    }

    /// Like [`transcript`](Self::transcript), and [forbidden](Reason::Forbidden) to all but its participant and the owner.
    pub async fn transcript_for(&self, session: &str, participant: &str) -> Result<Transcript, Error> {
        Transcript::require_access(self.core(), session, participant).await?;
        self.transcript(session).await
    }

    /// Like [`delete_session`](Self::delete_session), and [forbidden](Reason::Forbidden) to all but its participant and
    /// the owner.
    pub async fn delete_session_for(&self, session: &str, participant: &str) -> Result<(), Error> {
        Transcript::require_access(self.core(), session, participant).await?;
        self.delete_session(session).await
    }

    /// Deletes a session that isn't open, with its staging folders and pending approvals.
    pub async fn delete_session(&self, session: &str) -> Result<(), Error> {
        let core = self.core();
        let failed = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::WouldBlock => {
                ErrorKind::Refused.because(format!("session `{session}` is open")).with_reason(Reason::Busy)
            }
            _ => ErrorKind::Storage
                .because(format!("session `{session}` couldn't be deleted: {error}"))
                .with_source(error),
        };
        let pending = match Transcript::read(core, session).await {
            Err(error) if error.kind() == ErrorKind::Usage => return Err(error),
            read => read.map(|(_, pending)| pending).unwrap_or_default(),
        };
        drop(core.store.open_log(session).await.map_err(failed)?);
        crate::session::overview::remove(&*core.store, session).await.map_err(failed)?;
        core.store.delete_log(session).await.map_err(failed)?;
        crate::session::inbox::empty(&*core.store, session).await.map_err(failed)?;
        for id in pending {
            PendingApprovals::of(core).discard(&id).await;
        }
        let Some(root) = core.folder.existing_root() else { return Ok(()) };
        match tokio::fs::remove_dir_all(root.join(staging_of(session))).await {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(failed(error)),
            _ => Ok(()),
        }
    }

    /// Closes its sessions, shuts its MCP servers down and stops its extensions. All calls are refused from then on.
    pub async fn close(&self) {
        self.0.close().await;
    }
}

impl std::fmt::Debug for Agent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Agent").field("folder", &self.folder()).finish_non_exhaustive()
    }
}
