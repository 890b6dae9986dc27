//! What an agent keeps track of for its extensions' deliveries.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{Error, ErrorKind, Reason};

#[derive(Default)]
pub(super) struct Deliveries {
    /// When each extension delivered during the last minute.
    recent: Mutex<HashMap<Arc<str>, VecDeque<Instant>>>,
    /// Held while a session is opened or closed for a delivery, so that no message goes to one that is closing.
    pub(super) routing: tokio::sync::Mutex<()>,
}

impl Deliveries {
    /// Counts one more, unless the extension has had `most` in the last minute.
    pub(super) fn count(&self, from: &Arc<str>, most: usize) -> Result<(), Error> {
        let mut recent = self.recent.lock();
        let times = recent.entry(from.clone()).or_default();
        times.retain(|time| time.elapsed() < Duration::from_secs(60));
        if times.len() >= most {
            let message = format!(
                "`{from}` has delivered {most} messages in a minute (`limits.deliveries_per_minute`); try later"
            );
            return Err(ErrorKind::Refused.because(message).with_reason(Reason::OverLimit));
        }
        times.push_back(Instant::now());
        Ok(())
    }
}
