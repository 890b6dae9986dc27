//! A resource's address, which is an RFC 6570 template, and whether its variables match the parameters.

use syn::LitStr;

use super::parameter::Argument;
use crate::errors::{Errors, suggest};

pub fn check(uri: &LitStr, arguments: &[Argument], errors: &mut Errors) {
    let text = uri.value();
    let variables = match variables(&text) {
        Ok(variables) => variables,
        Err(Fault(message)) => return errors.at(uri, message),
    };
    let given: Vec<&Argument> = arguments.iter().filter(|argument| !argument.is_spelt_as_call).collect();
    // The fields of a flattened type aren't known here.
    if given.iter().any(|argument| argument.flatten) {
        return;
    }
    let names: Vec<&str> = given.iter().filter_map(|argument| argument.name.as_deref()).collect();
    let unused: Vec<&str> = names.iter().copied().filter(|name| !variables.contains(name)).collect();
    let unknown: Vec<&str> = variables.iter().copied().filter(|variable| !names.contains(variable)).collect();
    for variable in &unknown {
        let advice = if unused.is_empty() { format!("add `{variable}: &str`") } else { suggest(variable, &unused) };
        errors.at(uri, format!("`{{{variable}}}` names no parameter; {advice}"));
    }
    // A misspelt variable is one mistake.
    for argument in given.iter().filter(|_| unknown.is_empty()) {
        if let Some(name) = argument.name.as_deref().filter(|name| unused.contains(name)) {
            let advice = format!("put `{{{name}}}` in the address, or `{{?{name}}}` at its end if it may be left out");
            errors.at(&argument.pattern, format!("nothing would give `{name}` a value; {advice}"));
        }
    }
}

/// What is wrong with an address, and how to mend it.
struct Fault(String);

fn variables(template: &str) -> Result<Vec<&str>, Fault> {
    let mut stretches = template.split('{');
    let start = stretches.next().unwrap_or_default();
    if !start.contains(':') {
        return Err(Fault("an address starts with a scheme, as in \"notes://{id}\"".to_owned()));
    }
    check_literal(start)?;
    let mut found = Vec::new();
    let mut is_in_query = false;
    for stretch in stretches {
        let (expression, literal) =
            stretch.split_once('}').ok_or_else(|| Fault("a brace has no partner; write `{name}`".to_owned()))?;
        check_literal(literal)?;
        let is_query = expression.starts_with(['?', '&']);
        if (is_in_query && !is_query) || (is_query && !literal.is_empty()) {
            return Err(Fault("the query ends an address; move `{?…}` to the end".to_owned()));
        }
        is_in_query = is_query;
        for written in expression.strip_prefix(['+', '#', '.', '/', ';', '?', '&']).unwrap_or(expression).split(',') {
            let name = variable(written)?;
            if found.contains(&name) {
                return Err(Fault(format!("`{name}` is in the address twice; remove one")));
            }
            found.push(name);
        }
    }
    Ok(found)
}

fn variable(written: &str) -> Result<&str, Fault> {
    let name = written.strip_suffix('*').unwrap_or(written);
    if let Some((name, _)) = name.split_once(':') {
        return Err(Fault(format!("an address with only the start of a value can't be read; write `{{{name}}}`")));
    }
    if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter)) {
        return Err(Fault(format!(
            "`{written}` is no variable; write `{{name}}`, or `{{+name}}` if it may have slashes"
        )));
    }
    Ok(name)
}

fn check_literal(literal: &str) -> Result<(), Fault> {
    match literal.chars().find(|letter| letter.is_whitespace() || *letter == '}') {
        Some('}') => Err(Fault("a brace has no partner; write `{name}`".to_owned())),
        Some(_) => Err(Fault("an address can't contain a space; write `%20`".to_owned())),
        None => Ok(()),
    }
}
