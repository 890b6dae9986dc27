use helve_runtime::testing::Script;
use serde_json::json;

use super::*;

async fn run(agent: &TestAgent, source: &str) -> Output {
    agent.call("script", json!({ "source": source })).await
}

/// Other tests share this process's memory and its time, so only the test of such a limit has it within reach.
async fn with_limits(mut config: Value) -> TestAgent {
    let settings = config.as_object_mut().unwrap();
    settings.entry("script_memory_mib").or_insert(4096.into());
    settings.entry("script_millis").or_insert(100_000.into());
    TestAgent::builder().extension::<Toolbox>().config("toolbox", config).start().await
}

#[tokio::test]
async fn a_script_computes_from_its_input() {
    let agent = with_limits(json!({})).await;
    let source = include_str!("../../manual/SKILL.md").split("```").nth(1).unwrap().strip_prefix("rhai").unwrap();
    let input = json!([{ "team": "é", "points": 1 }, { "team": "b", "points": 2.5 }, { "team": "é", "points": 3 }]);
    assert_eq!(
        value(agent.call("script", json!({ "source": source, "input": input })).await),
        json!({ "é": 4, "b": 2.5 })
    );
    for (source, expected) in [
        ("let k = 3; [1, 2].map(|n| n * k)", json!([3, 6])),
        (r#"let s = "a-é"; s.replace("-", "+"); s.replace('+', "++"); s.pad(7, "xy"); s"#, json!("a++éxyx")),
        ("let a = [1]; a.pad(3, 0); a", json!([1, 0, 0])),
        (r#"parse_json(#{ a: [1, ()] }.to_json())"#, json!({ "a": [1, null] })),
        (r#"let a = "b a,c".split(","); a.sort_desc(); split(a[1]) + a[0].to_chars()"#, json!(["b", "a", "c"])),
        ("[1, 2].map(|| this * 2)", json!([2, 4])),
        ("", json!(null)),
    ] {
        assert_eq!(value(run(&agent, source).await), expected, "{source}");
    }
    assert_fails(run(&agent, "1;\nthrow \"no good\"").await, "no good (line 2");
}

#[tokio::test]
async fn an_endless_script_is_stopped() {
    let agent = with_limits(json!({ "script_millis": 200 })).await;
    assert_fails(run(&agent, "loop { try { loop {} } catch {} }").await, "script_millis");
}

#[tokio::test]
async fn the_agent_goes_on_after_a_script_is_stopped() {
    let script = |source: &str| json!({ "source": source });
    let model = Script::new()
        .call("script", script(r#"let s = "x"; loop { s += s }"#))
        .call("script", script("6 * 7"))
        .say("Done.");
    let config = json!({ "groups": ["script"], "script_millis": 100_000, "script_memory_mib": 4096 });
    let agent = TestAgent::builder().extension::<Toolbox>().config("toolbox", config).model(model).start().await;
    let run = agent.run("Go.").await;
    let results = run.results();
    assert!(results[0].contains("was stopped"), "{results:?}");
    assert_eq!(results[1], "42");
    assert_eq!(run.reply(), "Done.");
}

#[tokio::test]
async fn no_single_step_outruns_the_limits() {
    let agent = with_limits(json!({})).await;
    let big = r#"let s = "x"; for i in 0..20 { s += s }"#;
    for (source, phrase) in [
        ("let a = [1]; loop { a += a }", "limit"),
        ("blob(1 << 40)", "limit"),
        ("fn f(n) { f(n + 1) } f(0)", "overflow"),
        (&format!(r#"{big} s.replace("x", s + "")"#), "limit"),
        (&format!(r#"{big} s.replace('x', s + "")"#), "limit"),
        (&format!("{big} let m = #{{}}; m[s] = 1; [].pad(90000, m)"), "limit"),
        (r#"let s = ""; s.pad(1 << 40, "ab")"#, "limit"),
        ("let f = || 0; loop { let g = f; f = || g.call(); }", "limit"),
        ("let f; f = || f; #{ f: f }.to_json()", "function"),
        ("let a = []; for i in 0..2000 { a = [take(a)] } a", "nested"),
        ("let a = []; loop { a = [take(a)] }", "limit"),
        ("let a = [1]; loop { a = [a, a] }", "limit"),
        ("fn wrap() { loop { this = [take(this), blob(1000)] } } [].wrap()", "limit"),
        ("blob().pad(1 << 40, 0)", "limit"),
        (&format!(r#"{big} (s + s + s + s + s).split("")"#), "limit"),
        (&format!("{big} blob(9).to_array().map(|n| s).sort()"), "limit"),
        (&"1 + ".repeat(3000), "script_bytes"),
    ] {
        assert_fails(run(&agent, source).await, phrase);
    }
    assert_eq!(value(run(&agent, r#"let s = "a"; s.pad(5, ""); s"#).await), "a");
    assert_eq!(value(run(&agent, &format!("{:8192}", 7)).await), 7);
    assert_fails(run(&agent, &format!("{:8193}", 7)).await, "script_bytes");
}

#[tokio::test]
async fn memory_that_no_value_accounts_for_is_limited_too() {
    let agent = with_limits(json!({ "script_memory_mib": 32 })).await;
    let keys = r#"let s = "x"; for i in 0..20 { s += s } let m = #{}; for i in 0..3000 { m[`${i}${s}`] = 1 }"#;
    assert_fails(run(&agent, keys).await, "script_memory_mib");
}

/// If each step measured the whole value, this would be 20,000,000,000 steps.
#[tokio::test]
async fn long_arrays_and_maps_can_be_built_item_by_item() {
    let agent = with_limits(json!({ "script_millis": 600_000 })).await;
    let pushes = "// this is long\nlet a = []; for i in 0..200000 { a.push(i) } a.len()";
    assert_eq!(value(run(&agent, pushes).await), 200_000);
    let others = "let m = #{ a: [] }; for i in 0..10000 { m[`${i}`] = m.len(); m.a += i } m.a.len()";
    assert_eq!(value(run(&agent, others).await), 10_000);
}

#[tokio::test]
async fn a_script_has_no_way_out() {
    let agent = with_limits(json!({})).await;
    let module = agent.working_dir().join("mine.rhai");
    std::fs::write(&module, "export const N = 1;").unwrap();
    assert_fails(run(&agent, &format!("import {:?} as m; m::N", module.with_extension(""))).await, "import");
    assert_fails(run(&agent, r#"eval("1")"#).await, "eval");
    assert_fails(run(&agent, "sleep(1000)").await, "can't sleep");
    assert_fails(run(&agent, r##"parse_json("#{ a: 1 + 1 }")"##).await, "not JSON");
}
