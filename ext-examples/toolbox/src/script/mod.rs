//! The `script` tool: Rhai, with no way out and a limit on everything.

mod memory;
mod sandbox;
mod sizes;
mod watchdog;

use std::num::NonZero;

use helve::{Call, Label, Output, Result, ToolDefinition};
use serde_json::Value;
use tokio::sync::Semaphore;

/// Rhai walks values recursively, and a script can nest them as deeply as its limits on size allow.
/// The stack is reserved, not used, unless it does.
const STACK_BYTES: usize = 512 << 20;

/// Each script has its own limit on memory, so their number needs one too. Others wait.
static PLACES: Semaphore = Semaphore::const_new(8);

const DESCRIPTION: &str = "Runs a Rhai script and gives the value of its last expression. Rhai reads like Rust without \
    types: `let total = 0; for row in input { total += row.n; } total`. Objects are written #{ a: 1 }, and dividing \
    two integers gives an integer. There are no files, no network and no printing.";

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Limits {
    /// The longest script, in bytes.
    script_bytes: NonZero<usize>,
    /// How long a script may run, in milliseconds.
    script_millis: NonZero<u64>,
    /// How much memory one script may take, in MiB.
    script_memory_mib: NonZero<usize>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            script_bytes: const { NonZero::new(8 << 10).unwrap() },
            script_millis: const { NonZero::new(8000).unwrap() },
            script_memory_mib: const { NonZero::new(256).unwrap() },
        }
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Script {
    /// The script.
    source: String,
    /// The value of the variable `input`.
    #[serde(default)]
    input: Value,
}

pub fn tool(limits: Limits) -> ToolDefinition {
    ToolDefinition::new("script", DESCRIPTION, move |script: Script, call| run(script, limits, call))
        .with_title("Script")
        .with_label(Label::new("Running a script").with_folded("ran {n} script", "ran {n} scripts"))
        .with_group("script")
        .with_read_only(true)
}

async fn run(script: Script, limits: Limits, call: Call) -> Result<Output> {
    let length = script.source.len();
    let most = limits.script_bytes.get();
    if length > most {
        return Err(format!("the script has {length} bytes, and the limit is {most} (`script_bytes`)").into());
    }
    let place = PLACES.acquire().await?;
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let thread = std::thread::Builder::new().name("script".to_owned()).stack_size(STACK_BYTES);
    let started = thread.spawn(move || {
        let _ = sender.send(sandbox::evaluate(&script.source, &script.input, watchdog::Watchdog::start(limits, call)));
        drop(place);
    });
    started.map_err(|error| {
        let advice = "raise the process's limit on memory (`ulimit -d`, `ulimit -v`) or on threads";
        format!("a script needs a thread with {} MiB of stack reserved for it ({error}); {advice}", STACK_BYTES >> 20)
    })?;
    Ok(Output::json(&receiver.await.map_err(|_| "the script engine panicked")??))
}
