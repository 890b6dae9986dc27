//! The files that people edit: reading them as they are really saved, layering them and changing them.

mod document;
#[cfg(feature = "edit-settings")]
mod edit;
mod error;
mod layers;
#[cfg(feature = "edit-settings")]
mod merge;
mod shape;
mod warning;

pub use document::{Decoded, Document};
#[cfg(feature = "edit-settings")]
pub use edit::{Change, Replaced, replace_values, set_keys};
pub use error::SettingsError;
pub use layers::{
    ExtensionSettings, Layer, Marked, Resolution, Sources, file_of, folder_of, marked, resolve, secret_variable,
};
pub use warning::{UnknownKey, UnknownKeys, Warning};
