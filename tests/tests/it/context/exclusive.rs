//! One call of an instance's exclusive tools at a time.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use futures_util::future::join_all;
use helve::prelude::*;
use helve_runtime::Host;
use helve_runtime::testing::json;

/// Keeps a count that only one may touch at a time.
#[extension]
#[derive(Default)]
struct Till {
    is_in_use: AtomicBool,
    count: AtomicU32,
}

#[extension]
impl Till {
    #[create]
    fn new() -> Self {
        Self::default()
    }

    /// Counts, and gives way to others in the middle.
    #[tool(exclusive, concurrent)]
    async fn count_async(&self) {
        assert!(!self.is_in_use.swap(true, Ordering::SeqCst), "two at once");
        for _ in 0..3 {
            tokio::task::yield_now().await;
        }
        self.count.fetch_add(1, Ordering::SeqCst);
        self.is_in_use.store(false, Ordering::SeqCst);
    }

    /// The same on a thread.
    #[tool(exclusive)]
    fn count_plain(&self) {
        assert!(!self.is_in_use.swap(true, Ordering::SeqCst), "two at once");
        std::thread::yield_now();
        self.count.fetch_add(1, Ordering::SeqCst);
        self.is_in_use.store(false, Ordering::SeqCst);
    }

    /// Makes several exclusive calls at once.
    #[tool(exclusive)]
    async fn count_nested(&self, call: &Call) -> Output {
        let outputs = join_all((0..4).map(|_| call.call_tool("count_async", json!({})))).await;
        outputs.into_iter().find(Output::is_error).unwrap_or_default()
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn calls_from_sessions_agents_and_tools_never_overlap_on_a_shared_instance() {
    let host = Host::builder().instance(Till::default()).build().unwrap();
    let agents = [host.agent().open().await.unwrap(), host.agent().open().await.unwrap()];
    let calls = (0..120).map(|number| {
        let (agent, tool) = (agents[number % 2].clone(), ["count_async", "count_plain", "count_nested"][number % 3]);
        tokio::spawn(async move {
            if number % 5 == 0 {
                agent.session().open().await.unwrap().call(tool, "").await
            } else {
                agent.call(tool, "").await
            }
        })
    });
    for output in join_all(calls).await {
        let output = output.unwrap();
        assert!(!output.is_error(), "{}", output.to_text());
    }
    assert_eq!(agents[0].service::<Till>().unwrap().count.load(Ordering::SeqCst), 40 + 40 + 40 * 4);
}
