//! `permissions` in `agent.json`: which calls run unasked, are always asked about, or never run.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::matches_pattern;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Permissions {
    allow: Vec<Rule>,
    ask: Vec<Rule>,
    deny: Vec<Rule>,
}

/// `tool`, or `tool(pattern of items)`.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Rule {
    tool: String,
    items: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("a rule is written `tool` or `tool(pattern)`, such as `shell(cargo test *)`, and this one {0}")]
pub struct RuleError(&'static str);

/// What a call needs.
#[derive(Clone, Default)]
pub struct Items {
    /// Those that have a name.
    pub named: Vec<String>,
    /// Whether that is all.
    pub is_complete: bool,
}

pub enum Ruling<'a> {
    Deny(&'a Rule),
    Ask,
    /// For the whole tool.
    Allow,
    /// Whether it is allowed depends on each item.
    Open,
}

impl Items {
    /// An empty item stands for a part that has no name, and an empty list says nothing.
    pub fn of(mut listed: Vec<String>) -> Self {
        let is_complete = !listed.is_empty() && !listed.iter().any(String::is_empty);
        let mut seen = std::collections::HashSet::new();
        listed.retain(|item| !item.is_empty() && seen.insert(item.clone()));
        Self { named: listed, is_complete }
    }
}

impl Permissions {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.allow.iter().chain(&self.ask).chain(&self.deny)
    }

    /// Whether a rule may hold back a call that would otherwise just run.
    pub fn may_restrict(&self, tool: &str) -> bool {
        self.ask.iter().chain(&self.deny).any(|rule| rule.names(tool))
    }

    /// A rule that would hold back some items can't be shown not to apply to a call whose items aren't all known.
    pub fn ruling(&self, tool: &str, items: &Items) -> Ruling<'_> {
        let applies = |rule: &&Rule| {
            rule.names(tool) && (rule.items.is_none() || items.named.iter().any(|item| rule.has_item(item)))
        };
        if let Some(rule) = self.deny.iter().find(applies) {
            return Ruling::Deny(rule);
        }
        if self.ask.iter().any(|rule| applies(&rule)) || (!items.is_complete && self.may_restrict(tool)) {
            return Ruling::Ask;
        }
        if self.allow.iter().any(|rule| rule.names(tool) && rule.items.is_none()) {
            Ruling::Allow
        } else {
            Ruling::Open
        }
    }

    pub fn allows_item(&self, tool: &str, item: &str) -> bool {
        self.allow.iter().any(|rule| rule.names(tool) && rule.has_item(item))
    }
}

impl Rule {
    pub fn names(&self, tool: &str) -> bool {
        matches_pattern(&self.tool, tool)
    }

    pub fn tool(&self) -> &str {
        &self.tool
    }

    pub fn is_about_items(&self) -> bool {
        self.items.is_some()
    }

    /// `cargo test *` is also `cargo test` alone, and not `cargo testing`.
    fn has_item(&self, item: &str) -> bool {
        let Some(pattern) = &self.items else { return false };
        matches_pattern(pattern, item) || pattern.strip_suffix(" *").is_some_and(|start| matches_pattern(start, item))
    }
}

impl TryFrom<String> for Rule {
    type Error = RuleError;

    fn try_from(written: String) -> Result<Self, RuleError> {
        let (tool, items) = match written.trim().split_once('(') {
            Some((tool, rest)) => (tool, Some(rest.strip_suffix(')').ok_or(RuleError("doesn't end with `)`"))?.trim())),
            None => (written.as_str(), None),
        };
        let tool = tool.trim();
        if tool.is_empty() {
            return Err(RuleError("names no tool"));
        }
        if tool.contains(|letter: char| letter.is_whitespace() || ",)".contains(letter)) {
            return Err(RuleError("has more than a name where the tool belongs"));
        }
        if items == Some("") {
            return Err(RuleError("has nothing in its brackets"));
        }
        Ok(Self { tool: tool.to_owned(), items: items.map(String::from) })
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.items {
            Some(items) => write!(f, "{}({items})", self.tool),
            None => f.write_str(&self.tool),
        }
    }
}
