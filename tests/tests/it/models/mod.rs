//! Models: against the vendors' strict mocks, against scripted streams, and with providers of a user's own.

mod attachments;
mod budgets;
mod conversations;
mod failures;
mod keys;
mod lessons;
mod lookups;
mod replay;
mod sampling;
mod stored;
mod streams;
mod typed_output;
mod windows;

use std::collections::VecDeque;

use helve::prelude::*;
use helve_runtime::Event;
use helve_runtime::testing::{Run, TestAgent, TestAgentBuilder};
use helve_vendors::{KEY, Mock, RefusalKind, Seen, Turn, Vendor};
use serde_json::{Value, json};

/// Has no tools.
#[extension(name = "no-tools")]
pub struct NoTools;

#[extension]
impl NoTools {}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Outline {
    Circle { radius: u32 },
    Square { side: u32 },
}

/// Tools whose arguments and results are awkward for one vendor or another.
#[extension(name = "awkward")]
pub struct Awkward;

#[extension]
impl Awkward {
    /// Adds two integers.
    #[tool(read_only, concurrent)]
    async fn add(&self, a: i64, b: i64) -> String {
        format!("sum {}", a + b)
    }

    /// Returns a lot of text.
    #[tool(read_only, concurrent)]
    async fn long(&self, bytes: usize) -> String {
        (0..bytes / 10).map(|line| format!("line {:04}\n", line % 10_000)).collect()
    }

    /// Returns a picture.
    #[tool(read_only)]
    async fn draw(&self, side: u32) -> Output {
        match side {
            0 => Output::text("drawn").with_image("image/svg+xml", *b"<svg/>"),
            1 => Output::text("drawn").with_image("image/png", *b"not a picture"),
            2 => Output::text("drawn").with_image("image/jpeg", helve_vendors::png(2, 2)),
            _ => Output::text("drawn").with_image("image/png", helve_vendors::png(side, side)),
        }
    }

    /// Measures a shape.
    #[tool(read_only)]
    async fn measure(&self, outline: Outline) -> u32 {
        match outline {
            Outline::Circle { radius } => 2 * radius,
            Outline::Square { side } => side,
        }
    }

    /// Fails.
    #[tool(read_only)]
    async fn fail(&self) -> Result<()> {
        Err("it broke".into())
    }

    /// Waits until it is cancelled.
    #[tool(read_only)]
    async fn wait(&self) {
        std::future::pending::<()>().await;
    }

    #[contribute]
    fn imported(&self) -> Contribution {
        let nested = json!({"type": "object", "properties": {"@type": {"type": "string"}}});
        let properties = json!({"$top": {"type": "integer"}, "_top": {"type": "integer"}, "filter": nested});
        let schema = json!({"type": "object", "properties": properties, "required": ["$top"]});
        let query = ToolDefinition::raw("query", "Asks a service.", schema, |args, _| async { Ok(Value::from(args)) });
        Contribution::new().tool(query.with_read_only(true))
    }
}

/// The built-in provider that speaks to a vendor.
fn provider_of(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Anthropic => "anthropic",
        Vendor::Responses => "openai",
        Vendor::Gemini => "gemini",
        Vendor::Ollama => "ollama",
        Vendor::OpenRouter => "openrouter",
        Vendor::Groq => "groq",
        Vendor::DeepSeek => "deepseek",
        Vendor::Mistral => "mistral",
        Vendor::Xai => "xai",
        Vendor::LlamaCpp => "llama-cpp",
        Vendor::OpenAiChat | Vendor::GeminiChat | Vendor::Vllm => "openai-compatible",
    }
}

fn with_keys(agent: TestAgentBuilder) -> TestAgentBuilder {
    let names = ["OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER", "GROQ", "DEEPSEEK", "MISTRAL", "XAI"];
    agent.host(|host| names.into_iter().fold(host, |host, name| host.env(format!("{name}_API_KEY"), KEY)))
}

/// An agent with no tools yet, which uses one of a mock's models through its vendor's built-in provider.
fn at(vendor: Vendor, mock: &Mock, model: &str) -> TestAgentBuilder {
    let (model, url) = (format!("{}/{model}", provider_of(vendor)), mock.url());
    with_keys(TestAgent::builder().extension::<NoTools>()).agent(|agent| agent.model(model).base_url(url))
}

/// A script of these turns. It also writes whatever summary it is asked for.
fn saying(turns: impl IntoIterator<Item = Turn>) -> impl FnMut(&Seen) -> Turn + Send + 'static {
    let mut turns: VecDeque<Turn> = turns.into_iter().collect();
    move |seen| {
        if is_for_a_summary(seen) {
            return Turn::say("They talked.");
        }
        turns.pop_front().unwrap_or_else(|| Turn::say("done"))
    }
}

fn is_for_a_summary(seen: &Seen) -> bool {
    seen.system.starts_with("Summarise")
}

/// The bodies of the requests for a reply.
fn bodies(mock: &Mock) -> Vec<Value> {
    let requests = mock.requests().into_iter().filter(|it| it.method == "POST" && it.path != "/api/show");
    requests.map(|request| request.body).collect()
}

fn last_body(mock: &Mock) -> Value {
    bodies(mock).pop().unwrap()
}

/// The rules that requests for a reply broke.
fn broken_rules(mock: &Mock) -> Vec<&'static str> {
    mock.refusals().iter().filter(|it| it.kind != RefusalKind::NoRoute).map(|refusal| refusal.rule).collect()
}

fn notices(run: &Run) -> Vec<&str> {
    let notices = run.events().iter().filter_map(|event| match event {
        Event::Notice { text, .. } => Some(text.as_str()),
        _ => None,
    });
    notices.collect()
}

fn streamed(run: &Run) -> (String, String) {
    let (mut thinking, mut said) = (String::new(), String::new());
    for event in run.events() {
        match event {
            Event::Thinking { text, .. } => thinking += text,
            Event::Text { text, .. } => said += text,
            _ => {}
        }
    }
    (thinking, said)
}

fn usage_of(run: &Run) -> helve::model::Usage {
    let Some(Event::RunEnd { usage, .. }) = run.events().last() else { panic!("the run has no end") };
    *usage
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in {text}");
}
