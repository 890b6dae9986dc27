use std::collections::HashSet;

use helve::{Failure, PortType, ToolDefinition};
use helve_ext_toolbox::presets;
use serde_json::json;

use super::*;

fn fixtures() -> Vec<Value> {
    include_str!("../fixtures/presets.jsonl").lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn there_are_at_least_185_distinct_presets_on_fifteen_engines() {
    let presets = presets();
    let distinct =
        |key: fn(&ToolDefinition) -> Option<&str>| presets.iter().filter_map(key).collect::<HashSet<_>>().len();
    assert!(presets.len() >= 185);
    assert_eq!(distinct(|tool| Some(tool.name())), presets.len());
    assert_eq!(distinct(|tool| Some(tool.description())), presets.len());
    assert_eq!(distinct(ToolDefinition::title), presets.len());
    assert_eq!(distinct(ToolDefinition::group), 15);
    let fixtures = fixtures();
    for tool in &presets {
        let (name, ports) = (tool.name(), tool.input_ports());
        assert!(tool.description().len() > 15 && tool.description().ends_with('.'), "{name}");
        assert!(ports.iter().all(|port| !port.description().is_empty()), "{name}");
        assert!(!ports.is_empty() || tool.group() == Some("generate"), "{name}");
        assert!(
            fixtures.iter().any(|case| case["tool"] == name && case.get("raises").is_none()),
            "{name} has no fixture"
        );
    }
}

/// Python writes 2.0 for 2, and sums in another order.
fn agrees(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(x), Value::Number(y)) if x.is_f64() || y.is_f64() => {
            let (x, y) = (x.as_f64().unwrap(), y.as_f64().unwrap());
            (x - y).abs() <= y.abs() * 1e-15
        }
        (Value::Array(x), Value::Array(y)) => x.len() == y.len() && x.iter().zip(y).all(|(x, y)| agrees(x, y)),
        (Value::Object(x), Value::Object(y)) => {
            x.len() == y.len() && x.iter().all(|(key, x)| y.get(key).is_some_and(|y| agrees(x, y)))
        }
        _ => a == b,
    }
}

fn has_type(value: &Value, port: PortType) -> bool {
    match value {
        _ if port == PortType::Any => true,
        Value::String(_) => port == PortType::Text,
        Value::Number(_) => port == PortType::Number,
        Value::Bool(_) => port == PortType::Boolean,
        other => port == PortType::Json && !other.is_null(),
    }
}

