//! `tools`: what the server offers, for people or as JSON.

use helve::ToolDefinition;
use helve_core::Error;
use helve_core::agent::Purpose;

use super::arguments::{Format, SharedOptions};
use super::setup::Setup;
use crate::listed::Era;
use crate::offer::Offer;

pub(super) async fn list(setup: &Setup, flags: &SharedOptions, format: Format) -> Result<(), Error> {
    let agent = setup.open(flags, Purpose::Listing).await?;
    let offer = Offer::of(&agent, &setup.description.selection);
    match format {
        Format::Json => setup.printer.json(&offer.tools(Era::AnyValue)),
        Format::Table => {
            let rows: Vec<[String; 3]> = offer.callable.list().map(row).collect();
            if rows.is_empty() {
                setup.printer.note("There are no tools.");
            }
            setup.printer.table(&rows)
        }
    }
}

fn row(tool: &ToolDefinition) -> [String; 3] {
    let effect = if tool.is_read_only() {
        "reads"
    } else if tool.is_destructive() {
        "destroys"
    } else {
        "writes"
    };
    let mut summary = tool.description().trim().split("\n\n").next().unwrap_or_default().to_owned();
    if let Some(reason) = tool.locked() {
        summary += &format!(" [locked: {reason}]");
    }
    [tool.name().to_owned(), effect.to_owned(), summary]
}
