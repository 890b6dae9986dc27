use std::sync::atomic::{AtomicUsize, Ordering};

use helve::Mode;
use helve_runtime::flow::NodeState;
use helve_runtime::testing::Script;
use helve_runtime::{Answer, ErrorKind};

use super::*;

#[tokio::test]
async fn the_sample_of_version_1_runs() {
    let (effects, model) = (Effects::default(), Script::new().say("Good."));
    let agent = effects.agent([]).model(model.clone()).start().await;
    let sample = Workflow::parse(include_str!("version-1.json")).unwrap();
    let (result, events) = run(&agent, &sample, json!({ "draft": "Héllo" })).await;
    assert_eq!(result.unwrap().to_text(), "Good.");
    assert_eq!(model.requests()[0].messages().last().unwrap().text(), "Judge this.\n\nHéllo\n\n42");
    assert_eq!(effects.seen(), ["reviewed"]);
    let score: Vec<_> = events.iter().filter(|event| event.node() == "score").map(|event| json!(event)).collect();
    let event = |state, output| json!({ "node": "score", "state": state, "output": output });
    assert_eq!(score, [event("running", ""), event("done", "42")]);
    assert!(agent.sessions(agent.owner()).await.unwrap().is_empty(), "an agent node's session is not saved");
}

#[tokio::test]
async fn values_are_converted_at_ports_and_several_ends_give_an_object() {
    let agent = Effects::default().agent([]).start().await;
    let nodes = json!([
        { "id": "digits", "input": "text" },
        { "id": "flag", "input": "boolean", "default": true },
        { "id": "sum", "tool": "add", "args": { "b": 1 } },
        { "id": "list", "tool": "wrap" },
        { "id": "shown", "tool": "echo" },
        { "id": "length", "tool": "count" },
    ]);
    let edges = [("digits", "sum.a"), ("flag", "list.text"), ("list", "shown.text"), ("list", "length.items")];
    let flow = workflow(nodes, &edges);
    let output = run(&agent, &flow, json!({ "digits": " 41\n" })).await.0.unwrap();
    assert_eq!(output.value(), Some(&json!({ "sum": 42, "shown": "[\"true\"]", "length": 1 })));
    assert_says(run(&agent, &flow, json!({ "digits": "1,5" })).await.0.unwrap_err(), &["node `sum` failed"]);
}

#[tokio::test]
async fn a_gated_tool_is_still_gated() {
    let nodes = json!([{ "id": "bill", "tool": "pay", "args": { "text": "5" } }, { "id": "log", "tool": "record" }]);
    let flow = workflow(nodes, &[("bill", "log.text")]);
    let cases = [
        (Mode::Guided, None, false),
        (Mode::Guided, Some(Answer::No), false),
        (Mode::Plan, Some(Answer::Once), false),
        (Mode::Autonomous, Some(Answer::Once), false),
        (Mode::Guided, Some(Answer::Once), true),
    ];
    for (mode, answer, runs) in cases {
        let effects = Effects::default();
        let builder =
            answer.into_iter().fold(effects.agent([flow.clone().into_tool()]).mode(mode), TestAgentBuilder::answer);
        let agent = builder.start().await;
        assert_eq!(run(&agent, &flow, json!({})).await.0.is_ok(), runs, "{mode} {answer:?}");
        assert_eq!(!agent.call("job", json!({})).await.is_error(), runs, "as a tool: {mode} {answer:?}");
        assert_eq!(effects.seen().len(), if runs { 4 } else { 0 });
    }
}

#[tokio::test]
async fn a_run_has_its_own_participant_and_approver() {
    let effects = Effects::default();
    let agent = effects.agent([]).answer(Answer::No).start().await;
    let flow =
        workflow(json!([{ "id": "name", "tool": "who" }, { "id": "bill", "tool": "pay" }]), &[("name", "bill.text")]);
    flow.run(&agent, Args::new()).participant("guest").approver(Answer::Once).await.unwrap();
    assert_eq!(effects.seen(), ["guest"]);
}

#[tokio::test]
async fn independent_nodes_run_together_but_a_writer_runs_alone() {
    let (barrier, inside) = (Arc::new(tokio::sync::Barrier::new(3)), Arc::new(AtomicUsize::new(0)));
    let meet = ToolDefinition::new("meet", "Waits for two others.", move |_: Args, _| {
        let barrier = barrier.clone();
        async move { Ok(Output::json(&barrier.wait().await.is_leader())) }
    });
    let alone = ToolDefinition::new("alone", "Counts its company.", move |_: Args, _| {
        let inside = inside.clone();
        async move {
            inside.fetch_add(1, Ordering::SeqCst);
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            Ok(Output::json(&inside.fetch_sub(1, Ordering::SeqCst)))
        }
    });
    let agent = Effects::default().agent([meet.with_concurrent(true), alone]).start().await;
    let three = |tool| workflow(["a", "b", "c"].map(|id| json!({ "id": id, "tool": tool })).into(), &[]);
    run(&agent, &three("meet"), json!({})).await.0.unwrap();
    let company = run(&agent, &three("alone"), json!({})).await.0.unwrap();
    assert_eq!(company.value(), Some(&json!({ "a": 1, "b": 1, "c": 1 })));
}

