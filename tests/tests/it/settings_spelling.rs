//! A choice in a settings file is read as one in a tool's arguments is.

use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::disk::{assert_says, put};

#[derive(Clone, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
enum Pace {
    Slow,
    Fast,
}

#[derive(Clone, Deserialize, JsonSchema, Serialize)]
enum Unit {
    #[serde(rename = "mW")]
    Milliwatt,
    #[serde(rename = "MW")]
    Megawatt,
}

#[derive(Clone, Deserialize, JsonSchema, Serialize)]
#[serde(untagged)]
enum PaceOrName {
    Pace(Pace),
    Name(String),
}

#[derive(Clone, Deserialize, JsonSchema, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Motor {
    Electric { pace: Pace },
    Manual,
}

#[derive(Clone, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default)]
struct Config {
    paces: Vec<Pace>,
    motor: Option<Motor>,
    unit: Option<Unit>,
    label: Option<PaceOrName>,
    is_quiet: bool,
}

/// Shows its configuration.
#[extension(name = "spelling-pump")]
struct Pump(Config);

#[extension]
impl Pump {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        Ok(Self(cx.config().clone()))
    }

    /// Shows it.
    #[tool(read_only)]
    fn pump_config(&self) -> Config {
        self.0.clone()
    }

    /// Changes the pace.
    #[tool]
    fn pump_pace(&self, pace: Pace) -> String {
        json!(pace).to_string()
    }
}

struct Opened {
    agent: TestAgent,
    _folder: TempDir,
}

async fn open(file: &str, content: Value) -> Opened {
    let folder = tempfile::tempdir().unwrap();
    put(&folder, file, content.to_string());
    Opened { agent: TestAgent::builder().extension::<Pump>().folder(folder.path()).start().await, _folder: folder }
}

const CONFIG: &str = "config/ext/spelling-pump/config.json";

async fn config_from(content: Value) -> Value {
    let shown = open(CONFIG, content).await.agent.call("pump_config", "{}").await.to_text();
    serde_json::from_str(&shown).unwrap_or_else(|_| panic!("{shown}"))
}

#[tokio::test]
async fn the_mode_may_have_capitals_or_spaces() {
    for mode in ["Plan", "plan ", " PLAN\t"] {
        let opened = open("agent.json", json!({"mode": mode})).await;
        let output = opened.agent.call("pump_pace", json!({"pace": "slow"})).await;
        assert!(output.is_error(), "{mode:?}");
        assert_says(&output.to_text(), &["plan mode"]);
    }
}

#[tokio::test]
async fn so_may_an_argument() {
    let opened = open("agent.json", json!({})).await;
    assert_eq!(opened.agent.call("pump_pace", json!({"pace": "Slow "})).await.to_text(), r#""slow""#);
}

#[tokio::test]
async fn so_may_a_switch_in_the_capabilities() {
    let opened = open("capabilities.json", json!({"default": "Off "})).await;
    assert!(opened.agent.tools().get("pump_config").is_none());
}

#[tokio::test]
async fn so_may_choices_and_tags_at_any_depth_of_a_configuration() {
    let config = config_from(json!({"paces": ["FAST", " slow"], "motor": {"kind": "Electric", "pace": "Slow"}})).await;
    assert_eq!(config["paces"], json!(["fast", "slow"]));
    assert_eq!(config["motor"], json!({"kind": "electric", "pace": "slow"}));
}

#[tokio::test]
async fn a_flag_may_be_in_quotes() {
    assert_eq!(config_from(json!({"is_quiet": "True"})).await["is_quiet"], true);
}

#[tokio::test]
async fn text_that_fits_as_it_is_stays() {
    let config = config_from(json!({"label": "Fast ", "unit": "MW"})).await;
    assert_eq!([&config["label"], &config["unit"]], ["Fast ", "MW"]);
}

#[tokio::test]
async fn a_spelling_that_could_be_two_choices_is_refused() {
    let extensions = open(CONFIG, json!({"unit": "mw"})).await.agent.extensions();
    let pump = extensions.iter().find(|extension| extension.name() == "spelling-pump").unwrap();
    assert_says(pump.reason().unwrap(), &["config.json:1: `unit`", r#""mW", "MW""#]);
}
