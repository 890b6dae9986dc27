//! Searches that would take a step for each byte of a long text and each place in a large pattern.

use serde_json::json;

use super::*;

fn letters(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(2);
    (0..length).map(|_| if random.bool() { 'a' } else { 'b' }).collect()
}

#[tokio::test]
async fn a_search_that_would_be_slow_is_refused_by_every_preset() {
    let agent = toolbox().await;
    let text = letters(350_000);
    for preset in helve_ext_toolbox::presets().iter().filter(|tool| tool.group() == Some("regex")) {
        let mut args = json!({ "text": text, "pattern": "a[ab]{3000}[^ab]" });
        if preset.name() == "regex_replace" {
            args["with"] = "".into();
        }
        assert_fails(agent.call(preset.name(), args).await, "bytes at once");
    }
}

#[tokio::test]
async fn a_long_match_whose_groups_would_be_slow_to_find_is_refused() {
    let args = json!({ "text": "a".repeat(350_000), "pattern": format!("(?:{})*", "(a?a?a?a?)".repeat(90)) });
    assert_fails(toolbox().await.call("regex_groups", args).await, "bytes at once");
}

#[tokio::test]
async fn a_large_pattern_that_is_quick_searches_a_long_text() {
    let words: Vec<String> = (0..300).map(|number| format!("word{number}x")).collect();
    let text = format!("word7x {} word299x é", "the wörd ".repeat(40_000));
    let args = json!({ "text": text, "pattern": format!("(?<word>{})", words.join("|")) });
    let found = json!([{ "word": "word7x" }, { "word": "word299x" }]);
    assert_eq!(value(toolbox().await.call("regex_groups", args).await), found);
}

#[tokio::test]
async fn matches_are_those_of_the_regex_crate() {
    let agent = toolbox().await;
    let mut random = fastrand::Rng::with_seed(5);
    let parts = ["a", "é*", "(a|ab)", "(b?)", r"\b", "$", "(?m:^)", ".+?", "|", r"(\s*)"];
    for _ in 0..150 {
        let pattern: String = (0..random.usize(..4)).map(|_| random.choice(parts).unwrap()).collect();
        let text: String =
            (0..random.usize(..8)).map(|_| random.choice(["a", "b", "é", " ", "\r\n"]).unwrap()).collect();
        let regex = regex::RegexBuilder::new(&pattern).crlf(true).build().unwrap();
        let with = format!("<${{{}}}>", regex.captures_len() - 1);
        let replaced = agent.call("regex_replace", json!({ "text": text, "pattern": pattern, "with": with })).await;
        assert_eq!(value(replaced), *regex.replace_all(&text, &with), "{pattern:?} in {text:?}");
        let pieces = agent.call("regex_split", json!({ "text": text, "pattern": pattern })).await;
        assert_eq!(value(pieces), regex.split(&text).collect::<Value>(), "{pattern:?} in {text:?}");
    }
}
