use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::__private::{FORM_ATTEMPTS, UiHost, asked_again};

/// Speaks to the person. With nobody there, questions get `None` or `false` at once.
///
/// The same code asks in the chat, in the console, in an editor and through an MCP client.
///
/// ```
/// # async fn deploy(call: &helve::Call) -> helve::Result<()> {
/// let target = call.ui().select("Where to?", &["staging", "production"]).await.ok_or("no target was chosen")?;
/// call.ui().status(&format!("deploying to {target}"));
/// # Ok(()) }
/// ```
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
    /// A prompt and the JSON Schema of an object whose fields are texts, numbers, booleans and choices. The answer is
    /// that object as JSON. Only an interface that says that it takes forms is asked this.
    Form(String, Value),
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

    /// Has the person fill in a value, and gives `None` if they decline or nobody is there.
    ///
    /// The fields' doc comments, defaults and bounds are shown. An answer that doesn't fit is asked for again.
    ///
    /// **Ask before you act.** An MCP client of 2026-07-28 can't be asked in mid-call. The call is dropped at the
    /// question, and the tool runs again from its start with the answers so far. It must then ask the same question,
    /// or that counts as a new one.
    ///
    /// ```
    /// use helve::prelude::*;
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Booking {
    ///     /// How many are coming.
    ///     guests: u8,
    ///     outside: Option<bool>,
    /// }
    ///
    /// /// Books a table.
    /// #[tool]
    /// async fn book(call: &Call) -> Result<String> {
    ///     let booking: Booking = call.ui().form("Which table?").await.ok_or("nothing was booked")?;
    ///     Ok(format!("Booked for {}.", booking.guests))
    /// }
    /// ```
    pub async fn form<T: DeserializeOwned + JsonSchema>(&self, prompt: &str) -> Option<T> {
        let generator = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let schema: Value = generator.into_generator().into_root_schema_for::<T>().into();
        let mut asked = prompt.to_owned();
        for _ in 0..FORM_ATTEMPTS {
            match serde_json::from_str(&self.0.ask(Question::Form(asked, schema.clone())).await?) {
                Ok(value) => return Some(value),
                Err(error) => asked = asked_again(prompt, &error),
            }
        }
        None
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

    /// Shows some lines above the prompt until they are replaced, such as a list of steps. Empty text removes them.
    ///
    /// Each key is a panel of its own. Start it with your extension's name.
    #[inline]
    pub fn panel(&self, key: &str, text: &str) {
        self.0.panel(key, text);
    }
}
