use std::sync::Arc;

use crate::__private::UiHost;

/// Speaks to the person. With nobody there, questions get `None` or `false` at once.
#[derive(Clone)]
pub struct Ui(pub(crate) Arc<dyn UiHost>);

opaque_debug!(Ui);

/// A question for the person, as a host's user interface receives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Question {
    /// A prompt and its options. The answer is one of the options.
    Select(String, Vec<String>),
    /// A prompt. The answer `yes` confirms.
    Confirm(String),
    /// A prompt. The answer is any text.
    Input(String),
}

impl Ui {
    /// Whether there is a person to ask.
    #[inline]
    pub fn is_present(&self) -> bool {
        self.0.is_present()
    }

    /// Has the person pick one option.
    pub async fn select(&self, prompt: &str, options: &[impl AsRef<str> + Sync]) -> Option<String> {
        let options: Vec<String> = options.iter().map(|option| option.as_ref().to_owned()).collect();
        let answer = self.0.ask(Question::Select(prompt.to_owned(), options.clone())).await;
        answer.filter(|answer| options.contains(answer))
    }

    /// Asks a yes-or-no question.
    pub async fn confirm(&self, prompt: &str) -> bool {
        self.0.ask(Question::Confirm(prompt.to_owned())).await.is_some_and(|answer| answer == "yes")
    }

    /// Asks for a line of text.
    pub async fn input(&self, prompt: &str) -> Option<String> {
        self.0.ask(Question::Input(prompt.to_owned())).await
    }

    /// Shows a message that the model doesn't see.
    #[inline]
    pub fn notify(&self, text: &str) {
        self.0.notify(text);
    }

    /// Sets the status line. Empty text clears it.
    #[inline]
    pub fn status(&self, text: &str) {
        self.0.status(text);
    }
}
