//! Thinking levels, temperature, output limits, stop sequences and the choice of tools.

use helve::catalog::{Model, Profile, ProviderDefinition, SubAgent};
use helve::model::{Thinking, ToolChoice};
use helve_runtime::testing::Script;
use helve_runtime::{ErrorKind, Stop};

use super::*;

#[tokio::test]
async fn every_level_works_on_every_model_and_a_refusal_is_not_repeated() {
    for vendor in Vendor::ALL {
        let mock = Mock::start(vendor, 200_000, saying([]));
        for model in mock.models() {
            let agent = at(vendor, &mock, model.name).extension::<Awkward>().start().await;
            let session = agent.session().unsaved().open().await.unwrap();
            for is_known in [false, true] {
                let before = broken_rules(&mock).len();
                for &level in Thinking::ALL {
                    session.set_thinking(level);
                    let prompt =
                        session.prompt("Go.").temperature(0.5).max_output_tokens(50_000).stop_sequences(["END"]);
                    prompt.await.unwrap_or_else(|error| panic!("{vendor:?}, {level}: {error}"));
                }
                assert!(
                    !is_known || broken_rules(&mock)[before..].iter().all(|it| *it == "changed-prefix"),
                    "{vendor:?} {}: {:?}",
                    model.name,
                    &broken_rules(&mock)[before..]
                );
            }
        }
        let faults =
            mock.refusals().into_iter().filter(|it| it.kind == RefusalKind::Fault && it.rule != "changed-prefix");
        assert_eq!(faults.map(|it| format!("{} {}", it.rule, it.body)).collect::<Vec<_>>(), [""; 0], "{vendor:?}");
    }
}

#[tokio::test]
async fn a_level_that_a_model_lacks_becomes_the_nearest_that_it_has() {
    let cases = [
        (Vendor::Responses, "birch", "off", "/reasoning/effort", json!("low")),
        (Vendor::Responses, "birch", "max", "/reasoning", json!({"effort": "high"})),
        (Vendor::Responses, "cedar", "minimal", "/reasoning/effort", json!("low")),
        (Vendor::Responses, "cedar", "xhigh", "/reasoning", json!({"effort": "xhigh", "summary": "auto"})),
        (Vendor::Responses, "alder", "high", "/reasoning", Value::Null),
        (Vendor::Anthropic, "elm", "off", "/output_config/effort", json!("low")),
        (Vendor::Anthropic, "elm", "max", "/output_config/effort", json!("max")),
        (Vendor::Anthropic, "birch", "xhigh", "/output_config/effort", json!("high")),
        (Vendor::Anthropic, "dogwood", "off", "/thinking/type", json!("between_tools")),
        (Vendor::Gemini, "cedar", "off", "/generationConfig/thinkingConfig/thinkingBudget", json!(512)),
        (Vendor::Groq, "alder", "max", "/reasoning_effort", json!("high")),
    ];
    for (vendor, model, level, field, sent) in cases {
        let mock = Mock::start(vendor, 50_000, saying([]));
        at(vendor, &mock, model).settings(json!({"thinking": level})).start().await.run("Go.").await.reply();
        assert_eq!(last_body(&mock).pointer(field).unwrap_or(&Value::Null), &sent, "{vendor:?} {model} {level}");
    }
}

#[tokio::test]
async fn claudes_form_of_thinking_is_learned_where_nobody_describes_the_model() {
    use crate::model_server::{ModelServer, Turn};
    let refusal = r#""thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort""#;
    let server = ModelServer::start(helve::catalog::Wire::Anthropic, [Turn::status(400, refusal), Turn::say("hi")]);
    crate::providers::agent(&server, json!({"thinking": "high"}), None).await.run("Go.").await.reply();
    assert_eq!(
        (&server.body(1)["thinking"]["type"], &server.body(1)["output_config"]["effort"]),
        (&json!("adaptive"), &json!("high"))
    );
}

#[tokio::test]
async fn the_operator_is_told_once_of_a_setting_that_is_left_out() {
    let mock = Mock::start(Vendor::Responses, 50_000, saying([]));
    let agent =
        at(Vendor::Responses, &mock, "birch").settings(json!({"temperature": 0.2, "thinking": "max"})).start().await;
    assert_has(notices(&agent.run("Go.").await).concat(), &["that temperature", "level max, so it gets high"]);
    assert_eq!(notices(&agent.run("Go.").await), [""; 0]);
}

#[tokio::test]
async fn each_api_is_sent_the_settings_under_its_own_names() {
    let fields = [
        (Vendor::Anthropic, "alder", ["/temperature", "/max_tokens", "/stop_sequences"]),
        (Vendor::OpenAiChat, "alder", ["/temperature", "/max_tokens", "/stop"]),
        (Vendor::Ollama, "alder", ["/options/temperature", "/options/num_predict", "/options/stop"]),
        (
            Vendor::Gemini,
            "alder",
            ["/generationConfig/temperature", "/generationConfig/maxOutputTokens", "/generationConfig/stopSequences"],
        ),
    ];
    for (vendor, model, fields) in fields {
        let mock = Mock::start(vendor, 50_000, saying([]));
        let agent = at(vendor, &mock, model).start().await;
        agent
            .conversation()
            .await
            .prompt("Go.")
            .temperature(0.25)
            .max_output_tokens(99)
            .stop_sequences(["END"])
            .await
            .unwrap();
        let body = last_body(&mock);
        assert_eq!(json!(fields.map(|field| body.pointer(field))), json!([0.25, 99, ["END"]]), "{vendor:?}");
        assert_eq!(broken_rules(&mock), [""; 0], "{vendor:?}");
    }
}

