//! Engines for file and wire formats.

mod config_text;
pub mod csv;
pub mod encoding;
pub mod html;
pub mod json;
pub mod json_text;
mod jwt;
pub mod markdown;
