//! `call`: one call of one tool, as a client over stdio could make it.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use helve::ToolDefinition;
use helve::catalog::Catalog;
use helve_core::agent::Purpose;
use helve_core::command_line::flags::ToolWords;
use helve_core::command_line::help::ToolHelp;
use helve_core::command_line::{program, result};
use helve_core::pipeline::CallBuilder;
use helve_core::{Error, ErrorKind, text};

use super::arguments::{CallOptions, SharedOptions};
use super::person::Person;
use super::printer::Printer;
use super::setup::Setup;
use crate::agent::ServedAgent;
use crate::client::Client;

struct Prepared {
    agent: ServedAgent,
    tools: Arc<Catalog<ToolDefinition>>,
    given: ToolWords<SharedOptions>,
}

pub(super) async fn run(setup: &Setup, flags: &SharedOptions, call: CallOptions) -> Result<(), Error> {
    if let Some(path) = &call.save {
        result::check_unused(path)?;
    }
    let Prepared { agent, tools, given } = prepare(setup, flags, &call).await?;
    let tool = tools.get(&call.tool);
    if given.help {
        let names = tools.list().map(ToolDefinition::name);
        let tool = tool.ok_or_else(|| ErrorKind::Usage.because(text::unknown("tool", &call.tool, names)))?;
        return print_help(&setup.printer, tool);
    }
    let arguments = given.arguments(tool, agent.limits()).await?;
    let owner = Arc::new(agent.caller_for(&Client::Owner));
    let mut running = CallBuilder::__new(owner, &call.tool, arguments).__among(tools).isolated();
    if io::stdin().is_terminal() && io::stderr().is_terminal() {
        running = running.ui(Person::new(setup.printer.clone()));
        if agent.approver().is_none() {
            running = running.approver(Person::new(setup.printer.clone()));
        }
    }
    let output = running.await;
    let text = result::text_of(&output)?;
    if !text.is_empty() {
        setup.printer.out(&text)?;
    }
    match &call.save {
        Some(path) => result::save_binary(&output, path),
        None => Ok(()),
    }
}

/// Opens the agent. Which agent depends on the flags, and whose flags they are depends on the agent's tool.
async fn prepare(setup: &Setup, flags: &SharedOptions, call: &CallOptions) -> Result<Prepared, Error> {
    let sort = |tool: Option<&ToolDefinition>| ToolWords::sort(&call.words, tool, flags.clone(), SharedOptions::take);
    let mut declared = setup.linked.declared.iter().flat_map(|declared| declared.tools());
    let guessed = open(setup, sort(declared.find(|tool| tool.name() == call.tool).as_ref())?).await?;
    let given = sort(guessed.tools.get(&call.tool))?;
    if given == guessed.given { Ok(guessed) } else { open(setup, given).await }
}

async fn open(setup: &Setup, given: ToolWords<SharedOptions>) -> Result<Prepared, Error> {
    let agent = setup.open(&given.options, if given.help { Purpose::Listing } else { Purpose::Single }).await?;
    let tools = Arc::new(agent.view().tools.__filtered(|entry| setup.description.selection.serves_tool(entry)));
    Ok(Prepared { agent, tools, given })
}

fn print_help(printer: &Printer, tool: &ToolDefinition) -> Result<(), Error> {
    let help = ToolHelp::of(&format!("{} call", program::name()), tool);
    printer.out(&format!("{}\n\nUsage: {}", tool.description().trim(), help.with_flags))?;
    if !help.rows.is_empty() {
        printer.out(&format!("       {}\n\n", help.with_json))?;
        printer.table(&help.rows)?;
    }
    if let Some(reason) = tool.locked() {
        printer.note(&format!("warning: it is locked: {reason}"));
    }
    Ok(())
}
