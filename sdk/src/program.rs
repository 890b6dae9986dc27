use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;

use crate::__private::{KeptOutput, ProgramSpec};

/// A program for [`Call::run_program`](crate::Call::run_program) or
/// [`Session::run_program`](crate::Session::run_program).
///
/// It runs in the working folder with no shell, no input and none of the agent's secrets in its
/// environment. When it ends, or its future is dropped, every process in its group is killed. If it is
/// dropped, so are the processes below it that have left the group. On Windows, `npm` finds `npm.cmd`.
///
/// ```
/// use helve::Program;
/// use helve::prelude::*;
///
/// /// Lists the files that have changed.
/// #[tool(read_only, needs(program = "git"))]
/// async fn changes(call: &Call) -> Result<String> {
///     let git = call.run_program(Program::new("git").args(["status", "--short"])).await?;
///     if git.status().success() { Ok(git.stdout().to_owned()) } else { Err(Error::msg(git.stderr())) }
/// }
/// ```
#[derive(Clone)]
pub struct Program(pub(crate) ProgramSpec);

opaque_debug!(Program);

impl Program {
    /// The program of this name on the `PATH`, or at this path.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self(ProgramSpec { program: program.into(), ..ProgramSpec::default() })
    }

    /// Adds arguments.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.0.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets an environment variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.0.env.push((name.into(), value.into()));
        self
    }

    /// Runs it in another folder, which may be relative to the working folder.
    #[must_use]
    pub fn current_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.0.dir = dir.into();
        self
    }

    /// Keeps this many bytes from the end of each output stream, instead of a mebibyte.
    ///
    /// ```
    /// let history = helve::Program::new("git").args(["log"]).output_limit(16 << 20);
    /// ```
    #[must_use]
    pub fn output_limit(mut self, bytes: usize) -> Self {
        self.0.output_limit = Some(bytes);
        self
    }

    /// Receives each line of both output streams as it is written.
    #[must_use]
    pub fn on_line(mut self, receive: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.0.on_line = Some(Arc::new(receive));
        self
    }
}

/// How a [`Program`] ended.
///
/// Of each stream the last mebibyte is kept, or what [`Program::output_limit`] says. Ask what was left out
/// before you take the text for the whole:
///
/// ```
/// # async fn tracked_files(call: &helve::Call) -> helve::Result<usize> {
/// let listed = call.run_program(helve::Program::new("git").args(["ls-files"])).await?;
/// if listed.stdout_omitted() > 0 {
///     return Err("there are too many files to count".into());
/// }
/// Ok(listed.stdout().lines().count())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct ProgramOutput {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: KeptOutput,
    pub(crate) stderr: KeptOutput,
}

impl ProgramOutput {
    properties! {
        /// The exit status.
        copy status: ExitStatus;
    }

    /// Its standard output.
    #[inline]
    pub fn stdout(&self) -> &str {
        &self.stdout.text
    }

    /// Its standard error.
    #[inline]
    pub fn stderr(&self) -> &str {
        &self.stderr.text
    }

    /// How many bytes were left out from the start of [`stdout`](Self::stdout).
    #[inline]
    pub fn stdout_omitted(&self) -> u64 {
        self.stdout.omitted
    }

    /// How many bytes were left out from the start of [`stderr`](Self::stderr).
    #[inline]
    pub fn stderr_omitted(&self) -> u64 {
        self.stderr.omitted
    }
}
