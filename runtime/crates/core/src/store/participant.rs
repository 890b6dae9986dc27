//! Whose a log or a record is.

use serde::Deserialize;

#[derive(Deserialize)]
struct Start {
    participant: String,
}

/// The participant that a record, or the start of a log, belongs to. It is what a store indexes by.
///
/// ```
/// # use helve_core::store::participant_of;
/// let log = b"{\"version\":2,\"participant\":\"user-17\"}\n{\"name\":\"Refund\"}\n";
/// assert_eq!(participant_of(log).as_deref(), Some("user-17"));
/// assert_eq!(participant_of(b"anything else"), None);
/// ```
pub fn participant_of(bytes: &[u8]) -> Option<String> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let start: Start = serde_json::Deserializer::from_slice(bytes).into_iter().next()?.ok()?;
    Some(start.participant)
}
