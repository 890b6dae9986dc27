//! What a host program uses: the process-wide [`Host`], its agents, their calls and their sessions.

mod agent;
mod agent_builder;
mod approvals;
mod builder;
mod deliveries;
mod join_locks;
mod open_agent;
mod process;
mod prompt;
mod routing;
mod session;
mod sharing;
mod store_changes;

pub use agent::Agent;
pub use agent_builder::AgentBuilder;
pub(crate) use approvals::Audience;
pub use builder::HostBuilder;
pub use process::Host;
pub use prompt::PromptBuilder;
pub use session::{Session, SessionBuilder};
