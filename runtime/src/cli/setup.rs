//! What a subcommand starts from: the host, the shared options, and the agent that they describe.

use std::cell::RefCell;
use std::path::Path;

use helve_core::command_line::signals::Claims;

use super::exit::Exit;
use super::folder::{self, Untrusted};
use super::options::Options;
use super::{screen, store};
use crate::{Agent, AgentBuilder, Host, Purpose};

/// The agents that a subcommand opens here are closed however it ends.
pub(super) struct Setup {
    pub(super) host: Host,
    pub(super) options: Options,
    pub(super) signals: Claims,
    opened: RefCell<Vec<Agent>>,
}

impl Setup {
    pub(super) fn new(host: Host, options: Options, signals: Claims) -> Self {
        Self { host, options, signals, opened: RefCell::default() }
    }

    /// Opens the agent and prints its warnings. Only a listing goes on beside a `./.helve` that isn't trusted.
    pub(super) async fn open(&self, purpose: Purpose) -> Result<Agent, Exit> {
        let untrusted = if matches!(purpose, Purpose::Listing) { Untrusted::Skip } else { Untrusted::Stop };
        let agent = self.open_with(&self.options, purpose, untrusted).await?;
        print_warnings(&agent);
        Ok(agent)
    }

    pub(super) async fn open_with(
        &self,
        options: &Options,
        purpose: Purpose,
        untrusted: Untrusted,
    ) -> Result<Agent, Exit> {
        self.keep(self.builder(options, Path::new("."), purpose, untrusted).await?).await
    }

    /// `working` is where `.helve` is looked for.
    pub(super) async fn builder(
        &self,
        options: &Options,
        working: &Path,
        purpose: Purpose,
        untrusted: Untrusted,
    ) -> Result<AgentBuilder, Exit> {
        let folder = folder::choose(&self.host, options, working, untrusted).await?;
        let is_found = options.agent.is_none() && folder.ends_with(folder::LOCAL);
        let mut builder = self
            .host
            .agent()
            .folder(folder)
            .needs_trust(is_found)
            .purpose(purpose)
            .user_plugins(true)
            .find_extensions(true)
            .assume_yes(options.yes);
        if let Some(store) = store::chosen(&self.host, options).await? {
            builder = builder.store(store);
        }
        if let Some(mode) = options.mode {
            builder = builder.mode(mode);
        }
        if let Some(model) = options.model.as_ref().filter(|model| !model.is_empty()) {
            builder = builder.model(model);
        }
        if let Some(account) = &options.account {
            builder = builder.account(account);
        }
        if let Some(url) = &options.base_url {
            builder = builder.base_url(url);
        }
        for plugin in &options.plugin {
            builder = builder.plugin(plugin);
        }
        for folder in &options.dropped_in {
            builder = builder.extension_folder(folder);
        }
        Ok(builder)
    }

    pub(super) async fn keep(&self, builder: AgentBuilder) -> Result<Agent, Exit> {
        let agent = builder.open().await?;
        self.opened.borrow_mut().push(agent.clone());
        Ok(agent)
    }

    pub(super) async fn close_agents(&self) {
        for agent in self.opened.take() {
            agent.close().await;
        }
    }

    pub(super) async fn close(&self) {
        self.close_agents().await;
        self.host.shutdown().await;
    }
}

/// Leaves out the faults of the catalogs, which the agent has logged itself.
pub(super) fn print_warnings(agent: &Agent) {
    let view = agent.core().view();
    for warning in agent.warnings().iter().filter(|warning| !view.faults.contains(warning)) {
        screen::warn(warning);
    }
}
