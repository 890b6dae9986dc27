//! Runs a program for a tool, and leaves none of its processes behind.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use helve::__private::{KeptOutput, LineListener, ProgramSpec, program_output};
use helve::ProgramOutput;
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::Command;

use crate::launching;
use crate::redact::Redactor;

const DEFAULT_OUTPUT_LIMIT: usize = 1 << 20;
const LONGEST_LINE: u64 = 64 << 10;
/// A daemon that left the group may hold the pipes for ever.
const DRAIN_TIME: Duration = Duration::from_secs(2);

pub fn run(
    spec: ProgramSpec,
    working: &Path,
    redactor: &Redactor,
) -> impl Future<Output = helve::Result<ProgramOutput>> + Send + use<> {
    let folder = working.join(&spec.dir);
    let command = command(&spec, &folder, redactor);
    async move {
        let name = spec.program.to_string_lossy();
        let group = Group::start(command).map_err(|error| match error.kind() {
            _ if !folder.is_dir() => format!("can't run `{name}`: there is no folder {}", folder.display()),
            ErrorKind::NotFound => format!("can't run `{name}`: it is not installed, or not on the PATH"),
            _ => format!("can't run `{name}`: {error}"),
        })?;
        Ok(group.finish(spec.output_limit.unwrap_or(DEFAULT_OUTPUT_LIMIT), spec.on_line.as_ref()).await?)
    }
}

fn command(spec: &ProgramSpec, folder: &Path, redactor: &Redactor) -> Command {
    let mut command = launching::command(&spec.program, &spec.args, folder, launching::search_path_in(&spec.env));
    withhold_secrets(&mut command, redactor);
    command.envs(spec.env.iter().cloned());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.into()
}

pub fn withhold_secrets(command: &mut std::process::Command, redactor: &Redactor) {
    for (name, value) in std::env::vars_os() {
        if is_withheld(&name.to_string_lossy(), &value.to_string_lossy(), redactor) {
            command.env_remove(name);
        }
    }
}

fn is_withheld(name: &str, value: &str, redactor: &Redactor) -> bool {
    // Windows ignores the case of these names, and itself writes `Path`.
    let name = if cfg!(windows) { &name.to_ascii_uppercase() } else { name };
    match name {
        "PATH" | "HOME" => false,
        // The secrets of an extension that is switched off are known by their names alone.
        _ => name.starts_with("HELVE_") || redactor.withholds(name, value),
    }
}

/// A child and all that it starts. Dropping it kills them.
struct Group(Box<dyn ChildWrapper>);

impl Group {
    fn start(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        // A session rather than a group, so that asking the terminal for a password fails instead of hanging.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command
            .wrap(process_wrap::tokio::CreationFlags(launching::NEW_PROCESS_GROUP))
            .wrap(process_wrap::tokio::JobObject);
        command.wrap(KillOnDrop).spawn().map(Self)
    }

    async fn finish(mut self, limit: usize, listener: Option<&LineListener>) -> io::Result<ProgramOutput> {
        let mut stdout = Tail::new(limit, listener);
        let mut stderr = Tail::new(limit, listener);
        let out = self.0.stdout().take();
        let err = self.0.stderr().take();
        let status = {
            let both = async { tokio::join!(stdout.follow(out), stderr.follow(err)) };
            let mut both = pin!(both);
            tokio::select! {
                _ = &mut both => self.0.inner_mut().wait().await?,
                status = self.0.inner_mut().wait() => {
                    drop(self);
                    let _ = tokio::time::timeout(DRAIN_TIME, both).await;
                    status?
                }
            }
        };
        Ok(program_output(status, stdout.finish(), stderr.finish()))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // It has an id only until it has been waited for, so a program that ends by itself may leave a daemon.
        // On Windows its job object holds them all.
        if let Some(leader) = self.0.id().filter(|_| cfg!(unix)) {
            crate::process_tree::kill_below(leader);
        }
        let _ = self.0.start_kill();
    }
}

/// The end of an output stream.
struct Tail<'a> {
    limit: usize,
    listener: Option<&'a LineListener>,
    /// The line that is being read. It is here so that it isn't lost if reading is given up.
    line: Vec<u8>,
    kept: VecDeque<u8>,
    omitted: u64,
}

impl<'a> Tail<'a> {
    fn new(limit: usize, listener: Option<&'a LineListener>) -> Self {
        Self { limit, listener, line: Vec::new(), kept: VecDeque::new(), omitted: 0 }
    }

    async fn follow(&mut self, pipe: Option<impl AsyncRead + Unpin>) {
        let Some(pipe) = pipe else { return };
        let mut pipe = BufReader::new(pipe);
        while let Ok(1..) = (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut self.line).await {
            self.keep_line();
        }
    }

    fn keep_line(&mut self) {
        if let Some(listener) = self.listener {
            listener(String::from_utf8_lossy(&self.line).trim_end_matches(['\n', '\r']));
        }
        self.kept.extend(self.line.drain(..));
        self.omit(self.kept.len().saturating_sub(self.limit));
    }

    fn omit(&mut self, bytes: usize) {
        self.kept.drain(..bytes);
        self.omitted += bytes as u64;
    }

    fn finish(mut self) -> KeptOutput {
        if !self.line.is_empty() {
            self.keep_line();
        }
        // The cut may have fallen inside a character, whose remaining bytes are left out too.
        if self.omitted > 0 {
            self.omit(self.kept.iter().take(3).take_while(|byte| *byte & 0xc0 == 0x80).count());
        }
        KeptOutput { text: String::from_utf8_lossy(self.kept.make_contiguous()).into_owned(), omitted: self.omitted }
    }
}
