//! Calls in words for people.

use helve::ToolDefinition;
use serde_json::Value;

use super::view::View;
use crate::text;

impl View {
    fn language(&self) -> &str {
        self.settings.agent.language.as_deref().unwrap_or("en")
    }

    /// The line that shows one call. The tool is `None` if no tool has that name.
    pub fn label(&self, name: &str, tool: Option<&ToolDefinition>, args: &Value) -> String {
        match tool.zip(tool.and_then(|tool| tool.label(self.language())).filter(|label| !label.line().is_empty())) {
            Some((tool, label)) => text::render_template(label.line(), args, tool.input_schema()),
            None => text::printable(tool.and_then(ToolDefinition::title).unwrap_or(name)).into_owned(),
        }
    }

    /// Counts calls, each given as its tool and its line: "read 3 notes, ran 1 query".
    pub fn folded<'a>(&self, calls: impl Iterator<Item = (&'a str, &'a str)>) -> String {
        let mut counts: Vec<(&str, &str, usize)> = Vec::new();
        for (tool, line) in calls {
            match counts.iter_mut().find(|(other, ..)| *other == tool) {
                Some((.., count)) => *count += 1,
                None => counts.push((tool, line, 1)),
            }
        }
        let phrase = |(name, line, count): (&str, &str, usize)| {
            let tool = self.tools.get(name).or_else(|| self.registered_tools.get(name));
            let folded = tool.and_then(|tool| tool.label(self.language())?.folded(count));
            folded.unwrap_or_else(|| if count == 1 { line.to_owned() } else { format!("{name} × {count}") })
        };
        counts.into_iter().map(phrase).collect::<Vec<_>>().join(", ")
    }
}
