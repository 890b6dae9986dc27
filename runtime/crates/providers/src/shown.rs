//! Passes a reply on as it arrives, and ends it at a stop sequence where the server doesn't.

use helve::model::{Delta, Part, Reply, StopReason};

pub(crate) type Show<'a> = &'a (dyn Fn(Delta<'_>) + Sync);

pub(crate) struct Shown<'a> {
    show: Show<'a>,
    stops: &'a [String],
    /// Text that could be the start of a stop sequence.
    held: String,
    is_stopped: bool,
    has_begun: bool,
}

impl<'a> Shown<'a> {
    pub(crate) fn new(show: Show<'a>, stops: &'a [String]) -> Self {
        Self { show, stops, held: String::new(), is_stopped: false, has_begun: false }
    }

    pub(crate) fn signs_of_life(&self) -> impl Fn() + Send + Sync + use<'a> {
        let show = self.show;
        move || show(Delta::Alive)
    }

    /// Whether anyone may have seen a part of this reply.
    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(crate) fn thinking(&mut self, piece: &str) {
        if !piece.is_empty() && !self.is_stopped {
            self.has_begun = true;
            (self.show)(Delta::Thinking(piece));
        }
    }

    pub(crate) fn text(&mut self, piece: &str) {
        if self.is_stopped {
            return;
        }
        self.held.push_str(piece);
        let end = match first_stop(&self.held, self.stops) {
            Some(start) => {
                self.is_stopped = true;
                self.held.truncate(start);
                start
            }
            None => {
                let longest = self.stops.iter().map(String::len).max().unwrap_or(0);
                self.held.floor_char_boundary(self.held.len().saturating_sub(longest.saturating_sub(1)))
            }
        };
        self.release(end);
    }

    pub(crate) fn finish(&mut self) {
        self.release(self.held.len());
    }

    fn release(&mut self, end: usize) {
        if end > 0 {
            self.has_begun = true;
            (self.show)(Delta::Text(&self.held[..end]));
            self.held.drain(..end);
        }
    }
}

fn first_stop(text: &str, stops: &[String]) -> Option<usize> {
    stops.iter().filter(|stop| !stop.is_empty()).filter_map(|stop| text.find(stop.as_str())).min()
}

/// The reply as it would have been had the server stopped.
pub(crate) fn ended_at_stop(reply: Reply, stops: &[String]) -> Reply {
    let found = reply.parts().iter().enumerate().find_map(|(place, part)| match part {
        Part::Text(text) => Some((place, text[..first_stop(text, stops)?].to_owned())),
        _ => None,
    });
    let Some((place, start)) = found else { return reply };
    let parts: Vec<Part> = reply.parts()[..place].iter().cloned().chain([Part::Text(start)]).collect();
    reply.with_parts(parts).with_stop(StopReason::Done)
}
