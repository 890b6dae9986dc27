//! Tells a full window from other refusals. Most vendors say it only in words.

use crate::failure::Refusal;

const OVERFLOW: [&str; 13] = [
    "context_length_exceeded",
    "exceed_context_size",
    "request_too_large",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum prompt length",
    "maximum number of tokens allowed",
    "input tokens exceed",
    "reduce the length of the messages",
];

/// What stands just before the window's size.
const BEFORE_WINDOW: [&str; 9] = [
    "maximum context length is ",
    "maximum prompt length is ",
    "context size (",
    "configured limit of ",
    "tokens allowed (",
    "tokens allowed ",
    "for model with ",
    "context length of ",
    "> ",
];

/// A smaller number is something else that was taken for the window.
const LEAST_WINDOW: u64 = 256;

pub(crate) fn is_overflow(refusal: &Refusal) -> bool {
    // Groq answers 413 to a request that is larger than an account's allowance for a minute.
    let is_rate_limit = refusal.status() == Some(429) || refusal.says(&["per minute"]);
    !is_rate_limit && (refusal.status() == Some(413) || refusal.says(&OVERFLOW))
}

pub(crate) fn window_in(refusal: &Refusal) -> Option<u64> {
    let after = |marker: &&str| {
        let (_, rest) = refusal.words.split_once(marker)?;
        let digits = rest.chars().take_while(|c| c.is_ascii_digit() || *c == ',').filter(char::is_ascii_digit);
        digits.collect::<String>().parse().ok()
    };
    // A 413 is about bytes.
    let in_words = || BEFORE_WINDOW.iter().find_map(after).filter(|_| refusal.status() != Some(413));
    refusal.error["n_ctx"].as_u64().or_else(in_words).filter(|window| *window >= LEAST_WINDOW)
}
