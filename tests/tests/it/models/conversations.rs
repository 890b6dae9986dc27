//! Seeded random conversations with each vendor's mock. `CONVERSATION_SEEDS=100` runs more of them.

use std::collections::BTreeSet;
use std::path::Path;

use fastrand::Rng;
use helve::model::Thinking;
use helve_runtime::{ErrorKind, Session};
use helve_vendors::{Step, ToolChoice, pdf, png};

use super::*;

const WINDOW: u64 = 12_000;
const STEPS: usize = 30;

/// What one model takes and another doesn't, where its provider doesn't tell. Each is refused once, and then known.
const LEARNED: [&str; 15] = [
    "effort",
    "include",
    "summary",
    "sampling",
    "max-tokens-field",
    "tools-with-reasoning",
    "thinking-budget",
    "no-thinking",
    "think-value",
    "call-id",
    "user-after-tool",
    "picture",
    "part-type",
    "format",
    "stop",
];

/// A model that does whatever its request allows.
fn random_model(seed: u64) -> impl FnMut(&Seen) -> Turn + Send + 'static {
    let mut random = Rng::with_seed(seed);
    let mut said = 0;
    move |seen| {
        said += 1;
        if is_for_a_summary(seen) {
            return Turn::say("They talked.");
        }
        let thought = |number: usize| Step::Think(format!("thought {said}.{number}"));
        let mut steps = Vec::from_iter(random.bool().then(|| thought(0)));
        if seen.texts.last().is_some_and(|last| last.ends_with("Wait.")) {
            steps.extend([Step::Call { name: "wait".into(), arguments: json!({}) }, random_call(&mut random, seen)]);
        } else if seen.tool_choice != ToolChoice::None && !seen.tools.is_empty() && random.u8(..5) < 3 {
            steps.extend(random.bool().then(|| Step::Comment(format!("remark {said}"))));
            steps.extend((random.u8(..8) == 0).then_some(Step::Search));
            for number in 1..=random.usize(1..4) {
                steps.extend((number > 1 && random.u8(..3) == 0).then(|| thought(number)));
                steps.push(random_call(&mut random, seen));
            }
        } else {
            steps.push(Step::Say(format!("answer {said}")));
        }
        Turn { is_cut: random.u8(..12) == 0 && !seen.texts.last().is_some_and(|it| it.ends_with("Wait.")), steps }
    }
}

fn random_call(random: &mut Rng, seen: &Seen) -> Step {
    let query = seen.tools.iter().find(|(name, _)| name == "query").map(|(_, schema)| &schema["required"][0]);
    let (name, arguments) = match random.u8(..7) {
        0 => ("long", json!({"bytes": random.usize(..30_000)})),
        1 => ("draw", json!({"side": *random.choice(&[0, 1, 2, 64, 3000, 12_000]).unwrap()})),
        2 => ("measure", json!({"outline": {"kind": "circle", "radius": random.u8(..)}})),
        3 => ("fail", json!({})),
        4 => ("query", json!({query.and_then(Value::as_str).unwrap_or("$top"): random.u8(..)})),
        _ => ("add", json!({"a": random.u8(..), "b": random.u8(..)})),
    };
    Step::Call { name: name.into(), arguments }
}

/// One conversation, mostly with one vendor and sometimes with another.
struct Talk<'a> {
    random: Rng,
    mocks: [(Vendor, Mock); 2],
    folder: &'a Path,
    restarts: usize,
    /// The refusals that this process has seen, and how many each mock had made when it was last looked at.
    learned: BTreeSet<String>,
    looked_at: [usize; 2],
}

