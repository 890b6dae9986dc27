//! What finding a program and building a package both come to.

use helve_bridge::parent::Launch;

use super::cache::{Cache, Record};

/// An extension that can be started.
pub(super) struct Ready {
    pub(super) launch: Launch,
    pub(super) record: Record,
    /// Whether the record's manifest is that of this very program.
    pub(super) is_known: bool,
    /// Locked, so that no other process builds until the record is written. A known one has none.
    pub(super) cache: Option<Cache>,
}
