//! What the measured programs share.

use std::process::ExitCode;

use cpu_time::ProcessTime;
use helve_runtime::{Agent, Host};

/// A call that every generated library answers, and its result.
pub const TOOL: &str = "tool_7";
pub const ARGUMENTS: &str = r#"{"query":"rust","limit":5,"exact":true}"#;
pub const RESULT: &str = "rust Some(5) true 7";

/// An ordinary agent, which also takes `time-calls` and then prints the CPU nanoseconds of a call.
pub fn agent_main() -> ExitCode {
    if std::env::args().nth(1).as_deref() != Some("time-calls") {
        return helve_runtime::main();
    }
    on_one_thread(async {
        let agent = agent().await;
        assert_eq!(agent.call(TOOL, ARGUMENTS).await.to_text(), RESULT);
        println!("{}", nanoseconds(async || agent.call(TOOL, ARGUMENTS).await).await);
    });
    ExitCode::SUCCESS
}

/// An agent with every linked tool and no folder.
pub async fn agent() -> Agent {
    Host::builder().build().unwrap().agent().user_plugins(false).open().await.unwrap()
}

pub fn on_one_thread<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

/// The CPU time of one call, over enough of them to hide the clock.
pub async fn nanoseconds<T>(mut call: impl AsyncFnMut() -> T) -> f64 {
    const CALLS: u32 = 50_000;
    let start = ProcessTime::now();
    for _ in 0..CALLS {
        std::hint::black_box(call().await);
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
}
