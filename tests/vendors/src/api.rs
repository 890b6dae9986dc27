//! What each vendor's mock implements.

use serde_json::Value;

use crate::http::{HttpRequest, HttpResponse};
use crate::script::{Seen, Turn};

/// One vendor's server, with what it remembers of its own replies.
pub(crate) trait Api: Send {
    fn models(&self) -> Vec<Model>;

    /// Answers a request for a reply or for facts of a model.
    fn answer(&mut self, request: &HttpRequest, script: &mut Script) -> Result<HttpResponse, Box<Refusal>>;
}

pub(crate) type Script = dyn FnMut(&Seen) -> Turn + Send;

/// A model that a mock serves. Its name tells a client nothing.
#[derive(Clone, Debug)]
pub struct Model {
    /// What a request calls it.
    pub name: &'static str,
    /// The real models whose rules it follows.
    pub stands_for: &'static str,
    /// Whether it takes pictures.
    pub takes_images: bool,
    /// Whether it takes PDF files.
    pub takes_documents: bool,
}

/// A request that the vendor would not have served.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// Whether a client could have known.
    pub kind: RefusalKind,
    /// A short name of the rule, such as `unpaired-call`.
    pub rule: &'static str,
    /// The HTTP status. It is 200 where the vendor does harm in silence, and the request is then served.
    pub status: u16,
    /// The error as the vendor writes it.
    pub body: Value,
}

/// Whether a client could have known that a request would be refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// It breaks a rule of the API, or one that follows from what the client was sent.
    Fault,
    /// It has a setting or a part that this model doesn't take and another does.
    Unsupported,
    /// It doesn't fit the window.
    Overflow,
    /// The server has no such address. A client may ask several to learn what it is talking to.
    NoRoute,
}

/// How every mock counts text.
pub(crate) fn tokens_of(text: &str) -> u64 {
    text.len().div_ceil(4) as u64
}

/// What every mock counts for a picture or a PDF file.
pub(crate) const MEDIA_TOKENS: u64 = 300;
