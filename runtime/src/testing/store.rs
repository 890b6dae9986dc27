//! The contract of [`Store`], as a test.

use std::io::{self, ErrorKind};

use futures_util::StreamExt;
use futures_util::future::join_all;
use helve_core::ids;

use crate::store::{Change, Store};

/// Panics unless the store keeps the contract of [`Store`], and says which rule it broke.
///
/// It uses names of its own and removes them afterwards, so the store needn't be empty. It has one handle in one
/// process, so it can't see what a crash or a second machine would.
///
/// ```
/// # #[tokio::main] async fn main() {
/// helve_runtime::testing::assert_store(helve_runtime::store::MemoryStore::default()).await;
/// # }
/// ```
pub async fn assert_store(store: impl Store) {
    let trial = Trial { store: &store, name: format!("trial-{}", ids::random_id(8)) };
    let tried = async {
        trial.one_writer().await?;
        trial.parts().await?;
        trial.listings().await?;
        trial.records().await?;
        trial.claims().await?;
        trial.changes_and_leases().await?;
        trial.clean_up().await
    };
    if let Err(error) = tried.await {
        panic!("the store failed: {error}");
    }
}

struct Trial<'a> {
    store: &'a dyn Store,
    name: String,
}

fn is_busy<T>(result: io::Result<T>) -> bool {
    result.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

impl Trial<'_> {
    fn id(&self, ending: &str) -> String {
        format!("{}.{ending}", self.name)
    }

    fn key(&self, ending: &str) -> String {
        format!("{}/{ending}", self.name)
    }

    async fn one_writer(&self) -> io::Result<()> {
        let (store, id) = (self.store, &self.id("writer"));
        assert_eq!(store.read_log(id).await?, None, "a log that doesn't exist is `None`");
        store.delete_log(id).await?;
        let mut opened = join_all((0..8).map(|_| store.open_log(id))).await;
        let winner = opened.iter().position(Result::is_ok).map(|place| opened.swap_remove(place));
        assert!(opened.into_iter().all(is_busy), "all but one `open_log` must fail with `WouldBlock`");
        let (mut journal, held) = winner.expect("one `open_log` must succeed")?;
        assert_eq!(held, b"", "a new log is empty");
        journal.append(b"one\n".into()).await?;
        journal.append_at(4, b"two\n\0\xff".into()).await?;
        assert_eq!(store.read_log(id).await?.as_deref(), Some(&b"one\ntwo\n\0\xff"[..]), "an open log can be read");
        assert!(is_busy(store.delete_log(id).await), "deleting an open log must fail with `WouldBlock`");
        journal.set_aside(6).await?;
        journal.append(b"!".into()).await?;
        drop(journal);
        let (mut journal, held) = store.open_log(id).await?;
        assert_eq!(held, b"one\ntw!", "a log is cut by `set_aside`, and freed by a drop");
        journal.release().await?;
        drop(journal);
        let (mut journal, _) = store.open_log(id).await?;
        let deleted = journal.delete().await;
        drop(journal);
        match deleted {
            Err(error) if error.kind() == ErrorKind::Unsupported => store.delete_log(id).await?,
            other => other?,
        }
        assert_eq!(store.read_log(id).await?, None, "a deleted log is gone");
        Ok(())
    }

    async fn parts(&self) -> io::Result<()> {
        let id = &self.id("parts");
        let bytes: Vec<u8> = (0..700_000_u32).map(|place| (place % 251) as u8).collect();
        let (mut journal, _) = self.store.open_log(id).await?;
        for piece in [&bytes[..10], &bytes[10..600_000], &bytes[600_000..]] {
            journal.append(piece.to_vec()).await?;
        }
        for (from, length) in [(0, 5), (9, 2), (10, 300_000), (599_999, 200_000), (700_000, 1), (800_000, 1)] {
            let part = self.store.read_log_part(id, from as u64, length).await?.expect("the log exists");
            let rest = bytes.get(from..).unwrap_or_default();
            let is_right = part == rest || Some(&part[..]) == rest.get(..length);
            assert!(is_right, "a part from {from} must be {length} bytes, or all that follow");
        }
        assert_eq!(self.store.read_log_part(&self.id("none"), 0, 1).await?, None, "a missing log has no part");
        Ok(())
    }

    async fn listings(&self) -> io::Result<()> {
        let participant = self.id("user's é");
        let header = format!("{}\n", serde_json::json!({ "participant": participant }));
        // In the order of their bytes, which is not a dictionary's.
        let ids = ["B", "_", "a", "a-b", "a.b"].map(|ending| self.id(ending));
        for id in ids.iter().rev() {
            self.store.open_log(id).await?.0.append(header.clone().into()).await?;
        }
        let all = self.store.logs().await?;
        assert!(all.is_sorted() && ids.iter().all(|id| all.contains(id)), "`logs` has every log, sorted by bytes");
        let mut listed: Vec<String> = Vec::new();
        loop {
            let page = self.store.logs_of(&participant, listed.last().map_or("", String::as_str), 2).await?;
            assert!(page.iter().all(|id| listed.last().is_none_or(|last| id > last)), "a page follows `after`");
            let is_last = page.len() != 2;
            listed.extend(page);
            if is_last {
                break;
            }
        }
        listed.retain(|id| ids.contains(id));
        assert_eq!(listed, ids, "`logs_of` has each of a participant's logs once, sorted");
        self.store.put(&self.key("theirs/1.json"), header.into()).await?;
        let theirs = self.store.keys_of(&participant, &self.key("theirs/")).await?;
        assert_eq!(theirs, [self.key("theirs/1.json")], "`keys_of` has a participant's records");
        Ok(())
    }

    async fn records(&self) -> io::Result<()> {
        let (store, key) = (self.store, &self.key("r/a_b"));
        assert_eq!(store.get(key).await?, None, "a record that doesn't exist is `None`");
        store.remove(key).await?;
        for ending in ["r/axb", "r/a_b", "r/Z", "rs"] {
            store.put(&self.key(ending), b"old".into()).await?;
        }
        store.put(key, b"\0new".into()).await?;
        assert_eq!(store.get(key).await?.as_deref(), Some(&b"\0new"[..]), "`put` replaces a record");
        let listed = store.keys(&self.key("r/")).await?;
        assert_eq!(listed, ["r/Z", "r/a_b", "r/axb"].map(|ending| self.key(ending)), "`keys` are sorted by bytes");
        assert_eq!(store.keys(&self.key("r/a_")).await?, [key.as_str()], "a prefix is plain text");
        store.remove(key).await?;
        assert_eq!(store.get(key).await?, None, "a removed record is gone");
        Ok(())
    }

    async fn claims(&self) -> io::Result<()> {
        let (store, key) = (self.store, &self.key("job"));
        store.put(key, b"call".into()).await?;
        let targets: Vec<String> = (0..16).map(|number| self.key(&format!("taken/{number}"))).collect();
        let won: io::Result<Vec<bool>> =
            join_all(targets.iter().map(|to| store.claim(key, to))).await.into_iter().collect();
        assert_eq!(won?.into_iter().filter(|won| *won).count(), 1, "exactly one `claim` must win");
        let taken = store.keys(&self.key("taken/")).await?;
        assert!(taken.len() == 1 && store.get(key).await?.is_none(), "a `claim` moves its record");
        assert_eq!(store.get(&taken[0]).await?.as_deref(), Some(&b"call"[..]), "a `claim` keeps the bytes");
        Ok(())
    }

    async fn changes_and_leases(&self) -> io::Result<()> {
        if let Some(changes) = self.store.watch() {
            let key = self.key("watched");
            self.store.put(&key, Vec::new()).await?;
            let wanted = [Change::Record(key), Change::Unknown];
            let told = changes.any(|change| std::future::ready(wanted.contains(&change)));
            let told = tokio::time::timeout(std::time::Duration::from_secs(60), told).await;
            assert!(told.unwrap_or(false), "`watch` must tell of a `put`");
        }
        let lease = match self.store.lease(&self.name).await {
            Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(()),
            other => other?,
        };
        assert!(is_busy(self.store.lease(&self.name).await), "a second `lease` must fail with `WouldBlock`");
        drop(lease);
        self.store.lease(&self.name).await.map(drop)
    }

    async fn clean_up(&self) -> io::Result<()> {
        for id in self.store.logs().await?.iter().filter(|id| id.starts_with(&self.name)) {
            self.store.delete_log(id).await?;
        }
        for key in self.store.keys(&self.key("")).await? {
            self.store.remove(&key).await?;
        }
        Ok(())
    }
}
