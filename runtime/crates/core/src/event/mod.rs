//! What happens in sessions and agents, as hosts hear of it.

mod kept;
mod kinds;
pub mod make;
mod subscribers;

pub use kept::{KeptEvents, NumberedEvent, NumberedEvents};
pub use kinds::Event;
pub use subscribers::{Events, Subscribers};
