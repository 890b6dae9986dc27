//! The files that people edit: reading them as they are really saved, layering them and changing them.

mod disk;
mod document;
mod edit;
mod layers;
mod shape;

pub(crate) use disk::{create_private_dir, decode_text, encoding_of, read_text, sync_folder, write_private};
pub(crate) use document::Document;
pub(crate) use edit::set_keys;
pub(crate) use layers::{Resolution, Sources, resolve, secret_variable};
