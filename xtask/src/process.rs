//! Runs programs: to their end, or as servers on loopback that stop when dropped.

use std::fs;
use std::io::{Seek, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

/// Long enough for an install on a busy machine; it only has to end a hang.
const RUN_LIMIT: Duration = Duration::from_secs(20 * 60);
const START_LIMIT: Duration = Duration::from_secs(180);
const STOP_LIMIT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(25);

/// What a program left behind.
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a program that must succeed, and gives its stdout. An error holds the end of its output.
pub fn run(command: &mut Command) -> Result<String> {
    let Finished { status, stdout, stderr } = finish(command, "")?;
    ensure!(status.success(), "`{}` ended with {status}\n{}\n{}", shown(command), tail(&stdout), tail(&stderr));
    Ok(stdout)
}

/// Runs a program with this text as its input, however it ends.
pub fn finish(command: &mut Command, input: &str) -> Result<Finished> {
    // Files rather than pipes, so that neither a full pipe nor a grandchild that keeps one open can block us.
    let mut stdin = tempfile::tempfile()?;
    let stdout = NamedTempFile::new()?;
    let stderr = NamedTempFile::new()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child = Running::spawn(command.stdin(stdin).stdout(stdout.reopen()?).stderr(stderr.reopen()?))?;
    let Some(status) = child.wait(RUN_LIMIT) else {
        bail!("`{}` did not end within {RUN_LIMIT:?}\n{}", shown(command), tail(&text(&stderr)));
    };
    Ok(Finished { status, stdout: text(&stdout), stderr: text(&stderr) })
}

/// A loopback port that nothing listens on now.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

/// A program that listens on loopback until this is dropped.
pub struct Server {
    child: Running,
    port: u16,
    log: NamedTempFile,
}

impl Server {
    /// Starts a command that was told to listen on `127.0.0.1:port`, and waits until it does.
    pub fn start(command: &mut Command, port: u16) -> Result<Self> {
        let log = NamedTempFile::new()?;
        let output = log.reopen()?;
        let child = Running::spawn(command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output))?;
        let mut server = Self { child, port, log };
        server
            .wait_until(|_| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())
            .with_context(|| format!("`{}` does not listen on port {port}", shown(command)))?;
        Ok(server)
    }

    /// Waits for a further sign of readiness, such as a line in the log.
    pub fn wait_until(&mut self, ready: impl Fn(&Self) -> bool) -> Result<()> {
        let deadline = Instant::now() + START_LIMIT;
        while !ready(self) {
            if let Some(status) = self.child.wait(POLL) {
                bail!("it ended with {status}\n{}", tail(&self.log()));
            }
            ensure!(Instant::now() < deadline, "it was not ready within {START_LIMIT:?}\n{}", tail(&self.log()));
        }
        Ok(())
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The address of a path such as `/mcp`.
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Sends it the signal of this name, such as `STOP`.
    pub fn signal(&self, name: &str) -> Result<()> {
        let sent =
            Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &self.child.0.id().to_string()]).status()?;
        ensure!(sent.success(), "cannot send {name}\n{}", tail(&self.log()));
        Ok(())
    }

    /// Ends it with no warning, and gives all that it printed.
    pub fn kill(mut self) -> Result<String> {
        ensure!(self.child.wait(Duration::ZERO).is_none(), "it had ended by itself\n{}", tail(&self.log()));
        self.child.0.kill().and_then(|()| self.child.0.wait())?;
        Ok(self.log())
    }

    /// All that it has printed so far.
    pub fn log(&self) -> String {
        text(&self.log)
    }
}

/// A child that ends with its owner. It stays in our process group, so that Ctrl-C reaches it too.
struct Running(Child);

impl Running {
    fn spawn(command: &mut Command) -> Result<Self> {
        command.spawn().map(Self).with_context(|| format!("cannot start `{}`", shown(command)))
    }

    fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        let deadline = Instant::now() + limit;
        loop {
            match self.0.try_wait() {
                Ok(None) if Instant::now() < deadline => sleep(POLL),
                ended => return ended.ok().flatten(),
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Asked first, so that a server stops its own workers.
        #[cfg(unix)]
        if self.wait(Duration::ZERO).is_none() {
            use rustix::process::{Pid, Signal, kill_process};
            let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        }
        if self.wait(STOP_LIMIT).is_none() {
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }
}

fn shown(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

fn text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).into_owned()
}

fn tail(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(60)..].join("\n")
}
