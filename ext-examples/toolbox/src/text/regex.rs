//! Regular expressions, in the syntax of the `regex` crate, which never backtracks.

use helve::PortType::{Boolean, Json, Number, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use regex::Regex;
use regex_automata::PatternID;
use regex_automata::util::captures::GroupInfo;
use serde_json::Value;

use super::pattern::Pattern;
use crate::ports::{TEXT, excerpt, unix_lines, without_bom};
use crate::room::{Room, collect, fitted, reserve};

type Search = fn(Pattern, &str, Inputs) -> Result<Value>;

const REGEX: Engine<Search> = Engine::new("regex", |search, inputs| {
    fitted(search(Pattern::compile(inputs.text("pattern"))?, inputs.text("text"), inputs)?)
});

const PATTERN: Port =
    Port::required("pattern", Text, "A regular expression without look-around. Start it with (?i) to ignore case.");
const BOTH: &[Port] = &[TEXT, PATTERN];

#[rustfmt::skip]
pub static TABLE: &[Preset<Search>] = &[
    REGEX.preset("regex_test", "Test a pattern", "Says whether a pattern matches anywhere in text.",
        |mut pattern, text, _| Ok(first(&mut pattern, text)?.is_some().into()), BOTH, Boolean),
    REGEX.preset("regex_find", "Find a match", "Gives the first match of a pattern, or empty text.",
        |mut pattern, text, _| Ok(first(&mut pattern, text)?.unwrap_or_default().into()), BOTH, Text),
    REGEX.preset("regex_find_all", "Find all matches", "Gives every match of a pattern, as an array.",
        |mut pattern, text, _| collect(pattern.matches(text).map(|place| Ok(text[place?].into()))), BOTH, Json),
    REGEX.preset("regex_count", "Count matches", "Counts the matches of a pattern.",
        |mut pattern, text, _| pattern.matches(text).map(|place| place.map(|_| 1)).sum::<Result<u64>>().map(Value::from),
        BOTH, Number),
    REGEX.preset("regex_groups", "Extract groups", "Gives an object for each match, with its groups by name or number.",
        groups, BOTH, Json),
    REGEX.preset("regex_replace", "Replace matches", "Replaces every match of a pattern.", replace, &[
        TEXT,
        PATTERN,
        Port::required("with", Text, "The replacement. ${1} or ${name} stands for a group, and $$ for a dollar sign."),
    ], Text),
    REGEX.preset("regex_split", "Split at matches", "Splits text into an array at each match of a pattern.",
        split, BOTH, Json),
    REGEX.preset("regex_lines", "Filter lines", "Keeps the lines in which a pattern matches.",
        lines, &[TEXT, PATTERN, Port::optional("invert", Boolean, "Keeps the other lines instead.")], Text),
];

fn first<'a>(pattern: &mut Pattern, text: &'a str) -> Result<Option<&'a str>> {
    Ok(pattern.matches(text).next().transpose()?.map(|place| &text[place]))
}

fn split(mut pattern: Pattern, text: &str, _: Inputs) -> Result<Value> {
    let mut done = 0;
    collect(pattern.matches(text).chain([Ok(text.len()..text.len())]).map(|place| {
        let place = place?;
        let start = std::mem::replace(&mut done, place.end);
        Ok(text[start..place.start].into())
    }))
}

fn groups(mut pattern: Pattern, text: &str, _: Inputs) -> Result<Value> {
    collect(pattern.captures(text).map(|found| {
        let (_, captures) = found?;
        let mut room = Room::new();
        let mut groups = Args::new();
        for (index, name) in captures.group_info().pattern_names(PatternID::ZERO).enumerate().skip(1) {
            let value = room.admit(captures.get_group(index).map(|group| &text[group]).into())?;
            groups.insert(name.map_or_else(|| index.to_string(), str::to_owned), value);
        }
        Ok(groups.into())
    }))
}

fn replace(mut pattern: Pattern, text: &str, inputs: Inputs) -> Result<Value> {
    let with = inputs.text("with");
    let references = references(&pattern.group_info(), with)?;
    let mut room = Room::new();
    let mut result = String::new();
    let mut piece = String::new();
    let mut done = 0;
    for found in pattern.captures(text) {
        let (whole, captures) = found?;
        reserve(references.iter().filter_map(|&group| captures.get_group(group)).map(|group| group.len()).sum(), 1)?;
        piece.clear();
        captures.interpolate_string_into(text, with, &mut piece);
        room.append(&mut result, &text[done..whole.start])?;
        room.append(&mut result, &piece)?;
        done = whole.end;
    }
    Ok((result + &text[done..]).into())
}

/// The groups that a replacement uses. The library would put nothing for one that doesn't exist.
fn references(groups: &GroupInfo, with: &str) -> Result<Vec<usize>> {
    let syntax = Regex::new(r"\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)")?;
    let names = syntax.captures_iter(with).filter_map(|found| found.get(1).or(found.get(2)));
    let position = |name: &str| {
        let numbered = name.parse().ok().filter(|index| *index < groups.group_len(PatternID::ZERO));
        numbered.or_else(|| groups.to_index(PatternID::ZERO, name)).ok_or_else(|| {
            let advice = "write ${1} for a group before a letter, and $$ for a dollar sign";
            format!("`with` names the group {}, which the pattern lacks; {advice}", excerpt(name)).into()
        })
    };
    names.map(|name| position(name.as_str())).collect()
}

fn lines(mut pattern: Pattern, text: &str, inputs: Inputs) -> Result<Value> {
    let text = unix_lines(without_bom(text));
    let mut kept = Vec::new();
    for line in text.lines() {
        if first(&mut pattern, line)?.is_some() != inputs.flag("invert") {
            kept.push(line);
        }
    }
    Ok(kept.join("\n").into())
}
