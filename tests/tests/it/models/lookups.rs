//! What providers tell of their models, and how they are reached.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use helve::BoxFuture;
use helve::catalog::{Model, ProviderDefinition, Wire};
use helve::model::{Delta, Part, Provider, ProviderError, Reply, Request};

use super::*;
use crate::model_server::{self, ModelServer};

#[tokio::test]
async fn a_window_that_is_told_is_never_overrun() {
    let tell =
        Vendor::ALL.into_iter().filter(|it| !matches!(it, Vendor::Responses | Vendor::OpenAiChat | Vendor::GeminiChat));
    for vendor in tell {
        let mock = Mock::start(vendor, 5000, saying(vec![Turn::call("long", json!({"bytes": 50_000})); 4]));
        let agent = at(vendor, &mock, mock.models()[0].name).extension::<Awkward>().start().await;
        assert_eq!((agent.run("Read.").await.reply(), broken_rules(&mock)), ("done", vec![]), "{vendor:?}");
    }
}

#[tokio::test]
async fn three_runs_share_one_connection_and_one_lookup() {
    let mock = Mock::start(Vendor::Anthropic, 50_000, saying([]));
    let agent = at(Vendor::Anthropic, &mock, "alder").start().await;
    for _ in 0..3 {
        agent.session().open().await.unwrap().run("Go.").await.unwrap();
    }
    // A connection may be opened while the last is still on its way back to the pool.
    assert!(mock.connections() < 4 && mock.requests().len() == 4, "{}", mock.connections());
}

#[tokio::test]
async fn settings_win_over_what_is_told() {
    let mock = Mock::start(Vendor::Ollama, 100_000, saying([]));
    let of_model = json!({"context_window": 7000, "providers": {"ollama": {"models": [{"name": "alder", "context_window": 65_536}]}}});
    for (settings, window) in [(json!({}), 32_768), (json!({"context_window": 7000}), 7000), (of_model, 65_536)] {
        at(Vendor::Ollama, &mock, "alder").settings(settings).start().await.run("Go.").await;
        assert_eq!(last_body(&mock)["options"]["num_ctx"], window);
    }
}

#[tokio::test]
async fn claude_through_a_gateway_gets_cache_marks_and_its_reported_cost() {
    let mock = Mock::start(Vendor::OpenRouter, 50_000, saying([]));
    let own = json!({"providers": {"own": {"base_url": mock.url(), "key_env": "OPENROUTER_API_KEY"}}});
    for (model, marks) in [("openrouter/maker/alder", 2), ("own/maker/alder", 2), ("own/maker/cedar", 0)] {
        let agent = at(Vendor::OpenRouter, &mock, "").agent(move |agent| agent.model(model)).settings(own.clone());
        let run = agent.start().await.run("Go.").await;
        assert_eq!(last_body(&mock).to_string().matches("cache_control").count(), marks, "{model}");
        assert!(usage_of(&run).cost().is_some_and(|cost| cost > 0.0), "{model}");
    }
    assert_eq!(broken_rules(&mock), [""; 0]);

    let reported = json!({"choices": [], "usage": {"prompt_tokens": 1_000_000, "cost": 0.25}});
    let priced = json!({"providers": {"openai-compatible": {"models": [{"name": "mock", "prices": {"input": 2, "output": 0}}]}}});
    for (settings, cost) in [(json!({}), 0.25), (priced, 2.0)] {
        let frames = [crate::model_frames::delta(json!({"content": "hi"})), reported.clone()];
        let server = ModelServer::start(Wire::OpenAiCompatible, [model_server::Turn::frames(frames)]);
        assert_eq!(
            usage_of(&crate::providers::agent(&server, settings, None).await.run("Go.").await).cost(),
            Some(cost)
        );
    }
}

/// Never answers the question.
struct Secretive(Arc<AtomicUsize>);

impl Provider for Secretive {
    fn reply<'a>(
        &'a self,
        _: &'a Request,
        _: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(async { Ok(Reply::new([Part::Text("hi".into())])) })
    }

    fn describe<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Option<Model>, ProviderError>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Box::pin(std::future::pending())
    }
}

#[tokio::test(start_paused = true)]
async fn a_lookup_that_hangs_costs_a_short_wait_once() {
    let asked = Arc::new(AtomicUsize::new(0));
    let agent = TestAgent::builder().extension::<NoTools>().model(Secretive(asked.clone())).start().await;
    let start = tokio::time::Instant::now();
    for _ in 0..3 {
        assert_eq!(agent.run("Go.").await.reply(), "hi");
    }
    assert_eq!((asked.load(Ordering::Relaxed), start.elapsed().as_secs()), (1, 2));
}

