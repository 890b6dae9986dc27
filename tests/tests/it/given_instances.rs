//! The life of an instance that the host gives to its agents.

use std::sync::atomic::{AtomicUsize, Ordering};

use helve::prelude::*;
use helve_runtime::testing::json;
use helve_runtime::{Host, Purpose};

use crate::disk::put;
use crate::workshop::Trace;

/// Notes its starts and stops.
#[extension]
struct Boiler {
    trace: Trace,
    contributions: AtomicUsize,
}

#[extension]
impl Boiler {
    #[create]
    fn new(_: Context) -> Result<Self> {
        Err("the host gives it".into())
    }

    #[start]
    async fn light(&self) {
        tokio::task::yield_now().await;
        self.trace.add("start");
    }

    #[contribute]
    fn parts(&self) -> Contribution {
        let number = self.contributions.fetch_add(1, Ordering::Relaxed) + 1;
        Contribution::new().tool(ToolDefinition::new("gauge", "Counts.", move |_: Args, _| async move { Ok(number) }))
    }

    #[stop]
    async fn douse(&self) {
        self.trace.add("stop");
    }
}

fn host(trace: &Trace) -> Host {
    Host::builder().instance(Boiler { trace: trace.clone(), contributions: AtomicUsize::new(0) }).build().unwrap()
}

#[tokio::test]
async fn it_stays_running_through_reloads_and_stops_once() {
    let trace = Trace::default();
    let agent = host(&trace).agent().open().await.unwrap();
    agent.reload(None).await.unwrap();
    agent.reload(Some("boiler")).await.unwrap();
    agent.close().await;
    assert_eq!(trace.all(), ["start", "stop"]);
}

#[tokio::test]
async fn a_reload_asks_it_for_its_contribution_again() {
    let agent = host(&Trace::default()).agent().open().await.unwrap();
    agent.reload(None).await.unwrap();
    assert_eq!(agent.call("gauge", json!({})).await.to_text(), "2");
}

#[tokio::test(flavor = "multi_thread")]
async fn it_runs_from_the_first_agents_opening_to_the_last_ones_closing() {
    let trace = Trace::default();
    let host = host(&trace);
    let opening = [tokio::spawn(host.agent().open()), tokio::spawn(host.agent().open())];
    let mut agents = Vec::new();
    for agent in opening {
        agents.push(agent.await.unwrap().unwrap());
    }
    agents[0].reload(None).await.unwrap();
    agents[0].close().await;
    host.agent().purpose(Purpose::Listing).open().await.unwrap().close().await;
    assert_eq!(trace.all(), ["start"]);
    agents[1].close().await;
    assert_eq!(trace.all(), ["start", "stop"]);
}

#[tokio::test]
async fn switching_it_off_stops_it_and_switching_it_on_starts_it_again() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let agent = host(&trace).agent().folder(folder.path()).purpose(Purpose::Single).open().await.unwrap();
    put(&folder, "capabilities.json", r#"{"default": "off"}"#);
    agent.reload(None).await.unwrap();
    trace.until("stop").await;
    put(&folder, "capabilities.json", "{}");
    agent.reload(None).await.unwrap();
    assert_eq!(trace.all(), ["start", "stop", "start"]);
}
