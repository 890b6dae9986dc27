//! The user's record of the agent folders that may be used when they are found rather than named.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use helve_core::ids::sha256_hex;
use helve_core::settings::Document;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// For a person who looks through the records. The file's name is what identifies the folder.
    #[serde(default)]
    folder: String,
    #[serde(default)]
    fingerprint: String,
}

/// A record that can't be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {source}", path.display())]
struct RecordError {
    path: PathBuf,
    source: io::Error,
}

impl From<RecordError> for io::Error {
    fn from(error: RecordError) -> Self {
        Self::new(error.source.kind(), error)
    }
}

/// The folder of the records, if the user has a configuration folder.
///
/// Each trusted folder has a file of its own there, so that two processes can't lose each other's.
pub(crate) fn record_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("helve").join("trust"))
}

/// Whether the folder was trusted as it is now. `commands` are the programs that extensions' settings name.
pub(crate) fn is_trusted(folder: &Path, commands: &[String]) -> io::Result<bool> {
    let folder = identity(folder)?;
    let Some(path) = file_for(&folder) else { return Ok(false) };
    let record = match fs::read(&path) {
        Ok(bytes) => serde_json::from_slice::<Record>(&bytes).ok(),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(RecordError { path, source: error }.into()),
    };
    Ok(record.is_some_and(|it| it.version == VERSION && it.fingerprint == fingerprint(&folder, commands)))
}

#[cfg(feature = "cli")]
pub(crate) fn record(folder: &Path, commands: &[String]) -> io::Result<()> {
    let folder = identity(folder)?;
    let path = file_for(&folder).ok_or_else(|| io::Error::other("there is no home folder to record trust in"))?;
    let fingerprint = fingerprint(&folder, commands);
    let record = Record { version: VERSION, folder: folder.display().to_string(), fingerprint };
    helve_core::disk::write_private(&path, &serde_json::to_vec_pretty(&record)?)
        .map_err(|source| RecordError { path, source }.into())
}

/// The last part is not resolved: a repository whose `.helve` links to a trusted folder has not been trusted.
fn identity(folder: &Path) -> io::Result<PathBuf> {
    let folder = std::path::absolute(folder)?;
    match (folder.parent(), folder.file_name()) {
        (Some(parent), Some(name)) => Ok(parent.canonicalize()?.join(name)),
        _ => folder.canonicalize(),
    }
}

pub(crate) fn record_of(folder: &Path) -> Option<PathBuf> {
    file_for(&identity(folder).ok()?)
}

fn file_for(folder: &Path) -> Option<PathBuf> {
    Some(record_path()?.join(format!("{}.json", sha256_hex(folder.as_os_str().as_encoded_bytes()))))
}

/// A digest of all in the folder that starts a program, lets a call run unasked or says where a key is sent.
fn fingerprint(folder: &Path, commands: &[String]) -> String {
    let mut plugins = serde_json::Map::new();
    for entry in fs::read_dir(folder.join("plugins")).into_iter().flatten().flatten() {
        let servers =
            crate::plugins::foreign_servers(&entry.path()).unwrap_or_else(|| meaning(&entry.path().join("mcp.json")));
        if !servers.is_null() {
            let programs = bundled_programs(&entry.path(), &servers);
            plugins.insert(entry.file_name().to_string_lossy().into(), json!([servers, programs]));
        }
    }
    let agent = meaning(&folder.join("agent.json"));
    let providers = if agent.is_object() { &agent["providers"] } else { &agent };
    let servers = meaning(&folder.join("mcp.json"));
    let mut all = json!({ "commands": commands, "plugins": plugins, "providers": providers, "servers": servers });
    // Only where they are present, so that the records of folders without them stay good.
    if let Some(permissions) = agent.get("permissions") {
        all["permissions"] = permissions.clone();
    }
    all.sort_all_objects();
    sha256_hex(all.to_string())
}

/// What a file says, whatever its layout. One that can't be read has its fault, which mending it changes.
fn meaning(path: &Path) -> Value {
    match Document::read_whole(path) {
        _ if !path.exists() => Value::Null,
        Ok(document) => document.map_or(Value::Null, |document| document.value().clone()),
        Err(_) => "unreadable".into(),
    }
}

/// Digests of the files in a plugin that its servers name as their command or in an argument.
fn bundled_programs(plugin: &Path, servers: &Value) -> Vec<String> {
    let entries = servers["mcpServers"].as_object().into_iter().flat_map(|servers| servers.values());
    let words = entries.flat_map(|entry| entry["args"].as_array().into_iter().flatten().chain([&entry["command"]]));
    let paths = words
        .filter_map(Value::as_str)
        .map(|word| word.trim_start_matches("${PLUGIN_ROOT}/").trim_start_matches("${CLAUDE_PLUGIN_ROOT}/"));
    let digest = |path: PathBuf| {
        let mut bytes = Vec::new();
        File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)).ok().map(|_| sha256_hex(bytes))
    };
    let files = paths.filter(|path| Path::new(path).is_relative()).map(|path| plugin.join(path));
    let mut digests: Vec<String> = files.filter(|path| path.is_file()).filter_map(digest).collect();
    digests.sort();
    digests
}