#[tokio::test]
async fn every_preset_agrees_with_python() {
    let agent = toolbox().await;
    let mut wrong = Vec::new();
    for case in fixtures() {
        let tool = case["tool"].as_str().unwrap();
        let output = agent.call(tool, case["args"].clone()).await;
        let text = output.to_text();
        let is_right = match output.failure() {
            Some(failure) => case.get("raises").is_some() && matches!(failure, Failure::Failed | Failure::BadArguments),
            None => {
                let value = value(output);
                let matches = case["pattern"].as_str().is_some_and(|it| regex::Regex::new(it).unwrap().is_match(&text));
                has_type(&value, agent.tools().get(tool).unwrap().output_port())
                    && (matches || case.get("expected").is_some_and(|expected| agrees(&value, expected)))
            }
        };
        if !is_right {
            wrong.push(format!("{case}\n  gave {text:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn what_the_fixtures_cannot_show_holds_too() {
    let agent = toolbox().await;
    let sorted = agent.call("json_sort_keys", json!({ "value": { "b": { "z": 1, "y": 2 }, "a": 3 } })).await;
    assert_eq!(sorted.to_text(), r#"{"a":3,"b":{"y":2,"z":1}}"#);
    for (tool, args, distinct) in [
        ("generate_uuid", json!({}), 100),
        ("generate_uuid_v7", json!({}), 100),
        ("generate_token", json!({}), 100),
        ("generate_password", json!({}), 100),
        ("list_shuffle", json!({ "items": [1, 2] }), 2),
        ("list_sample", json!({ "items": [1, 2, 3] }), 3),
        ("generate_integer", json!({ "min": -1, "max": 1 }), 3),
    ] {
        let mut seen = HashSet::new();
        for _ in 0..100 {
            seen.insert(agent.call(tool, args.clone()).await.to_text());
        }
        assert_eq!(seen.len(), distinct, "{tool}");
    }
    let repeated = json!({ "date": "2024-10-27T02:30", "zone": "Europe/Paris" });
    assert_fails(agent.call("date_to_unix", repeated).await, "the clocks change");
    assert_fails(agent.call("math_add", json!({ "a": u64::MAX, "b": 1 })).await, "too many digits");
}

#[tokio::test]
async fn no_mix_of_odd_arguments_makes_a_preset_panic_or_break_its_type() {
    let agent = toolbox().await;
    let texts = [
        "",
        " ",
        "é",
        "🦀\u{301}",
        "\0",
        "\u{feff}",
        "\"",
        "a,\"b\nc",
        "{",
        "/",
        "/0",
        "%",
        "$1",
        "<a",
        "2024-02-29",
        "-9999 years",
    ];
    let texts = texts.map(Value::from);
    let numbers =
        [json!(0), json!(-1), json!(2), json!(0.5), json!(1e308), json!(-9e15), json!(i64::MIN), json!(u64::MAX)];
    let trees = [
        json!([]),
        json!({}),
        json!([null]),
        json!(["é", ""]),
        json!([1e308, 1e308]),
        json!([{ "": 1 }, {}]),
        json!({ "é": [] }),
    ];
    let flags = [json!(true), json!(false)];
    let any = [&texts[..], &numbers, &trees, &flags].concat();
    let mut random = fastrand::Rng::with_seed(8);
    for tool in presets().iter().filter(|tool| tool.name() != "generate_range") {
        for _ in 0..30 {
            let mut args = json!({});
            for port in tool.input_ports() {
                let pool: &[Value] = match port.kind() {
                    PortType::Text => &texts,
                    PortType::Number => &numbers,
                    PortType::Json => &trees,
                    PortType::Boolean => &flags,
                    _ => &any,
                };
                if port.is_required() || random.bool() {
                    args[port.name()] = random.choice(pool).unwrap().clone();
                }
            }
            let output = agent.call(tool.name(), args.clone()).await;
            let is_sound = match output.failure() {
                Some(failure) => failure == Failure::Failed,
                None => has_type(&value(output.clone()), tool.output_port()),
            };
            assert!(is_sound, "{} {args}: {}", tool.name(), output.to_text());
        }
    }
}

#[tokio::test]
async fn a_model_is_offered_only_the_groups_that_are_named() {
    for groups in [vec![], vec!["hash", "script"]] {
        let model = helve_runtime::testing::Script::new().say("Hello.");
        let builder = TestAgent::builder().extension::<Toolbox>().config("toolbox", json!({ "groups": groups }));
        let agent = builder.model(model.clone()).start().await;
        agent.run("Hi.").await;
        let tools = agent.tools();
        let requests = model.requests();
        let offered = requests[0].tools().iter().filter_map(|tool| tools.get(tool.name())?.group());
        assert_eq!(offered.collect::<HashSet<_>>(), groups.into_iter().collect());
        assert_eq!(value(agent.call("math_add", json!({ "a": 1, "b": 2 })).await), 3);
    }
}

#[tokio::test]
async fn with_defer_a_model_finds_and_uses_the_other_groups() {
    let model = helve_runtime::testing::Script::new()
        .call("find_tools", json!({ "query": "add two numbers" }))
        .call("use_tool", json!({ "name": "math_add", "args": { "a": 20, "b": 22 } }))
        .say("Done.");
    let config = json!({ "groups": ["hash"], "defer": true });
    let agent =
        TestAgent::builder().extension::<Toolbox>().config("toolbox", config).model(model.clone()).start().await;
    agent.run("Add.").await;
    let (tools, requests) = (agent.tools(), model.requests());
    let offered = requests[0].tools().iter().filter_map(|tool| tools.get(tool.name())?.group());
    assert_eq!(offered.collect::<HashSet<_>>(), HashSet::from(["hash"]));
    let result = |turn: usize| format!("{:?}", requests[turn].messages().last().unwrap());
    assert!(result(1).contains("math_add"), "{}", result(1));
    assert!(result(2).contains("42"), "{}", result(2));
}

#[tokio::test]
async fn an_unknown_group_is_explained() {
    let builder = TestAgent::builder().extension::<Toolbox>().config("toolbox", json!({ "groups": ["maths"] }));
    let reason = match builder.try_start().await {
        Ok(agent) => agent.extensions().iter().find_map(|extension| extension.reason().map(str::to_owned)).unwrap(),
        Err(error) => error.to_string(),
    };
    assert!(reason.contains("`maths`") && reason.contains("math, date"), "{reason}");
}

#[tokio::test]
async fn the_manual_is_current() {
    let presets = presets();
    let groups: Vec<String> = presets
        .chunk_by(|a, b| a.group() == b.group())
        .map(|group| format!("`{}` ({})", group[0].group().unwrap(), group.len()))
        .collect();
    let counts = format!(
        "\n{} presets on {} engines, each engine a group: {}.\n",
        presets.len(),
        groups.len(),
        groups.join(", ")
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/manual/README.md");
    let mut manual = std::fs::read_to_string(path).unwrap();
    let opening = "<!-- toolbox:counts -->";
    let place = manual.find(opening).unwrap() + opening.len()..manual.find("<!-- /toolbox:counts -->").unwrap();
    if manual[place.clone()].replace('\r', "") != counts {
        assert!(std::env::var_os("HELVE_UPDATE_MANUAL").is_some(), "the counts are stale: run `cargo xtask manuals`");
        manual.replace_range(place, &counts);
        std::fs::write(path, manual).unwrap();
    }
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
