//! The limit on a preset's result.
//!
//! Every engine checks its result. A preset whose result can be far larger than its arguments also
//! takes from a [`Room`] before it allocates.

use std::io;

use helve::Result;
use serde_json::Value;

/// The same as the default limit on arguments, since a result may be the next node's argument.
pub const MOST: usize = 4 << 20;

/// The bytes that a result may still take.
pub struct Room {
    left: usize,
}

impl Room {
    pub fn new() -> Self {
        Self { left: MOST }
    }

    pub fn take(&mut self, bytes: usize) -> io::Result<()> {
        let over = || io::Error::other(format!("the result would be over the toolbox's limit of {} MiB", MOST >> 20));
        self.left = self.left.checked_sub(bytes).ok_or_else(over)?;
        Ok(())
    }

    /// Takes what the value needs as JSON, and hands it back.
    pub fn admit(&mut self, value: Value) -> Result<Value> {
        match &value {
            Value::String(text) => self.take(text.len())?,
            other => serde_json::to_writer(&mut *self, other)?,
        }
        Ok(value)
    }

    pub fn append(&mut self, text: &mut String, more: &str) -> io::Result<()> {
        self.take(more.len())?;
        text.push_str(more);
        Ok(())
    }
}

impl io::Write for Room {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.take(bytes.len()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The value, if it is within the limit.
pub fn fitted(value: impl Into<Value>) -> Result<Value> {
    Room::new().admit(value.into())
}

/// Refuses a result of so many pieces of this size if it would be over the limit.
pub fn reserve(pieces: usize, bytes_each: usize) -> io::Result<()> {
    Room::new().take(pieces.saturating_mul(bytes_each))
}

/// An array of these values, stopping as soon as it is over the limit.
pub fn collect(values: impl IntoIterator<Item = Result<Value>>) -> Result<Value> {
    let mut room = Room::new();
    let admit = |value: Result<Value>| {
        room.take(",".len())?;
        room.admit(value?)
    };
    values.into_iter().map(admit).collect()
}
