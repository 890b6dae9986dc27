//! Mocks of model vendors' APIs that refuse what the vendors refuse. Each rule has its source beside it.
//!
//! A [`Mock`] checks a request, asks a script what the model says, and streams that as its vendor would. It remembers
//! what it issued, so it knows when reasoning comes back changed or not at all. It knows nothing of Helve.
//!
//! ```
//! use helve_vendors::{Mock, Turn, Vendor};
//!
//! let mock = Mock::start(Vendor::Anthropic, 8_000, |_| Turn::say("Hello."));
//! assert!(mock.url().starts_with("http://127.0.0.1:"));
//! assert!(mock.refusals().is_empty());
//! ```

mod anthropic;
mod api;
mod chat;
mod gemini;
mod http;
mod media;
mod mock;
mod ollama;
mod responses;
mod script;

pub use api::{Model, Refusal, RefusalKind};
pub use http::HttpRequest;
pub use media::{pdf, png};
pub use mock::{KEY, Mock, Vendor};
pub use script::{Seen, Step, ToolChoice, Turn};
