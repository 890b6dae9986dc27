//! What an agent still does while it closes, and what it refuses afterwards.

use helve::events::SessionEnd;
use helve::prelude::*;
use helve_runtime::testing::{TestAgent, TestAgentBuilder};
use helve_runtime::{ErrorKind, Reason};
use tokio::sync::Notify;

use crate::workshop::Trace;

/// Notes each step of its life. A session's end waits to be let through.
#[extension]
struct Porter {
    trace: Trace,
    door: Notify,
}

#[extension]
impl Porter {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        Ok(Self { trace: Trace::clone(&*cx.resource()?), door: Notify::new() })
    }

    #[start]
    async fn start(&self) {
        self.trace.add("start");
    }

    /// Answers.
    #[tool(read_only)]
    async fn knock(&self) -> &'static str {
        "here"
    }

    #[hook]
    async fn see_off(&self, _: &SessionEnd) {
        self.trace.add("session ends");
        self.door.notified().await;
    }

    #[stop]
    async fn stop(&self) {
        self.trace.add("stop");
    }
}

fn porter(trace: &Trace) -> TestAgentBuilder {
    TestAgent::builder().extension::<Porter>().host(|host| host.resource(trace.clone()))
}

#[tokio::test]
async fn a_reload_after_closing_is_refused_and_brings_nothing_back() {
    let trace = Trace::default();
    let agent = porter(&trace).start().await;
    agent.close().await;
    for extension in [None, Some("porter")] {
        let error = agent.reload(extension).await.unwrap_err();
        assert_eq!((error.kind(), error.reason()), (ErrorKind::Refused, Some(Reason::Closed)));
    }
    assert!(agent.service::<Porter>().is_none());
    assert_eq!(trace.all(), ["start", "stop"]);
}

#[tokio::test]
async fn the_hosts_own_tools_go_with_the_hooks_that_guard_them() {
    let tool = ToolDefinition::new("own", "The host's.", |_: Args, _| async { Ok("ran") });
    let agent = porter(&Trace::default()).host(|host| host.contribute(Contribution::new().tool(tool))).start().await;
    assert_eq!(agent.call("own", "{}").await.to_text(), "ran");
    agent.close().await;
    assert!(agent.call("own", "{}").await.is_error());
}

#[tokio::test]
async fn while_sessions_end_tools_still_work_and_reloads_are_refused() {
    let trace = Trace::default();
    let agent = porter(&trace).start().await;
    let _session = agent.conversation().await;
    tokio::join!(agent.close(), async {
        trace.until("session ends").await;
        assert_eq!(agent.call("knock", "{}").await.to_text(), "here");
        assert_eq!(agent.reload(None).await.unwrap_err().reason(), Some(Reason::Closed));
        agent.service::<Porter>().unwrap().door.notify_one();
    });
    assert_eq!(trace.all(), ["start", "session ends", "stop"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn reloads_that_race_closing_leave_no_instance_running() {
    for _ in 0..20 {
        let trace = Trace::default();
        let agent = porter(&trace).start().await;
        let reloading = helve_runtime::Agent::clone(&agent);
        let reloads = tokio::spawn(async move { while reloading.reload(None).await.is_ok() {} });
        tokio::task::yield_now().await;
        agent.close().await;
        reloads.await.unwrap();
        let count = |step: &str| trace.all().iter().filter(|seen| *seen == step).count();
        assert_eq!(count("start"), count("stop"));
    }
}
