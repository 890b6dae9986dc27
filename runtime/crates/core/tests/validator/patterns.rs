//! What patterns mean.

use serde_json::json;

use crate::rules::{assert_divides, fault};

#[track_caller]
fn assert_pattern(pattern: &str, fitting: &str, refused: &str) {
    assert_divides(json!({"pattern": pattern}), fitting.into(), refused.into());
}

#[test]
fn shorthands_have_their_ecma_meaning() {
    assert_pattern(r"^\d$", "7", "٧");
    assert_pattern(r"^(?=.)\w$", "_", "é");
    assert_pattern(r"^\s$", "\u{feff}", "\u{85}");
    assert_pattern("^.$", "🐲", "\u{2028}");
    assert_pattern("^a$", "a", "a\n");
}

#[test]
fn unicode_properties_are_known() {
    assert_pattern(r"^\p{L}+$", "Größe", "Größe1");
    assert_pattern(r"^[\p{Script=Greek}\P{L}]+$", "αβ 1", "αb");
    assert_pattern(r"^\p{Emoji_Presentation}$", "🐲", "a");
}

#[test]
fn characters_can_be_given_by_number() {
    assert_pattern(r"^\x41\u00e9\u{1F432}\uD83D\uDC32\cJ$", "Aé🐲🐲\n", "A");
    assert_pattern(r"^[^\uD800-\uDFFF]$", "a", "ab");
}

#[test]
fn look_around_may_have_any_length() {
    assert_pattern(r"^(?=.*\d)(?!.*\s).{4,}$", "abc1", "ab c1");
    assert_pattern(r"(?<=^a+é)b", "aaéb", "caéb");
}

#[test]
fn a_back_reference_repeats_its_group() {
    assert_pattern(r#"^(['"]).*\1$"#, "'a'", "'a\"");
    assert_pattern(r"(?i)^(?<word>\w+) \k<word>$", "the The", "the then");
    assert_pattern(r"^(?=(a+))\1b", "aab", "aac");
}

#[test]
fn flags_hold_to_the_end_of_their_group() {
    assert_pattern("^((?i)é)b$", "Éb", "ÉB");
    assert_pattern("(?ms)^a.b$", "x\na\nb\ny", "xa\nb");
    assert_pattern("(?x) ^ a + # some\n $", "aa", "a a");
}

#[test]
fn punctuation_that_can_mean_nothing_else_is_itself() {
    assert_pattern(r"^[\w-.]+$", "a-b.c", "a,b");
    assert_pattern(r"^{a}]\/[[&&]$", "{a}]/&", "a");
}

#[test]
fn a_broken_pattern_says_what_is_wrong() {
    let cases = [
        ("(a", "`(` is never closed"),
        ("[a", "`[` is never closed"),
        ("a)", "closes nothing"),
        ("*a", "nothing to repeat"),
        ("[z-a]", "ends before it starts"),
        (r"a\Z", r"`\Z` is not a known escape"),
        (r"\p{Nonsense}", "not a known Unicode property"),
        (r"(a)\2", "a group that it doesn't have"),
        ("((a{1000}){1000}){1000}", "repeats too much"),
        (&"(".repeat(5000), "nested too deeply"),
    ];
    for (pattern, words) in cases {
        let fault = fault(json!({"pattern": pattern}));
        assert!(fault.contains("at `/pattern`") && fault.contains(words), "{fault}");
    }
}
