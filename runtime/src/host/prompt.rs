//! One message of the person's, with all that can be asked for beside it.

use std::sync::Arc;

use helve::BoxFuture;
use helve::model::ToolChoice;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::session::{Attachment, Completion, Ended, Prompt, SessionCore, WantedOutput};
use crate::{Error, ErrorKind};

/// Describes a run. Await it for its [`Completion`], or call [`output`](Self::output) for a value.
///
/// What is set here holds for this run alone, and wins over the profile and `agent.json`. Dropping the future cancels
/// the run.
///
/// ```
/// # use helve_runtime::testing::{Script, TestAgent};
/// use helve_runtime::Stop;
///
/// # #[tokio::main] async fn main() -> Result<(), helve_runtime::Error> {
/// # let agent = TestAgent::builder().model(Script::new().say("Oslo.")).start().await;
/// # let session = agent.session().open().await?;
/// let completion = session.prompt("Name a city.").max_output_tokens(50).token_budget(10_000).await?;
/// assert_eq!((completion.reply(), completion.stop()), ("Oslo.", &Stop::Done));
/// println!("{} tokens in", completion.usage().input());
/// # Ok(()) }
/// ```
#[must_use = "nothing is sent until it is awaited"]
pub struct PromptBuilder {
    session: Arc<SessionCore>,
    prompt: Prompt,
}

impl PromptBuilder {
    pub(super) fn new(session: Arc<SessionCore>, prompt: Prompt) -> Self {
        Self { session, prompt }
    }

    /// Adds a picture (PNG, JPEG, GIF or WebP), a PDF file or text, with its media type. It is kept in the log.
    ///
    /// If the model can't take it, the run fails with [`ErrorKind::Usage`], and nothing of the prompt is stored.
    pub fn attach(mut self, bytes: impl AsRef<[u8]>, mime: impl Into<String>) -> Self {
        self.prompt.attachments.push(Attachment { name: None, bytes: bytes.as_ref().to_vec(), mime: mime.into() });
        self
    }

    /// Like [`attach`](Self::attach), with a name for the model and for errors.
    pub fn attach_named(mut self, name: impl Into<String>, bytes: impl AsRef<[u8]>, mime: impl Into<String>) -> Self {
        let (name, bytes) = (Some(name.into()), bytes.as_ref().to_vec());
        self.prompt.attachments.push(Attachment { name, bytes, mime: mime.into() });
        self
    }

    /// Attaches each [resource](helve::catalog::Resource) that the text mentions as `@ADDRESS`, read as this session's
    /// participant. If one can't be read, the run fails, and nothing of the prompt is stored.
    pub fn with_mentions(mut self) -> Self {
        self.prompt.reads_mentions = true;
        self
    }

    /// The sampling temperature, from 0 to 2. A model that takes none is sent none.
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.prompt.choices.temperature = Some(temperature);
        self
    }

    /// The most tokens that each reply may have.
    pub fn max_output_tokens(mut self, tokens: u32) -> Self {
        self.prompt.choices.max_output_tokens = Some(tokens);
        self
    }

    /// Texts before which a reply ends.
    pub fn stop_sequences(mut self, sequences: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.prompt.choices.stop_sequences = sequences.into_iter().map(Into::into).collect();
        self
    }

    /// Which tool the model must call in its first turn. [`ToolChoice::None`] holds for the whole run.
    pub fn tool_choice(mut self, choice: ToolChoice) -> Self {
        self.prompt.choices.tool_choice = choice;
        self
    }

    /// Ends the run before its next request once it has used this many tokens, in and out.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.prompt.choices.budget.tokens = Some(tokens);
        self
    }

    /// Ends the run before its next request once it has cost this much. The model needs prices for it.
    pub fn cost_budget(mut self, cost: f64) -> Self {
        self.prompt.choices.budget.cost = Some(cost);
        self
    }

    /// Runs, and gives the answer as a `T`. The model may call tools first.
    ///
    /// An answer that doesn't fit is sent back with what is wrong, up to `limits.output_attempts` answers in all. A run
    /// that is stopped has no answer, so that is an error here.
    pub async fn output<T: DeserializeOwned + JsonSchema + 'static>(self) -> Result<T, Error> {
        self.run_for(WantedOutput::of_type::<T>()?).await
    }

    /// Like [`output`](Self::output), for a JSON Schema that is known only at run time.
    pub async fn output_matching(self, schema: Value) -> Result<Value, Error> {
        self.run_for(WantedOutput::of_schema(schema)?).await
    }

    /// As [`Session::run`](crate::Session::run) gives it: a run that is stopped is an error.
    #[cfg(feature = "cli")]
    pub(crate) async fn reply(self) -> Result<String, Error> {
        self.session.run(self.prompt).await?.into_reply()
    }

    async fn run_for<T: DeserializeOwned>(mut self, wanted: WantedOutput) -> Result<T, Error> {
        let wanted = Arc::new(wanted);
        self.prompt.choices.output = Some(wanted.clone());
        let Ended { output, result, .. } = self.session.run(self.prompt).await?;
        result?;
        let handled = || ErrorKind::Refused.because("an extension handled the prompt, so the model gave no answer");
        wanted.read(&output.ok_or_else(handled)?).map_err(|error| ErrorKind::Model.caused_by(error))
    }
}

impl IntoFuture for PromptBuilder {
    type Output = Result<Completion, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.session.run(self.prompt).await?.into_completion() })
    }
}

impl std::fmt::Debug for PromptBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PromptBuilder").field("session", &self.session.header.id).finish_non_exhaustive()
    }
}
