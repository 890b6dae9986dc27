//! Those who listen to events.

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::kinds::Event;
use crate::redact::Redacted;

/// The events from the moment of subscribing. They wait until read, so drop this when done with it.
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

#[derive(Default)]
pub struct Subscribers(Mutex<Vec<mpsc::UnboundedSender<Event>>>);

impl Subscribers {
    pub fn subscribe(&self) -> Events {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.0.lock().push(sender);
        Events(receiver)
    }

    /// Says whether anyone is listening.
    pub fn send(&self, event: &Redacted<Event>) -> bool {
        let mut subscribers = self.0.lock();
        subscribers.retain(|subscriber| subscriber.send(Event::clone(event)).is_ok());
        !subscribers.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub fn close(&self) {
        self.0.lock().clear();
    }
}
