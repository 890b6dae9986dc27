//! The author's own names don't reach generated code.
#![deny(warnings)]
#![allow(dead_code, non_upper_case_globals)]

use helve::prelude::*;

struct Result;
struct Box;
struct Option;
struct String;
struct Vec;
struct Some;
struct None;
struct Ok;
struct Err;
struct Default;
struct Context;
mod core {}
mod std {}
const value: u8 = 0;
const input: u8 = 0;

/// Shadows.
#[extension]
struct Shadows;

#[extension]
impl Shadows {
    #[create]
    fn new() -> Self {
        Self
    }

    /// Takes the names that a macro would use.
    #[tool(label = "{call}", folded = ["one", "{n}"])]
    async fn run(&self, call: u8, args: &[u8], #[arg(default)] cx: u8, this: &Call) -> u8 {
        call + args[0] + cx + this.id().len() as u8
    }

    #[hook(tool = "run")]
    fn hook(&self, _: &BeforeTool) {}
}

fn main() {}
