//! What happens in sessions and agents, as hosts hear of it.

mod kinds;
pub mod make;
mod subscribers;

pub use kinds::Event;
pub use subscribers::{Events, Subscribers};
