//! What a linked extension has as static data, a dropped-in one has kept for the life of the process. Each distinct
//! value is kept once, so a rebuild costs only what its author changed.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use helve::__private::EmbeddedFiles;
use parking_lot::Mutex;
use serde_json::Value;

use crate::ids::sha256_hex;

type Table<T> = LazyLock<Mutex<HashMap<String, T>>>;

pub fn text(text: &str) -> &'static str {
    static ALL: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut all = ALL.lock();
    let kept = all.get(text).copied().unwrap_or_else(|| text.to_owned().leak());
    all.insert(kept);
    kept
}

pub fn texts(texts: &[String]) -> &'static [&'static str] {
    static ALL: Table<&'static [&'static str]> = LazyLock::new(Mutex::default);
    ALL.lock().entry(format!("{texts:?}")).or_insert_with(|| texts.iter().map(|it| text(it)).collect::<Vec<_>>().leak())
}

pub fn json(value: &Value) -> &'static Value {
    static ALL: Table<&'static Value> = LazyLock::new(Mutex::default);
    ALL.lock().entry(sha256_hex(value.to_string())).or_insert_with(|| Box::leak(Box::new(value.clone())))
}

pub fn files(files: Vec<(String, Vec<u8>)>) -> EmbeddedFiles {
    static ALL: Table<EmbeddedFiles> = LazyLock::new(Mutex::default);
    let key = files.iter().map(|(name, bytes)| format!("{name:?}{}", sha256_hex(bytes))).collect();
    let keep = |(name, bytes): (String, Vec<u8>)| (text(&name), &*bytes.leak());
    ALL.lock().entry(key).or_insert_with(|| files.into_iter().map(keep).collect::<Vec<_>>().leak())
}
