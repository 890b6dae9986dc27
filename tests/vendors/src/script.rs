//! What a test's script is shown of a request, and what it answers, in no vendor's terms.

use serde_json::Value;

/// A request that broke no rule.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// The model's name.
    pub model: String,
    /// The system prompt.
    pub system: String,
    /// The text of each message, call and result that the model gets to read, in order.
    pub texts: Vec<String>,
    /// How many pictures it has.
    pub images: usize,
    /// How many PDF files it has.
    pub documents: usize,
    /// The name and the parameters of each tool.
    pub tools: Vec<(String, Value)>,
    /// Which tool the model must call.
    pub tool_choice: ToolChoice,
    /// The schema that the reply must fit.
    pub output_schema: Option<Value>,
    /// Whether the model thinks. If not, a turn's thoughts are left out.
    pub thinks: bool,
    /// Its size as this mock counts it, which is the usage that it reports.
    pub tokens: u64,
}

/// Which tool a model must call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ToolChoice {
    /// Any or none.
    #[default]
    Auto,
    /// None.
    None,
    /// At least one.
    Required,
    /// This one.
    Tool(String),
}

/// One reply.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// What the model does, in order. A mock regroups them only where its API can't keep the order.
    pub steps: Vec<Step>,
    /// Whether it ends at the output limit.
    pub is_cut: bool,
}

/// One piece of a reply.
#[derive(Clone, Debug)]
pub enum Step {
    /// Thinking, which the mock signs or encrypts as its vendor does.
    Think(String),
    /// A remark before calls. It is plain text in an API that has no phases.
    Comment(String),
    /// The answer.
    Say(String),
    /// A call. The mock gives it an id as its vendor does.
    Call {
        /// The tool's name.
        name: String,
        /// An object.
        arguments: Value,
    },
    /// A tool that the vendor runs itself. It is left out in an API that has none.
    Search,
}

impl Turn {
    /// A reply of these steps.
    pub fn of(steps: impl IntoIterator<Item = Step>) -> Self {
        Self { steps: steps.into_iter().collect(), is_cut: false }
    }

    /// An answer.
    pub fn say(text: &str) -> Self {
        Self::of([Step::Say(text.into())])
    }

    /// One call.
    pub fn call(name: &str, arguments: Value) -> Self {
        Self::of([Step::Call { name: name.into(), arguments }])
    }
}
