//! Edits and measures one text. Positions and lengths count Unicode characters, not bytes.

use heck::{ToKebabCase, ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};
use helve::PortType::{Json, Number, Text};
use helve::{Engine, Inputs, Port, Preset, Result};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use super::layout;
use crate::ports::{TEXT, count, span, text_or, unix_lines, without_bom};
use crate::room::{collect, fitted, reserve};

type Edit = fn(&str, Inputs) -> Result<Value>;

const STRING: Engine<Edit> = Engine::new("string", |edit, inputs| fitted(edit(inputs.text("text"), inputs)?));

const PAD: &[Port] = &[
    TEXT,
    Port::required("width", Number, "The length to reach."),
    Port::optional("fill", Text, "One character. A space by default."),
];

#[rustfmt::skip]
pub static TABLE: &[Preset<Edit>] = &[
    STRING.preset("string_upper", "Upper case", "Makes text upper case.",
        |text, _| Ok(text.to_uppercase().into()), &[TEXT], Text),
    STRING.preset("string_lower", "Lower case", "Makes text lower case.",
        |text, _| Ok(text.to_lowercase().into()), &[TEXT], Text),
    STRING.preset("string_snake_case", "Snake case", "Rewrites a name as snake_case.",
        |text, _| Ok(text.to_snake_case().into()), &[TEXT], Text),
    STRING.preset("string_kebab_case", "Kebab case", "Rewrites a name as kebab-case.",
        |text, _| Ok(text.to_kebab_case().into()), &[TEXT], Text),
    STRING.preset("string_camel_case", "Camel case", "Rewrites a name as camelCase.",
        |text, _| Ok(text.to_lower_camel_case().into()), &[TEXT], Text),
    STRING.preset("string_pascal_case", "Pascal case", "Rewrites a name as PascalCase.",
        |text, _| Ok(text.to_upper_camel_case().into()), &[TEXT], Text),
    STRING.preset("string_slug", "Slug", "Makes a lower-case, hyphenated slug without accents. Other scripts are kept.",
        slug, &[TEXT], Text),
    STRING.preset("string_strip_accents", "Strip accents", "Removes the accents from Latin, Greek and Cyrillic letters.",
        |text, _| Ok(unaccented(text).into()), &[TEXT], Text),
    STRING.preset("string_normalize", "Normalise", "Puts text in Unicode's composed form (NFC).",
        |text, _| Ok(text.nfc().collect::<String>().into()), &[TEXT], Text),
    STRING.preset("string_trim", "Trim", "Removes white space from both ends.",
        |text, _| Ok(text.trim().into()), &[TEXT], Text),
    STRING.preset("string_squeeze", "Squeeze spaces", "Trims text and makes each run of white space one space.",
        |text, _| Ok(squeeze(text).into()), &[TEXT], Text),
    STRING.preset("string_length", "Count characters", "Counts the Unicode characters (code points) in text.",
        |text, _| Ok(text.chars().count().into()), &[TEXT], Number),
    STRING.preset("string_word_count", "Count words", "Counts the words that white space separates.",
        |text, _| Ok(text.split_whitespace().count().into()), &[TEXT], Number),
    STRING.preset("string_reverse", "Reverse text", "Reverses text, keeping accents and emoji whole.",
        |text, _| Ok(text.graphemes(true).rev().collect::<String>().into()), &[TEXT], Text),
    STRING.preset("string_slice", "Slice text", "Takes the characters between two positions.", slice, &[
        TEXT,
        Port::optional("start", Number, "The first position, from 0. Negative counts from the end."),
        Port::optional("end", Number, "The position after the last. Negative counts from the end."),
    ], Text),
    STRING.preset("string_truncate", "Truncate", "Shortens text to a length, ending in an ellipsis if it was cut.",
        truncate, &[TEXT, Port::required("length", Number, "The most characters, the ellipsis included.")], Text),
    STRING.preset("string_replace", "Replace text", "Replaces every occurrence of a literal text.", replace, &[
        TEXT,
        Port::required("find", Text, "The text to find."),
        Port::required("with", Text, "The text to put in its place."),
    ], Text),
    STRING.preset("string_repeat", "Repeat", "Repeats text a number of times.",
        repeat, &[TEXT, Port::required("times", Number, "How many copies.")], Text),
    STRING.preset("string_pad_start", "Pad the start", "Fills text up to a width, at its start.",
        |text, inputs| Ok((padding(text, inputs)? + text).into()), PAD, Text),
    STRING.preset("string_pad_end", "Pad the end", "Fills text up to a width, at its end.",
        |text, inputs| Ok([text, &padding(text, inputs)?].concat().into()), PAD, Text),
    STRING.preset("string_indent", "Indent", "Puts a prefix before each line that isn't blank.",
        indent, &[TEXT, Port::optional("prefix", Text, "Two spaces by default.")], Text),
    STRING.preset("string_lines", "Split into lines", "Splits text into an array of its lines.",
        |text, _| collect(unix_lines(without_bom(text)).lines().map(|line| Ok(line.into()))), &[TEXT], Json),
    STRING.preset("string_split", "Split text", "Splits text into an array at a separator.",
        split, &[TEXT, Port::required("separator", Text, "The literal text between the pieces.")], Json),
    STRING.preset("string_title_case", "Title case", "Gives each word one capital letter, at its start.", title_case, &[TEXT], Text),
    STRING.preset("string_wrap", "Wrap", "Breaks long lines between words.",
        wrap, &[TEXT, Port::optional("width", Number, "The most characters in a line. 80 by default.")], Text),
    STRING.preset("string_dedent", "Unindent", "Removes the indentation that all lines share.",
        |text, _| Ok(layout::dedent(text).into()), &[TEXT], Text),
    STRING.preset("string_count", "Count occurrences", "Counts how often a literal text occurs, without overlaps.",
        |text, inputs| Ok(text.matches(filled(inputs, "find")?).count().into()),
        &[TEXT, Port::required("find", Text, "The text to count.")], Number),
];

pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Only the block of diacritics goes: in many scripts, other combining marks are the vowels.
fn unaccented(text: &str) -> String {
    text.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect()
}

fn slug(text: &str, _: Inputs) -> Result<Value> {
    let lower = unaccented(&text.to_lowercase());
    let words = lower.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c)).filter(|word| !word.is_empty());
    Ok(words.collect::<Vec<_>>().join("-").into())
}

fn title_case(text: &str, _: Inputs) -> Result<Value> {
    let mut titled = String::new();
    for word in text.split_inclusive(char::is_whitespace) {
        // Lowered whole, since a Greek sigma depends on what is before it.
        let lower = word.to_lowercase();
        match lower.char_indices().find(|(_, c)| c.is_alphanumeric()) {
            Some((at, first)) => {
                titled.extend([&lower[..at], &first.to_uppercase().to_string(), &lower[at + first.len_utf8()..]])
            }
            None => titled += word,
        }
    }
    Ok(titled.into())
}

fn wrap(text: &str, inputs: Inputs) -> Result<Value> {
    match count(inputs, "width", 80)? {
        0 => Err("`width` must be at least 1".into()),
        width => Ok(layout::wrap(text, width).into()),
    }
}

fn slice(text: &str, inputs: Inputs) -> Result<Value> {
    let span = span(inputs, text.chars().count())?;
    Ok(text.chars().skip(span.start).take(span.len()).collect::<String>().into())
}

fn truncate(text: &str, inputs: Inputs) -> Result<Value> {
    let length = count(inputs, "length", 0)?;
    if text.chars().nth(length).is_none() {
        return Ok(text.into());
    }
    Ok(text.chars().take(length.saturating_sub(1)).chain(['…']).take(length).collect::<String>().into())
}

fn filled<'a>(inputs: Inputs<'a>, port: &str) -> Result<&'a str> {
    Ok(Some(inputs.text(port)).filter(|text| !text.is_empty()).ok_or_else(|| format!("`{port}` can't be empty"))?)
}

fn replace(text: &str, inputs: Inputs) -> Result<Value> {
    let find = filled(inputs, "find")?;
    let with = inputs.text("with");
    reserve(text.matches(find).count(), with.len())?;
    Ok(text.replace(find, with).into())
}

fn repeat(text: &str, inputs: Inputs) -> Result<Value> {
    let times = count(inputs, "times", 0)?;
    reserve(times, text.len())?;
    Ok(text.repeat(times).into())
}

fn padding(text: &str, inputs: Inputs) -> Result<String> {
    let fill = text_or(inputs, "fill", " ");
    if fill.chars().count() != 1 {
        return Err("`fill` must be one character".into());
    }
    let missing = count(inputs, "width", 0)?.saturating_sub(text.chars().count());
    reserve(missing, fill.len())?;
    Ok(fill.repeat(missing))
}

fn indent(text: &str, inputs: Inputs) -> Result<Value> {
    let prefix = text_or(inputs, "prefix", "  ");
    let lines = || text.split_inclusive(['\n', '\r']);
    reserve(lines().filter(|line| !line.trim().is_empty()).count(), prefix.len())?;
    let pieces = lines().flat_map(|line| [if line.trim().is_empty() { "" } else { prefix }, line]);
    Ok(pieces.collect::<String>().into())
}

fn split(text: &str, inputs: Inputs) -> Result<Value> {
    collect(text.split(filled(inputs, "separator")?).map(|piece| Ok(piece.into())))
}
