//! Packages that an agent builds and runs without linking them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::report::Report;
use super::template;
use crate::process;
use crate::workspace::{self, root};

/// The test programs that run again with their package dropped in.
const PACKAGES: [&str; 5] = ["crossing", "notes", "feeds", "sqlite", "test_runner"];
/// These take the instance itself, which only a linked extension has.
const OF_THE_SERVICE_API: &[&str] = &[
    "a_flood_of_long_items_is_one_short_message",
    "a_new_item_is_delivered_once_also_across_restarts",
    "delivery::",
    "news_that_cant_be_delivered_waits",
    "news_that_the_model_failed_to_answer_is_not_repeated",
    "of_two_agents_on_one_folder_one_delivers",
    "subscribing_needs_approval_and_can_be_undone",
    "version_1_is_read_and_a_later_one_is_left_alone",
    "agents_that_share_a_folder_lose_no_note",
    "results_say_which_limit_cut_them",
];
const PATIENCE: Duration = Duration::from_secs(900);

pub fn run(report: &mut Report) -> Result<()> {
    for tests in PACKAGES {
        report.check(&format!("the tests of {tests} pass with it dropped in"), || passes(tests));
    }
    let outside = tempfile::tempdir()?;
    let agent = Agent { program: outside.path().join("helve"), folder: outside.path().join("agent") };
    fs::copy(workspace::binary("helve")?, &agent.program)?;
    report.check("a generated package is dropped into a chat, edited, broken and mended", || {
        lives(&agent, outside.path())
    });
    report.check("unchanged, it starts without cargo", || {
        let said = process::run(agent.command().env("PATH", "").args(["call", "my_ext_greet", "--name", "Ann"]))?;
        ensure!(said.contains("Mended"), "it said: {said}");
        Ok(())
    });
    report.check("the package of `extensions new` builds, and `check` reads both", || {
        process::run(agent.command().args(["extensions", "new", "fresh"]))?;
        fs::copy(root().join("Cargo.lock"), agent.folder.join("extensions/fresh/Cargo.lock"))?;
        let said = process::run(agent.command().args(["call", "fresh_greet", "--name", "Ann"]))?;
        ensure!(said.trim() == "Hello, Ann!", "it said: {said}");
        let checked = process::finish(agent.command().arg("check"), "")?.stdout;
        let is_told = checked.contains("manual of `my-ext`") && !checked.contains("fresh");
        ensure!(is_told, "only the edited package's manual is stale, but `check` said:\n{checked}");
        Ok(())
    });
    Ok(())
}

/// All the packages share one cache, and so one build of the SDK.
fn cache() -> (&'static str, OsString) {
    ("XDG_CACHE_HOME", root().join("target/dropped-in").into())
}

fn passes(tests: &str) -> Result<()> {
    let mut cargo = workspace::cargo();
    cargo.args(["test", "--workspace", "--test", tests, "--"]).envs([cache()]).env("HELVE_TEST_DROPPED_IN", "1");
    let printed = process::run(cargo.args(OF_THE_SERVICE_API.iter().flat_map(|name| ["--skip", name])))?;
    ensure!(!printed.contains("ok. 0 passed"), "no test ran:\n{printed}");
    Ok(())
}

/// A copy of the example agent, outside the checkout.
struct Agent {
    program: PathBuf,
    folder: PathBuf,
}

impl Agent {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(self.program.with_file_name("")).arg("--agent").arg(&self.folder).envs([cache()]);
        command
    }
}

struct Chat {
    process: Child,
    /// Both of its streams.
    log: PathBuf,
    read: usize,
}

impl Chat {
    fn wait_for(&mut self, words: &str) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let log = fs::read_to_string(&self.log)?;
            if let Some(at) = log[self.read..].find(words) {
                self.read += at + words.len();
                return Ok(());
            }
            ensure!(self.process.try_wait()?.is_none() && Instant::now() < deadline, "it never said `{words}`:\n{log}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Types a line until it has the answer that is wanted.
    fn greets_with(&mut self, word: &str) -> Result<()> {
        for _ in 0..100 {
            writeln!(self.process.stdin.as_mut().context("no stdin")?, "/call my_ext_greet --name Ann")?;
            let before = self.read;
            std::thread::sleep(Duration::from_millis(200));
            if fs::read_to_string(&self.log)?[before..].contains(&format!("{word}, Ann!")) {
                return self.wait_for(&format!("{word}, Ann!"));
            }
        }
        anyhow::bail!("it never greeted with {word}:\n{}", fs::read_to_string(&self.log)?)
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn lives(agent: &Agent, outside: &Path) -> Result<()> {
    let package = template::generate("extension", "my-ext", outside)?;
    let (log, placed) = (outside.join("chat.log"), agent.folder.join("extensions/my-ext"));
    let file = File::create(&log)?;
    let process = agent.command().arg("chat").stdin(Stdio::piped()).stdout(file.try_clone()?).stderr(file).spawn()?;
    let mut chat = Chat { process, log, read: 0 };
    writeln!(chat.process.stdin.as_mut().context("no stdin")?, "/extensions")?;
    chat.wait_for("notes")?;

    fs::create_dir_all(agent.folder.join("extensions"))?;
    fs::rename(package, &placed)?;
    chat.wait_for("it was loaded")?;
    chat.greets_with("Hello")?;

    let code = placed.join("src/lib.rs");
    let original = fs::read_to_string(&code)?;
    let edit = |greeting: &str| fs::write(&code, original.replace("\"Hello\".into()", greeting));
    edit("\"Edited\".into()")?;
    chat.wait_for("it was loaded")?;
    chat.greets_with("Edited")?;

    edit("no_such_function()")?;
    chat.wait_for("cannot find function `no_such_function`")?;
    chat.greets_with("Edited")?;

    edit("\"Mended\".into()")?;
    chat.wait_for("it was loaded")?;
    chat.greets_with("Mended")
}
