//! Calls that wait in the store for an answer from any process.
//!
//! `ID.json` waits. Renaming it to `ID.claimed` is the one atomic step, after which nobody else can
//! answer. `ID.outcome` then waits for the session's writer.

mod approvals;
mod files;
mod held;
mod listed;
mod record;

pub(super) use approvals::Ending;
pub use approvals::PendingApprovals;
pub(super) use files::{check_files, note_written};
pub(super) use held::HeldSlot;
pub use held::{HeldCall, PausedWorkflow};
pub use listed::PendingApproval;
pub use record::{ApprovalOutcome, PendingCall};
pub(super) use record::{Approved, NewPendingCall, definition_hash, hash_of};
