//! The items that tell a model what to do.

use std::path::PathBuf;

use crate::model::Thinking;

/// Text for the system prompt.
///
/// Unlike a [`prompt`](crate::prompt) section, it can come and go. A later one with the same key takes its place.
///
/// ```
/// # fn freeze(handle: &helve::Handle) -> helve::Result<()> {
/// let notice = handle.register(helve::catalog::Instruction::new("Deploys are frozen.").with_key("deploys"))?;
/// notice.dispose();
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    key: Option<String>,
    text: String,
    session: Option<String>,
}

impl Instruction {
    /// An instruction for every session of the agent.
    pub fn new(text: impl Into<String>) -> Self {
        Self { key: None, text: text.into(), session: None }
    }

    /// Its id: the key, or without one the text.
    #[inline]
    pub fn key(&self) -> &str {
        self.key.as_deref().unwrap_or(&self.text)
    }

    /// Gives it a key, by which a later instruction can replace it.
    #[must_use]
    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Limits it to one session. Without a key, its id is then the session and the text.
    #[must_use]
    pub fn with_session(mut self, session: impl Into<String>) -> Self {
        let session: String = session.into();
        self.key.get_or_insert_with(|| format!("{session}: {}", self.text));
        self.session = Some(session);
        self
    }

    /// Replaces the text and keeps the id.
    #[must_use]
    pub fn with_text(mut self, text: impl Into<String>) -> Self {
        let before = std::mem::replace(&mut self.text, text.into());
        self.key.get_or_insert(before);
        self
    }

    properties! {
        /// What the model is told.
        text text;
        /// The one session that is told, if not all are.
        maybe_text session;
    }
}

/// Guidance that the model loads when it needs it, in the Agent Skills format.
///
/// Only its name and description are in every request, so its body may be long.
///
/// ```
/// use helve::catalog::Skill;
///
/// let release = Skill::new("release", "Use when asked to publish a version.", "First run the tests. Then tag the commit.");
/// let contribution = helve::Contribution::new().item(release);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Skill {
    name: String,
    description: String,
    body: String,
    allowed_tools: Vec<String>,
    is_auto_invoked: bool,
    is_only_typed: bool,
    folder: Option<PathBuf>,
}

impl Skill {
    /// A skill.
    pub fn new(name: impl Into<String>, description: impl Into<String>, body: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }.with_description(description).with_body(body)
    }

    properties! {
        /// Its name.
        text name;
        /// When to use it. This is always in the prompt.
        text description / with_description;
        /// The guidance itself.
        text body / with_body;
        /// The tools that it expects to use. They pass the same gates as ever.
        list allowed_tools / with_allowed_tools: String;
        /// Whether the body is in the prompt from the start of each run.
        copy is_auto_invoked / with_auto_invoke: bool;
        /// Where its other files are. File tools may read there.
        maybe folder / with_folder: PathBuf;
    }

    /// Whether the model is told of it and can load it. The person can always type it, as `/name`.
    pub fn is_for_model(&self) -> bool {
        !self.is_only_typed
    }

    /// Sets [`is_for_model`](Self::is_for_model).
    #[must_use]
    pub fn with_for_model(self, is_for_model: bool) -> Self {
        Self { is_only_typed: !is_for_model, ..self }
    }
}

/// A way of working that a session can switch to.
///
/// ```
/// use helve::catalog::Profile;
///
/// let review = Profile::new("review").with_prompt("Find faults. Change nothing.").with_tools(["read", "grep"]);
/// let contribution = helve::Contribution::new().item(review.with_temperature(0.2));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    name: String,
    description: String,
    prompt: String,
    tools: Option<Vec<String>>,
    model: Option<String>,
    thinking: Option<Thinking>,
    temperature: Option<Temperature>,
    max_output_tokens: Option<u32>,
}

impl Profile {
    /// A profile that changes nothing yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    properties! {
        /// Its name.
        text name;
        /// What it is for.
        text description / with_description;
        /// Added to the agent's instructions.
        text prompt / with_prompt;
        /// Patterns for the tools that it offers, if not all.
        maybe_list tools / with_tools: String;
        /// Its model, as `provider/model`, unless the person has chosen one.
        maybe_text model / with_model;
        /// Its thinking level.
        maybe_copy thinking / with_thinking: Thinking;
        /// The most tokens that one of its replies may have.
        maybe_copy max_output_tokens / with_max_output_tokens: u32;
    }
}

/// A helper that the `spawn` tool can give a task. It never has more rights than its parent.
///
/// It starts with no history and gives back only its answer, which keeps a long search out of the conversation.
///
/// ```
/// use helve::catalog::SubAgent;
///
/// let scout = SubAgent::new("scout", "Finds where something is defined.", "Answer with paths and lines.");
/// let contribution = helve::Contribution::new().item(scout.with_tools(["read", "grep"]).with_read_only(true));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SubAgent {
    name: String,
    description: String,
    prompt: String,
    tools: Option<Vec<String>>,
    is_read_only: bool,
    model: Option<String>,
    thinking: Option<Thinking>,
    temperature: Option<Temperature>,
    max_output_tokens: Option<u32>,
}

impl SubAgent {
    /// A sub-agent with its parent's tools.
    pub fn new(name: impl Into<String>, description: impl Into<String>, prompt: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }.with_description(description).with_prompt(prompt)
    }

    properties! {
        /// Its name.
        text name;
        /// When to use it.
        text description / with_description;
        /// Its instructions.
        text prompt / with_prompt;
        /// Patterns for those of its parent's tools that it gets, if not all.
        maybe_list tools / with_tools: String;
        /// Whether it may use only read-only tools.
        copy is_read_only / with_read_only: bool;
        /// Its model, as `provider/model`, if not its parent's.
        maybe_text model / with_model;
        /// Its thinking level.
        maybe_copy thinking / with_thinking: Thinking;
        /// The most tokens that one of its replies may have.
        maybe_copy max_output_tokens / with_max_output_tokens: u32;
    }
}

/// The bits of a number, so that what holds it can be `Eq`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Temperature(u64);

macro_rules! has_temperature {
    ($($type:ident),*) => {$(
        impl $type {
            /// Its sampling temperature.
            #[inline]
            pub fn temperature(&self) -> Option<f64> {
                self.temperature.map(|Temperature(bits)| f64::from_bits(bits))
            }

            /// Sets [`temperature`](Self::temperature).
            #[inline]
            #[must_use]
            pub fn with_temperature(mut self, temperature: f64) -> Self {
                self.temperature = Some(Temperature(temperature.to_bits()));
                self
            }
        }
    )*};
}

has_temperature!(Profile, SubAgent);