#[tokio::test]
async fn text_that_doubles_at_every_node_meets_a_limit() {
    let agent = Effects::default().agent([]).settings(json!({ "limits": { "argument_bytes": 1000 } })).start().await;
    let mut nodes = vec![json!({ "id": "a0", "input": "text" }), json!({ "id": "b0", "input": "text" })];
    let mut edges = Vec::new();
    for layer in 1..40 {
        for side in ["a", "b"] {
            nodes.push(json!({ "id": format!("{side}{layer}"), "tool": "echo" }));
            edges.extend(["a", "b"].map(|from| (format!("{from}{}", layer - 1), format!("{side}{layer}.text"))));
        }
    }
    let edges: Vec<_> = edges.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();
    let result = run(&agent, &workflow(nodes.into(), &edges), json!({ "a0": "x", "b0": "y" })).await.0;
    assert_says(result.unwrap_err(), &["argument_bytes"]);
}

#[tokio::test]
async fn a_chain_of_thousands_of_nodes_runs() {
    let agent = Effects::default().agent([]).start().await;
    let step = |n| json!({ "id": format!("n{n}"), "tool": "add", "args": { "b": 1 } });
    let nodes: Vec<Value> = (1..=5000).rev().map(step).chain([json!({ "id": "n0", "input": "number" })]).collect();
    let edges: Vec<_> = (1..=5000).map(|n| (format!("n{}", n - 1), format!("n{n}.a"))).collect();
    let edges: Vec<_> = edges.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();
    assert_eq!(run(&agent, &workflow(nodes.into(), &edges), json!({ "n0": 7 })).await.0.unwrap().to_text(), "5007");
}

#[tokio::test]
async fn in_any_graph_exactly_the_dependants_of_a_failure_are_skipped() {
    let agent = Effects::default().agent([]).start().await;
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut nodes, mut expected, mut sources) = (Vec::new(), Vec::<NodeState>::new(), Vec::new());
        for index in 0..random.usize(1..14) {
            let from: Vec<usize> = (0..index).filter(|_| random.u8(..4) == 0).collect();
            let (tool, state) =
                if random.u8(..6) == 0 { ("fail", NodeState::Failed) } else { ("echo", NodeState::Done) };
            let after: Vec<String> = from.iter().map(|from| format!("n{from}")).collect();
            nodes.push(json!({ "id": format!("n{index}"), "tool": tool, "args": { "text": "x" }, "after": after }));
            expected.push(if from.iter().all(|&from| expected[from] == NodeState::Done) {
                state
            } else {
                NodeState::Skipped
            });
            sources.push(from);
        }
        random.shuffle(&mut nodes);
        let (result, events) = run(&agent, &workflow(nodes.into(), &[]), json!({})).await;
        let at = |index, state| {
            events.iter().position(|event| event.node() == format!("n{index}") && event.state() == state)
        };
        let ends = events.iter().filter(|event| event.state() != NodeState::Running);
        assert_eq!(ends.count(), expected.len(), "seed {seed}");
        assert_eq!(result.is_ok(), expected.iter().all(|state| *state == NodeState::Done), "seed {seed}");
        for (index, &state) in expected.iter().enumerate() {
            assert!(at(index, state).is_some(), "seed {seed}: n{index} should be {state}");
            match at(index, NodeState::Running) {
                Some(start) => assert!(sources[index].iter().all(|&from| at(from, NodeState::Done).unwrap() < start)),
                None => assert_eq!(state, NodeState::Skipped, "seed {seed}"),
            }
            if let (Err(error), true) = (&result, state != NodeState::Done) {
                assert_eq!(error.kind(), ErrorKind::Failed);
                assert_says(error, &[&format!("`n{index}`")]);
            }
        }
    }
}

#[tokio::test]
async fn a_tool_whose_judgement_of_concurrency_panics_runs_alone() {
    let effects = Effects::default();
    let touchy = effects.tool("touchy").with_concurrent_if(|args| args["absent"] == true);
    let agent = effects.agent([touchy]).start().await;
    let flow = workflow(json!([{ "id": "a", "tool": "touchy", "args": { "text": "ran" } }]), &[]);
    assert_eq!(run(&agent, &flow, json!({})).await.0.unwrap().to_text(), "ran");
}
