//! What talking to a model costs: a long tool loop beside rig's agent, and long streams.

use anyhow::{Result, bail, ensure};
use cpu_time::ProcessTime;
use futures_util::StreamExt;
use helve::catalog::Wire;
use helve_runtime::testing::TestAgent;
use rig_agent::AgentBuilder;
use rig_agent::agent::MultiTurnStreamItem;
use rig_core::providers::openai::OpenAIConfig;
use serde_json::{Value, json};

use crate::model_server::{ModelServer, TURNS};

const KEY: &str = "key-for-the-benchmark";
const INSTRUCTIONS: &str = "You are a careful assistant.";
const PROMPT: &str = "Add 48213 and 9377, again and again.";

/// An agent with the one tool that rig's has. It keeps its logs in files.
async fn helve(server: &ModelServer, model: String) -> TestAgent {
    let (url, only_add) =
        (server.url.clone(), json!({"extensions": {"with-helve": {"exclude": ["echo", "search", "tool_*"]}}}));
    let builder = TestAgent::builder().extension_named("with-helve").capabilities(only_add);
    let builder = builder.settings(json!({"instructions": INSTRUCTIONS})).host(|host| host.env("OPENAI_API_KEY", KEY));
    builder.agent(|agent| agent.model(model).base_url(url)).start().await
}

async fn milliseconds(work: impl Future<Output = Result<()>>) -> Result<f64> {
    let start = ProcessTime::now();
    work.await?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

pub async fn tool_loop() -> Result<Value> {
    let (server, answer) = (ModelServer::start()?, (TURNS - 1).to_string());
    let ours = helve(&server, "openai-compatible/loop".into()).await;
    let model = OpenAIConfig::new(KEY).with_base_url(&server.url).client().chat("loop");
    let rigs = AgentBuilder::new(model).preamble(INSTRUCTIONS).tool(with_rig::Add).build();
    // Both stream, and each event is received.
    let with_helve = async || {
        let session = ours.session().open().await?;
        let mut events = session.events();
        let run = async {
            let reply = session.run(PROMPT).await;
            session.close().await;
            reply
        };
        let (reply, ()) = tokio::join!(run, async { while events.next().await.is_some() {} });
        ensure!(reply? == answer, "Helve gave a wrong answer");
        Ok(())
    };
    let with_rig = async || {
        let mut items = rigs.prompt(PROMPT).max_turns(TURNS).stream();
        while let Some(item) = items.next().await {
            if let MultiTurnStreamItem::FinalResponse(response) = item? {
                ensure!(response.output() == answer, "rig gave a wrong answer");
                return Ok(());
            }
        }
        bail!("rig gave no answer")
    };
    let mut rounds = Vec::new();
    for _ in 0..11 {
        rounds.push([milliseconds(with_helve()).await?, milliseconds(with_rig()).await?]);
    }
    let [helve, rig] = crate::medians(&rounds);
    Ok(json!({"helve": helve, "rig": rig}))
}

/// For each of two shapes of stream, the API in which ten times the size costs the most more.
pub async fn streams() -> Result<Value> {
    let server = ModelServer::start()?;
    let mut worst = json!({});
    for wire in Wire::ALL {
        let agent = helve(&server, format!("{wire}/stream")).await;
        let receive = async |frames: usize, bytes: usize| {
            let session = agent.session().unsaved().open().await?;
            ensure!(session.run(format!("{frames}x{bytes}")).await?.len() == frames * bytes, "text was lost");
            Ok(())
        };
        // Beyond 32 MiB glibc maps each block anew, which doubles the cost of a byte whatever we do.
        for (shape, short, long) in [("frame", (1, 1 << 20), (1, 10 << 20)), ("frames", (10_000, 4), (100_000, 4))] {
            let mut rounds = Vec::new();
            for _ in 0..5 {
                rounds.push([
                    milliseconds(receive(short.0, short.1)).await?,
                    milliseconds(receive(long.0, long.1)).await?,
                ]);
            }
            let [short, long] = crate::medians(&rounds);
            if worst[shape]["ratio"].as_f64().is_none_or(|ratio| long / short > ratio) {
                worst[shape] = json!({"short": short, "long": long, "ratio": long / short});
            }
        }
    }
    Ok(worst)
}
