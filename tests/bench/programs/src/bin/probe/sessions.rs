//! Many sessions at once, and one long one. Both keep their logs in files.

use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use helve::BoxFuture;
use helve::model::{Delta, Part, Provider, ProviderError, Reply, Request, ToolCall};
use helve_runtime::store::MemoryStore;
use helve_runtime::testing::{Script, TestAgent};
use serde_json::{Value, json};
use tokio::sync::Barrier;

const SESSIONS: usize = 1_000;
const RUNS: usize = 5;
const ADD: &str = r#"{"a":48213,"b":9377}"#;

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
            let call = || Part::Call(ToolCall::new("", "add", ADD));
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

/// Calls `add` as often as the prompt says, in one reply, and then reports that it is done.
struct Caller;

impl Provider for Caller {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        _: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        let last = request.messages().last();
        let parts = match last.filter(|_| request.messages().len() == 1).map(|prompt| prompt.text().parse()) {
            Some(Ok(calls)) => vec![Part::Call(ToolCall::new("", "add", ADD)); calls],
            _ => vec![Part::Text(format!("{last:?}").contains("57590").to_string())],
        };
        Box::pin(async { Ok(Reply::new(parts)) })
    }
}

/// A model's call in a session whose log is in memory, so that the disk's flushes aren't measured.
pub async fn call() -> Result<Value> {
    const SESSIONS: usize = 200;
    const CALLS: usize = 50;
    let builder = TestAgent::builder().extension_named("with-helve").model(Caller);
    let agent = builder.host(|host| host.store(Arc::new(MemoryStore::default()))).start().await;
    let seconds = async |calls: usize| {
        let start = ProcessTime::now();
        for _ in 0..SESSIONS {
            let session = agent.session().open().await?;
            ensure!(session.run(calls.to_string()).await? == "true", "a wrong answer");
            session.close().await;
        }
        Ok(start.elapsed().as_secs_f64())
    };
    let mut rounds = Vec::new();
    for _ in 0..7 {
        rounds.push([(seconds(1 + CALLS).await? - seconds(1).await?) * 1e6 / (SESSIONS * CALLS) as f64]);
    }
    Ok(json!({"call": crate::medians(&rounds)[0]}))
}

pub async fn log() -> Result<Value> {
    let agent = TestAgent::builder().extension_named("with-helve").model(Script::new()).start().await;
    let mut rounds = Vec::new();
    for round in 0..7 {
        let (short, long) = (grow(&agent, round, 10_000).await?, grow(&agent, round, 100_000).await?);
        rounds.push([short.append_microseconds, long.append_microseconds, short.resume_ms, long.resume_ms]);
    }
    let [short_append, long_append, short_resume, long_resume] = crate::medians(&rounds);
    Ok(json!({
        "append": {"short": short_append, "long": long_append},
        "resume": {"short": short_resume, "long": long_resume},
    }))
}

struct LogCosts {
    append_microseconds: f64,
    resume_ms: f64,
}

/// What one more entry and resuming cost, for a session this long.
async fn grow(agent: &TestAgent, round: usize, entries: usize) -> Result<LogCosts> {
    const MORE: usize = 5_000;
    let id = format!("s{round}-{entries}");
    let append = |session: &helve::Session, count| {
        for number in 0..count {
            session.append("note", json!({"number": number, "text": "Sharpen the axe."}));
        }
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
    Ok(LogCosts { append_microseconds: each, resume_ms: resume })
}
