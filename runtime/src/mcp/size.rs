//! Why a client's message is refused before it is parsed.

use helve_core::Limits;

pub(super) fn too_large(most: usize) -> String {
    format!("a message may have {most} bytes; `limits.message_bytes` in agent.json sets that limit")
}

/// Parsed, a value of two bytes takes over seventy. So a message may not have more values than arguments could.
pub(super) fn too_dense(message: &[u8], limits: &Limits) -> Option<String> {
    if message.len() <= limits.argument_bytes {
        return None;
    }
    let (mut values, mut is_in_text, mut bytes) = (0_usize, false, message.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_text = !is_in_text,
            b'\\' => drop(bytes.next()),
            b',' | b'[' | b'{' if !is_in_text => values += 1,
            _ => {}
        }
    }
    // The rest of the message has a few values of its own.
    let most = limits.argument_bytes / 2 + 1024;
    (values > most).then(|| format!("a message may have {most} values, which follows from `limits.argument_bytes`"))
}
