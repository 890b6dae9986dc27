//! The catalogs as the command line and the console show them.

use helve::ToolDefinition;
use helve::catalog::{
    Account, Command, Credential, Instruction, Item, McpServer, Model, Origin, Profile, ProviderDefinition,
    ServerStatus, Skill, SubAgent,
};
use serde_json::{Value, json};

use crate::Agent;

#[derive(Clone, Copy)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Kind {
    Tools,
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
    pub(crate) const ALL: [(&str, Self); 10] = [
        (ToolDefinition::KIND, Self::Tools),
        (Command::KIND, Self::Commands),
        (Instruction::KIND, Self::Instructions),
        (Skill::KIND, Self::Skills),
        (Profile::KIND, Self::Profiles),
        (SubAgent::KIND, Self::SubAgents),
        (ProviderDefinition::KIND, Self::Providers),
        (Account::KIND, Self::Accounts),
        (Model::KIND, Self::Models),
        (McpServer::KIND, Self::McpServers),
    ];
}

/// Credentials, headers, environments and arguments are left out, as any of them may hold a key.
pub(crate) fn items(agent: &Agent, kind: Kind) -> Vec<Value> {
    let names = |models: &[Model]| models.iter().map(|model| model.name().to_owned()).collect::<Vec<_>>();
    let accounts = &agent.core().view().active_accounts;
    let is_active = |account: &Account| accounts.get(account.provider()).is_some_and(|it| it.name() == account.name());
    let has_key = |provider: &ProviderDefinition| {
        let credential = accounts.get(provider.key()).map(|account| account.credential());
        agent.core().key(credential.as_ref().unwrap_or(provider.credential())).is_ok()
    };
    match kind {
        Kind::Tools => entries(
            agent,
            |tool: &ToolDefinition| json!({ "description": tool.description(), "read_only": tool.is_read_only(), "locked": tool.locked() }),
        ),
        Kind::Commands => entries(agent, |command: &Command| json!({ "description": command.description() })),
        Kind::Instructions => entries(agent, |it: &Instruction| json!({ "text": it.text(), "session": it.session() })),
        Kind::Skills => entries(agent, |skill: &Skill| {
            json!({ "description": skill.description(), "allowed_tools": skill.allowed_tools(),
                    "auto_invoke": skill.is_auto_invoked(), "folder": skill.folder().map(|path| path.to_string_lossy()) })
        }),
        Kind::Profiles => entries(agent, |profile: &Profile| {
            json!({ "description": profile.description(), "prompt": profile.prompt(), "tools": profile.tools(),
                    "model": profile.model(), "thinking": profile.thinking() })
        }),
        Kind::SubAgents => entries(agent, |child: &SubAgent| {
            json!({ "description": child.description(), "prompt": child.prompt(), "tools": child.tools(),
                    "read_only": child.is_read_only(), "thinking": child.thinking() })
        }),
        Kind::Providers => entries(agent, |provider: &ProviderDefinition| {
            json!({ "description": provider.description(), "active": has_key(provider),
                    "wire": provider.wire(), "base_url": provider.base_url().map(address),
                    "key_variable": variable(provider.credential()), "models": names(provider.models()) })
        }),
        Kind::Accounts => entries(agent, |account: &Account| {
            json!({ "provider": account.provider(), "name": account.name(), "active": is_active(account),
                    "key_variable": variable(&account.credential()), "models": names(account.models()) })
        }),
        Kind::Models => entries(agent, |model: &Model| {
            let prices = model.prices().map(|prices| json!({ "input": prices.input(), "output": prices.output() }));
            json!({ "title": model.title(), "enabled": model.is_enabled(), "context_window": model.context_window(),
                    "output_limit": model.output_limit(), "capabilities": model.capabilities(), "prices": prices })
        }),
        Kind::McpServers => entries(agent, |server: &McpServer| {
            let (status, reason) = match agent.server_status(server.name()) {
                ServerStatus::Failed(reason) => ("failed".to_owned(), Some(reason)),
                status => (status.to_string(), None),
            };
            json!({ "status": status, "reason": reason, "command": server.command(), "url": server.url().map(address) })
        }),
    }
}

fn entries<T: Item>(agent: &Agent, particulars: impl Fn(&T) -> Value) -> Vec<Value> {
    let catalog = agent.catalog::<T>();
    let names = |origins: &[Origin]| origins.iter().map(Origin::to_string).collect::<Vec<_>>();
    let described = catalog.entries().map(|entry| {
        let id = entry.item().id();
        let mut item = json!({ "id": id, "origin": entry.origin().to_string(),
                               "replaced": names(entry.replaced()), "edited_by": names(entry.edited_by()) });
        if catalog.default_item().is_some_and(|default| default.id() == id) {
            item["default"] = true.into();
        }
        if let (Value::Object(item), Value::Object(particulars)) = (&mut item, particulars(entry.item())) {
            item.extend(particulars);
        }
        item
    });
    described.collect()
}

fn variable(credential: &Credential) -> Option<&str> {
    if let Credential::Env(name) = credential { Some(name) } else { None }
}

/// An address without the user, password and query.
fn address(url: &str) -> String {
    url::Url::parse(url).map_or("(not a URL)".into(), |url| url.origin().ascii_serialization() + url.path())
}

/// An item in words.
pub(crate) struct Row {
    pub(crate) id: String,
    pub(crate) origin: String,
    pub(crate) about: String,
    pub(crate) remarks: Vec<String>,
}

impl Row {
    pub(crate) fn of(item: &Value) -> Self {
        let text = |key: &str| item[key].as_str().filter(|text| !text.is_empty());
        let listed = |key: &str, verb: &str| {
            let origins: Vec<&str> = item[key].as_array()?.iter().filter_map(Value::as_str).collect();
            (!origins.is_empty()).then(|| format!("{verb} {}", origins.join(", ")))
        };
        let when = |key: &str, value: bool, word: &str| (item[key] == value).then(|| word.to_owned());
        let remarks = [
            when("default", true, "default"),
            when("enabled", false, "disabled"),
            when("active", true, "active"),
            when("active", false, "inactive"),
            text("key_variable").filter(|_| item["active"] == false).map(|name| format!("key from {name}")),
            text("status").map(str::to_owned),
            text("reason").map(str::to_owned),
            text("locked").map(|reason| format!("locked: {reason}")),
            listed("replaced", "replaces"),
            listed("edited_by", "edited by"),
        ];
        let about = ["description", "text", "title", "command", "url"].into_iter().find_map(text);
        let [id, origin, about] = [text("id"), text("origin"), about].map(|text| text.unwrap_or_default().to_owned());
        Self { id, origin, about, remarks: remarks.into_iter().flatten().collect() }
    }
}
