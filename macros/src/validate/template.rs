//! Text with `{parameter}` in it: labels and previews.

use syn::LitStr;

use super::parameter::Argument;
use crate::errors::{Errors, suggest};
use crate::parse::{Entry, WrongForm};

pub fn read(entry: &Entry, arguments: &[Argument], errors: &mut Errors) -> Result<LitStr, WrongForm> {
    let template = entry.literal()?;
    check(&template, arguments, errors);
    Ok(template)
}

fn check(template: &LitStr, arguments: &[Argument], errors: &mut Errors) {
    let text = template.value();
    let Some(placeholders) = placeholders(&text) else {
        return errors.at(template, "a brace has no partner; write `{name}` for a parameter, `{{` or `}}` for a brace");
    };
    // The fields of a flattened type aren't known here.
    if arguments.iter().any(|argument| argument.flatten) {
        return;
    }
    let names: Vec<&str> = arguments.iter().filter_map(|argument| argument.name.as_deref()).collect();
    for placeholder in placeholders {
        let root = placeholder.split('.').next().unwrap_or(placeholder);
        if !names.contains(&root) && !names.contains(&placeholder) {
            errors.at(template, format!("`{{{placeholder}}}` names no parameter; {}", suggest(root, &names)));
        }
    }
}

/// Checks a phrase of `folded`, where only the count can appear.
pub fn check_folded(phrase: &LitStr, errors: &mut Errors) {
    if phrase.value().replace("{n}", "").contains(['{', '}']) {
        errors.at(phrase, "a folded phrase stands for many calls, so `{n}`, their number, is its only placeholder");
    }
}

fn placeholders(mut text: &str) -> Option<Vec<&str>> {
    let mut found = Vec::new();
    while let Some(at) = text.find(['{', '}']) {
        text = &text[at..];
        if text.starts_with("{{") || text.starts_with("}}") {
            text = &text[2..];
        } else {
            let (name, rest) = text.strip_prefix('{')?.split_once('}')?;
            found.push(name);
            text = rest;
        }
    }
    Some(found)
}
