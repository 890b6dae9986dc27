use serde_json::json;

use super::*;

/// Unchecked, nearly every one of these would take gigabytes.
#[tokio::test]
async fn small_arguments_with_huge_results_meet_a_limit() {
    let agent = toolbox().await;
    let (long, many) = ("x".repeat(200_000), 20_000);
    let wide: Vec<Value> = (0..5000).map(|key| json!({ key.to_string(): 1 })).collect();
    let cases = [
        ("string_repeat", json!({ "text": "ab", "times": 9e15 })),
        ("string_pad_start", json!({ "text": "", "width": 1e12 })),
        ("string_pad_end", json!({ "text": "", "width": 1e12 })),
        ("string_replace", json!({ "text": long, "find": "x", "with": long })),
        ("string_indent", json!({ "text": "a\n".repeat(many), "prefix": long })),
        ("list_join", json!({ "items": vec![1; many], "separator": long })),
        ("regex_replace", json!({ "text": long, "pattern": "", "with": long })),
        ("regex_replace", json!({ "text": long, "pattern": "x+", "with": "$0".repeat(many) })),
        ("regex_groups", json!({ "text": long, "pattern": format!("(?<{}>x)", "n".repeat(many)) })),
        ("regex_test", json!({ "text": "", "pattern": "((x{1000}){1000}){1000}" })),
        ("regex_groups", json!({ "text": "", "pattern": "(x?)".repeat(5000) })),
        ("compare_distance", json!({ "a": long, "b": long })),
        ("flow_template", json!({ "template": "{a}".repeat(many), "a": long })),
        ("flow_each", json!({ "template": long, "items": vec![1; many] })),
        ("json_flatten", json!({ "value": { &long: vec![1; many] } })),
        ("json_pretty", json!({ "value": (0..60).fold(json!(vec![1; 40_000]), |inner, _| json!([inner])) })),
        ("csv_parse", json!({ "text": format!("{long}{}", "\n1".repeat(many)) })),
        ("csv_select", json!({ "text": format!("a\n{long}"), "columns": vec!["a"; many] })),
        ("csv_write", json!({ "rows": wide })),
        ("html_links", json!({ "text": "<a href=#>".repeat(many), "base": format!("https://example.com/{long}") })),
        ("query_encode", json!({ "value": { &long: vec![1; many] } })),
        ("date_format", json!({ "date": "2024-01-01", "format": "%255A".repeat(many) })),
        (
            "html_tables",
            json!({ "text": format!("<table><td colspan=1000 rowspan=9999>{long}{}", "<tr>".repeat(many)) }),
        ),
        ("yaml_parse", json!({ "text": format!("a: &a {long}\nb: [{}]", "*a, ".repeat(many)) })),
        ("math_evaluate", json!({ "expression": "(".repeat(many) })),
        ("math_evaluate", json!({ "expression": "-2^".repeat(many) })),
        ("generate_password", json!({ "length": 1e12 })),
        ("generate_token", json!({ "bytes": 1e12 })),
        ("generate_range", json!({ "end": 1e15 })),
    ];
    for (tool, args) in cases {
        println!("{tool}");
        assert_fails(agent.call(tool, args).await, "limit");
    }
}

#[tokio::test]
async fn deep_nesting_is_read_without_recursion() {
    let agent = toolbox().await;
    assert_eq!(value(agent.call("html_text", json!({ "text": "<div>".repeat(30_000) + "é" })).await), "é");
    assert_eq!(value(agent.call("markdown_text", json!({ "text": ">".repeat(30_000) + "é" })).await), "é");
}
