//! `${NAME}` in the files that people edit.

/// A variable that is needed, and has neither a value nor a default.
#[derive(Debug, thiserror::Error)]
#[error("the environment variable {0} is not set")]
pub(crate) struct UnsetVariable(String);

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}` from the environment.
pub(crate) fn expand(text: &str, env: &dyn Fn(&str) -> Option<String>) -> Result<String, UnsetVariable> {
    substitute(text, |placeholder| {
        let placeholder = placeholder.strip_prefix("env:").unwrap_or(placeholder);
        let (name, default) = placeholder.split_once(":-").map_or((placeholder, None), |(name, it)| (name, Some(it)));
        if !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            || name.contains(|c: char| !c.is_alphanumeric() && c != '_')
        {
            return Ok(None);
        }
        let value = env(name).filter(|value| !value.is_empty() || default.is_none());
        value.or(default.map(String::from)).map(Some).ok_or_else(|| UnsetVariable(name.into()))
    })
}

/// Replaces each `${…}` that has a value. What is put in is not looked at again.
pub(crate) fn substitute<E>(text: &str, value: impl Fn(&str) -> Result<Option<String>, E>) -> Result<String, E> {
    let mut pieces = text.split("${");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once('}').unwrap_or_default();
        match value(name)? {
            Some(value) => filled = filled + &value + rest,
            None => filled = filled + "${" + piece,
        }
    }
    Ok(filled)
}