impl Talk<'_> {
    fn any_model(&mut self) -> String {
        let which = usize::from(self.random.u8(..4) == 0);
        format!("at-{which}/{}", self.random.choice(self.mocks[which].1.models()).unwrap().name)
    }

    async fn start(&mut self) -> (TestAgent, Session) {
        let providers = self.mocks.iter().enumerate().map(|(which, (vendor, mock))| {
            let api = match provider_of(*vendor) {
                api @ ("anthropic" | "openai" | "gemini" | "ollama") => api,
                _ => "openai-compatible",
            };
            let mut provider = json!({"api": api, "base_url": mock.url(), "key_env": "OPENAI_API_KEY"});
            if *vendor == Vendor::Mistral {
                provider["body"] = json!({"stream_options": null});
            }
            // These tell nothing of their models.
            if matches!(vendor, Vendor::Responses | Vendor::OpenAiChat | Vendor::GeminiChat) {
                let models =
                    mock.models().into_iter().map(|model| json!({"name": model.name, "context_window": WINDOW}));
                provider["models"] = models.collect();
            }
            (format!("at-{which}"), provider)
        });
        let instructions = format!("Be brief. Version {}.", self.restarts / 2);
        let mut settings = json!({"providers": Value::from_iter(providers), "instructions": instructions});
        settings["model"] = format!("at-0/{}", self.mocks[0].1.models()[0].name).into();
        self.restarts += 1;
        self.learned.clear();
        let agent = with_keys(TestAgent::builder().extension::<Awkward>()).settings(settings).folder(self.folder);
        let agent = agent.start().await;
        let session = agent.session().id("talk").open().await.unwrap();
        (agent, session)
    }

    async fn ask(&mut self, session: &Session) -> std::result::Result<(), helve_runtime::Error> {
        let mut prompt = session.prompt(format!("Question {}.", self.random.u16(..)));
        prompt = match self.random.u8(..10) {
            0 => prompt.attach(png(40, 30), "image/png"),
            1 => prompt.attach(pdf(), "application/pdf"),
            2 => prompt.attach("some notes", "text/plain"),
            3 => prompt.temperature(0.3).max_output_tokens(3000),
            4 => prompt.stop_sequences(["END"]),
            _ => prompt,
        };
        match prompt.await {
            Err(error) if error.kind() == ErrorKind::Usage && error.to_string().contains("can't be attached") => Ok(()),
            ended => ended.map(drop),
        }
    }

    /// What the mocks have refused since the last look, but shouldn't have.
    fn faults(&mut self, session: &Session) -> Vec<String> {
        let (model, mut faults) = (session.model().unwrap(), Vec::new());
        for ((vendor, mock), looked_at) in self.mocks.iter().zip(&mut self.looked_at) {
            let refusals = mock.refusals();
            for refusal in refusals[*looked_at..].iter().filter(|it| it.kind != RefusalKind::NoRoute) {
                // The newest OpenAI models drop by themselves what a changed prefix has outdated, and serve the rest.
                if *vendor == Vendor::Responses && refusal.rule == "changed-prefix" {
                    continue;
                }
                let is_about_one_piece = matches!(refusal.rule, "picture" | "part-type");
                let level = session.thinking().filter(|_| matches!(refusal.rule, "effort" | "sampling"));
                let is_new = self.learned.insert(format!("{model} {level:?} {}", refusal.body)) || is_about_one_piece;
                if refusal.kind != RefusalKind::Unsupported || !LEARNED.contains(&refusal.rule) || !is_new {
                    faults.push(format!("{vendor:?} {model} {:?} {}: {}", refusal.kind, refusal.rule, refusal.body));
                }
            }
            *looked_at = refusals.len();
        }
        faults
    }
}

async fn cancel_a_run(session: &Session) -> std::result::Result<(), helve_runtime::Error> {
    let mut events = session.events();
    let cancel = async {
        while !matches!(events.next().await, Some(Event::CallStart { .. } | Event::RunEnd { .. })) {}
        session.cancel();
    };
    match tokio::join!(session.run("Wait."), cancel).0 {
        Err(error) if error.kind() == ErrorKind::Cancelled => Ok(()),
        ended => ended.map(drop),
    }
}

async fn converse(vendor: Vendor, seed: u64) -> Vec<String> {
    let mut random = Rng::with_seed(seed * 100 + vendor as u64);
    let other = *random.choice(&Vendor::ALL).unwrap();
    let mocks = [vendor, other].map(|vendor| (vendor, Mock::start(vendor, WINDOW, random_model(random.u64(..)))));
    let folder = tempfile::tempdir().unwrap();
    let mut talk =
        Talk { random, mocks, folder: folder.path(), restarts: 0, learned: BTreeSet::new(), looked_at: [0; 2] };
    let (mut agent, mut session) = talk.start().await;
    let mut faults = Vec::new();
    for step in 0..STEPS {
        let ended = match talk.random.u8(..12) {
            0 | 1 => {
                session.set_model(&talk.any_model()).unwrap();
                continue;
            }
            2 | 3 => {
                session.set_thinking(*talk.random.choice(Thinking::ALL).unwrap());
                continue;
            }
            4 => {
                session.compact().await.or_else(|error| (error.kind() == ErrorKind::Refused).then_some(()).ok_or(error))
            }
            5 => cancel_a_run(&session).await,
            6 => {
                agent.close().await;
                (agent, session) = talk.start().await;
                Ok(())
            }
            _ => talk.ask(&session).await,
        };
        let found = talk.faults(&session).into_iter().chain(ended.err().map(|it| it.to_string()));
        faults.extend(found.map(|fault| format!("seed {seed}, step {step}: {fault}")));
    }
    assert!(bodies(&talk.mocks[0].1).len() + bodies(&talk.mocks[1].1).len() > 5);
    faults
}

macro_rules! vendors {
    ($($name:ident: $vendor:ident,)*) => {$(
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        async fn $name() {
            let seeds = std::env::var("CONVERSATION_SEEDS").map_or(4, |count| count.parse().unwrap());
            let mut faults = Vec::new();
            for seed in 0..seeds {
                faults.extend(converse(Vendor::$vendor, seed).await);
            }
            assert!(faults.is_empty(), "{}", faults.join("\n"));
        }
    )*};
}

vendors! {
    anthropic: Anthropic,
    responses: Responses,
    gemini: Gemini,
    ollama: Ollama,
    openai_chat: OpenAiChat,
    gemini_chat: GeminiChat,
    openrouter: OpenRouter,
    groq: Groq,
    deepseek: DeepSeek,
    mistral: Mistral,
    xai: Xai,
    llama_cpp: LlamaCpp,
    vllm: Vllm,
}
