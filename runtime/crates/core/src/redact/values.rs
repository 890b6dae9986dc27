//! Which parts of the common values are text.

use helve::{Diff, Output, Progress};
use serde_json::Value;

use super::redactor::{Redact, Redactor};

impl Redact for String {
    fn redact(&mut self, redactor: &Redactor) {
        redactor.string(self);
    }
}

impl Redact for Value {
    fn redact(&mut self, redactor: &Redactor) {
        redactor.json(self);
    }
}

impl Redact for Output {
    fn redact(&mut self, redactor: &Redactor) {
        redactor.output(self);
    }
}

impl Redact for Diff {
    fn redact(&mut self, redactor: &Redactor) {
        helve::__private::edit_diff(self, |text| redactor.string(text));
    }
}

impl Redact for Progress {
    fn redact(&mut self, redactor: &Redactor) {
        if let Some(message) = self.message() {
            *self = self.clone().with_message(redactor.text(message));
        }
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, redactor: &Redactor) {
        if let Some(value) = self {
            value.redact(redactor);
        }
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, redactor: &Redactor) {
        for value in self {
            value.redact(redactor);
        }
    }
}
