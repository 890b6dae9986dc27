//! Reads in a refusal what to send instead. No API has codes for this, so it goes by the vendors' words.
//!
//! A wrong guess costs one more request: a lesson is kept only once a request that follows it has been accepted.

use helve::model::{ProviderErrorKind, Thinking, ToolChoice};
use serde_json::Value;

use crate::conversation::Turn;
use crate::failure::Refusal;
use crate::lessons::{Lesson, Quirk, effort, levels_beyond};
use crate::media::Medium;
use crate::outgoing::Outgoing;

/// A field that was sent, the words that blame it, and what follows.
const FIELDS: [(&str, &[&str], Quirk); 13] = [
    ("/stream_options", &["stream_options"], Quirk::NoStreamOptions),
    ("/prompt_cache_key", &["prompt_cache_key"], Quirk::NoCacheKey),
    ("/max_tokens", &["use 'max_completion_tokens'"], Quirk::MaxCompletionTokens),
    ("/stop", &["stop"], Quirk::NoStopSequences),
    ("/stop_sequences", &["stop_sequences"], Quirk::NoStopSequences),
    ("/reasoning/summary", &["summary", "summaries"], Quirk::NoSummary),
    ("/include", &["encrypted content is not supported", "include"], Quirk::NoEncryptedReasoning),
    ("/thinking/budget_tokens", &["thinking.type.adaptive"], Quirk::AdaptiveThinking),
    ("/thinking", &["\"between_tools\"} instead"], Quirk::ThinkingBetweenTools),
    ("/input", &["phase"], Quirk::NoVendorFields),
    ("/messages", &["cache_control"], Quirk::NoCacheMarks),
    ("/messages", &["length of 9"], Quirk::ShortIds),
    ("/messages", &["role 'user' after role 'tool'"], Quirk::NoUserAfterResults),
];

const ABOUT_SCHEMAS: [&str; 8] = [
    "response_format",
    "json_schema",
    "json mode",
    "output_config.format",
    "output_format",
    "text.format",
    "response mime type",
    "structured output",
];
const ABOUT_REASONING: [&str; 7] = [
    "signature",
    "encrypted",
    "cannot be modified",
    "required 'reasoning' item",
    "required following item",
    "items are not persisted",
    "duplicate item",
];
const ABOUT_DOCUMENTS: [&str; 6] = ["pdf", "document", "file", "content[].type", "content part", "must be a string"];
const ABOUT_PICTURES: [&str; 4] = ["image", "multimodal", "vision", "must be a string"];
const BEFORE_LEVELS: [&str; 5] = ["supported values", "supported levels", "valid values", "one of", "must be"];

/// What may be the cause, likeliest first.
pub(crate) fn lessons_of(refusal: &Refusal, outgoing: &Outgoing<'_>, body: &Value) -> Vec<Lesson> {
    // llama.cpp answers 500 to a picture that its model can't see.
    let is_about_the_request = match refusal.kind() {
        // Other statuses are about the account, and may be gone in a minute.
        ProviderErrorKind::Fatal => matches!(refusal.status(), None | Some(400 | 404 | 415 | 422)),
        ProviderErrorKind::Overflow if refusal.status() == Some(413) => return of_bytes(outgoing),
        ProviderErrorKind::Transient => refusal.says(&["image input is not supported", "required for image input"]),
        _ => false,
    };
    if !is_about_the_request {
        return Vec::new();
    }
    if refusal.says(&["function tools with reasoning_effort"]) {
        return vec![Lesson::Quirk(Quirk::NoThinkingWithTools)];
    }
    let blamed = FIELDS.iter().filter(|(field, words, _)| body.pointer(field).is_some() && refusal.says(words));
    let mut lessons: Vec<Lesson> = blamed.map(|(.., quirk)| Lesson::Quirk(*quirk)).collect();
    lessons.extend(of_temperature(refusal, outgoing).map(Lesson::Quirk));
    lessons.extend(of_output_and_tools(refusal, outgoing).map(Lesson::Quirk));
    lessons.extend(of_output_limit(refusal, body));
    lessons.extend(of_media(refusal, outgoing));
    lessons.extend(of_reasoning(refusal, outgoing));
    lessons.extend(of_level(refusal, outgoing));
    lessons
}

fn of_temperature(refusal: &Refusal, outgoing: &Outgoing<'_>) -> Option<Quirk> {
    outgoing.temperature().filter(|_| refusal.says(&["temperature"]))?;
    let is_about_the_value = refusal.says(&["range", "less than", "greater than", "between", "maximum"]);
    Some(if is_about_the_value { Quirk::TemperatureOutOfRange } else { Quirk::NoTemperatureWith(outgoing.thought()) })
}

fn of_output_and_tools(refusal: &Refusal, outgoing: &Outgoing<'_>) -> Option<Quirk> {
    if outgoing.output_schema().is_some() && refusal.says(&ABOUT_SCHEMAS) {
        return Some(Quirk::NoOutputSchema);
    }
    let is_forced = matches!(outgoing.tool_choice(), ToolChoice::Required | ToolChoice::Tool(_));
    (is_forced && refusal.says(&["tool_choice", "tool choice"])).then_some(Quirk::NoForcedTool)
}

