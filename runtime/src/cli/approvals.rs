//! `approvals`, `approve` and `deny`.

use super::exit::{Exit, Outcome};
use super::screen::{self, Stream, Tone};
use super::setup::Setup;
use crate::{Agent, Purpose};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Instead, forget that you answered `always` or `never` for this tool
    #[arg(long, value_name = "TOOL", conflicts_with = "json")]
    forget: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Chosen {
    /// The id that `approvals` shows
    id: String,
}

#[derive(clap::Args)]
pub(super) struct Denial {
    /// The id that `approvals` shows
    id: String,
    /// Why not, which the model is told
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    reason: String,
}

pub(super) async fn list(setup: &Setup, Arguments { json, forget }: Arguments) -> Outcome {
    if let Some(tool) = forget {
        let agent = setup.open(Purpose::Single).await?;
        if !agent.forget_grant(agent.owner(), &tool).await? {
            return Err(Exit::usage(format_args!("there is no standing answer for `{tool}`")));
        }
        screen::out_name(format!("Forgot the answer for `{tool}`."));
        return Ok(());
    }
    let agent = setup.open(Purpose::Listing).await?;
    if json {
        screen::json(&agent.approvals(agent.owner()).await?);
        return Ok(());
    }
    print(&agent).await
}

pub(super) async fn print(agent: &Agent) -> Outcome {
    let pending = agent.approvals(agent.owner()).await?;
    if pending.is_empty() {
        screen::note("No call waits for approval.");
    }
    for call in &pending {
        let session = Some(call.session()).filter(|id| !id.is_empty()).map(|id| format!("  in session {id}"));
        let workflow = call.workflow().map(|name| format!("  in workflow {name}"));
        let about = format!("  {}{}{}", call.tool(), workflow.unwrap_or_default(), session.unwrap_or_default());
        screen::line(Stream::Out, &[Tone::Strong.name(call.id()), Tone::Plain.name(&about)]);
        let arguments = (call.diffs().is_empty() || !Stream::Out.is_terminal()).then(|| call.args().to_string());
        for line in call.preview().lines().chain(arguments.as_deref()) {
            screen::out(format!("│ {}", helve_core::text::printable(line)));
        }
        super::diffs::print_asked(Stream::Out, call.diffs());
    }
    Ok(())
}

pub(super) async fn approve(setup: &Setup, Chosen { id }: Chosen) -> Outcome {
    run_pending(&setup.open(Purpose::Single).await?, &id).await
}

pub(super) async fn deny(setup: &Setup, Denial { id, reason }: Denial) -> Outcome {
    refuse_pending(&setup.open(Purpose::Single).await?, &id, &reason).await
}

pub(super) async fn run_pending(agent: &Agent, id: &str) -> Outcome {
    super::call::print(&agent.approve(id, agent.owner()).await?)
}

pub(super) async fn refuse_pending(agent: &Agent, id: &str, reason: &str) -> Outcome {
    agent.deny_because(id, agent.owner(), reason).await?;
    screen::out_name(format!("Denied {id}."));
    Ok(())
}
