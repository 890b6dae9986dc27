//! Has the model propose a plan, and the person accept it.

use helve::events::SessionStart;
use helve::prelude::*;
use helve::{Mode, Timing};
use serde::{Deserialize, Serialize};

helve::manual!();

/// The kind of its entries in a session's log, and the key of its panel.
const PLAN: &str = "plan";

/// Lets the model propose a plan in plan mode, and start on it once the person accepts.
#[extension]
pub struct Plan;

/// The accepted plan. The latest entry counts.
#[derive(Default, Serialize, Deserialize)]
struct Steps {
    version: u32,
    steps: Vec<String>,
    done: usize,
}

#[extension]
impl Plan {
    /// Shows the user a plan. If they accept it, plan mode ends and you can carry it out.
    #[tool(
        read_only,
        self_asking,
        label = "Proposing a plan",
        guidelines = ["In plan mode, look at what you need and then call `propose_plan`."],
    )]
    async fn propose_plan(
        &self,
        /// What you will do, in order. One sentence each.
        #[arg(min_len = 1, max_len = 30)]
        steps: Vec<String>,
        call: &Call,
    ) -> Result<String> {
        let session = call.session().ok_or("a plan needs a session")?;
        if session.mode() != Mode::Plan {
            return Err("this is not plan mode, so just do the work".into());
        }
        let ui = call.ui();
        if !ui.is_present() {
            return Ok("Nobody is here to accept it. Give the plan as your reply.".into());
        }
        let plan = Steps { version: 1, steps, done: 0 };
        ui.notify(&format!("The plan:\n{}", plan.numbered()));
        if !session.request_mode(Mode::Guided).await {
            return Ok(match ui.input("What should change?").await.filter(|wish| !wish.is_empty()) {
                Some(wish) => format!("The user didn't accept the plan, and says: {wish}"),
                None => "The user didn't accept the plan. Ask them what to change.".into(),
            });
        }
        plan.keep(&session)?;
        Ok("The user accepted the plan. Carry it out, and call `finish_step` after each step.".into())
    }

    /// Marks the accepted plan as done up to a step.
    #[tool(read_only, self_asking, label = "Finished step {step}")]
    fn finish_step(
        &self,
        /// Its number, from 1.
        #[arg(min = 1)]
        step: usize,
        call: &Call,
    ) -> Result<String> {
        let session = call.session().ok_or("a plan needs a session")?;
        let plan = Steps { done: step, ..Steps::of(&session).ok_or("no plan has been accepted")? };
        if step > plan.steps.len() {
            return Err(format!("the plan has only {} steps", plan.steps.len()).into());
        }
        plan.keep(&session)?;
        Ok(plan.steps.get(step).map_or("That was the last step.".into(), |next| format!("Next: {next}")))
    }

    /// Goes to plan mode. Any text after it is the task to plan.
    #[command]
    async fn plan(&self, task: &str, session: &Session) -> &'static str {
        session.request_mode(Mode::Plan).await;
        if !task.is_empty() {
            session.send_user(task, Timing::FollowUp);
        }
        "In plan mode, nothing is changed until you accept a plan."
    }

    #[hook]
    fn show_again(&self, event: &SessionStart) {
        if let Some(plan) = Steps::of(event.session()) {
            plan.show(event.session());
        }
    }
}

impl Steps {
    fn of(session: &Session) -> Option<Self> {
        serde_json::from_value(session.entries(PLAN).pop()?).ok()
    }

    fn numbered(&self) -> String {
        let lines: Vec<String> = (1..).zip(&self.steps).map(|(number, step)| format!("{number}. {step}")).collect();
        lines.join("\n")
    }

    fn keep(&self, session: &Session) -> Result<()> {
        session.append(PLAN, serde_json::to_value(self)?);
        self.show(session);
        Ok(())
    }

    /// A finished plan has no panel.
    fn show(&self, session: &Session) {
        let mut text = String::new();
        if self.done < self.steps.len() {
            for (place, step) in self.steps.iter().enumerate() {
                text += &format!("[{}] {step}\n", if place < self.done { 'x' } else { ' ' });
            }
        }
        session.ui().panel(PLAN, &text);
    }
}
