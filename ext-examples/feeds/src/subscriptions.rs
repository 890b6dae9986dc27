//! Who follows which feed and what they have seen, in a file that processes share.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use helve::{Error, LockedFolder, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::feed::Item;

const FILE: &str = "subscriptions.json";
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

pub struct Subscriptions {
    file: PathBuf,
}

impl Subscriptions {
    pub fn at(folder: &Path) -> Self {
        Self { file: folder.join(FILE) }
    }

    pub async fn targets(&self) -> Result<Vec<Target>> {
        let file = self.file.clone();
        let all = spawn_blocking(move || load(&file)).await?.map_err(|error| self.blame(error))?;
        Ok(all.into_iter().map(|subscription| subscription.target).collect())
    }

    /// Subscribes to what comes after the present items, and says whether the subscription is new.
    pub async fn add(&self, target: Target, present: Vec<Item>) -> Result<bool> {
        self.change(|all| {
            let is_new = find(all, &target).is_none();
            if is_new {
                all.push(Subscription { target, seen: present.into_iter().map(|item| item.key).collect() });
            }
            is_new
        })
        .await
    }

    pub async fn remove(&self, target: Target) -> Result<()> {
        let removed = self.change(move |all| all.extract_if(.., |other| other.target == target).count()).await?;
        if removed == 0 { Err(Error::msg("there is no such subscription; check `url` and `here`")) } else { Ok(()) }
    }

    /// Marks the items as seen, and gives those that weren't before. Only one caller gets each.
    pub async fn claim(&self, target: Target, mut items: Vec<Item>) -> Result<Vec<Item>> {
        self.change(move |all| {
            let Some(Subscription { seen, .. }) = find(all, &target) else { return Vec::new() };
            let mut present = HashSet::new();
            items.retain(|item| present.insert(item.key.clone()));
            let gone = seen.iter().filter(|key| !present.contains(*key)).take(REMEMBERED);
            let now = items.iter().map(|item| &item.key).chain(gone).cloned().collect();
            let before: HashSet<_> = std::mem::replace(seen, now).into_iter().collect();
            items.retain(|item| !before.contains(&item.key));
            items
        })
        .await
    }

    /// Undoes a claim, so that the items are new at the next look.
    pub async fn release(&self, target: Target, items: Vec<Item>) -> Result<()> {
        let keys: HashSet<_> = items.into_iter().map(|item| item.key).collect();
        self.change(move |all| {
            if let Some(subscription) = find(all, &target) {
                subscription.seen.retain(|key| !keys.contains(key));
            }
        })
        .await
    }

    /// Waiting for the lock blocks, so this leaves the async threads.
    async fn change<T: Send + 'static>(
        &self,
        edit: impl FnOnce(&mut Vec<Subscription>) -> T + Send + 'static,
    ) -> Result<T> {
        let file = self.file.clone();
        spawn_blocking(move || rewrite(&file, edit)).await?.map_err(|error| self.blame(error))
    }

    fn blame(&self, error: Error) -> Error {
        Error::msg(format!("can't use {}: {error}", self.file.display()))
    }
}

fn find<'a>(all: &'a mut [Subscription], target: &Target) -> Option<&'a mut Subscription> {
    all.iter_mut().find(|subscription| subscription.target == *target)
}

fn load(file: &Path) -> Result<Vec<Subscription>> {
    let mut stored: Value = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        bytes => serde_json::from_slice(&bytes?)?,
    };
    if stored["version"] != VERSION {
        return Err(Error::msg(format!("it is not version {VERSION}; use a newer program, or move the file away")));
    }
    Ok(serde_json::from_value(stored["subscriptions"].take())?)
}

fn rewrite<T>(file: &Path, edit: impl FnOnce(&mut Vec<Subscription>) -> T) -> Result<T> {
    let folder = LockedFolder::acquire(file.parent().ok_or("it is in no folder")?)?;
    let before = load(file)?;
    let mut after = before.clone();
    let outcome = edit(&mut after);
    if after != before {
        folder.write(FILE, serde_json::to_vec_pretty(&json!({ "version": VERSION, "subscriptions": after }))?)?;
    }
    Ok(outcome)
}
