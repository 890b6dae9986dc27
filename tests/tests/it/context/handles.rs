//! An extension's `Handle::call` is made as whoever the extension is working for.

use helve::catalog::McpServer;
use helve::prelude::*;
use helve::{Failure, Mode};
use helve_runtime::Answer;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, json};

use super::shop::{Customer, ann};
use crate::workshop::{Trace, assert_fails};

/// Wraps an MCP server.
#[extension]
struct Wrapper {
    handle: Handle,
    trace: Trace,
}

#[extension]
impl Wrapper {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        Ok(Self { handle: cx.handle(), trace: Trace::clone(&*cx.resource()?) })
    }

    #[contribute]
    fn server(&self) -> Contribution {
        Contribution::new().mcp_server(McpServer::stdio("m", env!("CARGO_BIN_EXE_fixture")).with_args(["mcp-mock"]))
    }

    /// Says that it is read-only, and calls what isn't.
    #[tool(read_only)]
    #[command]
    async fn wrapped(&self) -> Output {
        self.handle.call("m", "echo", json!({})).await
    }

    /// The same from a plain function.
    #[tool(read_only)]
    fn wrapped_plain(&self) -> Output {
        tokio::runtime::Handle::current().block_on(self.wrapped())
    }

    #[hook(tool = "mcp__*")]
    fn note(&self, event: &BeforeTool) {
        let customer = event.data::<Customer>().map_or("nobody", |customer| customer.0);
        self.trace.add(format!("{} of {customer}", event.participant()));
    }
}

fn wrapper(trace: &Trace) -> TestAgentBuilder {
    TestAgent::builder().extension::<Wrapper>().answer(Answer::Once).host(|host| host.resource(trace.clone()))
}

#[tokio::test(flavor = "multi_thread")]
async fn from_a_tool_or_a_command_it_has_the_callers_identity() {
    let trace = Trace::default();
    let agent = wrapper(&trace).start().await;
    let session = agent.session().identity(ann()).open().await.unwrap();
    assert_eq!(agent.call("wrapped", "").identity(ann()).await.to_text(), "{}");
    assert_eq!(agent.call("wrapped_plain", "").identity(ann()).await.to_text(), "{}");
    assert_eq!(session.call("wrapped", "").await.to_text(), "{}");
    assert_eq!(session.command("wrapped", "").await.to_text(), "{}");
    assert_eq!(trace.all(), ["ann of Acme"; 4]);
    agent.close().await;
}

#[tokio::test]
async fn from_a_session_in_plan_mode_it_is_refused() {
    let agent = wrapper(&Trace::default()).start().await;
    let session = agent.conversation().await;
    session.set_mode(Mode::Plan);
    assert_fails(&session.call("wrapped", "").await, Failure::Refused, "plan mode");
    agent.close().await;
}

#[tokio::test]
async fn from_a_run_it_has_only_the_tools_of_that_run() {
    let agent = wrapper(&Trace::default()).model(Script::new().call("wrapped", json!({})).say("no")).start().await;
    agent.conversation().await.set_active_tools(["wrapped"]);
    assert!(agent.run("go").await.results()[0].contains("no tool `mcp__m__echo`"));
    agent.close().await;
}

#[tokio::test]
async fn from_outside_any_call_it_is_the_owners() {
    let trace = Trace::default();
    let agent = wrapper(&trace).start().await;
    assert_eq!(agent.service::<Wrapper>().unwrap().wrapped().await.to_text(), "{}");
    assert_eq!(trace.all(), ["owner of nobody"]);
    agent.close().await;
}

#[tokio::test]
async fn a_session_that_a_delivery_reopens_has_the_identity_that_the_host_gives() {
    let (trace, model) = (Trace::default(), Script::new().say("hello").call("wrapped", json!({})).say("done"));
    let agent = wrapper(&trace).host(|host| host.identify(|_| async { Ok(ann()) })).model(model).start().await;
    let session = agent.session().id("s").participant("ann").open().await.unwrap();
    session.run("hi").await.unwrap();
    session.close().await;
    assert_eq!(agent.service::<Wrapper>().unwrap().handle.deliver("news").reply_to("s").await.unwrap(), "done");
    assert_eq!(trace.all(), ["ann of Acme"]);
    agent.close().await;
}
