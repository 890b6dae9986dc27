//! A tool gets what serde_json would give it, and returns what serde_json would write.

mod cases;
mod check;
mod dialects;
mod generator;
mod oracle;
mod properties;
mod results;
mod server;
mod sizes;
