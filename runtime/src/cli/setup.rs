//! The options that all subcommands share, and the agent that they describe.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use helve::Mode;

use super::exit::{Exit, Interrupts};
use super::folder::{self, Untrusted};
use super::screen;
use crate::{Agent, Host, Purpose};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Options of every subcommand")]
pub(super) struct Options {
    /// The agent's folder [default: ./.helve if it exists, else one in your data folder]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(super) agent: Option<PathBuf>,
    /// How much the agent may do without asking
    #[arg(long, global = true, value_parser = one_of(Mode::ALL, Mode::name))]
    pub(super) mode: Option<Mode>,
    /// The model to use
    #[arg(long, global = true, value_name = "PROVIDER/MODEL")]
    pub(super) model: Option<String>,
    /// The provider's account to use
    #[arg(long, global = true, value_name = "ID")]
    pub(super) account: Option<String>,
    /// The provider's address
    #[arg(long, global = true, value_name = "URL", value_hint = ValueHint::Url)]
    pub(super) base_url: Option<String>,
    /// Also load this plugin; may be repeated
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(super) plugin: Vec<PathBuf>,
    /// Answer approvals with yes
    #[arg(long, global = true)]
    pub(super) yes: bool,
}

/// Parses one of the SDK's named values, and lists them in help and completions.
pub(super) fn one_of<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + FromStr<Err = helve::Error> + Send + Sync,
{
    let names = PossibleValuesParser::new(all.iter().map(|value| name(*value)));
    names.try_map(|text| text.parse().map_err(|error: helve::Error| error.to_string()))
}

/// What a subcommand starts from. The agents that it opens here are closed however it ends.
pub(super) struct Setup {
    pub(super) host: Host,
    pub(super) options: Options,
    opened: RefCell<Vec<Agent>>,
    handles_interrupts: Cell<bool>,
    /// Set by a server that answers a first signal by finishing its work.
    pub(super) handles_first_signal: Cell<bool>,
}

impl Setup {
    pub(super) fn new(host: Host, options: Options) -> Self {
        Self {
            host,
            options,
            opened: RefCell::default(),
            handles_interrupts: Cell::default(),
            handles_first_signal: Cell::default(),
        }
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
        let folder = folder::choose(&self.host, options, untrusted).await?;
        let is_found = options.agent.is_none() && folder.ends_with(folder::LOCAL);
        let mut builder = self
            .host
            .agent()
            .folder(folder)
            .needs_trust(is_found)
            .purpose(purpose)
            .user_plugins(true)
            .assume_yes(options.yes);
        if let Some(mode) = options.mode {
            builder = builder.mode(mode);
        }
        if let Some(model) = &options.model {
            builder = builder.model(model);
        }
        if let Some(account) = &options.account {
            builder = builder.account(account);
        }
        if let Some(url) = &options.base_url {
            builder = builder.base_url(url);
        }
        let agent = options.plugin.iter().fold(builder, |builder, plugin| builder.plugin(plugin)).open().await?;
        self.opened.borrow_mut().push(agent.clone());
        Ok(agent)
    }

    /// Makes Ctrl-C the subcommand's to handle, where it would have ended the process.
    pub(super) fn take_interrupts(&self) -> Result<Interrupts, Exit> {
        self.handles_interrupts.set(true);
        Ok(Interrupts::listen()?)
    }

    pub(super) fn handles_interrupts(&self) -> bool {
        self.handles_interrupts.get()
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
    agent.warnings().iter().filter(|warning| !view.faults.contains(warning)).for_each(screen::warn);
}
