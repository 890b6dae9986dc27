//! Registration, transforms, provenance, and what is particular to each catalog.

use std::sync::Arc;

use helve::catalog::{
    Account, Catalog, Credential, Instruction, Model, Origin, Prices, Profile, ProviderDefinition, Skill, SubAgent,
};
use helve::model::{Delta, Part, Provider, ProviderError, Reply, Request, Usage};
use helve::prelude::*;
use helve::{BoxFuture, FileTool, Mode, Registration};
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, json};
use helve_runtime::{Answer, ErrorKind};

use crate::workshop::{Asked, Trace, workshop};

macro_rules! hands {
    ($($name:ident),*) => {$(
        /// Lends its handle to the test.
        #[extension]
        pub struct $name(pub Handle);

        #[extension]
        impl $name {
            #[create]
            async fn new(cx: Context) -> Self {
                Self(cx.handle())
            }
        }
    )*};
}

hands!(HandA, HandB, HandC);

fn three_hands() -> TestAgentBuilder {
    TestAgent::builder().extension::<HandA>().extension::<HandB>().extension::<HandC>()
}

fn hand(agent: &TestAgent, which: usize) -> Handle {
    match which {
        0 => agent.service::<HandA>().unwrap().0.clone(),
        1 => agent.service::<HandB>().unwrap().0.clone(),
        _ => agent.service::<HandC>().unwrap().0.clone(),
    }
}

fn skill(name: &str, body: &str) -> Skill {
    Skill::new(name, "A skill.", body)
}

fn given(agent: TestAgentBuilder, contribution: Contribution) -> TestAgentBuilder {
    agent.host(|host| host.contribute(contribution))
}

#[tokio::test]
async fn registrations_stack_and_the_one_beneath_comes_back() {
    let agent = three_hands().start().await;
    drop(hand(&agent, 1).register(skill("s", "first")).unwrap());
    let before = agent.catalog::<Skill>();
    let top = hand(&agent, 0).register(skill("s", "second")).unwrap();
    let entry = agent.catalog::<Skill>().entry("s").unwrap().clone();
    assert_eq!((entry.item().body(), entry.replaced()), ("second", &[Origin::Extension("hand-b".into())][..]));
    assert_eq!(before.get("s").unwrap().body(), "first");
    top.dispose();
    assert_eq!(agent.catalog::<Skill>().get("s").unwrap().body(), "first");
    let stale = hand(&agent, 1);
    agent.reload(Some("hand-b")).await.unwrap();
    stale.register(skill("late", "")).unwrap();
    assert_eq!(agent.catalog::<Skill>().list().count(), 0);
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Register(usize),
    Append(usize),
    Remove(usize),
    Add(usize),
    EditThenFail(usize),
    EditThenPanic(usize),
    Rename(usize),
}

fn take(handle: &Handle, step: Step, mark: usize) -> Registration {
    let name = |id: usize| format!("s{id}");
    if let Step::Register(id) = step {
        return handle.register(skill(&name(id), &mark.to_string())).unwrap();
    }
    handle.transform(move |skills: &mut Editor<Skill>| {
        match step {
            Step::Append(id) => _ = skills.update(&name(id), |it| skill(it.name(), &format!("{}+{mark}", it.body()))),
            Step::Remove(id) => _ = skills.remove(&name(id)),
            Step::Add(id) => skills.add(skill(&name(id), &format!("added {mark}"))),
            Step::Rename(id) => _ = skills.update(&name(id), |it| skill("spoilt", it.body())),
            Step::Register(id) | Step::EditThenFail(id) | Step::EditThenPanic(id) => {
                skills.remove(&name(id));
                skills.add(skill("spoilt", ""));
                if matches!(step, Step::EditThenPanic(_)) {
                    std::panic::resume_unwind(Box::new("quietly"));
                }
                return Err("it fails".into());
            }
        }
        Ok(())
    })
}

fn shown(catalog: &Catalog<Skill>) -> Vec<String> {
    catalog.entries().map(|entry| format!("{entry:?}")).collect()
}

