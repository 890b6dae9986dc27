//! Engines for file and wire formats.

pub mod csv;
pub mod encoding;
pub mod html;
pub mod json;
pub mod json_text;
pub mod markdown;
mod table;
