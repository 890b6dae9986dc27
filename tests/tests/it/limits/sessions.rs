//! The limits on what a session takes and keeps, and on calls that nest.

use helve::prelude::*;
use helve_runtime::Event;
use helve_runtime::testing::{Script, json};

use super::{KIB, MIB, capped, gauge};
use crate::disk::assert_says;

#[tokio::test]
async fn the_size_of_an_attachment() {
    if !capped() {
        return;
    }
    let pdf = |size: usize| [b"%PDF-1.4\n".as_slice(), &vec![b' '; size - 15], b"%%EOF\n"].concat();
    let agent = gauge(&Script::new().say("read")).settings(json!({"context_window": 100_000_000})).start().await;
    let session = agent.conversation().await;
    for size in [16 * MIB + 1, 100 * MIB] {
        let refused = session.prompt("Read it.").attach(pdf(size), "application/pdf").await.unwrap_err();
        assert_says(&refused.to_string(), &["limits.attachment_bytes"]);
    }
    assert_eq!(session.prompt("Read it.").attach(pdf(16 * MIB), "application/pdf").await.unwrap().reply(), "read");
}

#[tokio::test]
async fn what_is_kept_of_a_long_result() {
    if !capped() {
        return;
    }
    for (times, is_whole) in [(2 * MIB, true), (2 * MIB + 1, false), (32 * MIB, false)] {
        let model = Script::new().call("flood", json!({"start": "", "piece": "x", "times": times})).say("done");
        gauge(&model).start().await.run("go").await.reply();
        let seen = model.requests()[1].messages().last().unwrap().text();
        assert_eq!(!seen.contains("of this result are gone"), is_whole, "{times}");
    }
}

#[tokio::test]
async fn the_events_that_are_kept() {
    if !capped() {
        return;
    }
    for (calls, are_all_kept) in [(9, true), (11, false), (200, false)] {
        let agent = gauge(&Script::new()).start().await;
        let session = agent.conversation().await;
        for _ in 0..calls {
            session.call("flood", json!({"start": "", "piece": "x", "times": 100 * KIB})).await;
        }
        let mut events = session.events_from(0);
        let kept: Vec<Event> = std::iter::from_fn(|| Some(events.try_next()?.into_event())).collect();
        assert_eq!(!matches!(kept[0], Event::Missed { .. }), are_all_kept, "{calls}");
        assert!((9..=10).contains(&kept.iter().filter(|event| matches!(event, Event::CallEnd { .. })).count()));
    }
}

#[tokio::test]
async fn the_answers_to_a_prompt_with_a_schema() {
    if !capped() {
        return;
    }
    for (wrong, is_given) in [(2, true), (3, false)] {
        let answer = |model: Script, value| model.call("final_answer", json!({"value": value}));
        let model = answer((0..wrong).fold(Script::new(), |model, _| answer(model, 300)), 7);
        let agent = gauge(&model).start().await;
        match agent.conversation().await.prompt("Count.").output::<u8>().await {
            Ok(count) => assert!(is_given && count == 7),
            Err(error) => assert!(!is_given && error.to_string().contains("limits.output_attempts"), "{error}"),
        }
    }
}

#[tokio::test]
async fn the_depth_of_nested_calls() {
    if !capped() {
        return;
    }
    let nest = ToolDefinition::new("nest", "Calls itself.", |args: Args, call| async move {
        Ok(match args["below"].as_u64().unwrap_or_default() {
            0 => Output::text("bottom"),
            below => call.call_tool("nest", json!({"below": below - 1})).await,
        })
    });
    let agent = gauge(&Script::new()).host(|host| host.contribute(Contribution::new().tool(nest))).start().await;
    assert_eq!(agent.call("nest", json!({"below": 8})).await.to_text(), "bottom");
    assert_says(&agent.call("nest", json!({"below": 9})).await.to_text(), &["8"]);
    assert!(agent.call("nest", json!({"below": 1_000_000})).await.is_error());
}