#[tokio::test]
async fn a_base_url_keeps_its_query() {
    let paths = [
        (Wire::OpenAi, "/v1/responses?team=a"),
        (Wire::OpenAiCompatible, "/v1/chat/completions?team=a"),
        (Wire::Anthropic, "/v1/messages?team=a"),
        (Wire::Gemini, "/v1beta/models/mock:streamGenerateContent?team=a&alt=sse"),
        (Wire::Ollama, "/api/chat?team=a"),
    ];
    for (wire, path) in paths {
        let server = ModelServer::start(wire, [model_server::Turn::say("hi")]);
        let (model, url) = (server.model(), format!("{}?team=a", server.url()));
        TestAgent::builder()
            .extension::<NoTools>()
            .agent(|it| it.model(model).base_url(url))
            .start()
            .await
            .run("Go.")
            .await;
        assert_eq!(server.requests()[0].path, path);
    }
}

#[tokio::test]
async fn the_vendors_variables_give_the_address_beneath_settings_and_flags() {
    let variables =
        [(Wire::Anthropic, "ANTHROPIC_BASE_URL"), (Wire::OpenAi, "OPENAI_BASE_URL"), (Wire::Ollama, "OLLAMA_HOST")];
    for (wire, variable) in variables {
        let [of_variable, of_setting, of_flag] =
            ["variable", "setting", "flag"].map(|who| ModelServer::start(wire, [model_server::Turn::say(who)]));
        let agent = || {
            let (model, url) = (of_variable.model(), of_variable.url());
            let url = if wire == Wire::Ollama { url.replace("http://127.0.0.1", "0.0.0.0") } else { url };
            TestAgent::builder().extension::<NoTools>().host(|host| host.env(variable, url)).agent(|it| it.model(model))
        };
        let (settings, flag) = (json!({"providers": {wire.name(): {"base_url": of_setting.url()}}}), of_flag.url());
        assert_eq!(agent().start().await.run("Who?").await.reply(), "variable");
        assert_eq!(agent().settings(settings.clone()).start().await.run("Who?").await.reply(), "setting");
        assert_eq!(
            agent().settings(settings).agent(|it| it.base_url(flag)).start().await.run("Who?").await.reply(),
            "flag"
        );
    }
}

#[tokio::test]
async fn ollamas_variable_is_read_in_each_of_its_forms() {
    let forms = [
        ("gpu-box", "http://gpu-box:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("::1", "http://[::1]:11434"),
        ("[::]:9", "http://[::1]:9"),
        (" \"10.0.0.2:9/llm\" ", "http://10.0.0.2:9/llm"),
        ("https://gpu-box", "https://gpu-box"),
    ];
    for (written, address) in forms {
        let agent =
            TestAgent::builder().extension::<NoTools>().host(|host| host.env("OLLAMA_HOST", written)).start().await;
        assert_eq!(agent.catalog::<ProviderDefinition>().get("ollama").unwrap().base_url(), Some(address));
    }
}

#[tokio::test]
async fn a_gateways_row_yields_whole_to_a_provider_of_its_name() {
    let server = ModelServer::start(Wire::OpenAiCompatible, [model_server::Turn::say("hi")]);
    let settings = json!({"model": "mistral/m", "providers": {"mistral": {"base_url": server.url()}}});
    with_keys(TestAgent::builder().extension::<NoTools>()).settings(settings).start().await.run("Go.").await;
    let request = &server.requests()[0];
    assert!(request.header("authorization").is_empty() && request.body["stream_options"].is_object(), "{request:?}");

    let settings = json!({"providers": {"groq": {"models": ["m"]}}});
    let agent = with_keys(TestAgent::builder().extension::<NoTools>()).settings(settings).start().await;
    assert_eq!(
        agent.catalog::<ProviderDefinition>().get("groq").unwrap().base_url(),
        Some("https://api.groq.com/openai/v1")
    );
}

#[tokio::test]
async fn the_clouds_documented_addresses_lead_to_their_endpoints() {
    let clouds = [
        (Wire::OpenAi, "/openai/v1", "/responses"),
        (Wire::Anthropic, "/anthropic", "/v1/messages"),
        (
            Wire::Gemini,
            "/v1/projects/p/locations/global/publishers/google",
            "/models/mock:streamGenerateContent?alt=sse",
        ),
    ];
    for (wire, base, endpoint) in clouds {
        let server = ModelServer::start(wire, [model_server::Turn::say("hi")]);
        let settings = json!({"model": "cloud/mock", "providers": {"cloud": {"api": wire.name(), "base_url": server.url() + base}}});
        TestAgent::builder().extension::<NoTools>().settings(settings).start().await.run("Go.").await;
        assert_eq!(server.requests()[0].path, format!("{base}{endpoint}"));
    }
}