#[tokio::test]
async fn any_history_gives_the_catalog_of_a_fresh_start_with_what_remains() {
    let mut filled = 0;
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let agent = three_hands().start().await;
        let mut standing: Vec<(usize, Step, usize, Registration)> = Vec::new();
        for mark in 0..30 {
            let (who, id) = (random.usize(..3), random.usize(..4));
            let steps = [
                Step::Register,
                Step::Register,
                Step::Append,
                Step::Remove,
                Step::Add,
                Step::EditThenFail,
                Step::EditThenPanic,
                Step::Rename,
            ];
            match random.usize(..11) {
                8 | 9 if !standing.is_empty() => standing.remove(random.usize(..standing.len())).3.dispose(),
                10 => {
                    agent.reload(Some(["hand-a", "hand-b", "hand-c"][who])).await.unwrap();
                    standing.retain(|(owner, ..)| *owner != who);
                }
                pick => {
                    standing.push((who, steps[pick % 8](id), mark, take(&hand(&agent, who), steps[pick % 8](id), mark)))
                }
            }
            assert!(agent.catalog::<Skill>().get("spoilt").is_none(), "seed {seed}");
        }
        let fresh = three_hands().start().await;
        // The steps that fail are left out, as they must come to nothing.
        for (who, step, mark, _) in &standing {
            if !matches!(step, Step::EditThenFail(_) | Step::EditThenPanic(_) | Step::Rename(_)) {
                take(&hand(&fresh, *who), *step, *mark);
            }
        }
        assert_eq!(shown(&agent.catalog()), shown(&fresh.catalog()), "seed {seed}");
        filled += agent.catalog::<Skill>().list().count();
    }
    assert!(filled > 60);
}

#[tokio::test]
async fn transforms_run_in_load_order_and_are_recorded() {
    let agent = three_hands().start().await;
    take(&hand(&agent, 2), Step::Append(0), 2);
    take(&hand(&agent, 1), Step::EditThenFail(0), 1);
    take(&hand(&agent, 0), Step::Append(0), 0);
    take(&hand(&agent, 1), Step::Register(0), 9);
    let reader = hand(&agent, 0);
    hand(&agent, 0).transform(move |_: &mut Editor<Profile>| {
        reader.catalog::<Skill>();
        Ok(())
    });
    let entry = agent.catalog::<Skill>().entry("s0").unwrap().clone();
    assert_eq!(entry.item().body(), "9+0+2");
    assert_eq!(
        entry.edited_by().iter().map(Origin::to_string).collect::<Vec<_>>(),
        ["extension:hand-a", "extension:hand-c"]
    );
    assert!(agent.warnings().iter().any(|warning| warning.contains("hand-b") && warning.contains("it fails")));
}

#[tokio::test]
async fn profiles_instructions_and_skills_shape_a_run() {
    let contribution = Contribution::new()
        .item(Profile::new("all").with_prompt("Do anything."))
        .item(Profile::new("reader").with_prompt("Only read.").with_tools(["look", "flood"]))
        .item(Instruction::new("For everyone."))
        .item(Instruction::new("For another session.").with_session("other"))
        .item(skill("lazy", "Loaded on demand."))
        .item(skill("eager", "Always there.").with_auto_invoke(true))
        .transform(|profiles: &mut Editor<Profile>| {
            profiles.set_default("all");
            Ok(())
        })
        .transform(|tools: &mut Editor<ToolDefinition>| {
            if tools.is_run() && tools.profile() == Some("reader") {
                tools.remove("flood");
            }
            Ok(())
        });
    let model = Script::new()
        .call("load_skill", json!({"name": "lazy"}))
        .say("one")
        .call("save", json!({"name": "a"}))
        .say("two");
    let agent = given(workshop(&Trace::default()), contribution).model(model.clone()).start().await;
    assert_eq!(agent.run("go").await.results(), ["Loaded on demand."]);
    let system = model.requests()[0].system().to_owned();
    assert!(
        ["Do anything.", "For everyone.", "lazy: A skill.", "Always there."].iter().all(|text| system.contains(text)),
        "{system}"
    );
    assert!(!system.contains("another session") && !system.contains("on demand"));

    agent.conversation().await.set_profile("reader").unwrap();
    assert!(agent.run("next").await.results()[0].contains("no tool `save`"));
    let request = model.requests().remove(2);
    assert_eq!(
        request.tools().iter().map(|tool| tool.name()).collect::<Vec<_>>(),
        ["read_result", "load_skill", "look"]
    );
    assert!(request.messages().iter().any(|message| message.text().contains("profile is now reader")));
    assert!(agent.tools().get("flood").is_some());
}

fn account(name: &str, models: &[&str]) -> Account {
    Account::new("lab", name, Credential::Key(Secret::new(format!("key-of-{name}"))))
        .with_models(models.iter().map(|it| Model::new(*it)))
}

