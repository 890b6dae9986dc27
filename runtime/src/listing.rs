//! The catalogs as the command line and the console show them.
//!
//! Credentials, headers, environments and arguments are left out, as any of them may hold a key.

use helve::ToolDefinition;
use helve::catalog::{
    Account, Command, Credential, Instruction, Item, McpServer, Model, Origin, Profile, ProviderDefinition, Resource,
    ServerStatus, Skill, SubAgent, Template, Wire,
};
use helve::model::Thinking;
use serde::Serialize;

use crate::Agent;

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Kind {
    Tools,
    Resources,
    Templates,
    Commands,
    Instructions,
    Skills,
    Profiles,
    #[cfg_attr(feature = "cli", value(alias = "subagents"))]
    SubAgents,
    Providers,
    Accounts,
    Models,
    #[cfg_attr(feature = "cli", value(aliases = ["mcp", "servers"]))]
    McpServers,
}

#[cfg(feature = "console")]
impl Kind {
    pub(crate) const ALL: [Self; 12] = [
        Self::Tools,
        Self::Resources,
        Self::Templates,
        Self::Commands,
        Self::Instructions,
        Self::Skills,
        Self::Profiles,
        Self::SubAgents,
        Self::Providers,
        Self::Accounts,
        Self::Models,
        Self::McpServers,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Tools => ToolDefinition::KIND,
            Self::Resources => Resource::KIND,
            Self::Templates => Template::KIND,
            Self::Commands => Command::KIND,
            Self::Instructions => Instruction::KIND,
            Self::Skills => Skill::KIND,
            Self::Profiles => Profile::KIND,
            Self::SubAgents => SubAgent::KIND,
            Self::Providers => ProviderDefinition::KIND,
            Self::Accounts => Account::KIND,
            Self::Models => Model::KIND,
            Self::McpServers => McpServer::KIND,
        }
    }
}

/// One item of a catalog. `catalog --json` prints these.
#[derive(Serialize)]
pub(crate) struct Listed {
    pub(crate) id: String,
    pub(crate) origin: String,
    replaced: Vec<String>,
    edited_by: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    default: bool,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Details {
    Tool {
        description: String,
        read_only: bool,
        locked: Option<String>,
    },
    Resource {
        name: String,
        description: String,
        mime: Option<String>,
        scopes: Vec<String>,
    },
    Template {
        description: String,
        input_schema: serde_json::Value,
        scopes: Vec<String>,
    },
    Command {
        description: String,
    },
    Instruction {
        text: String,
        session: Option<String>,
    },
    Skill {
        description: String,
        allowed_tools: Vec<String>,
        auto_invoke: bool,
        folder: Option<String>,
    },
    Profile {
        description: String,
        prompt: String,
        tools: Option<Vec<String>>,
        model: Option<String>,
        thinking: Option<Thinking>,
        temperature: Option<f64>,
        max_output_tokens: Option<u32>,
    },
    SubAgent {
        description: String,
        prompt: String,
        tools: Option<Vec<String>>,
        read_only: bool,
        model: Option<String>,
        thinking: Option<Thinking>,
        temperature: Option<f64>,
        max_output_tokens: Option<u32>,
    },
    Provider {
        description: String,
        active: bool,
        wire: Wire,
        base_url: Option<String>,
        key_variable: Option<String>,
        models: Vec<String>,
    },
    Account {
        provider: String,
        name: String,
        active: bool,
        key_variable: Option<String>,
        models: Vec<String>,
    },
    Model {
        title: Option<String>,
        enabled: bool,
        context_window: Option<u64>,
        output_limit: Option<u32>,
        capabilities: Option<Vec<String>>,
        prices: Option<Prices>,
    },
    Server {
        status: String,
        reason: Option<String>,
        command: Option<String>,
        url: Option<String>,
    },
}

#[derive(Serialize)]
struct Prices {
    input: f64,
    output: f64,
}

impl Listed {
    /// What it is, in words.
    pub(crate) fn about(&self) -> &str {
        match &self.details {
            Details::Tool { description, .. }
            | Details::Resource { description, .. }
            | Details::Template { description, .. }
            | Details::Command { description }
            | Details::Skill { description, .. }
            | Details::Profile { description, .. }
            | Details::SubAgent { description, .. }
            | Details::Provider { description, .. } => description,
            Details::Instruction { text, .. } => text,
            Details::Account { .. } => "",
            Details::Model { title, .. } => title.as_deref().unwrap_or_default(),
            Details::Server { command, url, .. } => command.as_deref().or(url.as_deref()).unwrap_or_default(),
        }
    }

    /// Its state and its past, a few words each.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let mut remarks: Vec<String> = Vec::new();
        if self.default {
            remarks.push("default".into());
        }
        match &self.details {
            Details::Tool { locked: Some(reason), .. } => remarks.push(format!("locked: {reason}")),
            Details::Model { enabled: false, .. } => remarks.push("disabled".into()),
            Details::Provider { active, key_variable, .. } | Details::Account { active, key_variable, .. } => {
                remarks.push(if *active { "active" } else { "inactive" }.into());
                if let Some(variable) = key_variable.as_ref().filter(|_| !active) {
                    remarks.push(format!("key from {variable}"));
                }
            }
            Details::Server { status, reason, .. } => {
                remarks.push(status.clone());
                if let Some(reason) = reason {
                    remarks.push(reason.clone());
                }
            }
            _ => {}
        }
        if !self.replaced.is_empty() {
            remarks.push(format!("replaces {}", self.replaced.join(", ")));
        }
        if !self.edited_by.is_empty() {
            remarks.push(format!("edited by {}", self.edited_by.join(", ")));
        }
        remarks
    }
}

