//! Where an agent keeps its sessions' logs, pending approvals and grants.

mod contract;
mod files;
mod memory;
mod names;
mod namespaced;

pub use contract::{Journal, OpenLog, Store};
pub use files::FileStore;
pub use memory::MemoryStore;
pub use namespaced::Namespaced;
