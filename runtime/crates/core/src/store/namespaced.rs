//! One agent's part of a store that several share.
//!
//! In the namespace `shop`, the log `ID` is `shop.ns--ID` and the record `KEY` is `namespaces/shop/KEY`.

use std::io;
use std::sync::Arc;

use futures_util::StreamExt;
use helve::BoxFuture;

use super::contract::{Change, Changes, Lease, OpenLog, Store};
use crate::text::{printable, shortened};
use crate::{Error, ErrorKind};

/// Parts a namespace from a log's id.
const SEPARATOR: &str = ".ns--";
const PAGE: usize = 1000;
const LONGEST_NAME: usize = 32;

/// A store as one agent sees it. Without a namespace, names are as they are, and the logs of namespaces are hidden.
pub struct Namespaced {
    store: Arc<dyn Store>,
    log_prefix: String,
    key_prefix: String,
}

impl Namespaced {
    pub fn new(store: Arc<dyn Store>, namespace: Option<&str>) -> Result<Self, Error> {
        match namespace {
            None => Ok(Self { store, log_prefix: String::new(), key_prefix: String::new() }),
            Some(name) if is_name(name) => {
                Ok(Self { store, log_prefix: format!("{name}{SEPARATOR}"), key_prefix: format!("namespaces/{name}/") })
            }
            Some(name) => Err(ErrorKind::Configuration.because(format!(
                "`{}` can't be a namespace: use 1 to {LONGEST_NAME} lower-case letters, digits, `-` and `_`",
                printable(&shortened(name, 100))
            ))),
        }
    }

    /// The store's own id for a log, unless that would be another agent's.
    fn log(&self, id: &str) -> Option<String> {
        (!self.log_prefix.is_empty() || !is_namespaced(id)).then(|| format!("{}{id}", self.log_prefix))
    }

    fn own_logs(&self, all: &[String]) -> Vec<String> {
        let own = all.iter().filter_map(|id| id.strip_prefix(&self.log_prefix));
        own.filter(|id| self.log(id).is_some()).map(String::from).collect()
    }

    fn own_keys(&self, all: &[String]) -> Vec<String> {
        all.iter().filter_map(|key| key.strip_prefix(&self.key_prefix)).map(String::from).collect()
    }

    fn key(&self, key: &str) -> String {
        format!("{}{key}", self.key_prefix)
    }
}

/// Lower case, as some file systems don't tell it from upper case.
fn is_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
    (1..=LONGEST_NAME).contains(&name.len()) && name.bytes().all(is_plain)
}

fn is_namespaced(id: &str) -> bool {
    id.to_ascii_lowercase().split_once(SEPARATOR).is_some_and(|(name, _)| is_name(name))
}

impl Store for Namespaced {
    fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<OpenLog>> {
        Box::pin(async move {
            let reserved =
                || io::Error::new(io::ErrorKind::InvalidInput, format!("`{SEPARATOR}` in an id marks a namespace"));
            self.store.open_log(&self.log(id).ok_or_else(reserved)?).await
        })
    }

    fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            let Some(id) = self.log(id) else { return Ok(None) };
            self.store.read_log(&id).await
        })
    }

    fn read_log_part<'a>(
        &'a self,
        id: &'a str,
        from: u64,
        length: usize,
    ) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            let Some(id) = self.log(id) else { return Ok(None) };
            self.store.read_log_part(&id, from, length).await
        })
    }

    fn logs(&self) -> BoxFuture<'_, io::Result<Vec<String>>> {
        Box::pin(async move { Ok(self.own_logs(&self.store.logs().await?)) })
    }

    /// Gives all that follow, as a page of the store's may hold none of this agent's.
    fn logs_of<'a>(&'a self, participant: &'a str, after: &'a str, _: usize) -> BoxFuture<'a, io::Result<Vec<String>>> {
        Box::pin(async move {
            let (mut own, mut after) = (Vec::new(), format!("{}{after}", self.log_prefix));
            loop {
                let mut page = self.store.logs_of(participant, &after, PAGE).await?;
                own.extend(self.own_logs(&page));
                let is_full = page.len() == PAGE;
                match page.pop() {
                    Some(last) if is_full && last.starts_with(&self.log_prefix) => after = last,
                    _ => return Ok(own),
                }
            }
        })
    }

    fn delete_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move {
            let Some(id) = self.log(id) else { return Ok(()) };
            self.store.delete_log(&id).await
        })
    }

    fn put<'a>(&'a self, key: &'a str, bytes: Vec<u8>) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move { self.store.put(&self.key(key), bytes).await })
    }

    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        Box::pin(async move { self.store.get(&self.key(key)).await })
    }

    fn keys<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        Box::pin(async move { Ok(self.own_keys(&self.store.keys(&self.key(prefix)).await?)) })
    }

    fn keys_of<'a>(&'a self, participant: &'a str, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        Box::pin(async move { Ok(self.own_keys(&self.store.keys_of(participant, &self.key(prefix)).await?)) })
    }

    fn watch(&self) -> Option<Changes> {
        let prefix = self.key_prefix.clone();
        Some(Box::pin(self.store.watch()?.filter_map(move |change| {
            std::future::ready(match change {
                Change::Record(key) => key.strip_prefix(&prefix).map(|own| Change::Record(own.to_owned())),
                other => Some(other),
            })
        })))
    }

    fn lease<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Box<dyn Lease>>> {
        Box::pin(async move { self.store.lease(&format!("{}{name}", self.log_prefix)).await })
    }

    fn password(&self) -> Option<&str> {
        self.store.password()
    }

    fn claim<'a>(&'a self, from: &'a str, to: &'a str) -> BoxFuture<'a, io::Result<bool>> {
        Box::pin(async move { self.store.claim(&self.key(from), &self.key(to)).await })
    }

    fn remove<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move { self.store.remove(&self.key(key)).await })
    }
}