pub(crate) fn items(agent: &Agent, kind: Kind) -> Vec<Listed> {
    match kind {
        Kind::Tools => entries(agent, tool),
        Kind::Resources => entries(agent, resource),
        Kind::Templates => entries(agent, template),
        Kind::Commands => entries(agent, command),
        Kind::Instructions => entries(agent, instruction),
        Kind::Skills => entries(agent, skill),
        Kind::Profiles => entries(agent, profile),
        Kind::SubAgents => entries(agent, sub_agent),
        Kind::Providers => entries(agent, |item| provider(agent, item)),
        Kind::Accounts => entries(agent, |item| account(agent, item)),
        Kind::Models => entries(agent, model),
        Kind::McpServers => entries(agent, |item| server(agent, item)),
    }
}

fn entries<T: Item>(agent: &Agent, details: impl Fn(&T) -> Details) -> Vec<Listed> {
    let catalog = agent.catalog::<T>();
    let names = |origins: &[Origin]| origins.iter().map(Origin::to_string).collect();
    let listed = catalog.entries().map(|entry| Listed {
        id: entry.item().id().to_owned(),
        origin: entry.origin().to_string(),
        replaced: names(entry.replaced()),
        edited_by: names(entry.edited_by()),
        default: catalog.default_item().is_some_and(|default| default.id() == entry.item().id()),
        details: details(entry.item()),
    });
    listed.collect()
}

fn tool(tool: &ToolDefinition) -> Details {
    Details::Tool {
        description: tool.description().into(),
        read_only: tool.is_read_only(),
        locked: tool.locked().map(String::from),
    }
}

fn resource(resource: &Resource) -> Details {
    Details::Resource {
        name: resource.name().into(),
        description: resource.description().into(),
        mime: resource.mime().map(String::from),
        scopes: resource.scopes().to_vec(),
    }
}

fn template(template: &Template) -> Details {
    Details::Template {
        description: template.description().into(),
        input_schema: template.input_schema().clone(),
        scopes: template.scopes().to_vec(),
    }
}

fn command(command: &Command) -> Details {
    Details::Command { description: command.description().into() }
}

fn instruction(instruction: &Instruction) -> Details {
    Details::Instruction { text: instruction.text().into(), session: instruction.session().map(String::from) }
}

fn skill(skill: &Skill) -> Details {
    Details::Skill {
        description: skill.description().into(),
        allowed_tools: skill.allowed_tools().to_vec(),
        auto_invoke: skill.is_auto_invoked(),
        folder: skill.folder().map(|path| path.to_string_lossy().into()),
    }
}

fn profile(profile: &Profile) -> Details {
    Details::Profile {
        description: profile.description().into(),
        prompt: profile.prompt().into(),
        tools: profile.tools().map(<[String]>::to_vec),
        model: profile.model().map(String::from),
        thinking: profile.thinking(),
        temperature: profile.temperature(),
        max_output_tokens: profile.max_output_tokens(),
    }
}

fn sub_agent(sub_agent: &SubAgent) -> Details {
    Details::SubAgent {
        description: sub_agent.description().into(),
        prompt: sub_agent.prompt().into(),
        tools: sub_agent.tools().map(<[String]>::to_vec),
        read_only: sub_agent.is_read_only(),
        model: sub_agent.model().map(String::from),
        thinking: sub_agent.thinking(),
        temperature: sub_agent.temperature(),
        max_output_tokens: sub_agent.max_output_tokens(),
    }
}

fn provider(agent: &Agent, provider: &ProviderDefinition) -> Details {
    let credential = agent.core().view().active_accounts.get(provider.key()).map(|account| account.credential());
    Details::Provider {
        description: provider.description().into(),
        active: agent.core().has_key(credential.as_ref().unwrap_or(provider.credential())),
        wire: provider.wire(),
        base_url: provider.base_url().map(address),
        key_variable: variable(provider.credential()),
        models: model_names(provider.models()),
    }
}

fn account(agent: &Agent, account: &Account) -> Details {
    let view = agent.core().view();
    Details::Account {
        provider: account.provider().into(),
        name: account.name().into(),
        active: view.active_accounts.get(account.provider()).is_some_and(|active| active.name() == account.name()),
        key_variable: variable(&account.credential()),
        models: model_names(account.models()),
    }
}

fn model(model: &Model) -> Details {
    Details::Model {
        title: model.title().map(String::from),
        enabled: model.is_enabled(),
        context_window: model.context_window(),
        output_limit: model.output_limit(),
        capabilities: model.capabilities().map(<[String]>::to_vec),
        prices: model.prices().map(|prices| Prices { input: prices.input(), output: prices.output() }),
    }
}

fn server(agent: &Agent, server: &McpServer) -> Details {
    let (status, reason) = match agent.server_status(server.name()) {
        ServerStatus::Failed(reason) => ("failed".to_owned(), Some(reason)),
        status => (status.to_string(), None),
    };
    Details::Server { status, reason, command: server.command().map(String::from), url: server.url().map(address) }
}

fn model_names(models: &[Model]) -> Vec<String> {
    models.iter().map(|model| model.name().to_owned()).collect()
}

fn variable(credential: &Credential) -> Option<String> {
    if let Credential::Env(name) = credential { Some(name.clone()) } else { None }
}

/// An address without the user, password and query.
fn address(url: &str) -> String {
    url::Url::parse(url).map_or("(not a URL)".into(), |url| url.origin().ascii_serialization() + url.path())
}
