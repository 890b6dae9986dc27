//! Many calls, and a store that fills up.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use helve::prelude::*;
use helve::{BoxFuture, Failure};
use helve_runtime::ErrorKind;
use helve_runtime::store::{Journal, MemoryStore, Store};
use helve_runtime::testing::{Script, TestAgent, json};

use crate::workshop::{Trace, eventually, workshop};

/// Behaves in every way that a tool can.
#[extension]
struct Moody(#[allow(dead_code, reason = "its count is that of the instances")] Arc<AtomicUsize>);

#[extension]
impl Moody {
    #[create]
    async fn new(cx: Context) -> Result<Self> {
        Ok(Self(Arc::clone(&*cx.resource()?)))
    }

    /// Answers.
    #[tool(read_only)]
    async fn quick(&self, n: u32) -> u32 {
        tokio::task::yield_now().await;
        n
    }

    /// Answers on the blocking pool.
    #[tool(read_only)]
    fn plain(&self, n: u32) -> u32 {
        n
    }

    /// Panics, without the noise of the panic hook.
    #[tool(read_only)]
    async fn fall(&self, _n: u32) {
        std::panic::resume_unwind(Box::new("down"));
    }

    /// Never answers, and has all the time it wants.
    #[tool(read_only, timeout = "1d")]
    async fn hang(&self, _n: u32) {
        std::future::pending::<()>().await;
    }

    /// Never answers, and soon times out.
    #[tool(read_only, timeout = "1ms")]
    async fn stall(&self, _n: u32) {
        std::future::pending::<()>().await;
    }
}

async fn mixed_call(agent: &TestAgent, n: u32, kind: u32) {
    let call = |tool| agent.call(tool, json!({"n": n}));
    match kind {
        0 => agent.reload(Some("moody")).await.unwrap(),
        1..100 => assert_eq!(call("fall").await.failure(), Some(Failure::Panicked)),
        100..200 => assert_eq!(call("stall").isolated().await.failure(), Some(Failure::TimedOut)),
        200..300 => assert!(futures_util::FutureExt::now_or_never(call("hang").isolated().into_future()).is_none()),
        300..400 => assert_eq!(agent.call("quick", "{\"n\":").await.failure(), Some(Failure::BadArguments)),
        400..500 => assert_eq!(call("plain").await.to_text(), n.to_string()),
        _ => assert_eq!(call("quick").await.to_text(), n.to_string()),
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_hundred_thousand_mixed_calls_each_get_their_result_and_leave_nothing() {
    // How many threads start depends on the machine, and glibc would give each a heap and a cache of its own.
    if !crate::disk::alone(&[("MALLOC_ARENA_MAX", "1"), ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")]) {
        return;
    }
    let instances = Arc::new(AtomicUsize::new(0));
    let agent = TestAgent::builder().extension::<Moody>().host(|host| host.resource(instances.clone())).start().await;
    let held = || {
        let tasks = tokio::runtime::Handle::current().metrics().num_alive_tasks();
        [tasks, std::fs::read_dir("/proc/self/fd").unwrap().count(), Arc::strong_count(&instances)]
    };
    let resident_kib = || -> usize {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let (before, mut random, mut memory) = (held(), fastrand::Rng::with_seed(11), Vec::new());
    let all: usize = std::env::var("MIXED_CALLS").map_or(100_000, |calls| calls.parse().unwrap());
    for _ in 0..all / 10_000 {
        let calls: Vec<_> = (0..10_000).map(|n| (n, random.u32(..1000))).collect();
        let calls = futures_util::stream::iter(calls).map(|(n, kind)| mixed_call(&agent, n, kind));
        assert_eq!(calls.buffer_unordered(64).count().await, 10_000);
        eventually(|| held().iter().zip(before).all(|(now, before)| *now <= before)).await;
        memory.push(resident_kib());
    }
    // Leaking even one small allocation for each call would add more than this.
    let (early, last) = (memory[2], memory[memory.len() - 1]);
    println!("{early} KiB after 30000 calls, and {last} KiB after {all}");
    assert!(last < early + 3000, "{memory:?}");
}

/// Takes so many more appends, and then has no room.
struct Filling<T>(T, Arc<AtomicUsize>);

impl Journal for Filling<Box<dyn Journal>> {
    fn append(&mut self, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>> {
        match self.1.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |room| room.checked_sub(1)) {
            Ok(_) => self.0.append(bytes),
            Err(_) => Box::pin(async { Err(io::ErrorKind::StorageFull.into()) }),
        }
    }

    fn set_aside(&mut self, from: u64) -> BoxFuture<'_, io::Result<()>> {
        self.0.set_aside(from)
    }
}

macro_rules! unchanged {
    ($($method:ident($($name:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $method<'a>(&'a self, $($name: $type),*) -> BoxFuture<'a, io::Result<$result>> {
            self.0.$method($($name),*)
        }
    )*};
}

impl Store for Filling<MemoryStore> {
    fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<(Box<dyn Journal>, Vec<u8>)>> {
        Box::pin(async {
            let (journal, log) = self.0.open_log(id).await?;
            Ok((Box::new(Filling(journal, self.1.clone())) as Box<dyn Journal>, log))
        })
    }

    unchanged! {
        read_log(id: &'a str) -> Option<Vec<u8>>;
        logs() -> Vec<String>;
        delete_log(id: &'a str) -> ();
        put(key: &'a str, bytes: Vec<u8>) -> ();
        get(key: &'a str) -> Option<Vec<u8>>;
        keys(prefix: &'a str) -> Vec<String>;
        claim(from: &'a str, to: &'a str) -> bool;
        remove(key: &'a str) -> ();
    }
}

#[tokio::test]
async fn a_full_store_stops_the_run_before_an_unlogged_call_and_loses_nothing() {
    let mut failures = 0;
    for appends in 0..7 {
        let (trace, room) = (Trace::default(), Arc::new(AtomicUsize::new(usize::MAX)));
        let store = Arc::new(Filling(MemoryStore::default(), room.clone()));
        let save = |name| ("save", json!({"name": name}));
        let model = Script::new().calls([save("a"), save("b")]).say("done");
        let agent = workshop(&trace).host(|host| host.store(store)).model(model).start().await;
        let session = agent.conversation().await;
        room.store(appends, Ordering::SeqCst);
        if let Err(error) = tokio::time::timeout(Duration::from_secs(60), session.run("go")).await.unwrap() {
            assert_eq!(error.kind(), ErrorKind::Storage, "{error}");
            failures += 1;
        }
        let stored = agent.transcript(session.id()).await.unwrap();
        let logged = stored.messages().iter().flat_map(|message| message.calls()).count();
        let answered = stored.messages().iter().filter(|message| message.role() == helve::model::Role::Tool).count();
        assert!(trace.all().len() <= logged.min(answered + 1), "{appends} appends: {:?}", trace.all());
        room.store(usize::MAX, Ordering::SeqCst);
        session.close().await;
        assert_eq!(agent.transcript(session.id()).await.unwrap().messages(), session.transcript().messages());
    }
    assert!((4..7).contains(&failures), "{failures}");
}