/// The limit is the largest number in the refusal that is below what was sent.
fn of_output_limit(refusal: &Refusal, body: &Value) -> Option<Lesson> {
    let fields = ["/max_tokens", "/max_completion_tokens", "/max_output_tokens", "/generationConfig/maxOutputTokens"];
    let sent = fields.into_iter().find_map(|field| body.pointer(field)?.as_u64())?;
    if !refusal.says(&["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"]) {
        return None;
    }
    let beyond = u32::from(refusal.says(&["(exclusive)"]));
    let numbers = refusal.words.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(|word| word.parse::<u32>().ok());
    let limit = numbers.filter(|number| u64::from(*number) < sent && *number > 16).max()?;
    Some(Lesson::OutputLimit(limit - beyond))
}

fn of_reasoning(refusal: &Refusal, outgoing: &Outgoing<'_>) -> Vec<Lesson> {
    let mut lessons = Vec::new();
    if refusal.says(&["missing a thought_signature"]) {
        lessons.push(Lesson::Quirk(Quirk::SignedCalls));
    }
    if refusal.says(&["must be passed back", "reasoning_content is missing", "missing `reasoning_content`"]) {
        lessons.push(Lesson::Quirk(Quirk::ReasoningOnCalls));
    }
    if refusal.says(&ABOUT_REASONING) {
        let replies = outgoing.turns.iter().filter_map(|turn| match turn {
            Turn::Model(said) => Some(said.fingerprint()),
            _ => None,
        });
        lessons.push(Lesson::Pieces(replies.collect()));
    }
    if refusal.says(&["messages"]) && refusal.says(&["is unsupported", "extra inputs", ".reasoning", "unknown name"]) {
        lessons.push(Lesson::Quirk(Quirk::NoVendorFields));
    }
    lessons
}

/// Pictures and files have far more bytes than tokens, so the older half of them goes before any text does.
fn of_bytes(outgoing: &Outgoing<'_>) -> Vec<Lesson> {
    let of_turn = |turn: &Turn<'_>| [turn.fingerprints(Medium::Picture), turn.fingerprints(Medium::Document)].concat();
    let all: Vec<u64> = outgoing.turns.iter().flat_map(of_turn).collect();
    vec![Lesson::Pieces(all[..all.len().div_ceil(2)].to_vec())]
}

/// A refusal doesn't say which piece it means. Those since the model's last reply are the likeliest.
fn of_media(refusal: &Refusal, outgoing: &Outgoing<'_>) -> Vec<Lesson> {
    let latest = outgoing.turns.iter().rposition(|turn| matches!(turn, Turn::Model(_))).unwrap_or(0);
    let mut lessons = Vec::new();
    for (medium, words) in [(Medium::Document, &ABOUT_DOCUMENTS[..]), (Medium::Picture, &ABOUT_PICTURES[..])] {
        let among = |turns: &[Turn<'_>]| turns.iter().flat_map(|turn| turn.fingerprints(medium)).collect::<Vec<u64>>();
        let all = among(&outgoing.turns);
        let is_about_pictures = refusal.says(&["image"]) && !refusal.says(&["pdf", "document"]);
        if all.is_empty() || !refusal.says(words) || (medium == Medium::Document && is_about_pictures) {
            continue;
        }
        if medium == Medium::Document && refusal.says(&["document_url", ".file: "]) {
            lessons.push(Lesson::Quirk(Quirk::DocumentUrls));
        }
        if refusal.says(&["too many", "maximum number"]) {
            lessons.push(Lesson::Pieces(all[..all.len().div_ceil(2)].to_vec()));
        }
        lessons.extend([Lesson::Pieces(among(&outgoing.turns[latest..])), Lesson::Pieces(all)]);
    }
    lessons
}

fn of_level(refusal: &Refusal, outgoing: &Outgoing<'_>) -> Option<Lesson> {
    let level = outgoing.level()?;
    // One Gemini model says no more than this of a budget of 0.
    let may_mean_off = level == Thinking::Off && refusal.says(&["request contains an invalid argument"]);
    if !may_mean_off && !refusal.says(&["effort", "think", "budget", "reasoning is mandatory", "'reasoning'"]) {
        return None;
    }
    let words_of =
        |text: &'_ str| text.split(|c: char| !c.is_ascii_alphabetic()).map(str::to_owned).collect::<Vec<_>>();
    let listed =
        BEFORE_LEVELS.iter().find_map(|marker| refusal.words.split_once(marker)).map(|(_, rest)| words_of(rest));
    let lacked = levels_beyond(&listed.iter().flatten().map(String::as_str).collect::<Vec<_>>());
    let is_about_one = may_mean_off
        || refusal.says(&["budget", "level", "value", "mandatory", "disabled", "between_tools"])
        || words_of(&refusal.words).iter().any(|word| word == effort(level));
    Some(Lesson::Levels(if lacked.len() < Thinking::ALL.len() && lacked.contains(&level) {
        // Anthropic lists efforts, and off is none.
        lacked.into_iter().filter(|other| *other != Thinking::Off || !refusal.says(&["supported levels"])).collect()
    } else if is_about_one {
        // The server may have taken it for another, which it names.
        let is_named = |other: &Thinking| refusal.says(&[&format!("level {other} is not supported")]);
        Thinking::ALL.iter().copied().filter(|other| *other == level || is_named(other)).collect()
    } else {
        Thinking::ALL.to_vec()
    }))
}
