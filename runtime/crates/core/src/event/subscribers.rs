//! Those who listen to events.

use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::Stream;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::kept::KeptEvents;
use super::kinds::Event;
use crate::redact::Redacted;

/// The events from the moment of subscribing, as a [`Stream`]. They wait until read, so drop this when done with it.
#[derive(Debug)]
pub struct Events(mpsc::UnboundedReceiver<Event>);

impl Events {
    /// The next event, or `None` once the source has closed.
    pub async fn next(&mut self) -> Option<Event> {
        self.0.recv().await
    }

    /// The next event, if one is waiting.
    pub fn try_next(&mut self) -> Option<Event> {
        self.0.try_recv().ok()
    }
}

impl Stream for Events {
    type Item = Event;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Event>> {
        self.get_mut().0.poll_recv(cx)
    }
}

#[derive(Default)]
pub struct Subscribers {
    senders: Mutex<Senders>,
    kept: Option<KeptEvents>,
}

#[derive(Default)]
struct Senders {
    all: Vec<mpsc::UnboundedSender<Event>>,
    is_closed: bool,
}

impl Subscribers {
    pub fn keeping(kept: KeptEvents) -> Self {
        Self { senders: Mutex::default(), kept: Some(kept) }
    }

    pub fn kept(&self) -> Option<&KeptEvents> {
        self.kept.as_ref()
    }

    pub fn subscribe(&self) -> Events {
        let (sender, receiver) = mpsc::unbounded_channel();
        let mut senders = self.senders.lock();
        if !senders.is_closed {
            senders.all.push(sender);
        }
        Events(receiver)
    }

    /// Says whether anyone has subscribed.
    pub fn send(&self, event: Redacted<Event>) -> bool {
        let mut senders = self.senders.lock();
        senders.all.retain(|sender| sender.send(Event::clone(&event)).is_ok());
        if let Some(kept) = &self.kept {
            kept.push(event.into_inner());
        }
        !senders.all.is_empty()
    }

    pub fn close(&self) {
        *self.senders.lock() = Senders { all: Vec::new(), is_closed: true };
        if let Some(kept) = &self.kept {
            kept.close();
        }
    }
}
