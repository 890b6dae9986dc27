//! `scopes = […]`: what a caller must have been granted.

use syn::LitStr;

use crate::errors::Errors;
use crate::parse::{Entry, WrongForm};

pub fn read(entry: &Entry, errors: &mut Errors) -> Result<Vec<LitStr>, WrongForm> {
    let scopes = entry.literals()?;
    if scopes.is_empty() {
        errors.at(&entry.value()?, "an empty list lets every caller in; name a scope, or remove `scopes`");
    }
    for (index, scope) in scopes.iter().enumerate() {
        let name = scope.value();
        if let Some(problem) = problem(&name) {
            errors.at(scope, problem);
        } else if scopes[..index].iter().any(|earlier| earlier.value() == name) {
            errors.at(scope, format!("the scope `{name}` is listed twice; remove one"));
        }
    }
    Ok(scopes)
}

/// Why a name is not a `scope-token` of RFC 6749, section 3.3. No token could then grant it.
fn problem(name: &str) -> Option<String> {
    let words: Vec<&str> = name.split_whitespace().collect();
    if words.is_empty() {
        return Some("a scope can't be blank; give it a name, such as \"notes:read\"".to_owned());
    }
    let is_allowed = |letter: char| letter.is_ascii_graphic() && letter != '"' && letter != '\\';
    if let Some(odd) = words.concat().chars().find(|letter| !is_allowed(*letter)) {
        return Some(format!("a scope can't contain {odd:?}; OAuth allows printable ASCII, except `\"` and `\\`"));
    }
    if words != [name] {
        let mended = words.join("\", \"");
        return Some(format!("a scope can't contain a space, as OAuth puts one between scopes; write `\"{mended}\"`"));
    }
    None
}
