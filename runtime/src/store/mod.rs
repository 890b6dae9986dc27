//! Where an agent keeps its sessions' logs, pending approvals and grants.
//!
//! [`FileStore`] is the default and [`MemoryStore`] suits tests. With the feature `postgres`, `PostgresStore` is
//! shared by any number of machines. A host that keeps them in another database implements [`Store`].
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

mod copying;

pub use copying::{Copied, copy};
pub use helve_core::store::{Change, Changes, FileStore, Journal, Lease, MemoryStore, OpenLog, Store, participant_of};
#[cfg(feature = "postgres")]
pub use helve_postgres::PostgresStore;
