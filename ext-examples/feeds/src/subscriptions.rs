//! Who follows which feed, what they have seen and what they are yet to be told, in files that processes share.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use helve::{Error, LockedFolder, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::feed::Item;
use crate::outbox::{News, Outbox};

// Each is both a file's name, before `.json`, and the key of the list in it.
const SUBSCRIPTIONS: &str = "subscriptions";
const OUTBOX: &str = "outbox";
const VERSION: u32 = 1;

/// Items that have left a feed can come back, so this many of them are remembered.
const REMEMBERED: usize = 1000;

/// A feed, and the session that its news goes to unless that is the channel.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Target {
    pub url: String,
    pub session: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
struct Subscription {
    #[serde(flatten)]
    target: Target,
    /// The keys of items, those last in the feed first.
    seen: Vec<String>,
}

#[derive(Clone)]
struct Stored {
    subscriptions: Vec<Subscription>,
    outbox: Outbox,
}

impl Stored {
    fn find(&mut self, target: &Target) -> Option<&mut Subscription> {
        self.subscriptions.iter_mut().find(|subscription| subscription.target == *target)
    }
}

/// News, and the sole right to deliver it. The right is a lock, which the system frees if the process dies.
pub struct Claim {
    news: News,
    _lock: File,
}

impl Claim {
    pub fn news(&self) -> &News {
        &self.news
    }
}

pub struct Subscriptions {
    folder: PathBuf,
}

impl Subscriptions {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub async fn targets(&self) -> Result<Vec<Target>> {
        let folder = self.folder.clone();
        let all: Vec<Subscription> = spawn_blocking(move || load(&folder, SUBSCRIPTIONS)).await??;
        Ok(all.into_iter().map(|subscription| subscription.target).collect())
    }

    /// Subscribes to what comes after the present items, and says whether the subscription is new.
    pub async fn add(&self, target: Target, present: Vec<Item>) -> Result<bool> {
        self.change(|stored| {
            let is_new = stored.find(&target).is_none();
            if is_new {
                let seen = present.into_iter().map(|item| item.key).collect();
                stored.subscriptions.push(Subscription { target, seen });
            }
            Ok(is_new)
        })
        .await
    }

    pub async fn remove(&self, target: Target) -> Result<()> {
        self.change(move |stored| {
            stored.find(&target).ok_or("there is no such subscription; check `url` and `here`")?;
            stored.subscriptions.retain(|other| other.target != target);
            stored.outbox.discard(&target);
            Ok(())
        })
        .await
    }

    /// Marks the items as seen, and puts those that weren't before in the outbox.
    pub async fn record(&self, target: Target, mut items: Vec<Item>) -> Result<()> {
        self.change(move |stored| {
            let Some(Subscription { seen, .. }) = stored.find(&target) else { return Ok(()) };
            let mut present = HashSet::new();
            items.retain(|item| present.insert(item.key.clone()));
            let gone = seen.iter().filter(|key| !present.contains(*key)).take(REMEMBERED);
            let now = items.iter().map(|item| &item.key).chain(gone).cloned().collect();
            let before: HashSet<_> = std::mem::replace(seen, now).into_iter().collect();
            items.retain(|item| !before.contains(&item.key));
            stored.outbox.add(&target, &items)
        })
        .await
    }

    /// The news that waits, unless someone else is delivering. It stays in the outbox until it is `delivered`.
    pub async fn claim(&self, target: Target) -> Result<Option<Claim>> {
        let folder = self.folder.clone();
        spawn_blocking(move || {
            let Some(lock) = try_lock(&folder.join("deliver.lock"))? else { return Ok(None) };
            let outbox: Outbox = load(&folder, OUTBOX)?;
            Ok(outbox.get(&target).map(|news| Claim { news: news.clone(), _lock: lock }))
        })
        .await?
    }

    pub async fn delivered(&self, claim: Claim) -> Result<()> {
        // Handed back, so that its lock is held until the outbox is written.
        let subtract = move |stored: &mut Stored| {
            stored.outbox.subtract(&claim.news);
            Ok(claim)
        };
        self.change(subtract).await.map(drop)
    }

    /// Waiting for the lock blocks, so this leaves the async threads.
    async fn change<T: Send + 'static>(
        &self,
        edit: impl FnOnce(&mut Stored) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let folder = self.folder.clone();
        spawn_blocking(move || rewrite(&folder, edit)).await?
    }
}

fn rewrite<T>(folder: &Path, edit: impl FnOnce(&mut Stored) -> Result<T>) -> Result<T> {
    let locked = LockedFolder::acquire(folder)?;
    let before = Stored { subscriptions: load(folder, SUBSCRIPTIONS)?, outbox: load(folder, OUTBOX)? };
    let mut after = before.clone();
    let outcome = edit(&mut after)?;
    // The outbox comes first: after a crash between the two, an item is found again instead of lost.
    if after.outbox != before.outbox {
        save(&locked, OUTBOX, &after.outbox)?;
    }
    if after.subscriptions != before.subscriptions {
        save(&locked, SUBSCRIPTIONS, &after.subscriptions)?;
    }
    Ok(outcome)
}

fn load<T: DeserializeOwned + Default>(folder: &Path, name: &str) -> Result<T> {
    let file = folder.join(format!("{name}.json"));
    let list = match fs::read(&file) {
        Ok(bytes) => parse(&bytes, name),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(error.into()),
    };
    list.map_err(|error| Error::msg(format!("can't use {}: {error}", file.display())))
}

fn parse<T: DeserializeOwned>(bytes: &[u8], name: &str) -> Result<T> {
    let mut stored: Value = serde_json::from_slice(bytes)?;
    if stored["version"] != VERSION {
        return Err(Error::msg(format!("it is not version {VERSION}; use a newer program, or move the file away")));
    }
    Ok(serde_json::from_value(stored[name].take())?)
}

fn save(folder: &LockedFolder, name: &str, list: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec_pretty(&json!({ "version": VERSION, name: list }))?;
    Ok(folder.write(format!("{name}.json"), bytes)?)
}

/// Never waits, as the holder may be waiting for a run in which this was called.
fn try_lock(path: &Path) -> Result<Option<File>> {
    let explain = |error| Error::msg(format!("can't lock {}: {error}", path.display()));
    let file = File::options().write(true).create(true).truncate(false).open(path).map_err(explain)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(explain(error)),
    }
}
