//! Builds a small program around an extension's package.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use helve::Result;
use helve_bridge::parent::Launch;
use helve_core::redact::Redactor;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::cache::{self, Cache, Record};
use super::cargo::Cargo;
use super::failure::at;
use super::places::Place;
use super::ready::Ready;
use super::sources::{self, Stamps};

/// An extension is optimised as the agent is, so it is about as fast dropped in as linked.
const PROFILE: &str = if cfg!(debug_assertions) { "dev" } else { "release" };

/// The parts of `cargo metadata` that we read.
#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
    targets: Vec<Value>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    req: String,
    kind: Option<String>,
    source: Option<String>,
    registry: Option<String>,
    path: Option<PathBuf>,
}

pub(super) fn prepare(place: &Place, cargo: &Cargo, redactor: &Redactor) -> Result<Ready> {
    let cache = Cache::lock(&place.folder, || cargo.is_abandoned())?;
    let recipe = format!("{} {PROFILE}", env!("CARGO_PKG_VERSION"));
    let launch = |program: &Path| Launch {
        program: program.into(),
        args: Vec::new(),
        folder: std::env::current_dir().unwrap_or_else(|_| place.folder.clone()),
    };
    let earlier = cache::read(&place.folder);
    // Taken before the build, so that an edit during it counts as a change.
    let mut before = sources::stamps(place, earlier.as_ref().map_or(&Stamps::new(), |record| &record.stamps))?;
    if let Some(record) = earlier.filter(|record| record.stamps == before && record.recipe == recipe)
        && let Some(launch) = record.program.as_deref().filter(|program| program.is_file()).map(launch)
    {
        return Ok(Ready { launch, record, is_known: true, cache: None });
    }
    tracing::info!("building {}", place.folder.display());
    let lock_file = write_wrapper(place, &cache.folder, cargo, redactor)?;
    let args = ["build", "--profile", PROFILE, "--message-format", "json-render-diagnostics"].map(OsStr::new);
    let messages = cargo.run(&cache.folder, &args, redactor)?;
    let built = messages.iter().rev().find_map(|message| message["executable"].as_str());
    let built = Path::new(built.ok_or("cargo built no program")?);

    let folders = local_packages(&messages, &cache.folder);
    let manifests = folders.iter().map(|folder| folder.join("Cargo.toml"));
    let read = files_read(built).into_iter().filter(|file| !file.starts_with(&cache.folder));
    let files = sources::of(place)?.files.into_iter().chain(read).chain(manifests).chain([lock_file]);
    let files: std::collections::BTreeSet<PathBuf> = files.collect();
    let stamps =
        files.into_iter().map(|file| (file.clone(), before.remove(&file).unwrap_or_else(|| sources::stamp(&file))));
    let program = cache.adopt(built)?;
    let (launch, mut record) = (launch(&program), Record::new(stamps.collect(), folders));
    (record.program, record.recipe) = (Some(program), recipe);
    Ok(Ready { launch, record, is_known: false, cache: Some(cache) })
}

