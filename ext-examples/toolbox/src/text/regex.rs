//! Regular expressions, in the syntax of the `regex` crate, which never backtracks.

use std::time::{Duration, Instant};

use helve::PortType::{Boolean, Json, Number, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use regex::{Regex, RegexBuilder};
use serde_json::Value;

use crate::ports::{TEXT, excerpt};
use crate::room::{Room, collect, fitted, reserve};

type Search = fn(&Regex, &str, Inputs) -> Result<Value>;

const REGEX: Engine<Search> = Engine::new("regex", |search, inputs| {
    fitted(search(&compile(inputs.text("pattern"))?, inputs.text("text"), inputs)?)
});

const PATTERN: Port =
    Port::required("pattern", Text, "A regular expression without look-around. Start it with (?i) to ignore case.");
const BOTH: &[Port] = &[TEXT, PATTERN];

const MOST_GROUPS: usize = 100;
const MOST_TIME: Duration = Duration::from_secs(8);

#[rustfmt::skip]
pub static TABLE: &[Preset<Search>] = &[
    REGEX.preset("regex_test", "Test a pattern", "Says whether a pattern matches anywhere in text.",
        |regex, text, _| Ok(regex.is_match(text).into()), BOTH, Boolean),
    REGEX.preset("regex_find", "Find a match", "Gives the first match of a pattern, or empty text.",
        |regex, text, _| Ok(regex.find(text).map_or("", |found| found.as_str()).into()), BOTH, Text),
    REGEX.preset("regex_find_all", "Find all matches", "Gives every match of a pattern, as an array.",
        |regex, text, _| collect(timed(regex.find_iter(text)).map(|found| Ok(found?.as_str().into()))), BOTH, Json),
    REGEX.preset("regex_count", "Count matches", "Counts the matches of a pattern.",
        |regex, text, _| timed(regex.find_iter(text)).map(|found| found.map(|_| 1)).sum::<Result<u64>>().map(Value::from),
        BOTH, Number),
    REGEX.preset("regex_groups", "Extract groups", "Gives an object for each match, with its groups by name or number.",
        groups, BOTH, Json),
    REGEX.preset("regex_replace", "Replace matches", "Replaces every match of a pattern.", replace, &[
        TEXT,
        PATTERN,
        Port::required("with", Text, "The replacement. ${1} or ${name} stands for a group, and $$ for a dollar sign."),
    ], Text),
    REGEX.preset("regex_split", "Split at matches", "Splits text into an array at each match of a pattern.",
        |regex, text, _| collect(timed(regex.split(text)).map(|piece| Ok(piece?.into()))), BOTH, Json),
    REGEX.preset("regex_lines", "Filter lines", "Keeps the lines in which a pattern matches.",
        lines, &[TEXT, PATTERN, Port::optional("invert", Boolean, "Keeps the other lines instead.")], Text),
];

pub fn compile(pattern: &str) -> Result<Regex> {
    let built = RegexBuilder::new(pattern).crlf(true).size_limit(4 << 20).build();
    let regex = built.map_err(|error| format!("`pattern` can't be used: {error}"))?;
    // A search keeps every group's place for every state of the pattern.
    if regex.captures_len() > MOST_GROUPS + 1 {
        return Err(format!("`pattern` is over the limit of {MOST_GROUPS} groups").into());
    }
    Ok(regex)
}

/// One search is linear in the text, but a search for each match in turn can be quadratic.
fn timed<T>(steps: impl Iterator<Item = T>) -> impl Iterator<Item = Result<T>> {
    let started = Instant::now();
    steps.map(move |step| {
        if started.elapsed() >= MOST_TIME {
            return Err(format!("the search is over the limit of {MOST_TIME:?}; use a narrower pattern").into());
        }
        Ok(step)
    })
}

fn groups(regex: &Regex, text: &str, _: Inputs) -> Result<Value> {
    collect(timed(regex.captures_iter(text)).map(|captures| {
        let captures = captures?;
        let mut room = Room::new();
        let mut found = Args::new();
        for (index, name) in regex.capture_names().enumerate().skip(1) {
            let value = room.admit(captures.get(index).map(|group| group.as_str()).into())?;
            found.insert(name.map_or_else(|| index.to_string(), str::to_owned), value);
        }
        Ok(found.into())
    }))
}

fn replace(regex: &Regex, text: &str, inputs: Inputs) -> Result<Value> {
    let with = inputs.text("with");
    let references = references(regex, with)?;
    let mut room = Room::new();
    let mut result = String::new();
    let mut piece = String::new();
    let mut done = 0;
    for captures in timed(regex.captures_iter(text)) {
        let captures = captures?;
        let whole = captures.get_match();
        reserve(references.iter().filter_map(|&group| captures.get(group)).map(|group| group.len()).sum(), 1)?;
        piece.clear();
        captures.expand(with, &mut piece);
        room.append(&mut result, &text[done..whole.start()])?;
        room.append(&mut result, &piece)?;
        done = whole.end();
    }
    Ok((result + &text[done..]).into())
}

/// The groups that a replacement uses. The library would put nothing for one that doesn't exist.
fn references(regex: &Regex, with: &str) -> Result<Vec<usize>> {
    let syntax = Regex::new(r"\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)")?;
    let names = syntax.captures_iter(with).filter_map(|found| found.get(1).or(found.get(2)));
    let position = |name: &str| {
        let numbered = name.parse().ok().filter(|index| *index < regex.captures_len());
        numbered.or_else(|| regex.capture_names().position(|known| known == Some(name))).ok_or_else(|| {
            let advice = "write ${1} for a group before a letter, and $$ for a dollar sign";
            format!("`with` names the group {}, which the pattern lacks; {advice}", excerpt(name)).into()
        })
    };
    names.map(|name| position(name.as_str())).collect()
}

fn lines(regex: &Regex, text: &str, inputs: Inputs) -> Result<Value> {
    let mut kept = Vec::new();
    for line in timed(text.lines()) {
        kept.extend(Some(line?).filter(|line| regex.is_match(line) != inputs.flag("invert")));
    }
    Ok(kept.join("\n").into())
}
