//! What came of a posted form, kept for the page that the browser is sent on to.

use std::collections::{HashMap, VecDeque};

use helve::Connection;
use helve_core::ids::random_id;
use parking_lot::Mutex;

use super::field::Posted;

/// Enough for Back and for several tabs.
const KEPT: usize = 64;

/// What came of an action, shown at the top of a page.
#[derive(Clone)]
pub(super) struct Flash {
    pub(super) is_good: bool,
    pub(super) text: String,
}

impl Flash {
    pub(super) fn good(text: impl ToString) -> Self {
        Self { is_good: true, text: text.to_string() }
    }

    pub(super) fn bad(text: impl ToString) -> Self {
        Self { is_good: false, text: text.to_string() }
    }
}

#[derive(Clone, Default)]
pub(super) struct Attempt {
    /// The extension whose form it was.
    pub(super) subject: String,
    pub(super) flash: Option<Flash>,
    /// What was typed and isn't saved. Its secrets never go back to the browser.
    pub(super) unsaved: Posted,
    /// By the names of their fields.
    pub(super) errors: HashMap<String, String>,
    pub(super) connection: Option<Connection>,
}

#[derive(Default)]
pub(super) struct Attempts(Mutex<VecDeque<(String, Attempt)>>);

impl Attempts {
    /// Gives the id under which it is kept.
    pub(super) fn keep(&self, attempt: Attempt) -> String {
        let (id, mut kept) = (random_id(8), self.0.lock());
        kept.push_front((id.clone(), attempt));
        kept.truncate(KEPT);
        id
    }

    pub(super) fn find(&self, id: &str, subject: &str) -> Option<Attempt> {
        let kept = self.0.lock();
        kept.iter().find(|(own, attempt)| own == id && attempt.subject == subject).map(|(_, attempt)| attempt.clone())
    }

    /// For when the settings have changed, so that what was said of the earlier ones is no longer true.
    pub(super) fn forget(&self, subject: &str) {
        self.0.lock().retain(|(_, attempt)| attempt.subject != subject);
    }
}
