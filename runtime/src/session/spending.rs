//! What a run has used, sub-agents and summaries included, and what it may use.

use std::sync::Arc;

use helve::model::Usage;
use helve_core::Limits;
use parking_lot::Mutex;

use crate::{Error, ErrorKind, Reason};

/// What one prompt may use, within the agent's limits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    pub(crate) tokens: Option<u64>,
    pub(crate) cost: Option<f64>,
}

pub(super) struct Spending {
    used: Mutex<Usage>,
    /// Each with what a message calls it.
    budgets: [(Budget, [&'static str; 2]); 2],
    /// That of the run that this one is a sub-agent of.
    above: Option<Arc<Spending>>,
}

impl Spending {
    pub(super) fn new(budget: Budget, limits: &Limits, above: Option<Arc<Self>>) -> Arc<Self> {
        let of_agent = Budget { tokens: limits.run_tokens, cost: limits.run_cost };
        let budgets = [(budget, ["the prompt's budget"; 2]), (of_agent, ["`limits.run_tokens`", "`limits.run_cost`"])];
        Arc::new(Self { used: Mutex::default(), budgets, above })
    }

    fn this_and_above(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |spending| spending.above.as_deref())
    }

    pub(super) fn add(&self, usage: Usage) {
        for spending in self.this_and_above() {
            *spending.used.lock() += usage;
        }
    }

    pub(super) fn used(&self) -> Usage {
        *self.used.lock()
    }

    pub(super) fn limits_cost(&self) -> bool {
        self.this_and_above().any(|spending| spending.budgets.iter().any(|(budget, _)| budget.cost.is_some()))
    }

    /// Fails once a budget is used up.
    pub(super) fn require_some_left(&self) -> Result<(), Error> {
        let Some(message) = self.this_and_above().find_map(Self::excess) else { return Ok(()) };
        Err(ErrorKind::Failed.because(message).with_reason(Reason::OverLimit))
    }

    fn excess(&self) -> Option<String> {
        let used = self.used();
        let (tokens, cost) = (used.input().saturating_add(used.output()), used.cost().unwrap_or(0.0));
        self.budgets.iter().find_map(|(budget, [of_tokens, of_cost])| {
            if let Some(most) = budget.tokens.filter(|most| tokens >= *most) {
                return Some(format!("the run was stopped after {tokens} tokens, and may use {most} ({of_tokens})"));
            }
            let most = budget.cost.filter(|most| cost >= *most)?;
            Some(format!("the run was stopped at a cost of {cost:.4}, and may cost {most} ({of_cost})"))
        })
    }
}
