//! Prints a tool's parameters as command-line flags.

use helve::ToolDefinition;
use helve_core::command_line::help::ToolHelp;

use super::screen::{self, Stream, Tone};
use super::table;

pub(super) fn print_help(invocation: &str, tool: &ToolDefinition) {
    let help = ToolHelp::of(invocation, tool);
    screen::out(format!("{}\n\n", tool.description().trim()));
    screen::line(Stream::Out, &[Tone::Strong.name("Usage: "), Tone::Plain.name(&help.with_flags)]);
    if !help.rows.is_empty() {
        screen::out(format!("       {}\n\n", help.with_json));
        table::print(&help.rows);
    }
    if let Some(reason) = tool.locked() {
        screen::warn(format!("it is locked: {reason}"));
    }
}
