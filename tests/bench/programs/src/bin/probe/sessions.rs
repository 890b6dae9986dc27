//! Many sessions at once, and one long one. Both keep their logs in files.

use std::process::Stdio;

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use helve::BoxFuture;
use helve::model::{Delta, Part, Provider, ProviderError, Reply, Request, ToolCall};
use helve_runtime::testing::{Script, TestAgent};
use serde_json::{Value, json};
use tokio::sync::Barrier;

const SESSIONS: usize = 1_000;
const RUNS: usize = 5;

/// Calls `add` and then reports its result, each only once every session is waiting for a reply.
struct InStep(Barrier);

impl Provider for InStep {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        _: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(async move {
            self.0.wait().await;
            // A run is four messages: the prompt, the call, its result and the answer.
            let is_answered =
                request.messages().len() % 4 == 3 && format!("{:?}", request.messages().last()).contains("57590");
            let call = || Part::Call(ToolCall::new("", "add", r#"{"a":48213,"b":9377}"#));
            Ok(Reply::new([if is_answered { Part::Text("It is 57590.".into()) } else { call() }]))
        })
    }
}

/// Peak memory belongs to a process, so the sessions get one of their own.
pub fn memory() -> Result<Value> {
    let child = crate::program("probe")?.arg("hold-sessions").stdout(Stdio::null()).spawn()?;
    Ok(json!({"peak": crate::peak_mebibytes(crate::usage(child)?)}))
}

pub async fn hold() -> Result<Value> {
    let agent = TestAgent::builder().extension_named("with-helve").model(InStep(Barrier::new(SESSIONS))).start().await;
    let mut conversations = tokio::task::JoinSet::new();
    for _ in 0..SESSIONS {
        let session = agent.session().open().await?;
        conversations.spawn(async move {
            for _ in 0..RUNS {
                ensure!(session.run("Add 48213 and 9377.").await? == "It is 57590.", "a wrong answer");
            }
            Ok(())
        });
    }
    while let Some(ended) = conversations.join_next().await {
        ended??;
    }
    Ok(Value::Null)
}

pub async fn log() -> Result<Value> {
    let agent = TestAgent::builder().extension_named("with-helve").model(Script::new()).start().await;
    let mut rounds = Vec::new();
    for round in 0..7 {
        let (short, long) = (grow(&agent, round, 10_000).await?, grow(&agent, round, 100_000).await?);
        rounds.push([short.0, long.0, short.1, long.1]);
    }
    let [short_append, long_append, short_resume, long_resume] = crate::medians(&rounds);
    Ok(json!({
        "append": {"short": short_append, "long": long_append},
        "resume": {"short": short_resume, "long": long_resume},
    }))
}

/// The microseconds of one more entry, and the milliseconds of resuming, for a session this long.
async fn grow(agent: &TestAgent, round: usize, entries: usize) -> Result<(f64, f64)> {
    const MORE: usize = 5_000;
    let id = format!("s{round}-{entries}");
    let append = |session: &helve::Session, count| {
        (0..count).for_each(|number| session.append("note", json!({"number": number, "text": "Sharpen the axe."})));
    };
    let first = agent.session().id(&id).open().await?;
    append(&first, entries);
    first.close().await;
    drop(first);

    let start = ProcessTime::now();
    let session = agent.session().id(&id).open().await?;
    let resume = start.elapsed().as_secs_f64() * 1e3;

    let start = ProcessTime::now();
    append(&session, MORE);
    session.close().await;
    let each = start.elapsed().as_secs_f64() * 1e6 / MORE as f64;
    ensure!(session.entries("note").len() == entries + MORE, "entries were lost");
    Ok((each, resume))
}
