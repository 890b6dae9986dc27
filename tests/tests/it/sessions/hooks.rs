//! Hooks that edit or observe a session.

use super::*;

#[tokio::test]
async fn hooks_edit_the_input_the_run_and_a_copy_of_the_request() {
    let model = Script::new().say("one").say("two");
    let agent = hooked(workshop(&Trace::default()), |event: &mut Input| match event.text() {
        "ping" => event.handle("pong"),
        other => event.set_text(other.to_uppercase()),
    });
    let agent = hooked(agent, |event: &mut BeforeRun| {
        *event.system_prompt_mut() = "Be brief.".into();
        event.session().set_thinking(Thinking::High);
    });
    let agent = hooked(agent, |event: &mut BeforeModel| {
        event.edit(|request| {
            let messages = [request.messages(), &[Message::user("psst")]].concat();
            request.with_messages(messages).with_header("x-trace", "1")
        });
    });
    let agent = hooked(agent, |event: &mut BeforeModel| {
        event.edit(|request| request.with_system("lost"));
        panic!("after its edit");
    });
    let agent = agent.model(model.clone()).start().await;
    assert_eq!(agent.run("ping").await.reply(), "pong");
    agent.run("a").await;
    agent.run("b").await;
    let request = model.requests().remove(1);
    assert_eq!(texts(request.messages()), ["A", "one", "B", "psst"]);
    assert_eq!((request.system(), request.thinking(), request.headers().len()), ("Be brief.", Some(Thinking::High), 1));
}

#[tokio::test(start_paused = true)]
async fn observers_see_a_session_in_order() {
    fn note<E: helve::events::Event>(agent: TestAgentBuilder, trace: &Trace, name: &'static str) -> TestAgentBuilder {
        let trace = trace.clone();
        hooked(agent, move |_: &mut E| trace.add(name))
    }
    let seen = Trace::default();
    let agent =
        note::<SessionStart>(note::<SessionEnd>(workshop(&Trace::default()), &seen, "/session"), &seen, "session");
    let agent = note::<RunStart>(note::<RunEnd>(agent, &seen, "/run"), &seen, "run");
    let agent = note::<TurnStart>(note::<TurnEnd>(agent, &seen, "/turn"), &seen, "turn");
    let agent = note::<ToolProgress>(note::<helve::events::MessageUpdate>(agent, &seen, "text"), &seen, "progress");
    let agent =
        note::<helve::events::ModeChange>(note::<helve::events::ModelChange>(agent, &seen, "model"), &seen, "mode");
    let agent = agent.model(Script::new().call("hang", json!({})).say("hi")).start().await;
    agent.run("go").await;
    agent.conversation().await.set_mode(Mode::Plan);
    agent.conversation().await.set_model("script/other").unwrap();
    agent.close().await;
    assert_eq!(seen.all().join(" "), "session run turn progress /turn turn text /turn /run mode model /session");
}

#[tokio::test]
async fn a_fork_has_its_history_when_it_starts() {
    let (seen, trace) = (Trace::default(), Trace::default());
    let noted = seen.clone();
    let agent = hooked(workshop(&trace), move |event: &mut SessionStart| {
        noted.add(event.session().entries("mark").len().to_string())
    });
    let agent = agent.start().await;
    agent.conversation().await.append("mark", 1);
    agent.conversation().await.fork().await.unwrap();
    assert_eq!(seen.all(), ["0", "1"]);
}

#[tokio::test(start_paused = true)]
async fn an_observer_that_hangs_holds_a_run_up_once_and_not_for_each_event() {
    let trace = Trace::default();
    let noting = trace.clone();
    let hangs = Hook::new(move |_: helve::events::MessageUpdate| {
        noting.add("observing");
        std::future::pending()
    });
    let model = Script::new().reply(Reply::new(vec![Part::Text("word ".into()); 500]));
    let agent = workshop(&trace).model(model).host(|host| host.contribute(Contribution::new().hook(hangs)));
    assert_eq!(agent.start().await.run("go").await.reply().len(), 2500);
    assert!((1..=3).contains(&trace.all().len()), "{}", trace.all().len());
}
