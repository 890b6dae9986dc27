//! A call's arguments as the client wrote them. Parsed, they would lose a repeated key and a wide integer's digits.

use helve_core::Limits;
use rmcp::model::{CallToolRequestMethod, Extensions};
use serde::Deserialize;
use serde_json::value::RawValue;

/// A transport puts it among a request's extensions, where it is read in place of the parsed arguments.
#[derive(Clone)]
pub(crate) struct ArgumentText(pub(crate) String);

#[derive(Deserialize)]
struct Call<'a> {
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    #[serde(borrow)]
    params: Params<'a>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow)]
    arguments: &'a RawValue,
}

impl ArgumentText {
    pub(crate) fn new(arguments: &str, limits: &Limits) -> Option<Self> {
        // Text over the limit may be within it once its escapes and spaces are gone.
        (arguments.starts_with('{') && arguments.len() <= limits.argument_bytes).then(|| Self(arguments.to_owned()))
    }

    /// `None` unless the message is a call with arguments.
    pub(crate) fn of_message(message: &[u8], limits: &Limits) -> Option<Self> {
        let call: Call<'_> = serde_json::from_slice(message).ok()?;
        Self::new(call.params.arguments.get(), limits)
    }

    pub(crate) fn take(extensions: &mut Extensions) -> Option<Self> {
        #[cfg(feature = "http")]
        if let Some(request) = extensions.get_mut::<axum::http::request::Parts>() {
            return request.extensions.remove();
        }
        extensions.remove()
    }
}
