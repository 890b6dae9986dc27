//! Runs a project's tests.

mod filter;

use std::path::{Path, PathBuf};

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
    folder: PathBuf,
    working_dir: PathBuf,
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
        let working_dir = cx.handle().working_dir().to_owned();
        let folder = helve_setting_path::folder("folder", &cx.config().folder, &working_dir)?;
        let program = helve_setting_path::expand("command", Path::new(program), &folder)?.display().to_string();
        Ok(Self { program, args: args.to_vec(), folder, working_dir, config: cx.config().clone() })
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
            .current_dir(&self.folder)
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
        // Not judged at the start, as a build may make the folder later.
        if !self.folder.is_dir() {
            return Decision::Block(format!(
                "there is no folder {}; check the setting `folder`",
                self.folder.display()
            ));
        }
        if filter_in(args).is_some_and(|filter| filter::leads_outside(filter, &self.folder, &self.working_dir)) {
            return Decision::Block(
                "the filter leads out of the project; give a test's name, or a path inside it without `..`".into(),
            );
        }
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