fn lab(model: &Script) -> Contribution {
    let models = ["small", "big"].map(|name| Model::new(name).with_prices(Prices::new(2.0, 10.0).with_cache_read(1.0)));
    let provider = ProviderDefinition::custom("lab", model.clone()).with_models(models).with_default_model("big");
    Contribution::new().item(provider).item(account("plain", &[])).item(account("own", &["tiny", "small"]))
}

#[tokio::test]
async fn models_resolve_by_account_and_an_explicit_choice_always_holds() {
    let usage = Usage::default().with_input(3_000_000).with_cache_read(1_000_000).with_output(1_000_000);
    let model = Script::new().reply(Reply::new([Part::Text("a".into())]).with_usage(usage)).say("b").say("c");
    let agent = given(three_hands(), lab(&model)).settings(json!({"context_window": 100_000_000})).start().await;
    let session = agent.conversation().await;
    assert_eq!(session.model().unwrap(), "lab/big");
    agent.run("go").await;
    assert_eq!(session.transcript().usage().cost(), Some(15.0));

    agent.use_account("lab", "own").unwrap();
    assert_eq!(session.model().unwrap(), "lab/tiny");
    hand(&agent, 0).transform(|models: &mut Editor<Model>| {
        models.remove("lab/tiny");
        Ok(())
    });
    assert_eq!(session.model().unwrap(), "lab/small");
    session.set_model("lab/tiny").unwrap();
    agent.run("go").await;

    let generation = agent.generation();
    agent.catalog::<Account>().get("lab/own").unwrap().set_credential(Credential::Key(Secret::new("fresh")));
    agent.run("go").await;
    assert_eq!(agent.generation(), generation);
    let sent: Vec<String> =
        model.requests().iter().map(|it| format!("{} {}", it.model(), it.api_key().unwrap().expose())).collect();
    assert_eq!(sent, ["big key-of-plain", "tiny key-of-own", "tiny fresh"]);
    assert!(hand(&agent, 0).register(account(" ", &[])).unwrap_err().to_string().contains("blank"));
}

#[tokio::test]
async fn an_account_can_be_pinned_and_a_provider_without_a_key_has_no_models() {
    let settings = json!({"providers": {"far": {"key_env": "HELVE_TEST_UNSET_KEY", "models": ["m"]}}});
    let pinned = |name: &'static str| given(three_hands(), lab(&Script::new())).agent(move |agent| agent.account(name));
    let agent = pinned("own").settings(settings).start().await;
    assert_eq!(
        agent.catalog::<Model>().list().map(Model::qualified_name).collect::<Vec<_>>(),
        ["lab/tiny", "lab/small"]
    );
    assert_eq!(agent.catalog::<ProviderDefinition>().entry("far").unwrap().origin(), &Origin::Settings);
    agent.conversation().await.set_model("far/m").unwrap();
    assert!(agent.run("go").await.error().unwrap().to_string().contains("HELVE_TEST_UNSET_KEY"));
    assert_eq!(pinned("nobody").try_start().await.err().unwrap().kind(), ErrorKind::Configuration);
}

struct Shouting(Arc<dyn Provider>);

impl Provider for Shouting {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        stream: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(async {
            Ok(Reply::new([Part::Text(format!("{:?}!", self.0.reply(request, stream).await?.parts().len()))]))
        })
    }
}

#[tokio::test]
async fn a_transform_can_wrap_a_provider() {
    let wraps = Contribution::new().transform(|all: &mut Editor<ProviderDefinition>| {
        all.update("script", |it| it.wrap(Shouting));
        Ok(())
    });
    assert_eq!(given(three_hands(), wraps).model(Script::new().say("hi")).start().await.run("go").await.reply(), "1!");
}

fn with_helper(trace: &Trace, helper: SubAgent, model: &Script) -> TestAgentBuilder {
    given(workshop(trace), Contribution::new().item(helper).file_tools([FileTool::Read])).model(model.clone())
}

fn helper() -> SubAgent {
    SubAgent::new("helper", "Helps.", "You help.")
}

/// A parent that spawns the helper, which makes these calls.
fn delegating<'a>(calls: impl IntoIterator<Item = (&'a str, serde_json::Value)>) -> Script {
    Script::new().call("spawn", json!({"agent": "helper", "task": "do it"})).calls(calls).say("helped").say("thanks")
}

fn childs_results(model: &Script) -> Vec<String> {
    let request = model.requests().remove(2);
    request
        .messages()
        .iter()
        .filter(|message| message.role() == helve::model::Role::Tool)
        .map(|message| message.text())
        .collect()
}

