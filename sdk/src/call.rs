use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::__private::{CallHost, Steps};
use crate::{McpRequest, Output, Program, ProgramOutput, Result, Session, Ui};

/// The call that a tool is serving. Take it as `call: &Call`; it is no part of the schema.
///
/// ```
/// use helve::{Progress, prelude::*};
///
/// /// Counts, slowly.
/// #[tool(read_only)]
/// fn count(to: u32, call: &Call) -> Result<()> {
///     for n in 0..to {
///         if call.is_cancelled() {
///             return Err(Error::msg("stopped"));
///         }
///         call.progress(Progress::new(n, to));
///     }
///     Ok(())
/// }
/// ```
#[derive(Clone)]
pub struct Call(pub(crate) Arc<dyn CallHost>);

opaque_debug!(Call);
identified!(Call, |call| call.0.identity());

impl Call {
    /// The call's id, which is unique within its session.
    #[inline]
    pub fn id(&self) -> &str {
        self.0.id()
    }

    /// The end user on whose behalf the call is made.
    #[inline]
    pub fn participant(&self) -> &str {
        self.0.identity().participant()
    }

    /// The agent's working folder.
    #[inline]
    pub fn working_dir(&self) -> &Path {
        self.0.working_dir()
    }

    /// Whether the call was cancelled or ran out of time. A plain `fn` that runs long should poll this.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Resolves once the call is cancelled. An `async` tool is simply dropped, so this is for work
    /// that it hands to other tasks.
    pub async fn cancelled(&self) {
        self.0.cancelled().await;
    }

    /// Tells the caller how far the work is: a [`Progress`], or just a line of text.
    pub fn progress(&self, progress: impl Into<Progress>) {
        self.0.progress(progress.into());
    }

    /// Shows the caller a piece of the result while the call runs. The model sees only the final one.
    pub fn partial(&self, text: impl Into<String>) {
        self.0.partial(text.into());
    }

    /// The folder for files passed to the agent, which its file tools can read. Needs a session.
    #[inline]
    pub fn staging_in(&self) -> Result<PathBuf> {
        self.0.staging("in")
    }

    /// The folder where the agent's file tools leave files for others. Needs a session.
    #[inline]
    pub fn staging_out(&self) -> Result<PathBuf> {
        self.0.staging("out")
    }

    /// The person, if there is one. Waiting for them doesn't count towards the call's time limit.
    #[inline]
    pub fn ui(&self) -> Ui {
        Ui(self.0.clone())
    }

    /// The conversation that made the call, if one did.
    #[inline]
    pub fn session(&self) -> Option<Session> {
        self.0.session()
    }

    /// The request of an MCP client that this call serves, itself or as a call below that one.
    pub fn mcp_request(&self) -> Option<McpRequest> {
        self.0.mcp_request()
    }

    /// Runs a program to its end. See [`Program`].
    pub async fn run_program(&self, program: Program) -> Result<ProgramOutput> {
        self.0.run(program).await
    }

    /// Calls another tool through the pipeline, as this call's caller and with no more rights.
    ///
    /// Its hooks, mode and approval apply as ever, and an approval of this call doesn't cover it.
    ///
    /// ```
    /// use helve::prelude::*;
    ///
    /// /// Doubles a number.
    /// #[tool(read_only)]
    /// async fn double(n: i64, call: &Call) -> Output {
    ///     call.call_tool("add", serde_json::json!({ "a": n, "b": n })).await
    /// }
    /// ```
    pub async fn call_tool(&self, name: &str, args: impl Into<Value>) -> Output {
        self.0.call_tool(name, args.into()).await
    }

    /// Has a sub-agent do a task, with no more rights than this call's caller, and returns its answer.
    pub async fn spawn_agent(&self, name: &str, task: &str) -> Result<String> {
        self.0.spawn_agent(name, task).await
    }
}

/// How far a call has come.
///
/// ```
/// # fn index(call: &helve::Call) {
/// call.progress(helve::Progress::new(3, 10).with_message("reading chapter 3"));
/// # }
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize))]
pub struct Progress {
    done: Option<f64>,
    total: Option<f64>,
    message: Option<String>,
}

impl Progress {
    /// So many steps done out of so many. Each is any integer, or anything that is `Into<f64>`.
    ///
    /// ```
    /// let pages = ["a", "b", "c"];
    /// assert_eq!(helve::Progress::new(1, pages.len()).total(), Some(3.0));
    /// ```
    pub fn new<Done, Total>(done: impl Steps<Done>, total: impl Steps<Total>) -> Self {
        Self { done: Some(done.count()), total: Some(total.count()), message: None }
    }

    properties! {
        /// The steps done.
        maybe_copy done / with_done: f64;
        /// The steps in all.
        maybe_copy total / with_total: f64;
        /// What is happening now.
        maybe_text message / with_message;
    }
}

impl<T: Into<String>> From<T> for Progress {
    fn from(message: T) -> Self {
        Self::default().with_message(message)
    }
}
