//! No key of `#[arg]` that works gets a warning.
#![deny(warnings)]

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroU8;
use std::path::PathBuf;

use helve::prelude::*;

const MOST: u8 = 255;

/// Takes std's types.
#[tool]
fn of_std<'a>(
    #[arg(default = 255, min = 1, max = MOST)] _edge: u8,
    #[arg(default = -128)] _negative: i8,
    #[arg(default = 18446744073709551615)] _widest: u64,
    #[arg(default = 1)] _positive: NonZeroU8,
    #[arg(default = 1, min = 0.5)] _whole: Option<f32>,
    #[arg(default = 2f64)] _suffixed: Option<f64>,
    #[arg(default = 'a', max_len = 1)] _letter: char,
    #[arg(default = "a", pattern = "^a")] _borrowed: Option<&'a str>,
    #[arg(default = ".", min_len = 1)] _path: PathBuf,
    #[arg(default = "a")] _cow: Cow<'a, str>,
    #[arg(default = [1, 2].len())] _computed: u16,
    #[arg(default = vec![1], min_len = 1)] _set: BTreeSet<u8>,
    #[arg(max_len = 3)] _map: HashMap<String, u8>,
    #[arg(default = false)] _flag: Option<bool>,
) {
}

mod own {
    #![allow(deprecated, non_camel_case_types)]

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub enum u32 {
        Many,
    }

    #[deprecated]
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub enum Old {
        Slow,
    }
}

/// Takes types that are only spelt like std's, or are deprecated themselves.
#[allow(deprecated)]
#[tool]
fn of_own(#[arg(default = "Many")] _count: own::u32, #[arg(default = "Slow")] _speed: own::Old) {}

#[extension]
struct Notes;

#[extension]
impl Notes {
    /// Isn't compiled.
    #[cfg(any())]
    #[tool]
    fn absent(&self, #[arg(default = "many")] _count: u32) {}
}

fn main() {}
