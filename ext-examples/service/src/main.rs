//! A support bot for many users. docs/hosting.md walks through it.

mod api;
mod budgets;
mod demo_model;
mod orders;
mod refusal;

use std::sync::Arc;

use helve::catalog::ProviderDefinition;
use helve_runtime::Host;
use helve_runtime::store::{FileStore, PostgresStore, Store};
use tokio_util::sync::CancellationToken;

use crate::budgets::Budgets;

#[tokio::main]
async fn main() -> std::process::ExitCode {
    match serve().await {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            std::process::ExitCode::FAILURE
        }
    }
}

fn setting(name: &str, usual: &str) -> String {
    std::env::var(name).ok().filter(|value| !value.is_empty()).unwrap_or_else(|| usual.to_owned())
}

async fn serve() -> helve::Result<()> {
    let _traces = helve_runtime::otel::install()?;
    let folder = setting("SERVICE_FOLDER", "service-data");
    let store: Arc<dyn Store> = match setting("HELVE_STORE", "").as_str() {
        "" => Arc::new(FileStore::new(&folder)),
        url => Arc::new(PostgresStore::connect(url).await?),
    };
    let daily_tokens = setting("SERVICE_DAILY_TOKENS", "200000").parse();
    let budgets = Budgets::new(store.clone(), daily_tokens.map_err(|_| "SERVICE_DAILY_TOKENS must be a whole number")?);

    let host = Host::builder()
        .extension::<orders::Orders>()
        .instance(budgets.clone())
        .provider(ProviderDefinition::custom("demo", demo_model::DemoModel))
        .store(store)
        .build()?;
    // No user's name has a space, so none of them is the owner.
    let agent = host.agent().folder(folder).owner("the operator").model(setting("SERVICE_MODEL", "demo/rules"));
    let agent = agent.open().await?;

    let listener = tokio::net::TcpListener::bind(setting("SERVICE_ADDRESS", "127.0.0.1:8080")).await?;
    println!("Listening on http://{}", listener.local_addr()?);
    let stopping = CancellationToken::new();
    let routes = api::routes(api::App { agent, budgets, stopping: stopping.clone() });
    let stop = async move {
        asked_to_stop().await;
        stopping.cancel();
    };
    axum::serve(listener, routes).with_graceful_shutdown(stop).await?;
    // This frees its sessions at once, so the other replicas needn't wait for its lease.
    host.shutdown().await;
    Ok(())
}

async fn asked_to_stop() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        };
    }
    let _ = tokio::signal::ctrl_c().await;
}
