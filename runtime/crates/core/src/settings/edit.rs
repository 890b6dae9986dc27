//! Changes some keys of a file that a person also edits.

use std::io::ErrorKind;
use std::path::Path;

use jsonc_parser::cst::CstRootNode;
use parking_lot::Mutex;
use serde_json::Value;

use super::document::{Document, damage, syntax};
use super::error::SettingsError;
use super::merge::Merge;
use crate::Limits;
use crate::disk::{create_private_dir, read_text, write_private};
use crate::ids::sha256_hex;

/// A new value for one key.
pub struct Change {
    /// The keys that lead to it, and its own.
    pub path: Vec<String>,
    /// `None` removes the key.
    pub value: Option<Value>,
}

/// Sets or removes keys. Comments, order and the other keys stay.
pub fn set_keys(path: &Path, changes: &[Change], limits: &Limits) -> Result<(), SettingsError> {
    let apply = |merge: &mut Merge, root: &CstRootNode| {
        for change in changes {
            merge.key(&root.object_value_or_set(), &change.path, change.value.as_ref());
        }
    };
    edit(path, None, limits, apply).map(drop)
}

/// What came of [`replace_values`].
pub enum Replaced {
    /// With the digest of the new text.
    Written(String),
    /// The file is not as its editor last saw it, and was left alone.
    ChangedMeanwhile,
}

/// Brings a whole file to these values, and keeps its comments. `seen` is the SHA-256 of the text that they were made
/// from, which is empty for a new file.
pub fn replace_values(path: &Path, values: &Value, seen: &str, limits: &Limits) -> Result<Replaced, SettingsError> {
    edit(path, Some(seen), limits, |merge, root| {
        merge.in_place(&root.object_value_or_set().into(), values);
    })
}

fn edit(
    path: &Path,
    seen: Option<&str>,
    limits: &Limits,
    apply: impl FnOnce(&mut Merge, &CstRootNode),
) -> Result<Replaced, SettingsError> {
    static EDITING: Mutex<()> = Mutex::new(());

    let name = path.display().to_string();
    let failed = |source: std::io::Error| SettingsError::Io { file: name.clone(), source };
    // Replacing a link would cut the file off from the place where its owner keeps it.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let folder = path.parent().unwrap_or(&path);
    create_private_dir(folder).map_err(failed)?;
    // Two writers would otherwise each keep only their own change. Not every system can lock a folder.
    let _here = EDITING.lock();
    let _elsewhere = std::fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder));

    let text = match read_text(&path, limits.settings_bytes) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other.map_err(failed)?,
    };
    if seen.is_some_and(|seen| seen != sha256_hex(&text)) {
        return Ok(Replaced::ChangedMeanwhile);
    }
    Document::parse(&name, &text)?;
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    let root = CstRootNode::parse(&text, &syntax()).map_err(|error| damage(&name, &error))?;
    let mut merge = Merge::default();
    apply(&mut merge, &root);
    let edited = merge.finish(&root);
    Document::parse(&name, &edited)?;
    if edited.len() > limits.settings_bytes {
        return Err(SettingsError::TooLarge { file: name, most_bytes: limits.settings_bytes });
    }
    // A file that secrets are put into becomes private, whatever it was.
    let before = path.metadata().ok().filter(|_| !name.ends_with("secrets.json"));
    write_private(&path, edited.as_bytes()).map_err(failed)?;
    if let Some(before) = before {
        std::fs::set_permissions(&path, before.permissions()).map_err(failed)?;
    }
    Ok(Replaced::Written(sha256_hex(edited)))
}
