//! Agents that share a store are kept apart by namespaces.

use std::sync::Arc;

use helve::Failure;
use helve_runtime::store::{FileStore, MemoryStore, Store};
use helve_runtime::testing::json;
use helve_runtime::{Agent, Answer, ErrorKind, Host, Reason};

use super::shop::{Shop, defer};
use crate::workshop::assert_fails;

async fn assert_kept_apart(one: &Agent, other: &Agent) {
    let session = one.session().id("s").open().await.unwrap();
    let id = defer(one, &session, "refund", json!({})).await;
    one.call("discount", "").participant("ann").approver(Answer::Always).await;

    assert!(other.approvals("owner").await.unwrap().is_empty());
    assert_eq!(other.approve(&id, "owner").await.unwrap_err().reason(), Some(Reason::NotFound));
    assert!(other.sessions("owner").await.unwrap().is_empty());
    other.session().id("s").open().await.unwrap().close().await;
    assert_fails(&other.call("discount", "").participant("ann").await, Failure::Refused, "nobody to ask");

    assert_eq!(one.sessions("owner").await.unwrap()[0].id(), "s");
    assert!(!one.call("discount", "").participant("ann").await.is_error());
    assert!(!one.approve(&id, "owner").await.unwrap().is_error());
}

#[tokio::test]
async fn sessions_approvals_and_grants_stay_in_their_namespace() {
    for names in [[Some("a"), Some("b")], [Some("a"), None], [None, Some("a")], [Some("a"), Some("a-b")]] {
        let folder = tempfile::tempdir().unwrap();
        let stores: [Arc<dyn Store>; 2] = [Arc::new(MemoryStore::default()), Arc::new(FileStore::new(folder.path()))];
        for store in stores {
            let host = Host::builder().extension::<Shop>().store(store).build().unwrap();
            let [one, other] = names.map(|name| name.map_or(host.agent(), |name| host.agent().namespace(name)));
            assert_kept_apart(&one.open().await.unwrap(), &other.open().await.unwrap()).await;
        }
    }
}

#[tokio::test]
async fn no_session_id_reaches_into_a_namespace() {
    let store = MemoryStore::default();
    let host = Host::builder().extension::<Shop>().store(Arc::new(store.clone())).build().unwrap();
    let session = host.agent().namespace("a").open().await.unwrap().session().id("s").open().await.unwrap();
    session.set_name("private");
    session.close().await;
    let (stranger, id) = (host.agent().open().await.unwrap(), store.logs().await.unwrap().remove(0));
    assert!(stranger.session().id(&id).open().await.is_err());
    assert_eq!(stranger.transcript(&id).await.unwrap_err().reason(), Some(Reason::NotFound));
}

#[tokio::test]
async fn a_name_that_could_be_mistaken_for_another_is_refused() {
    let host = Host::builder().no_extensions().build().unwrap();
    for name in ["", "Shop", "a/b", "a.b", &"a".repeat(33)] {
        assert_eq!(host.agent().namespace(name).open().await.unwrap_err().kind(), ErrorKind::Configuration);
    }
}