/// Gives the place of the package's own lock file, which may not be there.
fn write_wrapper(place: &Place, wrapper: &Path, cargo: &Cargo, redactor: &Redactor) -> Result<PathBuf> {
    let manifest = helve_core::launching::plain(&place.folder).join("Cargo.toml");
    let args = ["metadata", "--no-deps", "--format-version", "1", "--manifest-path"].map(OsStr::new);
    let described = cargo.run(wrapper, &[&args[..], &[manifest.as_os_str()]].concat(), redactor)?.pop();
    let workspace: Workspace = serde_json::from_value(described.unwrap_or_default())?;
    let is_it = |package: &&Package| package.manifest_path.canonicalize().ok() == manifest.canonicalize().ok();
    let package = workspace.packages.iter().find(is_it);
    let package =
        package.ok_or_else(|| format!("{} is a workspace's; name the folder of one package", manifest.display()))?;
    if !package
        .targets
        .iter()
        .any(|target| target["kind"].as_array().is_some_and(|it| it.iter().any(|kind| kind == "lib" || kind == "rlib")))
    {
        return Err("its package has no library; put the extension in src/lib.rs".into());
    }
    let (name, folder) = (quoted(&package.name), quoted(&package.manifest_path.with_file_name("").to_string_lossy()));
    let toml = format!(
        "[package]\nname = \"helve-dropped-in-{key}\"\nedition = \"2024\"\n\n\
         [[bin]]\nname = \"helve-{extension}-{key}\"\npath = \"main.rs\"\n\n\
         [dependencies]\nextension = {{ package = {name}, path = {folder} }}\nhelve-bridge = {{ {bridge} }}\n\n\
         [profile.dev]\ndebug = false\n\n[profile.release]\nincremental = true\n\n[workspace]\n",
        key = cache::key(&place.folder),
        extension = place.name,
        bridge = bridge_for(package)?,
    );
    let main = format!(
        "use extension as _;\n\nfn main() -> std::process::ExitCode {{\n    helve_bridge::child::main({name})\n}}\n"
    );
    replace(&wrapper.join("Cargo.toml"), toml.as_bytes())?;
    replace(&wrapper.join("main.rs"), main.as_bytes())?;
    // The author's versions are kept, and cargo adds the bridge's.
    let lock_file = workspace.workspace_root.join("Cargo.lock");
    if let Ok(locked) = fs::read(&lock_file)
        && replace(&wrapper.join("authors.lock"), &locked)?
    {
        replace(&wrapper.join("Cargo.lock"), &locked)?;
    }
    Ok(lock_file)
}

/// The bridge must come from where the package's SDK does, or the program would have two.
fn bridge_for(package: &Package) -> Result<String> {
    let sdk = package.dependencies.iter().find(|it| it.name == "helve" && it.kind.is_none());
    let sdk = sdk.ok_or("its package doesn't depend on `helve`")?;
    if let Some(path) = &sdk.path {
        return Ok(format!("path = {}", quoted(&path.with_file_name("runtime/crates/bridge").to_string_lossy())));
    }
    let Some(address) = sdk.source.as_ref().and_then(|source| source.strip_prefix("git+")) else {
        let index = sdk.registry.as_ref().map(|index| format!(", registry-index = {}", quoted(index)));
        return Ok(format!("version = {}{}", quoted(&sdk.req), index.unwrap_or_default()));
    };
    let mut url = Url::parse(address)?;
    let pin: String =
        url.query_pairs().map(|(key, value)| format!(", {} = {}", quoted(&key), quoted(&value))).collect();
    url.set_query(None);
    url.set_fragment(None);
    Ok(format!("git = {}{pin}", quoted(url.as_str())))
}

/// A string of JSON is one of TOML too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Says whether it differed. One that didn't keeps its time, so cargo has no cause to build again.
fn replace(path: &Path, bytes: &[u8]) -> Result<bool> {
    let differs = !fs::read(path).is_ok_and(|old| old == bytes);
    if differs {
        fs::write(path, bytes).map_err(at(path))?;
    }
    Ok(differs)
}

fn local_packages(messages: &[Value], wrapper: &Path) -> Vec<PathBuf> {
    let local = messages.iter().filter(|it| it["package_id"].as_str().is_some_and(|id| id.starts_with("path+")));
    let folders = local.filter_map(|it| Path::new(it["manifest_path"].as_str()?).parent()?.canonicalize().ok());
    let mut folders: Vec<PathBuf> =
        folders.filter(|folder| Some(folder) != wrapper.canonicalize().ok().as_ref()).collect();
    folders.sort();
    folders.dedup();
    folders
}

/// From the rule for `make` that cargo writes beside a program. It lists the files of local packages alone.
fn files_read(program: &Path) -> Vec<PathBuf> {
    let rule = fs::read_to_string(program.with_extension("d")).unwrap_or_default().replace("\\ ", "\0");
    let words = rule.lines().next().unwrap_or_default().split(' ').skip(1);
    // What build scripts generate changes with `cargo clean`, and only their own sources count.
    let target = program.parent().unwrap_or(program);
    words
        .map(|word| PathBuf::from(word.replace('\0', " ")))
        .filter(|file| file.is_file() && !file.starts_with(target))
        .collect()
}
