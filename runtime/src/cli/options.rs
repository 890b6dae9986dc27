//! The options that several subcommands share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use helve::Mode;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Options of every subcommand")]
pub(super) struct Options {
    /// The agent's folder [default: ./.helve if it exists, else one in your data folder]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(super) agent: Option<PathBuf>,
    /// Keep sessions, approvals and grants in this PostgreSQL database [default: $HELVE_STORE, else the folder]
    #[arg(long, global = true, value_name = "URL", value_hint = ValueHint::Url)]
    pub(super) store: Option<String>,
    /// How much the agent may do without asking
    #[arg(long, global = true, value_parser = one_of(Mode::ALL, Mode::name))]
    pub(super) mode: Option<Mode>,
    /// The model to use. With `check`, it is tried, and needs no value
    #[arg(long, global = true, value_name = "PROVIDER/MODEL", num_args = 0..=1, default_missing_value = "")]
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
    /// Also drop in the extension in this folder; may be repeated
    #[arg(long = "extension", global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(super) dropped_in: Vec<PathBuf>,
    /// Answer approvals with yes
    #[arg(long, global = true)]
    pub(super) yes: bool,
}

impl Options {
    /// As another program's settings spell them, but for `--yes` and `--store`, whose address may hold a password.
    /// Paths are absolute, as such a program starts this one anywhere.
    #[cfg(feature = "mcp")]
    pub(super) fn to_words(&self) -> std::io::Result<Vec<String>> {
        let mut words = Vec::new();
        let mut add = |option: &str, value: &str| words.extend([option.to_owned(), value.to_owned()]);
        if let Some(agent) = &self.agent {
            add("--agent", &std::path::absolute(agent)?.to_string_lossy());
        }
        for plugin in &self.plugin {
            add("--plugin", &std::path::absolute(plugin)?.to_string_lossy());
        }
        for folder in &self.dropped_in {
            add("--extension", &std::path::absolute(folder)?.to_string_lossy());
        }
        if let Some(mode) = self.mode {
            add("--mode", mode.name());
        }
        for (option, value) in [("--model", &self.model), ("--account", &self.account), ("--base-url", &self.base_url)]
        {
            if let Some(value) = value {
                add(option, value);
            }
        }
        Ok(words)
    }
}

#[derive(clap::Args)]
pub(super) struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    pub(super) json: bool,
}

/// Parses one of the SDK's named values, and lists them in help and completions.
pub(super) fn one_of<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + FromStr<Err = helve::Error> + Send + Sync,
{
    let names = PossibleValuesParser::new(all.iter().map(|value| name(*value)));
    names.try_map(|text| text.parse().map_err(|error: helve::Error| error.to_string()))
}
