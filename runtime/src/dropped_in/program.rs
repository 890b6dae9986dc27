//! `extension.json`, which names a built program.

use std::path::{Path, PathBuf};

use helve::Result;
use helve_bridge::parent::Launch;
use helve_core::Limits;
use helve_core::settings::Document;
use schemars::JsonSchema;
use serde::Deserialize;

use super::failure::check_version;

pub(super) const FILE: &str = "extension.json";
const VERSION: u64 = 1;

#[derive(Deserialize, JsonSchema)]
struct Described {
    version: u64,
    command: Vec<String>,
}

pub(super) fn launch(folder: &Path) -> Result<Launch> {
    let mut args = command(folder)?;
    let name = args.remove(0);
    let program = which::which_in(&name, std::env::var_os("PATH"), folder).map_err(|_| {
        format!("`{name}`, its `command` in {}, isn't installed or can't be run", folder.join(FILE).display())
    })?;
    Ok(Launch { program: program.into(), args, folder: folder.into() })
}

/// The files that words of its command name.
pub(super) fn named_files(folder: &Path) -> Vec<PathBuf> {
    let words = command(folder).unwrap_or_default();
    words.iter().map(|word| folder.join(word)).filter(|path| path.is_file()).collect()
}

/// Never empty.
fn command(folder: &Path) -> Result<Vec<String>> {
    let path = folder.join(FILE);
    let file = Document::read(&path, &Limits::default())?.ok_or_else(|| format!("{} is gone", path.display()))?;
    check_version(&file, VERSION)?;
    let Described { version, command } = file.decode()?.value;
    if version != VERSION || command.first().is_none_or(String::is_empty) {
        let example = r#"{"version": 1, "command": ["python3", "main.py"]}"#;
        return Err(format!(
            "{}: expected a program and its arguments, as in {example}",
            file.locate(&["command".into()])
        )
        .into());
    }
    Ok(command)
}
