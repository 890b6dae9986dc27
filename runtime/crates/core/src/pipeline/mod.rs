//! The one path that every tool call takes, whoever makes it. `steps.rs` has its steps in order.

mod approval;
mod approved;
mod approver;
mod arguments;
mod call_host;
mod caller;
mod context;
mod conversation;
mod defaults;
mod direct;
mod exclusive;
mod execute;
mod gates;
mod grants;
mod hooks;
mod nested;
mod pending;
mod records;
mod rights;
mod state;
mod steps;
mod stop;

pub use approved::ApprovedCall;
pub use approver::{Answer, ApprovalRequest, Approver, UserInterface};
pub use arguments::Arguments;
pub use call_host::{gate_of, state_of};
pub use caller::Caller;
pub use context::CallContext;
pub use conversation::{CallOrder, Conversation};
pub use direct::CallBuilder;
pub use execute::may_run_beside_others;
pub use grants::Grants;
pub use nested::{NestedCalls, Spawner, spawn_agent};
pub use pending::{ApprovalOutcome, PendingApproval, PendingApprovals, PendingCall};
pub use state::{CallOptions, CallState, Listener};
pub use steps::call;
