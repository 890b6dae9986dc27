//! Bash's own commands, some of which run their arguments or change what later commands mean.

/// Every builtin and reserved word that does more than its words say. `read 'a[$(x)]'` runs `x`, for one.
const OPAQUE: &str = "! . [[ ]] alias bg bind break builtin caller case command compgen complete compopt continue coproc \
    declare dirs disown do done elif else enable esac eval exec export fc fg fi for function getopts hash history if in \
    jobs let local logout mapfile popd pushd read readarray readonly return select set shift shopt source suspend then \
    time trap typeset ulimit umask unalias unset until wait while { }";

/// Whether a command does just what an allow rule for it would be taken to mean. `None` is an argument with a pattern.
pub(crate) fn is_plain(name: &str, arguments: &[Option<String>]) -> bool {
    match name {
        // `-v` names a variable, whose index is evaluated.
        "test" | "[" => arguments.iter().all(|argument| argument.as_deref().is_some_and(|it| it != "-v" && it != "-R")),
        "printf" => arguments.first().and_then(Option::as_deref).is_some_and(only_prints),
        // A name that starts with `%` is a job.
        _ => !name.starts_with('%') && !OPAQUE.split_whitespace().any(|opaque| opaque == name),
    }
}

/// `-v` and `%n` both assign to a variable.
fn only_prints(format: &str) -> bool {
    let is_modifier = |letter: char| (!letter.is_ascii_alphabetic() && letter != '\\') || "hjlLtz".contains(letter);
    let assigns = |directive: &str| directive.trim_start_matches(is_modifier).starts_with('n');
    !format.starts_with('-') && !format.split('%').skip(1).any(assigns)
}
