//! How a host puts questions to a person.

use std::sync::{Arc, OnceLock};

use helve::{BoxFuture, Diff, Question};
use serde_json::Value;

use super::stop::Refusal;

/// Decides whether calls may run. An error or a panic means no.
///
/// Implement it to ask a person through your own product, and give it to the builder of a host, a session or a call. It may
/// take its time, which doesn't count against the call's. Where the answer will come in another request, or after a restart,
/// say [`Answer::Defer`]: the call is then stored as a pending approval.
///
/// ```
/// # use helve_core::pipeline::{Answer, ApprovalRequest, Approver};
/// use helve::{BoxFuture, Result};
///
/// struct Desk;
///
/// impl Approver for Desk {
///     fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, Result<Answer>> {
///         Box::pin(async move { Ok(if request.participant() == "admin" { Answer::Once } else { Answer::Defer }) })
///     }
/// }
/// ```
pub trait Approver: Send + Sync + 'static {
    /// Answers one request, taking as long as the person needs.
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>>;
}

/// What an [`Approver`] says. An answer is also an approver that always gives it.
///
/// Where the tool has `covers`, an answer that lasts holds only as far as [`ApprovalRequest::reach`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// Run this call.
    Once,
    /// Run it, and this tool's other calls in this session.
    Session,
    /// Run it, and all of this participant's calls of this tool.
    Always,
    /// Don't run it. [`ApprovalRequest::deny`] adds a reason.
    No,
    /// Don't run it, and refuse from now on whatever would be asked about this tool.
    Never,
    /// Leave it pending. Outside a session that means no.
    Defer,
}

impl Approver for Answer {
    fn decide<'a>(&'a self, _: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        Box::pin(async { Ok(*self) })
    }
}

impl<T: Approver + ?Sized> Approver for Arc<T> {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        T::decide(self, request)
    }
}

/// What an answer that lasts would hold for. Tell the person, with its [`Display`](std::fmt::Display) or in your own words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reach {
    /// Every call of the tool.
    Tool,
    /// Some things that its calls need.
    #[non_exhaustive]
    Items {
        /// Those of this call that nothing allows yet, with control characters escaped.
        items: Vec<String>,
        /// The working folder, outside which the answer doesn't hold.
        folder: String,
    },
    /// Nothing else, as what this call needs can't be told. Any answer is for it alone.
    ThisCall,
}

impl std::fmt::Display for Reach {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Tool => f.write_str("every call of this tool"),
            Self::Items { items, folder } => write!(f, "only `{}`, in {folder}", items.join("` and `")),
            Self::ThisCall => f.write_str("this call alone"),
        }
    }
}

/// A call that needs approval. Its arguments are final, with secrets redacted.
#[derive(Clone, Debug)]
pub struct ApprovalRequest {
    pub(super) tool: String,
    pub(super) preview: String,
    pub(super) args: Value,
    pub(super) participant: String,
    pub(super) session: Option<String>,
    pub(super) is_owner_only: bool,
    /// Of the arguments before redaction, so it must not be shown.
    #[doc(hidden)]
    pub args_hash: String,
    /// Whether another call makes it.
    #[doc(hidden)]
    pub is_nested: bool,
    /// Whether it is a node's call, whose workflow waits if it is deferred.
    #[doc(hidden)]
    pub is_node: bool,
    pub(super) call: String,
    pub(super) reach: Reach,
    pub(super) diffs: Vec<Diff>,
    /// Shared with its clones, which an approver may have sent elsewhere.
    pub(super) reason: Arc<OnceLock<String>>,
}

impl ApprovalRequest {
    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// What the call will do, with control characters escaped.
    pub fn preview(&self) -> &str {
        &self.preview
    }

    /// The arguments that will run.
    pub fn args(&self) -> &Value {
        &self.args
    }

    /// The call's id, as its events have it.
    pub fn call_id(&self) -> &str {
        &self.call
    }

    /// The changes that the call would make, if its tool can tell. Show them in the place of the arguments.
    pub fn diffs(&self) -> &[Diff] {
        &self.diffs
    }

    /// What [`Answer::Session`], [`Answer::Always`] and [`Answer::Never`] would hold for.
    pub fn reach(&self) -> &Reach {
        &self.reach
    }

    /// Gives [`Answer::No`], with a reason that the caller is told. Only the first reason counts.
    ///
    /// ```
    /// # use helve_core::pipeline::{Answer, ApprovalRequest};
    /// fn decide(request: &ApprovalRequest) -> Answer {
    ///     if request.args()["target"] == "production" { request.deny("Use staging today.") } else { Answer::Once }
    /// }
    /// ```
    pub fn deny(&self, reason: impl Into<String>) -> Answer {
        let _ = self.reason.set(reason.into());
        Answer::No
    }

    pub(super) fn denial(&self) -> Refusal {
        let reason = self.reason.get().map(|reason| reason.trim()).filter(|reason| !reason.is_empty());
        reason.map_or(Refusal::Denied, |reason| Refusal::DeniedBecause(reason.to_owned()))
    }

    /// Whose call it is, and who is being asked.
    pub fn participant(&self) -> &str {
        &self.participant
    }

    /// The session's id, if there is one.
    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    /// Whether only the owner may answer. An approver is asked such a thing only in the owner's own calls.
    pub fn is_owner_only(&self) -> bool {
        self.is_owner_only
    }
}

/// Where extensions' questions and messages go. Their text may come from a model: show it as text.
///
/// Implement it so that [`helve::Ui`] reaches your users. Without one, every question goes unanswered. Approvals don't come
/// here, but to the [`Approver`].
///
/// ```
/// # use helve_core::pipeline::UserInterface;
/// use helve::{BoxFuture, Question};
///
/// /// Takes the first choice, and declines all else.
/// struct Hasty;
///
/// impl UserInterface for Hasty {
///     fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
///         Box::pin(async move {
///             match question {
///                 Question::Select(_, options) => options.into_iter().next(),
///                 _ => None,
///             }
///         })
///     }
///
///     fn notify(&self, text: &str) {
///         println!("{text}");
///     }
/// }
/// ```
pub trait UserInterface: Send + Sync + 'static {
    /// Puts a question to the person. `None` means that they gave no answer.
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>>;

    /// Shows a message.
    fn notify(&self, text: &str);

    /// Sets the status line, or clears it if the text is empty. By default there is no such line.
    fn status(&self, _text: &str) {}

    /// Sets the lines of one panel above the prompt, or removes it if the text is empty. By default there are none.
    fn panel(&self, _key: &str, _text: &str) {}

    /// Whether someone is there to be asked.
    fn is_present(&self) -> bool {
        true
    }

    /// Whether it shows a [`Question::Form`] as a whole. If not, each of a form's fields is a question of its own.
    fn takes_forms(&self) -> bool {
        false
    }
}

impl<T: UserInterface + ?Sized> UserInterface for Arc<T> {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        T::ask(self, question)
    }

    fn notify(&self, text: &str) {
        T::notify(self, text);
    }

    fn status(&self, text: &str) {
        T::status(self, text);
    }

    fn panel(&self, key: &str, text: &str) {
        T::panel(self, key, text);
    }

    fn is_present(&self) -> bool {
        T::is_present(self)
    }

    fn takes_forms(&self) -> bool {
        T::takes_forms(self)
    }
}
