//! Runs command lines with bash.

mod builtins;
mod line;
mod tail;
mod word;

use std::time::Duration;

use helve::Program;
use helve::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tail::Tail;

helve::manual!();

/// Runs command lines with bash, with the operator's own rights.
#[extension]
pub struct Shell {
    config: Config,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Config {
    /// Whether the model gets a shell. It is no sandbox.
    active: bool,
    /// How many seconds a line may take.
    #[schemars(range(min = 1, max = 86_000))]
    seconds: u64,
    /// How many bytes from the end of its output are in the result.
    #[schemars(range(min = 100, max = 10_000_000))]
    output_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { active: false, seconds: 600, output_bytes: 30_000 }
    }
}

#[extension]
impl Shell {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        if !cx.config().active {
            return Err(cx.not_set_up(r#"it is off; put {"active": true} in config/ext/shell/config.json"#));
        }
        Ok(Self { config: cx.config().clone() })
    }

    /// Runs a command line with bash in the working folder, and gives the end of its output.
    ///
    /// It has no input. Nothing lasts from one call to the next: no `cd`, no variable and no background job.
    #[tool(
        approval(preview = shown, covers = commands),
        hints(destructive, open_world),
        needs(program = "bash"),
        timeout = "24h",
        label = "$ {command}",
        folded = ["ran {n} command", "ran {n} commands"],
        guidelines = ["In `shell`, write plain commands. A line with `$`, a redirection to a file or an assignment makes the user approve it."],
    )]
    async fn shell(
        &self,
        /// Such as `cargo test parser`.
        #[arg(min_len = 1, max_len = 100_000)]
        command: &str,
        call: &Call,
    ) -> Result<Output> {
        let tail = Tail::new(self.config.output_bytes);
        let (kept, caller) = (tail.clone(), call.clone());
        // `-p` keeps functions, options and start-up files in the environment from changing what a line means. The
        // outer shell joins both streams, so that their lines keep their order.
        let program = Program::new("bash")
            .args(["-p", "-c", r#"exec bash -p -c -- "$1" 2>&1"#, "bash", command])
            .output_limit(0)
            .on_line(move |line| {
                if kept.push(line) {
                    caller.partial(format!("{line}\n"));
                }
            });
        let seconds = self.config.seconds;
        let ending = match tokio::time::timeout(Duration::from_secs(seconds), call.run_program(program)).await {
            Ok(ended) => match ended?.status() {
                status if status.success() => return Ok(Output::text(tail.text())),
                status => Output::error(format_args!("{}[{status}]", tail.text())),
            },
            Err(_) => Output::error(format_args!("{}[stopped after {seconds} s, the shell's time limit]", tail.text()))
                .with_failure(helve::Failure::TimedOut),
        };
        Ok(ending)
    }

    /// A template would shorten it.
    fn shown(command: &str) -> String {
        command.to_owned()
    }

    fn commands(command: &str) -> Vec<String> {
        line::commands(command)
    }
}
