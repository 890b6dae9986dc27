//! Names and ids in the forms that an API takes. Those that it takes as they are stay so.

use sha2::{Digest, Sha256};

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// A tool's name. One that a model made up is made fit to be sent back.
pub(crate) fn tool_name(name: &str) -> String {
    let safe = name.chars().take(64).map(|c| if is_plain(c) { c } else { '_' });
    if name.is_empty() { "_".into() } else { safe.collect() }
}

/// An id of letters, digits, `_` and `-`.
pub(crate) fn plain_id(id: &str) -> String {
    if (1..=64).contains(&id.len()) && id.chars().all(is_plain) { id.to_owned() } else { short_id(id) }
}

pub(crate) fn id_within(id: &str, most: usize) -> String {
    if (1..=most).contains(&id.len()) { id.to_owned() } else { short_id(id) }
}

/// Nine letters or digits, the one form that every server takes.
pub(crate) fn short_id(id: &str) -> String {
    const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    if id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return id.to_owned();
    }
    Sha256::digest(id)[..9].iter().map(|byte| char::from(LETTERS[usize::from(*byte) % LETTERS.len()])).collect()
}

/// The start of a digest.
pub(crate) fn hex(digest: &[u8]) -> String {
    digest.iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

/// What sends the sessions of one agent to the servers that have their prompt cached.
pub(crate) fn cache_key(system_prompt: &str) -> String {
    hex(&Sha256::digest(system_prompt))
}
