#![allow(unused_variables)]
use helve::prelude::*;

#[derive(serde::Deserialize)]
struct Config {}

#[extension]
struct Notes;

#[extension]
impl Notes {
    #[create]
    fn new(cx: Context<Config>) -> Self {
        Self
    }
}

fn main() {}
