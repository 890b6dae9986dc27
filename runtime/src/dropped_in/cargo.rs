//! Runs the user's `cargo`.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use helve::Result;
use helve_core::redact::Redactor;
use parking_lot::Mutex;
use serde_json::Value;

const BETWEEN_PROGRESS: Duration = Duration::from_secs(3);
/// The first errors are those to mend first.
const MOST_ERROR_BYTES: usize = 4000;

#[derive(Default)]
pub(super) struct Cargo {
    running: Mutex<Option<Child>>,
    is_abandoned: AtomicBool,
}

impl Cargo {
    /// Gives each line of JSON that it prints. `folder` is ours, so no repository's `.cargo/config.toml` has a say.
    pub(super) fn run(&self, folder: &Path, args: &[&OsStr], redactor: &Redactor) -> Result<Vec<Value>> {
        let mut command = Command::new("cargo");
        helve_core::program::withhold_secrets(&mut command, redactor);
        command.args(args).args(["--color", "never"]).current_dir(folder);
        // `cargo run` describes the agent in these. Some build scripts watch them, and would run again.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
        let target = std::env::var_os("CARGO_TARGET_DIR").filter(|target| !target.is_empty());
        // By default all extensions share one, so that only the first builds the SDK.
        command
            .env("CARGO_TARGET_DIR", target.map_or_else(|| Ok(folder.with_file_name("target")), std::path::absolute)?);
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                "it has to be built, and `cargo` isn't installed or isn't on the PATH; see https://rustup.rs".into()
            }
            _ => format!("`cargo` couldn't be started: {error}"),
        })?;
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            unreachable!("both are piped")
        };
        *self.running.lock() = Some(child);
        if self.is_abandoned() {
            self.abandon();
        }
        let (messages, errors) = std::thread::scope(|scope| {
            let messages = scope.spawn(|| lines(stdout).filter_map(|line| serde_json::from_str(&line).ok()).collect());
            let errors = follow(stderr);
            (messages.join().unwrap_or_default(), errors)
        });
        let child = self.running.lock().take();
        match child.map(|mut child| child.wait()).transpose()? {
            Some(status) if status.success() => Ok(messages),
            _ if self.is_abandoned() => Err("the agent is closing".into()),
            _ => Err(format!("it doesn't build:\n{}", errors.trim_end()).into()),
        }
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Ordering::SeqCst)
    }

    pub(super) fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::SeqCst);
        if let Some(child) = &mut *self.running.lock() {
            helve_core::process_tree::kill_below(child.id());
            // It may have ended by itself.
            let _ = child.kill();
        }
    }
}

fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    BufReader::new(stream)
        .split(b'\n')
        .map_while(std::io::Result::ok)
        .map(|line| String::from_utf8_lossy(&line).into_owned())
}

/// Shows progress, and gives the errors.
fn follow(stderr: impl Read) -> String {
    let (mut errors, mut is_in_error) = (String::new(), false);
    let (mut compiled, mut shown) = (0, Instant::now());
    for line in lines(stderr) {
        let step = line.trim_start().split_once(' ').filter(|_| line.starts_with(' '));
        if let Some((verb @ ("Compiling" | "Downloaded" | "Updating" | "Blocking"), rest)) = step {
            compiled += usize::from(verb == "Compiling");
            if shown.elapsed() >= BETWEEN_PROGRESS {
                let what = rest.split(" (").next().unwrap_or(rest);
                tracing::info!("{} {what} ({compiled} compiled so far)", verb.to_lowercase());
                shown = Instant::now();
            }
            continue;
        }
        is_in_error = line.starts_with("error") || (is_in_error && !line.starts_with("warning"));
        if is_in_error && errors.len() < MOST_ERROR_BYTES {
            errors += &helve_core::text::shortened(line.trim_end(), MOST_ERROR_BYTES);
            errors.push('\n');
        }
    }
    errors
}