#[tokio::test]
async fn a_reply_ends_at_a_stop_sequence_where_the_api_has_none() {
    let mock = Mock::start(Vendor::Responses, 50_000, saying([Turn::say("one two END three")]));
    let agent = at(Vendor::Responses, &mock, "cedar").start().await;
    let session = agent.conversation().await;
    let mut events = session.events();
    assert_eq!(session.prompt("Count.").stop_sequences([" END"]).await.unwrap().reply(), "one two");
    let texts = std::iter::from_fn(|| events.try_next()).filter_map(|event| match event {
        Event::Text { text, .. } => Some(text),
        _ => None,
    });
    assert_eq!(texts.collect::<String>(), "one two");
    agent.run("More.").await.reply();
    assert!(!last_body(&mock).to_string().contains("three"));
}

#[tokio::test]
async fn a_chosen_tool_is_forced_or_asked_for_in_the_first_turn_alone() {
    for vendor in Vendor::ALL {
        let script = |seen: &Seen| {
            let is_forced =
                matches!(seen.tool_choice, helve_vendors::ToolChoice::Required | helve_vendors::ToolChoice::Tool(_));
            let is_asked = seen.texts.last().unwrap().ends_with("[Call the tool `add` now.]");
            if is_forced || is_asked {
                Turn::call("add", json!({"a": 1, "b": 2}))
            } else {
                Turn::say(seen.texts.last().unwrap())
            }
        };
        let mock = Mock::start(vendor, 50_000, script);
        for model in mock.models() {
            let agent =
                at(vendor, &mock, model.name).extension::<Awkward>().settings(json!({"thinking": "low"})).start().await;
            let completion = agent.conversation().await.prompt("Go.").tool_choice(ToolChoice::Tool("add".into())).await;
            assert_has(completion.unwrap_or_else(|error| panic!("{vendor:?}: {error}")).reply(), &["sum 3"]);
        }
        // Claude doesn't think before a call that is forced.
        let faults =
            mock.refusals().into_iter().filter(|it| it.kind == RefusalKind::Fault && it.rule != "ignored-effort");
        assert_eq!(faults.map(|it| format!("{} {}", it.rule, it.body)).collect::<Vec<_>>(), [""; 0], "{vendor:?}");
    }
}

#[tokio::test]
async fn no_tool_runs_where_none_may_be_called() {
    let model = Script::new().call("add", json!({"a": 1, "b": 2})).say("fine");
    let agent = TestAgent::builder().extension::<Awkward>().model(model.clone()).start().await;
    let completion = agent.conversation().await.prompt("Go.").tool_choice(ToolChoice::None).await.unwrap();
    let second = &model.requests()[1];
    assert_eq!((completion.stop(), second.tool_choice()), (&Stop::Done, &ToolChoice::None));
    assert_has(second.messages().last().unwrap().text(), &["No tool may be called"]);
}

#[tokio::test]
async fn a_choice_that_makes_no_sense_is_refused_before_anything_is_stored() {
    let agent = TestAgent::builder().extension::<Awkward>().model(Script::new()).start().await;
    let session = agent.conversation().await;
    let prompts = [
        (session.prompt("Go.").temperature(f64::NAN), "from 0 to 2"),
        (session.prompt("Go.").max_output_tokens(0), "at least 1"),
        (session.prompt("Go.").stop_sequences([""]), "can't be empty"),
        (session.prompt("Go.").cost_budget(-1.0), "0 or more"),
        (session.prompt("Go.").tool_choice(ToolChoice::Tool("ad".into())), "did you mean `add`"),
    ];
    for (prompt, why) in prompts {
        let error = prompt.await.unwrap_err();
        assert_eq!((error.kind(), error.to_string().contains(why)), (ErrorKind::Usage, true), "{error}");
    }
    assert!(session.transcript().messages().is_empty());
}

#[tokio::test]
async fn the_prompt_wins_over_the_profile_and_that_over_the_agents_settings() {
    let model = Script::new().say("a").say("b").say("c");
    let profile = Contribution::new().item(Profile::new("cool").with_temperature(0.1));
    let agent = TestAgent::builder().extension::<NoTools>().model(model.clone()).host(|host| host.contribute(profile));
    let agent = agent.settings(json!({"temperature": 0.9, "max_output_tokens": 500})).start().await;
    let session = agent.conversation().await;
    session.run("Go.").await.unwrap();
    session.set_profile("cool").unwrap();
    session.prompt("Go.").temperature(0.5).max_output_tokens(7).await.unwrap();
    session.run("Go.").await.unwrap();
    let sent: Vec<_> =
        model.requests().iter().map(|it| (it.temperature().unwrap(), it.max_tokens().unwrap())).collect();
    assert_eq!(sent, [(0.9, 500), (0.5, 7), (0.1, 500)]);
}

#[tokio::test]
async fn a_sub_agent_has_a_model_and_settings_of_its_own() {
    let (parent, small) =
        (Script::new().call("spawn", json!({"agent": "scout", "task": "Look."})).say("ok"), Script::new().say("seen"));
    let scout =
        SubAgent::new("scout", "Looks.", "").with_model("small/m").with_temperature(0.0).with_max_output_tokens(64);
    let parts = Contribution::new()
        .item(scout)
        .item(ProviderDefinition::custom("small", small.clone()).with_models([Model::new("m")]));
    let agent =
        TestAgent::builder().extension::<NoTools>().model(parent).host(|host| host.contribute(parts)).start().await;
    assert_eq!(agent.run("Go.").await.results(), ["seen"]);
    assert_eq!((small.requests()[0].temperature(), small.requests()[0].max_tokens()), (Some(0.0), Some(64)));
}
