use std::fmt::Write;

use super::node::NodeKind;
use super::workflow::Workflow;

impl Workflow {
    /// The graph as a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let mut chart = "flowchart LR\n".to_owned();
        // Nodes are numbered because Mermaid gives ids such as `end` a meaning of its own.
        for (index, node) in self.nodes.iter().enumerate() {
            let (open, close) = match node.kind {
                NodeKind::Input { .. } => ("([", "])"),
                NodeKind::Tool { .. } => ("[", "]"),
                NodeKind::Agent { .. } => ("{{", "}}"),
            };
            let _ = writeln!(chart, "    n{index}{open}\"{}<br>{}\"{close}", label(&node.id), label(&node.summary()));
        }
        for edge in &self.edges {
            let _ = match &edge.port {
                Some(port) => writeln!(chart, "    n{} -->|\"{}\"| n{}", edge.from, label(port), edge.to),
                None => writeln!(chart, "    n{} -.-> n{}", edge.from, edge.to),
            };
        }
        chart
    }
}

/// Writes whatever Mermaid could read as syntax as one of its numeric entities.
fn label(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        c if c.is_alphanumeric() || "_- :".contains(c) => c.to_string(),
        c => format!("#{};", u32::from(c)),
    });
    escaped.collect()
}
