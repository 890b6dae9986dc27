//! Through every way in, and any chain of calls below it, a tool and its hooks see the caller's identity, and the
//! call has the caller's rights: no more, and no fewer than the chain itself takes away.

use std::io::{Cursor, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use helve::catalog::{Model, ProviderDefinition, SubAgent};
use helve::model::{Delta, Part, Provider, ProviderError, Reply, Request, Role, ToolCall};
use helve::prelude::*;
use helve::{BoxFuture, Identity, Mode};
use helve_runtime::flow::Workflow;
use helve_runtime::mcp::{Http, Server, Streams};
use helve_runtime::store::MemoryStore;
use helve_runtime::testing::json;
use helve_runtime::{Agent, Host};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const CASES: u64 = 320;
const SCOPES: [&str; 2] = ["audit", "other"];

/// What is still to be done for one case.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Route {
    case: u64,
    hops: Vec<Hop>,
    target: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Hop {
    Nested,
    Workflow,
    WorkflowsAgentNode,
    SubAgent,
    ReadOnlySubAgent,
    /// It has `probe_write`, and not `probe_read`.
    NarrowSubAgent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Entry {
    Direct,
    Workflow,
    SessionCall,
    SessionRun,
    ApprovedHere,
    ApprovedElsewhere,
    McpStdio,
    McpHttp,
}

struct Tenant(String);

/// Who a tool or a hook found the caller to be.
#[derive(Clone, Debug, PartialEq)]
struct Who {
    participant: String,
    scopes: Vec<&'static str>,
    tenant: Option<String>,
}

macro_rules! who {
    ($seen:expr) => {
        Who {
            participant: $seen.participant().to_owned(),
            scopes: SCOPES.into_iter().filter(|scope| $seen.has_scope(scope)).collect(),
            tenant: $seen.data::<Tenant>().map(|tenant| tenant.0.clone()),
        }
    };
}

struct Sighting {
    case: u64,
    by: &'static str,
    who: Who,
}

/// Passes calls on, and notes who makes them.
#[extension]
#[derive(Default)]
struct Relay(Mutex<Vec<Sighting>>);

#[extension]
impl Relay {
    #[create]
    fn new() -> Self {
        Self::default()
    }

    fn note(&self, case: u64, by: &'static str, who: Who) {
        self.0.lock().unwrap().push(Sighting { case, by, who });
    }

    /// Takes the next hop.
    #[tool(read_only)]
    async fn relay(&self, mut route: Route, call: &Call) -> Result<Output> {
        self.note(route.case, "relay", who!(call));
        let hop = route.hops.pop();
        let args = json!({"route": route});
        let sub_agent = match hop {
            None => return Ok(call.call_tool(&route.target, args).await),
            Some(Hop::Nested) => return Ok(call.call_tool("relay", args).await),
            Some(Hop::Workflow) => return Ok(call.call_tool("flow", args).await),
            Some(Hop::WorkflowsAgentNode) => {
                return Ok(call.call_tool("agent_flow", json!({"route": route, "task": args.to_string()})).await);
            }
            Some(Hop::SubAgent) => "plain",
            Some(Hop::ReadOnlySubAgent) => "reader",
            Some(Hop::NarrowSubAgent) => "narrow",
        };
        call.spawn_agent(sub_agent, &args.to_string()).await.map(Output::text)
    }

    /// Starts the chain once it is approved.
    #[tool(read_only, approval)]
    async fn held(&self, route: Route, call: &Call) -> Output {
        call.call_tool("relay", json!({"route": route})).await
    }

    /// Only reads.
    #[tool(read_only)]
    async fn probe_read(&self, route: Route, call: &Call) {
        self.note(route.case, "probe", who!(call));
    }

    /// Writes.
    #[tool]
    fn probe_write(&self, route: Route, call: &Call) {
        self.note(route.case, "probe", who!(call));
    }

    /// Needs a scope.
    #[tool(read_only, scopes = ["audit"])]
    async fn probe_audit(&self, route: Route, call: &Call) {
        self.note(route.case, "probe", who!(call));
    }

    #[hook]
    fn before(&self, event: &BeforeTool) {
        self.note(event.args()["route"]["case"].as_u64().unwrap(), "before", who!(event));
    }

    #[hook]
    async fn after(&self, event: &AfterTool) {
        self.note(event.args()["route"]["case"].as_u64().unwrap(), "after", who!(event));
    }
}

/// Calls `relay` with the arguments that it is sent, and then stops.
struct Obedient;

impl Provider for Obedient {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        _: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        let last = request.messages().last().unwrap();
        let part = match last.role() {
            Role::User => Part::Call(ToolCall::new("", "relay", last.text())),
            _ => Part::Text("done".into()),
        };
        Box::pin(async { Ok(Reply::new([part])) })
    }
}

fn flow() -> Workflow {
    let nodes = json!([{"id": "route", "input": "json"}, {"id": "next", "tool": "relay"}]);
    let edges = json!([{"from": "route", "to": "next.route"}]);
    Workflow::parse(&json!({"version": 1, "name": "flow", "nodes": nodes, "edges": edges}).to_string()).unwrap()
}

fn agent_flow() -> Workflow {
    let nodes = json!([{"id": "route", "input": "json"}, {"id": "task", "input": "text"}, {"id": "next", "agent": ""}]);
    let edges = json!([{"from": "task", "to": "next.text"}]);
    Workflow::parse(&json!({"version": 1, "name": "agent_flow", "nodes": nodes, "edges": edges}).to_string()).unwrap()
}

/// A user's name says which scopes they have.
fn identity_of(participant: &str) -> Identity {
    let scopes = SCOPES.into_iter().filter(|scope| participant.contains(scope));
    Identity::new(participant).with_scopes(scopes).with_data(Tenant(format!("tenant of {participant}")))
}

fn host() -> Host {
    let sub_agent = |name: &str| SubAgent::new(name, "Helps.", "");
    let parts = Contribution::new()
        .tool(flow().into_tool().with_read_only(true))
        .tool(agent_flow().into_tool().with_read_only(true))
        .item(sub_agent("plain"))
        .item(sub_agent("reader").with_read_only(true))
        .item(sub_agent("narrow").with_tools(["relay", "*flow", "probe_write", "probe_audit"]));
    Host::builder()
        .instance(Relay::default())
        .contribute(parts)
        .provider(ProviderDefinition::custom("obedient", Obedient).with_models([Model::new("one")]))
        .store(Arc::new(MemoryStore::default()))
        .identify(|participant| async move { Ok(identity_of(&participant)) })
        .build()
        .unwrap()
}

/// One mode's agents and HTTP server.
struct Site {
    agent: Agent,
    /// Stands for another process.
    elsewhere: Agent,
    address: SocketAddr,
}

impl Site {
    async fn open(host: &Host, mode: Mode) -> Arc<Self> {
        let open =
            || host.agent().mode(mode).model("obedient/one").settings(json!({"limits": {"agent_depth": 4}})).open();
        let (agent, elsewhere) = (open().await.unwrap(), open().await.unwrap());
        let http = Http::bind(([127, 0, 0, 1], 0).into(), None).unwrap();
        let address = http.address();
        tokio::spawn(Server::new(agent.clone(), "relay", "1").serve_http(http, std::future::pending()));
        Arc::new(Self { agent, elsewhere, address })
    }

    /// Makes the first call, and says who the caller was.
    async fn enter(&self, entry: Entry, identity: Identity, route: &Route) -> Who {
        let (agent, args, caller) = (&self.agent, json!({"route": route}), who!(identity));
        let session = || agent.session().identity(identity.clone()).open();
        match entry {
            Entry::Direct => drop(agent.call("relay", args).identity(identity).await),
            Entry::Workflow => drop(flow().run(agent, args.as_object().unwrap().clone()).identity(identity).await),
            Entry::SessionCall => drop(session().await.unwrap().call("relay", args).await),
            Entry::SessionRun => drop(session().await.unwrap().run(args.to_string()).await.unwrap()),
            Entry::ApprovedHere | Entry::ApprovedElsewhere => {
                let session = session().await.unwrap();
                let id = super::shop::defer(agent, &session, "held", args).await;
                // The owner approves, so that a call which ran as the approver would show.
                if entry == Entry::ApprovedHere { agent } else { &self.elsewhere }.approve(&id, "owner").await.unwrap();
            }
            Entry::McpStdio => {
                let streams = Streams::new(Cursor::new(format!("{}\n", mcp_call(&args))), std::io::sink());
                Server::new(agent.clone(), "relay", "1").serve(streams, std::future::pending()).await.unwrap();
                return Who { participant: "owner".into(), scopes: SCOPES.into(), tenant: None };
            }
            Entry::McpHttp => {
                let address = self.address;
                tokio::task::spawn_blocking(move || post(address, &mcp_call(&args).to_string())).await.unwrap();
                return Who { participant: "mcp".into(), scopes: Vec::new(), tenant: None };
            }
        }
        caller
    }
}

fn mcp_call(args: &Value) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "relay", "arguments": args, "_meta": meta}})
}

