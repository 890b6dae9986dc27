//! One call, from the text of its arguments to its result.

use anyhow::{Result, ensure};
use programs::nanoseconds;
use rig_agent::tool::ToolSet;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{CallToolRequestParams, RequestId};
use rmcp::service::RequestContext;
use serde_json::{Value, json};
use with_helve as _;
use with_rmcp::Tools;

/// Each tool, its arguments and its result.
const WORKLOADS: [(&str, &str, &str); 3] = [
    ("add", r#"{"a":48213,"b":9377}"#, "57590"),
    (
        "echo",
        r#"{"text":"The quick brown fox jumps over the lazy dog"}"#,
        "The quick brown fox jumps over the lazy dog",
    ),
    (
        "search",
        r#"{"query":"axe handles","limit":10,"mode":"deep","filter":{"tag":"wood","since":2020}}"#,
        "axe handles",
    ),
];

/// Only there to give rmcp's calls their peer.
struct Idle;

impl rmcp::ServerHandler for Idle {}

fn router() -> ToolRouter<Tools> {
    Tools::tool_router() + Tools::workloads()
}

fn tool_set() -> ToolSet {
    let mut tools = ToolSet::default();
    tools.add_tool(with_rig::Add);
    tools.add_tool(with_rig::workloads::Echo);
    tools.add_tool(with_rig::workloads::Search);
    tools
}

pub async fn times() -> Result<Value> {
    let (agent, router, tools) = (programs::agent().await, router(), tool_set());
    let (_client, transport) = tokio::io::duplex(64);
    let server = rmcp::service::serve_directly(Idle, transport, None);
    let mut figures = json!({});
    for (tool, text, result) in WORKLOADS {
        let helve = async || agent.call(tool, text).await;
        let rmcp = async || {
            let request = CallToolRequestParams::new(tool).with_arguments(serde_json::from_str(text).unwrap());
            let context = RequestContext::new(RequestId::Number(1), server.peer().clone());
            router.call(ToolCallContext::new(&Tools, request, context)).await
        };
        let rig = async || tools.execute(tool, text, &mut Default::default()).await;
        for answer in
            [format!("{:?}", helve().await), format!("{:?}", rmcp().await), serde_json::to_string(&rig().await)?]
        {
            ensure!(answer.contains(result), "`{tool}` gave {answer}");
        }
        let mut rounds = Vec::new();
        for _ in 0..15 {
            rounds.push([nanoseconds(&helve).await, nanoseconds(&rmcp).await, nanoseconds(&rig).await]);
        }
        let [helve, rmcp, rig] = crate::medians(&rounds);
        figures[tool] = json!({"helve": helve, "rmcp": rmcp, "rig": rig});
    }
    Ok(figures)
}
