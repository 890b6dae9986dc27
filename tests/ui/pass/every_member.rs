//! Every member and key, under the strictest lints.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unused, unused_qualifications, unused_results, rust_2018_idioms, unreachable_pub)]

use std::sync::Arc;

use helve::prelude::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    greeting: String,
}

/// Has one of everything.
#[extension(name = "all", provides = ["a", "b"], requires = ["c"], required)]
pub struct Everything(String);

#[extension]
impl Everything {
    const MOST: u32 = 9;

    #[create]
    async fn new(cx: Context<Config>) -> Result<Self> {
        Ok(Self(cx.config().greeting.clone()))
    }

    #[connect]
    fn connect(_: &Context<Config>) -> Connection {
        Connection::ok("fine")
    }

    /// Has every key.
    #[tool(
        name = "every-key",
        title = "Every key",
        destructive,
        concurrent = is_small,
        exclusive,
        self_asking,
        replaces,
        timeout = "1m 30s",
        label = "{{ {n} }}",
        folded = ["did {n} thing", "did {n} things"],
        snippet = "Does things",
        guidelines = ["One.", "Two."],
        group = "Things",
        needs(secret = "a", secret = "b", program = "git", feature = "net"),
        scopes = ["things:write", "https://example.com/auth/things.all", "!#[]~"],
        approval(preview = describe, filter = self::free_filter, expires = "2h", approver = "owner"),
    )]
    async fn keys<'a>(&'a self, #[arg(min = -1, max = Self::MOST, default = 2)] n: i64, _: &Call) -> &'a str {
        &self.0[..n as usize]
    }

    #[prompt]
    fn prompt(&self) -> &str {
        &self.0
    }

    #[hook(tool = "every-*")]
    async fn guard(self: Arc<Self>, _event: &mut BeforeTool) -> Result<()> {
        Ok(())
    }

    #[hook(guard, tool = "every-*")]
    fn scrub(&self, _event: &mut AfterTool) {}

    #[hook]
    fn watch(self: &Arc<Self>, _event: &AfterTool) {}

    #[command(name = "say-it")]
    async fn say(&self, _session: &Session, text: &str) -> std::io::Result<String> {
        Ok(text.to_owned())
    }

    #[transform]
    fn tune(&self, _tools: &mut Editor<ToolDefinition>) {}

    #[contribute]
    async fn more(&self) -> Result<Contribution, String> {
        Ok(Contribution::new())
    }

    #[start]
    #[stop]
    async fn either(self: Arc<Self>) {}

    #[start]
    fn once() {}

    fn is_small(args: &Args) -> bool {
        args.is_empty()
    }
}

impl Everything {
    fn describe(&self, _: &Args, _: &Call) -> Result<String> {
        Ok(self.0.clone())
    }
}

fn free_filter(_: &Args) -> Decision {
    Decision::Ask
}

/// Needs nothing.
#[extension]
struct Unit;

/// Is a tool and a command.
#[command]
#[tool(approval(filter = free_filter))]
fn both(
    /// Anything.
    text: &str,
) -> &str {
    text
}

#[hook(guard)]
fn screen(_event: &mut Input) {}

#[prompt]
fn maybe() -> Option<String> {
    None
}

#[connect]
async fn connect() -> Result<Connection> {
    Ok(Connection::ok("fine"))
}

#[helve::stop]
fn goodbye() {}

fn main() {}
