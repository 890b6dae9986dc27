//! The ways in which the pipeline ends a call, and the words that its caller reads for each.

use std::sync::Arc;
use std::time::Duration;

use helve::{Failure, Output};

use super::records::RecordError;
use crate::agent::StandIn;
use crate::guard::{Code, MemberError, Panic};

/// Why a call has no result of its tool's own.
pub(super) enum Stop {
    UnknownTool {
        explanation: String,
    },
    DeclaredWrongly {
        fault: String,
    },
    BadArguments {
        advice: String,
    },
    PathRefused(std::io::Error),
    Refused(Box<Refusal>),
    Pending {
        approval: String,
    },
    NeverStarted(Interruption),
    Interrupted(Interruption, Code),
    Panicked(Panic),
    /// The tool ran, and a hook that may be there to take something out of its result failed.
    Withheld {
        extension: Arc<str>,
        fault: Box<AfterHookError>,
    },
}

pub(super) enum Interruption {
    Cancelled,
    TimedOut { after: Duration, setting: &'static str },
}

#[derive(Debug, thiserror::Error)]
pub(super) enum AfterHookError {
    #[error(transparent)]
    Failed(MemberError),
    #[error("it has not claimed the namespace `{0}`")]
    Unclaimed(String),
}

/// Why a gate said no.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("the agent is closed")]
    AgentClosed,
    #[error("its session is closed")]
    SessionClosed,
    #[error("calls are nested more than {0} deep; does a tool or a workflow call itself?")]
    NestedTooDeeply(usize),
    #[error("it needs the scope `{0}`, which this caller doesn't have")]
    MissingScope(String),
    #[error(transparent)]
    GuardInactive(StandIn),
    #[error("the hook of `{extension}` failed: {source}")]
    HookFailed { extension: Arc<str>, source: MemberError },
    #[error("{reason} (blocked by `{extension}`)")]
    BlockedByHook { extension: Arc<str>, reason: String },
    #[error("{0}")]
    Locked(String),
    #[error("in plan mode only read-only tools run")]
    PlanMode,
    #[error("this sub-agent may use only read-only tools")]
    ReadOnlySubAgent,
    #[error(
        "{0} of its earlier calls were given up and still hold their threads (`limits.stuck_calls`); \
         it can be called again once one of them returns"
    )]
    TooManyStuck(usize),
    #[error("{0}")]
    BlockedByFilter(String),
    #[error("its approval filter or preview failed: {0}")]
    JudgeFailed(#[source] MemberError),
    #[error("the answer for this tool is \"never\"; `approvals --forget {tool}` takes that back")]
    Never { tool: String },
    #[error(transparent)]
    GrantUnreadable(RecordError),
    #[error("the answer couldn't be stored: {0}")]
    GrantNotStored(#[source] RecordError),
    #[error("the person said no")]
    Denied,
    #[error("the person said no, and gave this reason: {0}")]
    DeniedBecause(String),
    #[error("the rule `{0}` in `permissions` denies it")]
    DeniedByRule(String),
    #[error("the answer for `{item}` is \"never\"; `approvals --forget {tool}` takes that back")]
    NeverForItem { tool: String, item: String },
    #[error("asking for approval failed: {0}")]
    ApproverFailed(#[source] MemberError),
    #[error("asking for approval failed: no answer came in time (`limits.approval_time`)")]
    Unanswered,
    #[error("it needs approval, and there is nobody to ask. {advice}.")]
    NobodyToAsk { advice: &'static str },
    #[error("it needs approval, and couldn't be stored: {0}")]
    NotStored(#[source] crate::Error),
    #[error("it now needs the approval of the agent's owner")]
    NowOwnerOnly,
    #[error("hooks now give it other arguments than those that were approved")]
    ArgumentsChanged,
    #[error("what it would do has changed since it was asked about, and is now: {0}")]
    PreviewChanged(String),
    #[error("the tool has changed or gone since the call was made, so the approval is void")]
    ToolChanged,
    #[error("the approval is stale, as `{0}` has changed since the call was made; read it again first")]
    FileChanged(String),
    #[error("the approval is stale, as `{0}` now leads to another file than when the call was made")]
    PathChanged(String),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

impl Stop {
    pub(super) fn bad_arguments(advice: impl std::fmt::Display) -> Self {
        Self::BadArguments { advice: advice.to_string() }
    }

    pub(super) fn into_output(self, tool: &str) -> Output {
        Output::error(self.message(tool)).with_failure(self.failure())
    }

    fn failure(&self) -> Failure {
        match self {
            Self::UnknownTool { .. } => Failure::UnknownTool,
            Self::DeclaredWrongly { .. } | Self::Withheld { .. } => Failure::Failed,
            Self::BadArguments { .. } => Failure::BadArguments,
            Self::PathRefused(_) | Self::Refused(_) => Failure::Refused,
            Self::Pending { .. } => Failure::Pending,
            Self::NeverStarted(why) | Self::Interrupted(why, _) => match why {
                Interruption::Cancelled => Failure::Cancelled,
                Interruption::TimedOut { .. } => Failure::TimedOut,
            },
            Self::Panicked(_) => Failure::Panicked,
        }
    }

    fn message(&self, tool: &str) -> String {
        match self {
            Self::UnknownTool { explanation } => explanation.clone(),
            Self::DeclaredWrongly { fault } => format!("`{tool}` is declared wrongly: {fault}"),
            Self::BadArguments { advice } => format!("`{tool}` was not run. {advice}"),
            Self::PathRefused(error) => format!("`{tool}` was not run. {error}"),
            Self::Refused(refusal) => format!("The call to `{tool}` was refused: {refusal}"),
            Self::Pending { approval } => format!(
                "The call to `{tool}` has not run: it is pending approval {approval}. Don't make it again. \
                 You will be told how it ends."
            ),
            Self::NeverStarted(Interruption::Cancelled) => "The call was cancelled before it started.".into(),
            Self::NeverStarted(Interruption::TimedOut { after, setting }) => format!(
                "`{tool}` never started, and has done nothing: it waited {} ({setting}) for earlier calls to end.",
                humantime::format_duration(*after)
            ),
            Self::Interrupted(why, code) => {
                let fate = match code {
                    Code::Blocking => "It may still be running.",
                    Code::Async => "It was stopped, perhaps part of the way through.",
                };
                match why {
                    Interruption::Cancelled => format!("`{tool}` was cancelled. {fate}"),
                    Interruption::TimedOut { after, setting } => {
                        format!("`{tool}` timed out after {} ({setting}). {fate}", humantime::format_duration(*after))
                    }
                }
            }
            Self::Panicked(panic) => format!("`{tool}` panicked: {panic}"),
            Self::Withheld { extension, fault } => {
                format!("`{tool}` ran, but its result is withheld, as the hook of `{extension}` failed: {fault}")
            }
        }
    }
}
