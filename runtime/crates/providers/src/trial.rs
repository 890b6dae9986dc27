//! The lessons that one request tries, until it is accepted.

use std::sync::Arc;

use crate::lessons::{Lesson, Lessons};

/// How often one request is written anew.
const MOST_TRIES: usize = 16;

pub(crate) struct Trial {
    known: Arc<Lessons>,
    /// Those that the next request follows.
    pub(crate) learned: Vec<Lesson>,
    /// Those that made no difference.
    useless: Vec<Lesson>,
    last_refusal: String,
}

impl Trial {
    pub(crate) fn new(known: Arc<Lessons>) -> Self {
        Self { known, learned: Vec::new(), useless: Vec::new(), last_refusal: String::new() }
    }

    pub(crate) fn lessons(&self) -> Arc<Lessons> {
        let mut lessons = self.known.clone();
        for lesson in &self.learned {
            Arc::make_mut(&mut lessons).add(lesson);
        }
        lessons
    }

    /// Takes the first of these lessons that is new. Says whether there was one.
    pub(crate) fn go_on(&mut self, refusal: &str, candidates: Vec<Lesson>) -> bool {
        // The same words again show that a quirk was a wrong guess. Levels and pieces may just need more of the same.
        let is_unchanged = refusal == self.last_refusal;
        self.useless.extend(self.learned.pop_if(|last| is_unchanged && matches!(last, Lesson::Quirk(_))));
        refusal.clone_into(&mut self.last_refusal);
        let mut tried = Arc::unwrap_or_clone(self.lessons());
        for lesson in &self.useless {
            tried.add(lesson);
        }
        let has_tries_left = self.learned.len() + self.useless.len() < MOST_TRIES;
        let next = candidates.into_iter().find(|lesson| has_tries_left && tried.add(lesson));
        let goes_on = next.is_some();
        self.learned.extend(next);
        goes_on
    }
}
