//! A session's latest events, numbered, for readers who come late or come back.

use std::collections::{HashMap, VecDeque};
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use futures_util::Stream;
use parking_lot::Mutex;

use super::kinds::Event;

/// An event, and its place among its session's.
#[derive(Clone, Debug, PartialEq)]
pub struct NumberedEvent {
    number: u64,
    event: Event,
}

impl NumberedEvent {
    /// To go on after this event, read from one more than this. It is below 2^53, so JavaScript keeps it whole.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// What happened.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// The event without its number.
    pub fn into_event(self) -> Event {
        self.event
    }
}

pub struct KeptEvents(Arc<Mutex<Window>>);

struct Window {
    /// Each with its weight.
    events: VecDeque<(Event, usize)>,
    /// The number that the session's events began with, and that of the first which is still here.
    start: u64,
    first: u64,
    bytes: usize,
    most_bytes: usize,
    is_closed: bool,
    readers: u64,
    waiting: HashMap<u64, Waker>,
}

impl Window {
    fn end(&self) -> u64 {
        self.first + self.events.len() as u64
    }

    fn wake(&mut self) {
        for (_, waker) in self.waiting.drain() {
            waker.wake();
        }
    }
}

impl KeptEvents {
    /// `start` is at least 1.
    pub fn new(start: u64, most_bytes: usize) -> Self {
        let (events, waiting) = (VecDeque::new(), HashMap::new());
        let window =
            Window { events, start, first: start, bytes: 0, most_bytes, is_closed: false, readers: 0, waiting };
        Self(Arc::new(Mutex::new(window)))
    }

    /// The latest event is kept whatever its size.
    pub(super) fn push(&self, event: Event) {
        let weight = event.weight();
        let mut window = self.0.lock();
        while window.bytes + weight > window.most_bytes
            && let Some((_, dropped)) = window.events.pop_front()
        {
            window.bytes -= dropped;
            window.first += 1;
        }
        window.bytes += weight;
        window.events.push_back((event, weight));
        window.wake();
    }

    pub fn next_number(&self) -> u64 {
        self.0.lock().end()
    }

    pub fn read_from(&self, number: u64) -> NumberedEvents {
        let mut window = self.0.lock();
        window.readers += 1;
        let next = match number {
            0 => window.start,
            // Such a number was given out elsewhere, by a clock that is ahead.
            _ if number > window.end() => window.start - 1,
            _ => number,
        };
        NumberedEvents { window: self.0.clone(), reader: window.readers, next }
    }

    pub(super) fn close(&self) {
        let mut window = self.0.lock();
        window.is_closed = true;
        window.wake();
    }
}

impl Drop for KeptEvents {
    fn drop(&mut self) {
        self.close();
    }
}

/// A session's events from some number on, as a [`Stream`]. It ends when the session closes.
///
/// It holds no events of its own, so a slow reader costs no memory. One who falls behind by more than
/// `limits.event_bytes` gets [`Event::Missed`], and then the oldest that are left.
pub struct NumberedEvents {
    window: Arc<Mutex<Window>>,
    reader: u64,
    next: u64,
}

impl NumberedEvents {
    /// The next event, or `None` once the session has closed.
    pub async fn next(&mut self) -> Option<NumberedEvent> {
        poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await
    }

    /// The next event, if one is waiting.
    pub fn try_next(&mut self) -> Option<NumberedEvent> {
        let window = self.window.lock();
        let numbered = event_at(&window, self.next)?;
        self.next = numbered.number + 1;
        Some(numbered)
    }
}

fn event_at(window: &Window, number: u64) -> Option<NumberedEvent> {
    let Some(place) = number.checked_sub(window.first) else {
        let count = (number >= window.start).then(|| window.first - number);
        return Some(NumberedEvent { number: window.first - 1, event: Event::Missed { count } });
    };
    let (event, _) = window.events.get(usize::try_from(place).ok()?)?;
    Some(NumberedEvent { number, event: event.clone() })
}

impl Stream for NumberedEvents {
    type Item = NumberedEvent;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<NumberedEvent>> {
        let this = self.get_mut();
        let mut window = this.window.lock();
        match event_at(&window, this.next) {
            Some(numbered) => {
                this.next = numbered.number + 1;
                Poll::Ready(Some(numbered))
            }
            None if window.is_closed => Poll::Ready(None),
            None => {
                window.waiting.insert(this.reader, cx.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl Drop for NumberedEvents {
    fn drop(&mut self) {
        self.window.lock().waiting.remove(&self.reader);
    }
}

impl std::fmt::Debug for NumberedEvents {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("NumberedEvents").field("next", &self.next).finish_non_exhaustive()
    }
}
