//! Where an agent keeps its sessions' logs, pending approvals and grants.
//!
//! [`FileStore`] is the default and [`MemoryStore`] suits tests. A host that keeps them in its own
//! database implements [`Store`].
//!
//! ```
//! use helve_runtime::store::{MemoryStore, Store};
//!
//! # #[tokio::main] async fn main() -> std::io::Result<()> {
//! let store = MemoryStore::default();
//! store.put("jobs/1.json", b"{}".to_vec()).await?;
//! assert!(store.claim("jobs/1.json", "taken/1.json").await?);
//! assert!(!store.claim("jobs/1.json", "taken/1.json").await?);
//! # Ok(()) }
//! ```

pub use helve_core::store::{FileStore, Journal, MemoryStore, OpenLog, Store};
