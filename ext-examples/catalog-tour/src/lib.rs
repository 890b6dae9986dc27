//! One short use of each catalog.
//!
//! There are three ways into any of them: a `Contribution` for what lasts as long as the extension,
//! `Handle::register` for what comes and goes, and a transform for changing what is already there.

mod echo;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use helve::catalog::{
    Account, Credential, Instruction, McpServer, Model, Profile, ProviderDefinition, Skill, SubAgent,
};
use helve::prelude::*;
use helve::{Live, Namespace, Registration};
use schemars::JsonSchema;
use serde::Deserialize;

helve::manual!();

/// Shows one use of each of the agent's catalogs.
#[extension]
pub struct CatalogTour {
    config: Live<Config>,
    handle: Handle,
    pins: Mutex<HashMap<String, Registration>>,
}

#[derive(Deserialize, JsonSchema)]
struct Config {
    /// Switches the tour on. Until then it is inactive and changes nothing.
    #[serde(default)]
    active: bool,
    /// A language for the model to answer in. A change applies without re-creating the extension.
    language: Option<String>,
}

#[extension]
impl CatalogTour {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        if !cx.config().active {
            return Err(
                cx.not_set_up(r#"to take the tour, put {"active": true} in config/ext/catalog-tour/config.json"#)
            );
        }
        // Live settings: a change replays the transforms, and this instance stays.
        let config = cx.live_config();
        let handle = cx.handle();
        config.on_change(move |_| handle.reload());

        // Plugins: the folder is embedded in the binary, and its skill joins the catalog.
        cx.handle().load_plugin(helve::plugin!("plugin"))?;
        Ok(Self { config, handle: cx.handle(), pins: Mutex::default() })
    }

    /// Says where a tool came from and who has edited it.
    #[tool(read_only, concurrent)]
    fn tour_origin(
        &self,
        /// The tool's name.
        tool: &str,
    ) -> Result<String> {
        // Provenance: any catalog can be read as a snapshot.
        let tools = self.handle.catalog::<ToolDefinition>();
        let entry = tools.entry(tool).ok_or_else(|| format!("there is no tool `{tool}`"))?;
        let edits: String = entry.edited_by().iter().map(|editor| format!(", edited by {editor}")).collect();
        Ok(format!("from {}{edits}", entry.origin()))
    }

    // Tools: a transform sees those of every extension and MCP server.
    #[transform]
    fn mark_destructive(&self, tools: &mut Editor<ToolDefinition>) {
        let risky: Vec<_> =
            tools.list().filter(|tool| tool.is_destructive()).map(|tool| tool.name().to_owned()).collect();
        for name in risky {
            tools.update(&name, |tool| {
                let description = format!("{} Say what will be lost before you call this.", tool.description());
                tool.with_description(description)
            });
        }
    }

    // Instructions: this one follows the live settings.
    #[transform]
    fn language(&self, instructions: &mut Editor<Instruction>) {
        if let Some(language) = &self.config.get().language {
            instructions.add(Instruction::new(format!("Answer in {language}.")).with_key("tour-language"));
        }
    }

    // Commands: this one registers an instruction for one session, and disposes of the one before.
    /// Pins an instruction to this conversation. With no text, removes it.
    #[command]
    fn pin(&self, text: &str, session: &Session) -> Result<&'static str> {
        let mut pins = self.pins.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pin) = pins.remove(session.id()) {
            pin.dispose();
        }
        if text.trim().is_empty() {
            return Ok("Nothing is pinned.");
        }
        pins.insert(session.id().to_owned(), self.handle.register(Instruction::new(text).with_session(session.id()))?);
        Ok("Pinned.")
    }

    #[contribute]
    fn guidance(&self) -> Contribution {
        Contribution::new()
            // Skills: the description is always in the prompt, and the body loads on demand.
            .item(Skill::new("tour-haiku", "Use when asked for a haiku.", "Write three lines, and name a season."))
            // Profiles: a session that switches to this one has its prompt, and only its tools.
            .item(Profile::new("tour-guide").with_prompt("Explain where tools come from.").with_tools(["tour_*"]))
            // Sub-agents: the `spawn` tool offers this one.
            .item(
                SubAgent::new("tour-critic", "Finds the weak point of a plan.", "Name the one biggest risk.")
                    .with_read_only(true),
            )
            // MCP servers: this one is listed but switched off, so that the tour starts no program.
            .item(McpServer::stdio("tour-git", "mcp-server-git").with_enabled(false))
    }

    #[contribute]
    fn provider(&self) -> Contribution {
        Contribution::new()
            // Providers: one of our own, which needs no network.
            .item(ProviderDefinition::custom("tour", echo::Echo).with_models([Model::new("echo")]))
            // Accounts: the first has the provider's models, and the second a list of its own.
            .item(Account::new("tour", "visitor", Credential::None))
            .item(
                Account::new("tour", "member", Credential::None).with_models([Model::new("echo"), Model::new("shout")]),
            )
    }

    // Models: they come from providers, and a transform can edit them.
    #[transform]
    fn title(&self, models: &mut Editor<Model>) {
        models.update("tour/echo", |model| model.with_title("Echo"));
    }

    // Metadata: what a hook writes under a claimed namespace is summed up in `/context`.
    #[contribute]
    fn namespace(&self) -> Contribution {
        Contribution::new().namespace(Namespace::new("tour", |sizes| {
            let bytes: u64 = sizes.iter().filter_map(|size| size.as_u64()).sum();
            vec![("Tour results".into(), format!("{bytes} bytes"))]
        }))
    }

    #[hook(tool = "tour_*")]
    fn measure(&self, event: &mut AfterTool) {
        event.set_metadata("tour", event.output().to_text().len());
    }
}
