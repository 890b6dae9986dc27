//! What a run is asked to do, and what it comes to.

use std::sync::Arc;

use helve::model::{ToolChoice, Usage};

use super::attachments::Attachment;
use super::expansion::{NamedTemplate, Turn};
use super::spending::Budget;
use super::typed_output::WantedOutput;
use crate::{Error, ErrorKind};

/// The person's message. A run that other messages start has none.
#[derive(Default)]
pub(crate) struct Prompt {
    pub(crate) text: Option<String>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) choices: Choices,
    /// Stands for the text until it has been filled in.
    pub(crate) template: Option<NamedTemplate>,
    /// A template's messages before the text.
    pub(crate) earlier: Vec<Turn>,
    pub(crate) reads_mentions: bool,
}

/// What holds for one run, whatever the settings say.
#[derive(Clone, Default)]
pub(crate) struct Choices {
    pub(crate) temperature: Option<f64>,
    pub(crate) max_output_tokens: Option<u32>,
    pub(crate) stop_sequences: Vec<String>,
    pub(crate) tool_choice: ToolChoice,
    pub(crate) budget: Budget,
    pub(crate) output: Option<Arc<WantedOutput>>,
}

impl Prompt {
    pub(crate) fn new(text: String) -> Self {
        Self { text: Some(text), ..Self::default() }
    }
}

impl Choices {
    pub(super) fn check(&self) -> Result<(), Error> {
        let fault = if self.temperature.is_some_and(|it| !(0.0..=2.0).contains(&it)) {
            "the temperature must be from 0 to 2"
        } else if self.max_output_tokens == Some(0) {
            "the output limit must be at least 1 token"
        } else if self.stop_sequences.iter().any(String::is_empty) {
            "a stop sequence can't be empty"
        } else if self.budget.cost.is_some_and(|cost| cost.is_nan() || cost < 0.0) {
            "a budget's cost must be 0 or more"
        } else {
            return Ok(());
        };
        Err(ErrorKind::Usage.because(fault))
    }
}

/// What a [prompt](crate::Session::prompt) came to.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    pub(super) reply: String,
    pub(super) stop: Stop,
    pub(super) usage: Usage,
}

impl Completion {
    /// What the model last said.
    pub fn reply(&self) -> &str {
        &self.reply
    }

    /// Why the run ended.
    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    /// What the run used, sub-agents and summaries included.
    pub fn usage(&self) -> Usage {
        self.usage
    }
}

/// Why a run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The model had finished, or wrote a stop sequence.
    #[default]
    Done,
    /// The reply was cut off at the output limit.
    Length,
    /// The prompt's budget, `limits.run_tokens` or `limits.run_cost` was used up.
    Budget,
    /// A hook [stopped](helve::events::BeforeModel::stop) it, for this reason.
    Hook(String),
}

/// A run that has ended, well or not.
pub(crate) struct Ended {
    pub(crate) completion: Completion,
    /// The JSON that its schema accepted, if it had one.
    pub(crate) output: Option<String>,
    pub(crate) result: Result<(), Error>,
}

impl Ended {
    pub(crate) fn into_reply(self) -> Result<String, Error> {
        self.result.map(|()| self.completion.reply)
    }

    /// A run that was stopped on purpose has a completion too, as its caller will want to know what it used.
    pub(crate) fn into_completion(self) -> Result<Completion, Error> {
        match self.completion.stop {
            Stop::Budget | Stop::Hook(_) => Ok(self.completion),
            _ => self.result.map(|()| self.completion),
        }
    }
}
