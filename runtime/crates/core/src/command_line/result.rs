//! What `call` does with a result.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use helve::{Content, Output};

use crate::{Error, ErrorKind};

/// The text to print, or the failure as an error.
pub fn text_of(output: &Output) -> Result<String, Error> {
    let text = output.to_text();
    match output.failure() {
        Some(failure) if text.is_empty() => Err(ErrorKind::Failed.because(failure.name())),
        Some(_) => Err(ErrorKind::Failed.because(text)),
        None => Ok(text),
    }
}

/// Asked before the call, so that it isn't made for nothing.
pub fn check_unused(save: &Path) -> Result<(), Error> {
    if save.exists() {
        return Err(ErrorKind::Usage.because(format!("--save {}: this file exists already", save.display())));
    }
    Ok(())
}

/// Writes the result's first picture, sound or binary document to a new file.
pub fn save_binary(output: &Output, path: &Path) -> Result<(), Error> {
    let data = output.content().iter().find_map(|piece| match piece {
        Content::Image { data, .. } | Content::Audio { data, .. } | Content::Blob { data, .. } => Some(data),
        _ => None,
    });
    let data =
        data.ok_or_else(|| ErrorKind::Failed.because("the call ran, but its result has nothing binary to save"))?;
    File::create_new(path).and_then(|mut file| file.write_all(data)).map_err(|error| {
        ErrorKind::Failed.because(format!("{} couldn't be written: {error}", path.display())).with_source(error)
    })
}
