//! A conversation: its log, and the runs that add to it.
//!
//! Three parts keep a session in order. The `driver` does one piece of work at a time, the log's `writer` saves
//! what is recorded, and the `mailbox` holds messages until a run can take them.

mod actions;
mod attachments;
mod calls;
mod compact;
mod consents;
mod conversation;
mod core;
mod deferred;
mod delegate;
mod driver;
mod expansion;
#[cfg(any(feature = "cli", feature = "console"))]
mod for_faces;
mod forking;
mod history;
mod identify;
pub(crate) mod inbox;
mod kept;
mod listing;
mod log;
mod log_lines;
mod long_results;
mod mailbox;
mod messages;
mod observers;
mod open;
mod outcomes;
pub(crate) mod overview;
mod paging;
mod plan;
mod prompt;
mod reply;
mod run;
mod showing;
pub(crate) mod skills;
mod spans;
mod spending;
mod stored;
mod system_prompt;
#[cfg(feature = "console")]
mod timeline;
mod tokens;
mod transcript;
mod turn;
mod typed_output;
mod window;
mod writer;

pub(crate) use self::core::{SessionCore, SessionHold};
pub(crate) use attachments::Attachment;
pub(crate) use delegate::spawn;
pub(crate) use expansion::NamedTemplate;
#[cfg(any(feature = "cli", feature = "console"))]
pub(crate) use for_faces::{ContextUse, sender_of};
pub(crate) use identify::Identify;
pub use listing::SessionInfo;
pub(crate) use mailbox::QueuedMessage;
#[cfg(feature = "acp")]
pub(crate) use messages::rule_of;
pub(crate) use open::{Opening, Whose};
pub use prompt::{Completion, Stop};
pub(crate) use prompt::{Ended, Prompt};
#[cfg(feature = "console")]
pub(crate) use timeline::{Moment, Timeline};
pub use transcript::{FailedRun, Transcript};
pub(crate) use typed_output::WantedOutput;
