//! Which parts of a value, a variable or a header are worth hiding.

/// Anything shorter occurs by chance, and replacing it would garble text and give the secret away.
const SHORTEST: usize = 4;

/// The longest word that counts as plain, in letters.
const LONGEST_WORD: usize = 12;

const CREDENTIAL_ENDINGS: [&str; 5] = ["authorization", "key", "token", "secret", "password"];

/// The whole of a secret, and each of its lines, as a search or a partial read shows those alone.
pub(super) fn pieces(secret: &str) -> impl Iterator<Item = &str> {
    let lines = secret.split(['\n', '\r']).map(str::trim).filter(|line| !is_frame(line));
    std::iter::once(secret.trim()).chain(lines).filter(|piece| piece.len() >= SHORTEST)
}

/// Whether it is a line that every secret of its format has, such as `-----BEGIN PRIVATE KEY-----`.
fn is_frame(line: &str) -> bool {
    (line.starts_with("-----") && line.ends_with("-----")) || !line.contains(char::is_alphanumeric)
}

/// Whether it is a word such as `test`, `Dummy` or `CORE`, which ordinary text is likely to hold.
pub(super) fn is_plain_word(value: &str) -> bool {
    let is_lower_after_first = value.chars().skip(1).all(char::is_lowercase);
    (1..=LONGEST_WORD).contains(&value.chars().count())
        && value.chars().all(char::is_alphabetic)
        && (is_lower_after_first || value.chars().all(char::is_uppercase))
}

/// What a header or variable holds that, going by its name, is a credential.
pub(super) fn guessed<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    if !names_credential(name) {
        return Vec::new();
    }
    let value = value.trim();
    let Some((scheme, credential)) = value.split_once([' ', '\t']) else { return vec![value] };
    let credential = credential.trim();
    let mut guessed = vec![credential];
    // Elsewhere the first word may as well be a part of a passphrase.
    if !name.to_lowercase().ends_with("authorization") && !scheme.eq_ignore_ascii_case("bearer") {
        guessed = if credential.contains(char::is_whitespace) { vec![value] } else { vec![value, credential] };
    }
    // Some schemes have parameters: `Token token="…"`.
    for (name, value) in credential.split(',').filter_map(|parameter| parameter.split_once('=')) {
        if names_credential(name.trim()) {
            guessed.push(value.trim().trim_matches('"'));
        }
    }
    guessed
}

fn names_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
