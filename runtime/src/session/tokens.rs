//! Estimates of sizes in tokens. Only a provider can count them.

use helve::model::{Message, Part};

pub(super) const BYTES_PER_TOKEN: u64 = 4;

const PICTURE_BYTES: usize = 6000;

pub(super) fn tokens_in(bytes: usize) -> u64 {
    bytes as u64 / BYTES_PER_TOKEN
}

pub(super) fn estimate(message: &Message) -> u64 {
    let bytes = message.parts().iter().map(|part| match part {
        Part::Text(text) => text.len(),
        Part::Call(call) => call.name().len() + call.arguments().len(),
        Part::Result(result) => result.text().len(),
        Part::Reasoning(reasoning) => reasoning.text().map_or(0, str::len),
        // Most of a PDF file is fonts and pictures.
        Part::Document { base64, .. } => PICTURE_BYTES + base64.len() / 25,
        _ => PICTURE_BYTES,
    });
    tokens_in(bytes.sum()) + 4
}

pub(super) fn estimate_all(messages: &[Message]) -> u64 {
    messages.iter().map(estimate).sum()
}
