//! What an extension may hold.
#![deny(warnings)]
#![allow(dead_code)]

use std::marker::PhantomData;
use std::sync::{Mutex, Weak};

use helve::Extension;
use helve::prelude::*;

struct Peer<E: Extension>(PhantomData<E>);

/// Names itself, and has a field that isn't compiled.
#[extension]
pub struct Linked {
    me: Weak<Self>,
    peer: Peer<Linked>,
    #[cfg(any())]
    absent: Missing,
    count: Mutex<std::cell::Cell<u8>>,
    shorten: for<'a> fn(&'a str) -> &'a str,
}

/// Is vouched for by its author.
#[extension]
enum Vouched {
    Raw(*const u8),
    #[cfg(any())]
    Absent(Missing),
}

unsafe impl Send for Vouched {}
unsafe impl Sync for Vouched {}

#[extension]
impl Linked {
    #[create]
    fn new(cx: &Context) -> Result<Self, &str> {
        Err(cx.private_dir().to_str().unwrap_or_default())
    }
}

#[extension]
impl Vouched {
    #[create]
    fn new() -> Self {
        Self::Raw(std::ptr::null())
    }

    /// Waits.
    #[tool]
    async fn wait(&self) {}
}

fn choose<E: Extension>() {}

fn main() {
    choose::<Linked>();
    choose::<Vouched>();
}
