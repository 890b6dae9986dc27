//! The files that people edit: reading them as they are really saved, layering them and changing them.

mod document;
mod edit;
mod layers;
mod shape;

pub use document::Document;
pub use edit::set_keys;
pub use layers::{Resolution, Sources, file_of, folder_of, marked, resolve, secret_variable};
