//! Runs code that we didn't write, so that its panic or hang is an error of its own.

mod apart;
mod job_queue;
mod member;
mod panics;
mod serving;
mod threads;

pub use apart::{Code, apart};
pub use member::{MemberError, TimeLimit, attempt, member, member_for, span};
pub use panics::{Panic, catch, catch_future, is_guarded};
pub use serving::Serving;
pub use threads::{ThreadQuota, ThreadQuotas};
