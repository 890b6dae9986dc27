//! Whose login a connection uses.

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum User {
    Owner,
    Other(String),
}

impl User {
    pub(super) fn of(call: &helve::Call) -> Self {
        let caller = helve_core::pipeline::state_of(call).context().caller();
        if caller.is_owner() { Self::Owner } else { Self::Other(caller.participant().to_owned()) }
    }

    pub(super) fn participant(&self) -> Option<&str> {
        match self {
            Self::Owner => None,
            Self::Other(participant) => Some(participant),
        }
    }
}
