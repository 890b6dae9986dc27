//! Runs the fixture binary as a user would, in folders of its own.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// A home folder and a working folder, and an environment that knows of no others.
pub struct Sandbox {
    _folder: TempDir,
    root: PathBuf,
    variables: Vec<(String, String)>,
}

/// A process that has ended.
#[derive(Debug)]
pub struct Ended {
    /// None if a signal killed it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A process that is killed if the test ends first.
pub struct Running(Option<Child>);

impl Sandbox {
    /// For a fixture with these extensions, separated by commas.
    pub fn new(extensions: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("home")).unwrap();
        std::fs::create_dir(root.join("work")).unwrap();
        Self { _folder: folder, root, variables: Vec::new() }.env("FIXTURE_EXTENSIONS", extensions)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// The folder that holds all the others.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn working_dir(&self) -> PathBuf {
        self.root().join("work")
    }

    /// The agent's folder when none is named or found.
    pub fn agent_dir(&self) -> PathBuf {
        let data = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
        self.root.join("home").join(data).join("fixture")
    }

    /// Writes a file, given relative to the working folder or in full.
    pub fn write(&self, path: impl AsRef<Path>, content: impl ToString) {
        let path = self.working_dir().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content.to_string()).unwrap();
    }

    /// Writes a file in the agent's folder.
    pub fn configure(&self, path: &str, content: impl ToString) {
        self.write(self.agent_dir().join(path), content);
    }

    /// The entries that the `ledger` extension has written.
    pub fn ledger(&self) -> Vec<String> {
        let text = std::fs::read_to_string(self.working_dir().join("ledger.txt")).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// Every file and folder in the home and working folders.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = vec![self.root.join("home"), self.working_dir()];
        let mut next = 0;
        while let Some(path) = paths.get(next).cloned() {
            paths.extend(std::fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()));
            next += 1;
        }
        paths.split_off(2)
    }

    /// The fixture, with all three streams piped.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fixture"));
        command.args(args).current_dir(self.working_dir()).env_clear();
        command.env("HOME", self.root.join("home")).envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs(self.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, args: &[&str]) -> Running {
        Running::of(&mut self.command(args))
    }

    /// Runs the fixture with nothing on stdin.
    pub fn run(&self, args: &[&str]) -> Ended {
        self.start(args).finish()
    }

    pub fn run_with_input(&self, args: &[&str], input: impl Into<Vec<u8>>) -> Ended {
        let mut running = self.start(args);
        let (mut stdin, input) = (running.child().stdin.take().unwrap(), input.into());
        // The process may rightly stop reading.
        std::thread::spawn(move || drop(stdin.write_all(&input)));
        running.finish()
    }
}

impl Running {
    pub fn of(command: &mut Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    #[cfg(unix)]
    pub fn signal(&mut self, signal: nix::sys::signal::Signal) {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(self.child().id() as i32), signal).unwrap();
    }

    /// Closes its stdin and waits for it.
    pub fn finish(mut self) -> Ended {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ended { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Ended {
    /// Its stdout, trimmed, after checking that it succeeded.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self.stdout.trim_end()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks its status, and that stderr has these words.
    #[track_caller]
    pub fn fails(&self, status: i32, words: &str) {
        assert!(self.status == Some(status) && self.stderr.contains(words), "no {status} with `{words}`: {self:#?}");
    }
}

/// Waits for something that another process will bring about. The deadline only turns a hang into a failure.
pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}
