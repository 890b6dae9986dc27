//! Runs a project's tests.

use std::path::PathBuf;

use helve::Program;
use helve::prelude::*;
use helve::settings::CommandLine;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

helve::manual!();

/// Runs the project's tests with the command that the operator configured.
#[extension]
pub struct TestRunner {
    program: String,
    args: Vec<String>,
    config: Config,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Config {
    /// The program and its arguments, such as `["cargo", "test"]`. Without it the extension is inactive.
    command: Option<CommandLine>,
    /// Where to run it, relative to the working folder.
    folder: PathBuf,
    /// Which runs need approval.
    ask: Ask,
    /// How many lines from the end of each output stream are in the result.
    #[schemars(range(min = 1, max = 1000))]
    tail_lines: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { command: None, folder: ".".into(), ask: Ask::Always, tail_lines: 100 }
    }
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Ask {
    /// Every run.
    Always,
    /// Runs in which the model adds a filter to the command.
    WithFilter,
    /// None.
    Never,
}

#[extension]
impl TestRunner {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        let Some([program, args @ ..]) = cx.config().command.as_deref() else {
            return Err(cx.not_set_up(
                r#"no test command is set; put {"command": ["cargo", "test"]} or the like in config/ext/test-runner/config.json"#,
            ));
        };
        Ok(Self { program: program.clone(), args: args.to_vec(), config: cx.config().clone() })
    }

    /// Runs the project's tests, and gives the end of their output.
    #[tool(
        timeout = "30m",
        label = "Running tests",
        folded = ["made {n} test run", "made {n} test runs"],
        approval(preview = describe, filter = decide),
    )]
    async fn run_tests(
        &self,
        /// The name or path of the tests to run. Leave it out to run all.
        // The first character keeps it from being read as an option.
        #[arg(pattern = "^[A-Za-z0-9_][A-Za-z0-9_:./ -]*$", max_len = 200)]
        filter: Option<String>,
        call: &Call,
    ) -> Result<Output> {
        let reporter = call.clone();
        let program = Program::new(&self.program)
            .args(self.args.iter().chain(&filter))
            .current_dir(&self.config.folder)
            .on_line(move |line| reporter.progress(line));
        // Cancelling drops this future, which kills the program and all that it started.
        let ended = call.run_program(program).await?;

        let passed = ended.status().success();
        let verdict =
            if passed { "The tests passed.".into() } else { format!("The tests failed ({}).", ended.status()) };
        let report = verdict
            + &self.tail("stdout", ended.stdout(), ended.stdout_omitted())
            + &self.tail("stderr", ended.stderr(), ended.stderr_omitted());
        Ok(if passed { Output::text(report) } else { Output::error(report) })
    }

    fn describe(&self, args: &Args) -> String {
        let configured = [&self.program].into_iter().chain(&self.args).map(String::as_str);
        let words: Vec<_> = configured.chain(filter_in(args)).collect();
        format!("Run {words:?} in {}", self.config.folder.display())
    }

    fn decide(&self, args: &Args) -> Decision {
        match (self.config.ask, filter_in(args)) {
            (Ask::Always, _) | (Ask::WithFilter, Some(_)) => Decision::Ask,
            (Ask::Never, _) | (Ask::WithFilter, None) => Decision::Run,
        }
    }

    /// Test programs put their summary last, so it is the start that gets cut.
    fn tail(&self, stream: &str, text: &str, omitted: u64) -> String {
        let lines: Vec<_> = text.lines().collect();
        let cut = lines.len().saturating_sub(self.config.tail_lines);
        let kept = lines[cut..].join("\n");
        match (lines.len(), cut) {
            (0, _) => String::new(),
            (_, 0) if omitted > 0 => format!("\n\n{stream}, without its first {omitted} bytes:\n{kept}"),
            (_, 0) => format!("\n\n{stream}:\n{kept}"),
            _ => format!("\n\n{stream}, last {} lines:\n{kept}", self.config.tail_lines),
        }
    }
}

fn filter_in(args: &Args) -> Option<&str> {
    args.get("filter")?.as_str()
}
