//! These are warnings, which only this makes errors.
#![deny(deprecated)]
use helve::prelude::*;

type Count = u32;

/// Has defaults of other types.
#[tool]
fn defaults(
    #[arg(default = "many")] _text_for_number: u32,
    #[arg(default = "many")] _behind_an_alias: Option<Count>,
    #[arg(default = 1.5)] _fraction: i64,
    #[arg(default = -1)] _negative: usize,
    #[arg(default = 256)] _too_large: u8,
    #[arg(default = 0)] _zero: std::num::NonZeroU32,
    #[arg(default = 1)] _number_for_flag: bool,
    #[arg(default = true)] _flag_for_text: &str,
    #[arg(default = "a")] _text_for_list: &[String],
    #[arg(default = ["a"])] _list_for_text: String,
) {
}

/// Has rules for other types.
#[tool]
fn rules(#[arg(min_len = 1)] _number: u32, #[arg(max = 9)] _text: Option<&str>, #[arg(pattern = "a")] _list: Vec<String>) {}

fn main() {}
