//! Putting a question to a caller's person. What they are shown is redacted.

use std::sync::Arc;

use helve::__private::UiHost;
use helve::{BoxFuture, Question};
use serde_json::Value;

use super::approver::UserInterface;
use super::caller::Caller;
use super::face::MayRepeat;
use crate::forms::{self, Asking};
use crate::guard;
use crate::redact::Redactor;

/// Someone who can be asked.
struct Person {
    ui: Arc<dyn UserInterface>,
    redactor: Redactor,
}

impl Caller {
    pub fn has_person(&self) -> bool {
        self.ui().is_some_and(|ui| ui.is_present())
    }

    pub(super) fn answers_by_repeating(&self) -> bool {
        self.mcp_face().is_some_and(|face| face.answers_by_repeating())
    }

    pub async fn ask(&self, question: Question, may_repeat: MayRepeat) -> Option<String> {
        let can_be_asked = self.has_person() || (may_repeat.allows(&question) && self.answers_by_repeating());
        if !can_be_asked {
            return None;
        }
        let person = Person { ui: self.ui()?.clone(), redactor: self.agent().linked.redactor.clone() };
        let Question::Form(prompt, schema) = question else { return person.ask(question).await };
        let asking = if person.ui.takes_forms() { Asking::AsAWhole } else { Asking::ByField };
        let ui = helve::__private::ui(Arc::new(person));
        forms::fill(&ui, asking, &prompt, &schema).await.as_ref().map(Value::to_string)
    }
}

impl Person {
    fn shown(&self, text: &str) -> String {
        self.redactor.redact(text.to_owned()).into_inner()
    }
}

impl UiHost for Person {
    fn is_present(&self) -> bool {
        true
    }

    fn ask(&self, mut question: Question) -> BoxFuture<'_, Option<String>> {
        let mut originals = Vec::new();
        match &mut question {
            Question::Select(prompt, options) => {
                *prompt = self.shown(prompt);
                originals = std::mem::take(options);
                *options = originals.iter().map(|option| self.shown(option)).collect();
            }
            Question::Form(prompt, schema) => {
                *prompt = self.shown(prompt);
                self.redactor.json(schema);
            }
            Question::Confirm(prompt) | Question::Input(prompt) => *prompt = self.shown(prompt),
            _ => {}
        }
        Box::pin(async move {
            let answer = guard::catch_future(async { self.ui.ask(question).await }).await.ok().flatten()?;
            originals.into_iter().find(|option| self.shown(option) == answer).or(Some(answer))
        })
    }

    fn notify(&self, text: &str) {
        self.ui.notify(&self.shown(text));
    }

    fn status(&self, text: &str) {
        self.ui.status(&self.shown(text));
    }

    fn panel(&self, key: &str, text: &str) {
        self.ui.panel(key, &self.shown(text));
    }
}
