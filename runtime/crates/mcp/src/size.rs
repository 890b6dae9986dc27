//! Why a client's message is refused before it is parsed.

use helve::__private::count_json_values;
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

/// Values take far more memory than their text, so a message may not have more of them than arguments could.
pub(crate) fn check_values(message: &[u8], limits: &Limits) -> Result<(), Oversize> {
    let most = limits.argument_bytes / 2 + ENVELOPE_VALUES;
    if message.len() > limits.argument_bytes && count_json_values(message) > most {
        return Err(Oversize::Values { most });
    }
    Ok(())
}
