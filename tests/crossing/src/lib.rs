//! An extension with one of all that can cross to a child.

use std::sync::Mutex;

use helve::catalog::{Skill, SubAgent};
use helve::events::{AfterTool, BeforeModel, BeforeRun, Input, RunEnd};
use helve::prelude::*;
use helve::{Connection, Editor, Live, Registration, Timing, ToolDefinition};
use serde_json::json;

/// Has a bit of everything.
#[extension(name = "crossing")]
pub struct Crossing {
    handle: Handle,
    config: Live<Config>,
    registered: Mutex<Option<Registration>>,
}

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Config {
    /// What it says.
    word: String,
    /// Whether to contribute what can't cross.
    has_api: bool,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Portions {
    people: u8,
}

#[extension]
impl Crossing {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        if cx.config().word == "unset" {
            return Err(cx.not_set_up("set a word"));
        }
        Ok(Self { handle: cx.handle(), config: cx.live_config(), registered: Mutex::default() })
    }

    #[connect]
    fn connect(cx: Context<Config>) -> Connection {
        Connection::ok(format!("reached {}", cx.config().word)).with_item("room", "1", "Hall")
    }

    #[contribute]
    fn more(&self) -> Contribution {
        let all =
            Contribution::new().item(SubAgent::new("scout", "Scouts.", "Look.")).file_tools([helve::FileTool::Read]);
        let all = all.transform(|tools: &mut Editor<ToolDefinition>| {
            tools.update("read", |tool| tool.with_description("Reads, reworded."));
            tools.remove("unwanted");
            Ok(())
        });
        if self.config.get().has_api { all.api("number", 7_u8) } else { all }
    }

    #[prompt]
    fn section(&self) -> String {
        format!("The word is {}.", self.config.get().word)
    }

    /// Gives its word and its process.
    #[tool(read_only)]
    fn word(&self) -> String {
        println!("This is no message.");
        format!("{} {}", self.config.get().word, std::process::id())
    }

    /// Is removed.
    #[tool(read_only)]
    fn unwanted(&self) {}

    /// Panics.
    #[tool(read_only)]
    fn boom(&self) {
        panic!("as planned");
    }

    /// Copies a file.
    #[tool(approval(preview = "Copy {from}", filter = unless_small))]
    fn copy(&self, from: ReadPath, to: WritePath) -> Result<()> {
        Ok(to.write(from.read_text()?.as_bytes())?)
    }

    fn unless_small(&self, from: &ReadPath) -> Result<Decision> {
        Ok(if from.read_text()?.len() < 5 { Decision::Run } else { Decision::Ask })
    }

    /// Asks the person, a tool and a sub-agent.
    #[tool(read_only)]
    async fn ask_around(&self, call: &Call) -> Result<String> {
        call.partial("asking");
        let people = call.ui().form::<Portions>("How many?").await.map(|it| it.people);
        let word = call.call_tool("word", json!({})).await.to_text();
        Ok(format!(
            "{people:?} {} {}",
            word.split(' ').next().unwrap_or_default(),
            call.spawn_agent("scout", "Go").await?
        ))
    }

    /// Registers a skill, or takes it away.
    #[tool(read_only)]
    fn toggle(&self) -> Result<bool> {
        let mut registered = self.registered.lock().map_err(|_| "poisoned")?;
        match registered.take() {
            Some(earlier) => earlier.dispose(),
            None => *registered = Some(self.handle.register(Skill::new("late", "Late.", "Body"))?),
        }
        Ok(self.handle.catalog::<Skill>().get("late").is_some())
    }

    /// Delivers a message.
    #[tool(read_only)]
    async fn ring(&self) -> Result<String> {
        self.handle.deliver("Ring").await
    }

    /// One room.
    #[resource(uri = "rooms://{name}")]
    fn room(&self, #[arg(complete = rooms)] name: &str) -> Option<String> {
        (name == "hall").then(|| "A hall.".to_owned())
    }

    fn rooms(&self) -> Vec<String> {
        vec!["hall".into()]
    }

    /// Asks for a tour.
    #[template]
    fn tour(&self, room: &str) -> String {
        format!("Show me the {room}.")
    }

    /// Acts on the session.
    #[command]
    async fn note(&self, text: &str, session: &Session) -> String {
        session.append("note", text);
        session.set_active_tools(["word"]);
        session.send_user("A noted message", Timing::NextTurn);
        format!(
            "{:?} {:?} {}",
            session.entries("note").len(),
            session.active_tools().contains(&"boom".into()),
            session.participant()
        )
    }

    #[hook]
    fn input(&self, event: &mut Input) {
        event.set_text(event.text().replace("teh", "the"));
    }

    #[hook]
    fn before_run(&self, event: &mut BeforeRun) {
        event.system_prompt_mut().push_str(" Hooked.");
    }

    #[hook]
    fn before_model(&self, event: &mut BeforeModel) {
        event.edit(|request| request.with_temperature(0.25));
    }

    #[hook(tool = "read")]
    fn after_read(&self, event: &mut AfterTool) {
        event.set_output(Output::text(event.output().to_text().to_uppercase()));
    }

    #[hook]
    fn run_end(&self, event: &RunEnd) {
        event.session().append("ended", event.reply());
    }
}