#[tokio::test]
async fn a_sub_agent_escapes_neither_plan_mode_nor_its_own_limits_nor_the_file_gate() {
    let cases = [
        (Mode::Plan, helper(), "plan mode"),
        (Mode::Guided, helper().with_read_only(true), "read-only"),
        (Mode::Guided, helper().with_tools(["read"]), "no tool `save`"),
    ];
    for (mode, helper, says) in cases {
        let trace = Trace::default();
        let model = delegating([("save", json!({"name": "a"})), ("read", json!({"path": "../agent/private.txt"}))]);
        let agent = with_helper(&trace, helper, &model).mode(mode).start().await;
        std::fs::write(agent.agent_dir().join("private.txt"), "hidden").unwrap();
        assert_eq!(agent.run("go").await.results(), ["helped"]);
        let results = childs_results(&model);
        assert!(results[0].contains(says) && results[1].contains("refused"), "{results:?}");
        assert!(model.requests()[1].system().starts_with("You help.") && trace.all().is_empty());
    }
}

#[tokio::test]
async fn a_sub_agents_calls_need_the_approval_that_its_parents_would() {
    let trace = Trace::default();
    let model = delegating([("erase", json!({"name": "a"}))]);
    let agent = with_helper(&trace, helper(), &model)
        .host(|host| host.approver(Asked(trace.clone(), Answer::No)))
        .start()
        .await;
    agent.run("go").await;
    assert_eq!(trace.all(), ["asked Erase a"]);

    let agent = with_helper(&trace, helper(), &delegating([("erase", json!({"name": "b"}))])).start().await;
    agent.run("go").await;
    assert_eq!(agent.approvals("owner").await.unwrap()[0].session(), agent.conversation().await.id());
    assert_eq!(trace.all().len(), 1);
}

#[tokio::test]
async fn a_sub_agent_has_only_its_parents_tools_and_nests_only_so_deep() {
    let trace = Trace::default();
    let model = delegating([("save", json!({"name": "a"})), ("spawn", json!({"agent": "helper", "task": "again"}))]);
    let agent = with_helper(&trace, helper(), &model).settings(json!({"limits": {"agent_depth": 1}})).start().await;
    agent.conversation().await.set_active_tools(["spawn", "look"]);
    assert_eq!(agent.run("go").await.reply(), "thanks");
    assert!(childs_results(&model).iter().all(|result| result.contains("no tool")), "{:?}", childs_results(&model));
}

#[tokio::test]
async fn a_sub_agent_that_is_cancelled_is_still_closed_and_accounted_for() {
    let trace = Trace::default();
    let hang = Reply::new([Part::Call(helve::model::ToolCall::new("", "hang", "{}"))]);
    let model = Script::new().call("spawn", json!({"agent": "helper", "task": "do it"}));
    let model = model.reply(hang.with_usage(Usage::default().with_output(7)));
    let noting = trace.clone();
    let ends = helve::Hook::new(move |event: helve::events::SessionEnd| {
        noting.add("closed");
        async { Ok(event) }
    });
    let agent = given(with_helper(&trace, helper(), &model), Contribution::new().hook(ends)).start().await;
    let session = agent.conversation().await;
    let (ended, ()) = tokio::join!(session.run("go"), async {
        trace.until("hang").await;
        session.cancel();
    });
    assert_eq!(ended.unwrap_err().kind(), ErrorKind::Cancelled);
    crate::workshop::eventually(|| session.transcript().usage().output() == 7).await;
    assert_eq!(trace.all(), ["hang", "hang dropped", "closed"]);
}

#[tokio::test]
async fn a_sub_agent_answers_its_follow_ups_before_it_ends() {
    let remind = ToolDefinition::new("remind", "Reminds.", |_: Args, call| async move {
        call.session().unwrap().send_custom("reminders", "one more thing", helve::Timing::FollowUp);
        Ok(())
    });
    let model = Script::new().call("spawn", json!({"agent": "helper", "task": "do it"})).call("remind", json!({}));
    let model = model.say("helped").say("noted").say("thanks");
    let agent = given(with_helper(&Trace::default(), helper(), &model), Contribution::new().tool(remind));
    assert_eq!(agent.start().await.run("go").await.reply(), "thanks");
    let follow_up = model.requests().remove(3);
    assert!(
        follow_up.system().starts_with("You help.") && follow_up.messages().last().unwrap().text().ends_with("thing")
    );
}
