//! The lines that were entered while the agent was busy, until each has had its turn.

use std::collections::VecDeque;

use futures_util::future::LocalBoxFuture;

use super::{commands, message};
use crate::{Error, Session};

#[derive(Default)]
pub(super) struct Waiting {
    /// Those that the session has, and may not have told the model yet.
    posted: VecDeque<String>,
    /// One at a time passes the hooks, so that they keep their order.
    posting: Option<Posting>,
    queued: VecDeque<String>,
}

struct Posting {
    line: String,
    work: LocalBoxFuture<'static, Result<(), Error>>,
}

impl Waiting {
    pub(super) fn add(&mut self, line: String) {
        self.queued.push_back(line);
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &String> {
        self.posted.iter().chain(self.posting.as_ref().map(|posting| &posting.line)).chain(&self.queued)
    }

    /// For when no run is under way.
    pub(super) fn next_to_start(&mut self) -> Option<String> {
        self.queued.pop_front_if(|_| self.posting.is_none())
    }

    /// For when a run is under way. A command, or a message that may attach something, waits for its end.
    pub(super) fn steer(&mut self, session: &Session) {
        let steers = |line: &str| {
            commands::parse(line).is_none() && !line.starts_with('!') && message::mentions(line).is_empty()
        };
        if let Some(line) = self.queued.pop_front_if(|line| self.posting.is_none() && steers(line)) {
            let (session, text) = (session.clone(), line.clone());
            self.posting = Some(Posting { line, work: Box::pin(async move { session.steer(text).await }) });
        }
    }

    /// Waits until a line has passed the hooks, or gives it back with the reason why it hasn't.
    pub(super) async fn posted(&mut self) -> Result<(), (String, Error)> {
        let Some(posting) = &mut self.posting else { return std::future::pending().await };
        let result = (&mut posting.work).await;
        let line = self.posting.take().map(|posting| posting.line).unwrap_or_default();
        match result {
            Ok(()) => self.posted.push_back(line),
            Err(error) => return Err((line, error)),
        }
        Ok(())
    }

    /// The lines that the model has been told by now.
    pub(super) fn take_read(&mut self, session: &Session) -> Vec<String> {
        let read = self.posted.len().saturating_sub(session.core().unread_steering());
        self.posted.drain(..read).collect()
    }

    /// The lines that it hasn't, and now won't be.
    pub(super) fn take_unread(&mut self, session: &Session) -> Vec<String> {
        let taken_back = session.core().take_back_steering().len();
        let mut lines: Vec<String> = self.posted.split_off(self.posted.len().saturating_sub(taken_back)).into();
        lines.extend(self.posting.take().map(|posting| posting.line));
        lines.extend(self.queued.drain(..));
        lines
    }
}
