//! `replicas fill|sessions|approvals|turns URL`, or `replicas files FOLDER`. Each prints one figure.

use std::sync::Arc;
use std::time::Instant;

use helve::BoxFuture;
use helve::catalog::ProviderDefinition;
use helve::model::{Delta, Part, Provider, ProviderError, Reply, Request, Role, ToolCall};
use helve::prelude::*;
use helve_runtime::store::{FileStore, PostgresStore, Store};
use helve_runtime::{Agent, Host};

const LISTINGS: u32 = 200;

/// Looks.
#[tool(read_only)]
async fn look() -> &'static str {
    "seen"
}

/// Pays.
#[tool(approval)]
async fn pay() {}

/// Calls `look`, and then answers.
struct TwoTurns;

impl Provider for TwoTurns {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        _: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        let has_result = request.messages().last().is_some_and(|message| message.role() == Role::Tool);
        let part = if has_result { Part::Text("Done.".into()) } else { Part::Call(ToolCall::new("", "look", "{}")) };
        Box::pin(async { Ok(Reply::new([part])) })
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [what, place] = words.as_slice() else { return Err("give a measurement, and a URL or a folder".into()) };
    let store: Arc<dyn Store> = match what.as_str() {
        "files" => Arc::new(FileStore::new(place)),
        _ => Arc::new(PostgresStore::connect(place).await?),
    };
    let host = Host::builder().provider(ProviderDefinition::custom("mock", TwoTurns)).store(store).build()?;
    let agent = host.agent().model("mock/any").open().await?;
    let figure = match what.as_str() {
        "fill" => fill(&agent).await?,
        "files" => bytes_read(&agent).await?,
        "turns" => turns(&agent).await?,
        "sessions" => listing(async || Ok(agent.sessions("user").await?.len())).await?,
        _ => listing(async || Ok(agent.approvals("user").await?.len())).await?,
    };
    println!("{figure}");
    host.shutdown().await;
    Ok(())
}

async fn fill(agent: &Agent) -> Result<f64> {
    for _ in 0..10 {
        let session = agent.session().participant("user").open().await?;
        session.run("Look.").await?;
        session.call("pay", "{}").await;
        session.try_close().await?;
    }
    Ok(10.0)
}

/// Milliseconds for each.
async fn listing(list: impl AsyncFn() -> Result<usize>) -> Result<f64> {
    list().await?;
    let start = Instant::now();
    for _ in 0..LISTINGS {
        assert_eq!(list().await?, 10);
    }
    Ok(start.elapsed().as_secs_f64() * 1000.0 / f64::from(LISTINGS))
}

/// The seconds for 320 sessions, 32 at a time, each of ten runs of two turns.
async fn turns(agent: &Agent) -> Result<f64> {
    let (start, mut users) = (Instant::now(), tokio::task::JoinSet::<Result<()>>::new());
    for _ in 0..32 {
        let agent = agent.clone();
        users.spawn(async move {
            for _ in 0..10 {
                let session = agent.session().participant("user").open().await?;
                for _ in 0..10 {
                    assert_eq!(session.run("Look.").await?, "Done.");
                }
                session.try_close().await?;
            }
            Ok(())
        });
    }
    users.join_all().await.into_iter().collect::<Result<()>>()?;
    Ok(start.elapsed().as_secs_f64())
}

/// By Linux's count, for each of 1,000 logs that a listing passes over.
async fn bytes_read(agent: &Agent) -> Result<f64> {
    for _ in 0..1000 {
        let session = agent.session().participant("other").open().await?;
        session.append("filler", "x".repeat(100_000));
        session.try_close().await?;
    }
    let so_far = || -> Result<f64> {
        let counts = std::fs::read_to_string("/proc/self/io")?;
        Ok(counts.lines().find_map(|line| line.strip_prefix("rchar: ")).ok_or("no count")?.parse()?)
    };
    let before = so_far()?;
    assert!(agent.sessions("user").await?.is_empty());
    Ok((so_far()? - before) / 1000.0)
}