fn post(address: SocketAddr, body: &str) {
    let headers = [
        "POST /mcp HTTP/1.1",
        &format!("Host: {address}"),
        "Connection: close",
        "Content-Type: application/json",
        "Accept: application/json, text/event-stream",
        "MCP-Protocol-Version: 2026-07-28",
        "Mcp-Method: tools/call",
        "Mcp-Name: relay",
        &format!("Content-Length: {}", body.len()),
    ];
    let (mut connection, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(connection, "{}\r\n\r\n{body}", headers.join("\r\n")).unwrap();
    connection.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
}

/// Runs one case, and says whether its last call was allowed.
async fn check(case: u64, site: Arc<Site>) -> bool {
    use {Entry as E, Hop as H};
    let mut random = Rng::with_seed(case);
    let entries = [
        E::Direct,
        E::Workflow,
        E::SessionCall,
        E::SessionRun,
        E::ApprovedHere,
        E::ApprovedElsewhere,
        E::McpStdio,
        E::McpHttp,
    ];
    let entry = entries[case as usize % entries.len()];
    let kinds = [H::Nested, H::Workflow, H::WorkflowsAgentNode, H::SubAgent, H::ReadOnlySubAgent, H::NarrowSubAgent];
    let hops: Vec<Hop> = (0..random.usize(..=3)).map(|_| random.choice(kinds).unwrap()).collect();
    let route =
        Route { case, hops, target: random.choice(["probe_read", "probe_write", "probe_audit"]).unwrap().into() };
    let name = format!("{} {case}", random.choice(["user", "audit", "other", "audit and other"]).unwrap());

    let caller = site.enter(entry, identity_of(&name), &route).await;

    let is_allowed = match route.target.as_str() {
        "probe_read" => !route.hops.contains(&H::NarrowSubAgent),
        "probe_write" => site.agent.mode() != Mode::Plan && !route.hops.contains(&H::ReadOnlySubAgent),
        _ => caller.scopes.contains(&"audit"),
    };
    let relay = site.agent.service::<Relay>().unwrap();
    let all = relay.0.lock().unwrap();
    let seen: Vec<&Sighting> = all.iter().filter(|sighting| sighting.case == case).collect();
    let about = format!("{entry:?} in {} mode: {route:?}", site.agent.mode());
    for sighting in &seen {
        assert_eq!(sighting.who, caller, "{} saw someone else. {about}", sighting.by);
    }
    let count = |by: &str| seen.iter().filter(|sighting| sighting.by == by).count();
    assert_eq!((count("relay"), count("probe")), (route.hops.len() + 1, usize::from(is_allowed)), "{about}");
    assert!(count("before") > route.hops.len() && count("after") > route.hops.len(), "{about}");
    is_allowed
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn every_entry_point_shows_the_callers_identity_and_gives_no_more_rights() {
    let host = host();
    let (guided, planning) = (Site::open(&host, Mode::Guided).await, Site::open(&host, Mode::Plan).await);
    let mut allowed = 0;
    for batch in 0..CASES / 16 {
        let site = |case: u64| if case.is_multiple_of(3) { planning.clone() } else { guided.clone() };
        let cases = (batch * 16..(batch + 1) * 16).map(|case| tokio::spawn(check(case, site(case))));
        for ended in futures_util::future::join_all(cases).await {
            allowed += u64::from(ended.unwrap());
        }
    }
    assert!((CASES / 4..CASES * 3 / 4).contains(&allowed), "the cases should try both sides: {allowed} were allowed");
    host.shutdown().await;
}
