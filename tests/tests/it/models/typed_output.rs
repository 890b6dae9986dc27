//! Answers that a schema accepts.

use std::collections::BTreeMap;

use helve::model::ToolChoice;
use helve_runtime::ErrorKind;
use helve_runtime::testing::Script;
use schemars::JsonSchema;
use serde::Deserialize;

use super::*;

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Ticket {
    title: String,
    #[schemars(range(min = 1, max = 5))]
    priority: u8,
    team: Team,
    due: Option<chrono::NaiveDate>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Team {
    Kitchen,
    Billing,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Tree {
    children: Vec<Tree>,
}

fn written() -> Value {
    json!({"title": "Cold soup", "priority": 2, "team": "kitchen", "due": null})
}

fn ticket() -> Ticket {
    Ticket { title: "Cold soup".into(), priority: 2, team: Team::Kitchen, due: None }
}

/// Calls `add` if it can, and then answers in whichever way it is asked to.
fn obedient(answer: Value) -> impl FnMut(&Seen) -> Turn + Send + 'static {
    move |seen| {
        let has = |tool: &str| seen.tools.iter().any(|(name, _)| name == tool);
        if has("add") && seen.texts.last().unwrap() == "File it." {
            Turn::call("add", json!({"a": 1, "b": 1}))
        } else if has("final_answer") {
            Turn::call("final_answer", answer.clone())
        } else if seen.output_schema.is_some() || seen.system.contains("JSON Schema") {
            Turn::say(&answer.to_string())
        } else {
            Turn::say("Nobody told me how to answer.")
        }
    }
}

async fn scripted(model: &Script) -> TestAgent {
    TestAgent::builder().extension::<Awkward>().model(model.clone()).start().await
}

#[tokio::test]
async fn every_model_of_every_vendor_fills_a_struct_with_tools_and_without() {
    for vendor in Vendor::ALL {
        let mock = Mock::start(vendor, 50_000, obedient(written()));
        for model in mock.models() {
            for agent in [at(vendor, &mock, model.name), at(vendor, &mock, model.name).extension::<Awkward>()] {
                let agent = agent.start().await;
                let session = agent.conversation().await;
                let filled = session.prompt("File it.").output::<Ticket>().await;
                assert_eq!(filled.unwrap_or_else(|error| panic!("{vendor:?}: {error}")), ticket());
                session.run("Thanks.").await.unwrap();
            }
        }
        let faults =
            mock.refusals().into_iter().filter(|it| it.kind == RefusalKind::Fault && it.rule != "changed-prefix");
        assert_eq!(faults.map(|it| format!("{} {}", it.rule, it.body)).collect::<Vec<_>>(), [""; 0], "{vendor:?}");
    }
}

#[tokio::test]
async fn the_apis_own_structured_output_is_used_where_it_leaves_the_tools_alone() {
    let uses = [
        (Vendor::Anthropic, "/output_config/format/schema", true),
        (Vendor::Responses, "/text/format/schema", true),
        (Vendor::Gemini, "/generationConfig/responseJsonSchema", false),
        (Vendor::LlamaCpp, "/response_format/json_schema/schema", false),
        (Vendor::Ollama, "/format", false),
    ];
    for (vendor, field, beside_tools) in uses {
        let mock = Mock::start(vendor, 50_000, obedient(written()));
        for (agent, is_used) in
            [(at(vendor, &mock, "alder"), true), (at(vendor, &mock, "alder").extension::<Awkward>(), beside_tools)]
        {
            agent.start().await.conversation().await.prompt("File it.").output::<Ticket>().await.unwrap();
            assert_eq!(last_body(&mock).pointer(field).is_some(), is_used, "{vendor:?}");
        }
    }
}

#[tokio::test]
async fn a_schema_that_claudes_structured_output_refuses_goes_in_a_tool() {
    let mock = Mock::start(Vendor::Anthropic, 50_000, obedient(json!({"children": [{"children": []}]})));
    let agent = at(Vendor::Anthropic, &mock, "elm").start().await;
    let tree: Tree = agent.conversation().await.prompt("Grow.").output().await.unwrap();
    assert_eq!((tree.children.len(), broken_rules(&mock)), (1, vec![]));
}

#[tokio::test]
async fn a_model_that_answers_in_words_is_then_held_to_the_schema() {
    let mock = Mock::start(Vendor::Ollama, 50_000, |seen| match seen.output_schema {
        Some(_) => Turn::say(&written().to_string()),
        None => Turn::say("I have filed it."),
    });
    let agent = at(Vendor::Ollama, &mock, "dogwood").extension::<Awkward>().start().await;
    assert_eq!(agent.conversation().await.prompt("File it.").output::<Ticket>().await.unwrap(), ticket());

    let model = Script::new().say("I have filed it.").call("final_answer", written());
    scripted(&model).await.conversation().await.prompt("File it.").output::<Ticket>().await.unwrap();
    assert_eq!(model.requests()[1].tool_choice(), &ToolChoice::Tool("final_answer".into()));
}

#[tokio::test]
async fn a_wrong_answer_is_sent_back_with_what_is_wrong() {
    let mut too_high = written();
    too_high["priority"] = 9.into();
    let mut no_such_day = written();
    no_such_day["due"] = "2026-02-30".into();
    let model = Script::new()
        .call("final_answer", too_high)
        .say(no_such_day.to_string())
        .say(format!("```json\n{}\n```", written()));
    assert_eq!(
        scripted(&model).await.conversation().await.prompt("File it.").output::<Ticket>().await.unwrap(),
        ticket()
    );
    let told = |request: usize| model.requests()[request].messages().last().unwrap().text();
    assert_has(told(1), &["`priority`", "5"]);
    assert_has(told(2), &["can't be used", "out of range"]);
}

#[tokio::test]
async fn the_attempts_are_bounded_and_the_session_goes_on() {
    let model = Script::new().say("no").say("no").say("no").say("hello");
    let agent = scripted(&model).await;
    let error = agent.conversation().await.prompt("File it.").output::<Ticket>().await.unwrap_err();
    assert_has(&error, &["3 attempts", "limits.output_attempts", "not JSON"]);
    assert_eq!((error.kind(), agent.run("Hi.").await.reply()), (ErrorKind::Model, "hello"));
    assert!(model.requests()[3].tools().iter().all(|tool| tool.name() != "final_answer"));
}

#[tokio::test]
async fn a_type_that_is_no_struct_works_too() {
    let model = Script::new().call("final_answer", json!({"value": ["a", "b"]})).say("\"billing\"");
    let agent = scripted(&model.say(r#"{"value": {"a": 340282366920938463463374607431768211455}}"#)).await;
    let session = agent.conversation().await;
    assert_eq!(session.prompt("List.").output::<Vec<String>>().await.unwrap(), ["a", "b"]);
    assert_eq!(session.prompt("Whose?").output::<Team>().await.unwrap(), Team::Billing);
    assert_eq!(session.prompt("Count.").output::<BTreeMap<String, u128>>().await.unwrap()["a"], u128::MAX);
}

#[tokio::test]
async fn a_schema_that_is_known_only_at_run_time_is_held_to() {
    let nested = json!({"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/small"}, {"$ref": "#"}]}, "$defs": {"small": {"type": "integer", "maximum": 3}}});
    let agent = scripted(&Script::new().say("[1, [7]]").say("[1, [2]]")).await;
    let session = agent.conversation().await;
    assert_eq!(session.prompt("List.").output_matching(nested).await.unwrap(), json!([1, [2]]));
    for broken in [json!({"type": "thing"}), json!([1])] {
        assert_eq!(session.prompt("List.").output_matching(broken).await.unwrap_err().kind(), ErrorKind::Usage);
    }
}
