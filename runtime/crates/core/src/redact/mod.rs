//! Takes secrets out of text, and proves by a type that it has.

mod credentials;
mod finder;
mod message;
mod redactor;
mod spelling;
mod stream;
mod values;

pub use finder::MARKER;
pub use redactor::{Redact, Redacted, Redactor};
pub use stream::RedactingStream;
