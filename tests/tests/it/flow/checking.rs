use helve::PortType;
use helve_runtime::ErrorKind;

use super::*;

#[test]
fn ports_connect_by_the_rule() {
    let allowed = ["json→text", "number→text", "boolean→text", "text→number"];
    for from in PortType::ALL {
        for to in PortType::ALL {
            let expected =
                from == to || [from, to].contains(&&PortType::Any) || allowed.contains(&&*format!("{from}→{to}"));
            assert_eq!(from.connects_to(*to), expected, "{from} to {to}");
        }
    }
}

#[test]
fn a_malformed_graph_names_what_is_at_fault() {
    let echo = |id: &str| json!({ "id": id, "tool": "echo" });
    let cases = [
        (file(json!([]), &[]), "`nodes` is empty"),
        (file(json!([echo("a"), echo("a")]), &[]), "node `a`: two nodes have this id"),
        (file(json!([echo("a b")]), &[]), "node `a b`: that can't be an id"),
        (file(json!([{ "id": "a" }]), &[]), "node `a`: give it exactly one of"),
        (file(json!([{ "id": "a", "input": "string" }]), &[]), "`string` is not one of: text"),
        (file(json!([{ "id": "a", "agent": "Hi", "args": {} }]), &[]), "node `a`: only a tool node has `args`"),
        (file(json!([{ "id": "a", "tool": "echo", "arg": {} }]), &[]), "`args`"),
        (file(json!([{ "id": "a", "tool": "echo", "after": ["z"] }]), &[]), "node `a`, `after`: there is no node `z`"),
        (file(json!([echo("first"), echo("b")]), &[("frist", "b.text")]), "did you mean `first`?"),
        (file(json!([echo("a"), echo("b")]), &[("a", "b")]), "`to` needs a port"),
        (file(json!([echo("a"), echo("b")]), &[("a.out", "b.text")]), "`from` is just its id"),
        (file(json!([echo("a"), echo("b")]), &[("a", "b.text"), ("a", "b.text")]), "is there twice"),
        (file(json!([echo("a")]), &[("a", "a.text")]), "`a` → `a.text`"),
        (
            file(json!([echo("tail"), echo("a"), echo("b")]), &[("a", "b.text"), ("b", "a.text"), ("b", "tail.text")]),
            "the cycle `b` → `a.text` → `b.text`",
        ),
        (json!({ "version": 2, "steps": [] }), "has version 2"),
        (json!({ "version": 1, "nodes": [echo("a")], "remarks": "" }), "`remarks` is not allowed"),
        (json!({ "version": "2", "nodes": [echo("a")] }), "has version 2"),
        (json!({ "version": 2.0, "nodes": [echo("a")] }), "has version 2"),
        (json!({ "nodes": [echo("a")] }), "version"),
        (json!({ "version": 1, "tool": true, "nodes": [echo("a")] }), "needs a `description`"),
        (json!({ "version": 1, "output": "z", "nodes": [echo("a")] }), "`output`: there is no node `z`"),
    ];
    for (file, phrase) in cases {
        let error = Workflow::parse(&file.to_string()).expect_err(phrase);
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert_says(error, &[phrase]);
    }
}

#[tokio::test]
async fn every_misfit_is_named_by_node_and_port_and_nothing_runs() {
    let effects = Effects::default();
    let agent = effects.agent([effects.tool("shut").with_locked("no key")]).start().await;
    let nodes = json!([
        { "id": "fine", "tool": "record", "args": { "text": "ran" } },
        { "id": "t", "input": "text", "default": "" },
        { "id": "n", "input": "number", "default": "many" },
        { "id": "a", "tool": "count" },
        { "id": "b", "tool": "add", "args": { "a": "x" } },
        { "id": "c", "tool": "add", "args": { "b": 1 } },
        { "id": "d", "tool": "echo", "args": { "text": "x" } },
        { "id": "e", "tool": "echo" },
        { "id": "f", "tool": "ecoh" },
        { "id": "g", "tool": "shut", "args": { "text": "x" } },
        { "id": "h", "agent": " " },
    ]);
    let edges = [("t", "a.items"), ("t", "c.a"), ("n", "c.a"), ("t", "d.text"), ("t", "e.txet")];
    let (result, events) = run(&agent, &workflow(nodes, &edges), json!({})).await;
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    let faults = [
        "node `n`: its `default` is not of the type number",
        "node `a`, port `items`: it takes json, and `t` gives text",
        "node `b`, port `a`: the value in `args`",
        "node `b`, port `b`: it is required",
        "node `c`, port `a`: it takes number, and only a text port takes several edges",
        "node `d`, port `text`: it has both",
        "node `e`, port `txet`: there is no port `txet`; did you mean `text`?",
        "node `f`: there is no tool `ecoh`; did you mean `echo`",
        "node `g`: the tool `shut` is locked: no key",
        "node `h`, port `text`",
    ];
    assert_says(error, &faults);
    assert!(events.is_empty() && effects.seen().is_empty());
}

#[tokio::test]
async fn inputs_are_checked_before_anything_runs() {
    let effects = Effects::default();
    let agent = effects.agent([]).start().await;
    let nodes =
        json!([{ "id": "size", "input": "number" }, { "id": "r", "tool": "record", "args": { "text": "ran" } }]);
    for inputs in [json!({}), json!({ "size": "big" }), json!({ "szie": 1 })] {
        assert_says(run(&agent, &workflow(nodes.clone(), &[]), inputs).await.0.unwrap_err(), &["inputs", "size"]);
    }
    assert!(effects.seen().is_empty());
}

#[test]
fn a_file_is_read_as_editors_save_it() {
    let clean = include_str!("version-1.json");
    let edited =
        format!("\u{feff}// Mine.\n{}", clean.replace("\"verdict\"\n", "\"verdict\",\n")).replace('\n', "\r\n");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("review.json");
    for bytes in [edited.as_bytes().to_vec(), edited.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Workflow::read(&path).unwrap().mermaid(), Workflow::parse(clean).unwrap().mermaid());
    }
}

#[test]
fn the_graph_is_drawn_with_names_as_text() {
    let sample = Workflow::parse(include_str!("version-1.json")).unwrap();
    let expected = r#"flowchart LR
    n0(["draft<br>input: text"])
    n1(["bonus<br>input: number"])
    n2["score<br>add"]
    n3{{"verdict<br>agent"}}
    n4["end<br>record"]
    n1 -->|"a"| n2
    n0 -->|"text"| n3
    n2 -->|"text"| n3
    n3 -.-> n4
"#;
    assert_eq!(sample.mermaid(), expected);

    assert_says(workflow(json!([{ "id": "a", "tool": "x\"]\n<b>" }]), &[]).mermaid(), &["x#34;#93;#10;#60;b#62;"]);
}

#[tokio::test]
async fn faults_are_values_that_point_at_their_node_and_port() {
    use helve_runtime::flow::{Fault, FaultKind};

    let agent = Effects::default().agent([]).start().await;
    let nodes =
        json!([{ "id": "word", "input": "text" }, { "id": "size", "tool": "count" }, { "id": "say", "tool": "echo" }]);
    let error = workflow(nodes, &[("word", "size.items")]).check(&agent).unwrap_err();
    let faults: Vec<_> = Fault::all_in(&error).iter().map(|fault| (fault.node(), fault.port(), fault.kind())).collect();
    let wrong_type = (Some("size"), Some("items"), FaultKind::WrongType);
    assert_eq!(faults, [wrong_type, (Some("say"), Some("text"), FaultKind::MissingValue)]);
}
