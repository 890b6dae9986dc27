//! An MCP client, as the calls that it makes know it.

use helve::{McpRequest, Question};

use super::approver::{Approver, UserInterface};

pub trait McpFace: Approver + UserInterface {
    fn request(&self) -> McpRequest;

    /// Whether it can't be asked in mid-call, but makes the call again with the answer.
    fn answers_by_repeating(&self) -> bool;
}

/// For which questions a call may be dropped and made again.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum MayRepeat {
    #[default]
    Never,
    /// Whoever asks for a form knows to ask before acting.
    ForForms,
    /// The tool is hinted `idempotent`.
    ForAll,
}

impl MayRepeat {
    pub(super) fn allows(self, question: &Question) -> bool {
        self == Self::ForAll || (self == Self::ForForms && matches!(question, Question::Form(..)))
    }
}
