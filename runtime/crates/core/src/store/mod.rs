//! Where an agent keeps its sessions' logs, pending approvals and grants.

mod contract;
mod files;
mod memory;
pub mod names;
mod namespaced;
mod participant;

pub use contract::{Change, Changes, Journal, Lease, OpenLog, Store};
pub use files::FileStore;
pub use memory::MemoryStore;
pub use namespaced::Namespaced;
pub use participant::participant_of;
