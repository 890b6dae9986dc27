//! The contract of `Store`, which both of ours keep.

use std::io::ErrorKind;
use std::sync::Arc;

use helve_runtime::store::{FileStore, MemoryStore, Store};

fn both() -> (tempfile::TempDir, [Arc<dyn Store>; 2]) {
    let folder = tempfile::tempdir().unwrap();
    let files = FileStore::new(folder.path().join("agent"));
    (folder, [Arc::new(files), Arc::new(MemoryStore::default())])
}

#[tokio::test]
async fn a_log_has_one_writer_and_any_number_of_readers() {
    let (_folder, stores) = both();
    for store in stores {
        let (mut journal, held) = store.open_log("a.b").await.unwrap();
        assert_eq!(held, b"");
        journal.append(b"one\n".into()).await.unwrap();
        assert_eq!(store.open_log("a.b").await.err().unwrap().kind(), ErrorKind::WouldBlock);
        assert_eq!(store.delete_log("a.b").await.unwrap_err().kind(), ErrorKind::WouldBlock);
        assert_eq!(store.read_log("a.b").await.unwrap().unwrap(), b"one\n");
        drop(journal);
        assert_eq!(store.open_log("a.b").await.unwrap().1, b"one\n");
        assert_eq!(store.logs().await.unwrap(), ["a.b"]);
    }
}

#[tokio::test]
async fn a_torn_tail_is_kept_beside_its_log_until_that_is_deleted() {
    let (folder, [store, _]) = both();
    let sessions = folder.path().join("agent/sessions");
    let (mut journal, _) = store.open_log("s").await.unwrap();
    journal.append(b"whole\ntor".into()).await.unwrap();
    journal.set_aside(6).await.unwrap();
    journal.append(b"next\n".into()).await.unwrap();
    assert_eq!(std::fs::read(sessions.join("s.jsonl")).unwrap(), b"whole\nnext\n");
    assert_eq!(std::fs::read(sessions.join("s.torn")).unwrap(), b"tor\n");
    drop(journal);
    store.delete_log("s").await.unwrap();
    assert!(!sessions.join("s.jsonl").exists() && !sessions.join("s.torn").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn of_many_claims_one_wins() {
    let (_folder, stores) = both();
    for store in stores {
        store.put("approvals/a.json", b"call".into()).await.unwrap();
        let mut claims = tokio::task::JoinSet::new();
        for n in 0..32 {
            let store = store.clone();
            claims.spawn(async move { store.claim("approvals/a.json", &format!("taken/{n}")).await.unwrap() });
        }
        assert_eq!(claims.join_all().await.into_iter().filter(|won| *won).count(), 1);
        assert_eq!(store.keys("").await.unwrap().len(), 1);
    }
}

#[tokio::test]
async fn reading_creates_nothing_and_bad_names_are_refused() {
    let (folder, stores) = both();
    for store in stores {
        assert!(store.logs().await.unwrap().is_empty() && store.keys("approvals/").await.unwrap().is_empty());
        assert_eq!((store.read_log("s").await.unwrap(), store.get("a/b").await.unwrap()), (None, None));
        assert!(!store.claim("a/b", "c/d").await.unwrap());
        store.remove("a/b").await.and(store.delete_log("s").await).unwrap();
        for name in ["", "../x", "/x", "a//b", ".hidden", "a\\b", &"x".repeat(200)] {
            assert_eq!(store.put(name, vec![]).await.unwrap_err().kind(), ErrorKind::InvalidInput);
            assert_eq!(store.open_log(name).await.err().unwrap().kind(), ErrorKind::InvalidInput);
        }
        assert!(store.keys("../").await.unwrap().is_empty());
    }
    assert!(!folder.path().join("agent").exists());
}

#[cfg(unix)]
#[tokio::test]
async fn files_are_private_to_the_user() {
    use std::os::unix::fs::PermissionsExt;

    let (folder, [store, _]) = both();
    store.open_log("s").await.unwrap();
    store.put("approvals/a.json", vec![]).await.unwrap();
    for path in ["", "sessions", "sessions/s.jsonl", "approvals", "approvals/a.json"] {
        assert_eq!(
            folder.path().join("agent").join(path).metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path}"
        );
    }
}

#[tokio::test]
async fn the_two_stores_agree_on_any_sequence() {
    let (_folder, stores) = both();
    let mut histories = Vec::new();
    for store in stores {
        let (mut random, mut history) = (fastrand::Rng::with_seed(11), Vec::new());
        for step in 0..300_u32 {
            let [key, other] = [(); 2].map(|()| random.choice(["a/1", "a/2", "a/b/1", "ab/1", "c"]).unwrap());
            let prefix = random.choice(["a", "a/", "a/b", "a/1", "c"]).unwrap();
            let (id, bytes) = (random.choice(["s", "s.1"]).unwrap(), step.to_string().into_bytes());
            history.push(match random.u8(..9) {
                0 | 1 => format!("{:?}", store.put(key, bytes).await.unwrap()),
                2 => format!("{:?}", store.claim(key, other).await.unwrap()),
                3 => format!("{:?}", store.remove(key).await.unwrap()),
                4 => format!("{:?} {:?}", store.keys(prefix).await.unwrap(), store.get(key).await.unwrap()),
                5 => format!("{:?}", store.open_log(id).await.unwrap().0.append(bytes).await.unwrap()),
                6 => format!("{:?}", store.open_log(id).await.unwrap().0.set_aside(random.u64(..9)).await.unwrap()),
                7 if step % 3 == 0 => format!("{:?}", store.delete_log(id).await.unwrap()),
                _ => format!("{:?} {:?}", store.logs().await.unwrap(), store.read_log(id).await.unwrap()),
            });
        }
        histories.push(history);
    }
    assert_eq!(histories[0], histories[1]);
}

#[tokio::test]
async fn a_part_of_a_log_is_as_long_as_was_asked_or_ends_with_the_log() {
    let (_folder, stores) = both();
    for store in stores {
        assert_eq!(store.read_log_part("s", 0, 4).await.unwrap(), None);
        store.open_log("s").await.unwrap().0.append(b"0123456789".into()).await.unwrap();
        for (from, part) in [(0, "0123"), (8, "89"), (10, ""), (99, "")] {
            assert_eq!(store.read_log_part("s", from, 4).await.unwrap().unwrap(), part.as_bytes());
        }
    }
}
