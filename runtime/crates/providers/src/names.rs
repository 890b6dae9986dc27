//! Gives an alias to a tool whose name genai would turn into the vendor's tool of that name.

use helve::model::OfferedTool;

const RESERVED: [&str; 5] = ["web_search", "googleSearch", "googleSearchRetrieval", "codeExecution", "urlContext"];

/// Pairs of a tool's name and its alias.
pub(super) struct Names(Vec<(&'static str, String)>);

impl Names {
    pub(super) fn new(tools: &[OfferedTool]) -> Self {
        let is_offered = |name: &str| tools.iter().any(|tool| tool.name() == name);
        let aliased = RESERVED.into_iter().filter(|name| is_offered(name)).map(|name| {
            let mut alias = format!("{name}_tool");
            while is_offered(&alias) {
                alias.push('_');
            }
            (name, alias)
        });
        Self(aliased.collect())
    }

    /// The name that the model sees. One that a model made up is made fit to be sent back.
    pub(super) fn outward(&self, name: &str) -> String {
        if let Some((_, alias)) = self.0.iter().find(|(own, _)| *own == name) {
            return alias.clone();
        }
        let safe = name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
        if name.is_empty() { "_".into() } else { safe.collect() }
    }

    /// The name that the pipeline knows.
    pub(super) fn inward<'a>(&self, name: &'a str) -> &'a str {
        self.0.iter().find(|(_, alias)| alias == name).map_or(name, |(own, _)| own)
    }
}
