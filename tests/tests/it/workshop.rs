//! Tools and hosts that the tests of the pipeline and of sessions share.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use helve::prelude::*;
use helve::{BoxFuture, Failure, Question};
use helve_runtime::testing::{TestAgent, TestAgentBuilder};
use helve_runtime::{Answer, ApprovalRequest, Approver, UserInterface};

/// What has happened, in order.
#[derive(Clone, Default)]
pub struct Trace(Arc<Mutex<Vec<String>>>);

impl Trace {
    pub fn add(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    pub fn all(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub async fn until(&self, line: &str) {
        eventually(|| self.all().iter().any(|seen| seen == line)).await;
    }
}

pub async fn eventually(mut holds: impl FnMut() -> bool) {
    eventually_async("the condition", async || holds()).await;
}

pub async fn eventually_async(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..6000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never happened: {what}");
}

/// Moves tokio's clock on at once. A test of a time limit sets a long one, waits until the work has begun, and then
/// calls this, so that no short limit races the machine. It needs a runtime of one thread.
pub async fn skip_time(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

#[track_caller]
pub fn assert_fails(output: &Output, failure: Failure, says: &str) {
    assert_eq!(output.failure(), Some(failure), "{}", output.to_text());
    assert!(output.to_text().contains(says), "{}", output.to_text());
}

struct Noted(Trace, &'static str);

impl Drop for Noted {
    fn drop(&mut self) {
        self.0.add(self.1);
    }
}

/// Tools of every temperament.
#[extension]
pub struct Workshop {
    trace: Trace,
    meeting: tokio::sync::Barrier,
}

#[extension]
impl Workshop {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        Ok(Self { trace: Trace::clone(&*cx.resource()?), meeting: tokio::sync::Barrier::new(2) })
    }

    /// Gives its text back.
    #[tool(read_only, label = "Looking at {text}", snippet = "looks", guidelines = ["Look before you save."])]
    async fn look(&self, text: String) -> String {
        text
    }

    /// Changes something, without approval.
    #[tool]
    async fn save(&self, name: &str) {
        self.trace.add(format!("save {name}"));
    }

    /// Needs approval.
    #[tool(approval(preview = "Erase {name}", filter = judge))]
    async fn erase(&self, name: &str) -> String {
        self.trace.add(format!("erase {name}"));
        format!("erased {name}")
    }

    fn judge(&self, args: &Args) -> Decision {
        match args["name"].as_str() {
            Some("scratch") => Decision::Run,
            Some("vital") => Decision::Block("that one is vital".into()),
            Some("odd") => panic!("no idea"),
            _ => Decision::Ask,
        }
    }

    /// Needs the owner's approval.
    #[tool(approval(approver = "owner"))]
    async fn pay(&self) {
        self.trace.add("pay");
    }

    /// Stays pending for a moment only.
    #[tool(approval(expires = "1ms"))]
    async fn hurry(&self) {
        self.trace.add("hurry");
    }

    /// Asks by itself.
    #[tool(self_asking)]
    async fn consult(&self, call: &Call) -> String {
        format!("{} {:?}", call.ui().is_present(), call.ui().input("Well?").await)
    }

    /// Returns only once another call is here too.
    #[tool(read_only, concurrent)]
    async fn meet(&self, name: String) -> String {
        self.meeting.wait().await;
        self.trace.add("met");
        name
    }

    /// Panics.
    #[tool(read_only)]
    async fn explode(&self) {
        panic!("boom");
    }

    /// Never returns.
    #[tool(read_only)]
    async fn hang(&self, call: &Call) {
        let _noted = Noted(self.trace.clone(), "hang dropped");
        call.progress("hanging");
        self.trace.add("hang");
        std::future::pending::<()>().await;
    }

    /// Keeps its thread until a while after it is told to stop.
    #[tool(read_only, timeout = "1m")]
    fn dawdle(&self, call: &Call) {
        self.trace.add("dawdle");
        while !call.is_cancelled() {
            std::thread::sleep(Duration::from_millis(5));
        }
        std::thread::sleep(Duration::from_millis(100));
        self.trace.add("dawdle returned");
    }

    /// Returns a lot.
    #[tool(read_only)]
    async fn flood(&self, start: &str, piece: &str, times: usize) -> String {
        format!("{start}{}", piece.repeat(times))
    }
}

/// Has `dawdle` time out, once it has begun.
pub async fn outlast_dawdle(trace: &Trace) {
    trace.until("dawdle").await;
    skip_time(Duration::from_secs(61)).await;
}

pub fn workshop(trace: &Trace) -> TestAgentBuilder {
    TestAgent::builder().extension::<Workshop>().host(|host| host.resource(trace.clone()))
}

/// Gives one answer, and notes each question.
pub struct Asked(pub Trace, pub Answer);

impl Approver for Asked {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, Result<Answer>> {
        self.0.add(format!("asked {}", request.preview()));
        Box::pin(async { Ok(self.1) })
    }
}

/// A person who takes this long to say yes.
pub struct Slow(pub Duration);

impl UserInterface for Slow {
    fn ask(&self, _: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async {
            tokio::time::sleep(self.0).await;
            Some("yes".into())
        })
    }

    fn notify(&self, _: &str) {}
}
