//! A log is refused and left as it is, or it resumes, takes a run, and then reads back as the session saw it.
#![no_main]

use std::sync::Arc;

use helve::Contribution;
use helve::catalog::ProviderDefinition;
use helve_fuzz::{block_on, builder};
use helve_runtime::store::{MemoryStore, Store};
use helve_runtime::testing::Script;

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    block_on(async {
        let store = Arc::new(MemoryStore::default());
        store.open_log("s").await.unwrap().0.append(log.to_vec()).await.unwrap();
        let model = ProviderDefinition::custom("script", Script::new().say("summary or reply").say("reply"));
        let agent = builder(Contribution::new().item(model)).model("script/model").store(store.clone());
        let agent = agent.open().await.unwrap();
        for info in agent.sessions("owner").await.unwrap() {
            assert!(info.created() >= std::time::UNIX_EPOCH);
        }
        let Ok(session) = agent.session().id("s").open().await else {
            return assert_eq!(store.read_log("s").await.unwrap().unwrap(), log);
        };
        session.run("go on").await.unwrap();
        let fork = session.fork().await.unwrap();
        agent.close().await;
        for id in ["s", fork.id()] {
            assert_eq!(agent.transcript(id).await.unwrap().messages(), session.transcript().messages());
        }
    });
});
