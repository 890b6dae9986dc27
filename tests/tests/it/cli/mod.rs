//! The command line, through the real binary.

mod acp;
mod call;
mod causes;
mod chat;
#[cfg(unix)]
mod chat_screen;
mod crashes;
mod dropped_in;
mod gates;
mod listings;
pub mod model;
mod model_options;
mod names;
#[cfg(unix)]
mod pty;
mod run;
mod secrets;
#[cfg(target_os = "linux")]
mod signals;
mod stored;
#[cfg(unix)]
mod terminal;
mod trust;

use serde_json::Value;

/// The item of a JSON listing whose `key` has this value.
#[track_caller]
fn item<'a>(listing: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = listing.as_array().unwrap().iter().find(|item| item[key] == value);
    found.unwrap_or_else(|| panic!("no {key} `{value}` in {listing:#}"))
}
