//! Why a client's message is refused before it is parsed.

use helve_core::Limits;

/// The values that a message may have beside its arguments.
const ENVELOPE_VALUES: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Oversize {
    #[error("a message may have {most} bytes; `limits.message_bytes` in agent.json sets that limit")]
    Bytes { most: usize },
    #[error("a message may have {most} values, which follows from `limits.argument_bytes`")]
    Values { most: usize },
}

/// Parsed, a value of two bytes takes over seventy. So a message may not have more values than arguments could.
pub(crate) fn check_values(message: &[u8], limits: &Limits) -> Result<(), Oversize> {
    let most = limits.argument_bytes / 2 + ENVELOPE_VALUES;
    if message.len() > limits.argument_bytes && count_values(message) > most {
        return Err(Oversize::Values { most });
    }
    Ok(())
}

fn count_values(message: &[u8]) -> usize {
    let mut values = 0;
    let mut is_in_text = false;
    let mut bytes = message.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_text = !is_in_text,
            b'\\' => {
                bytes.next();
            }
            b',' | b'[' | b'{' if !is_in_text => values += 1,
            _ => {}
        }
    }
    values
}
