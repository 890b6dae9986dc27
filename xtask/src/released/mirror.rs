//! A workspace in `target/released` that holds today's published crates and the release's examples and tests.
//!
//! It is laid out so that Cargo compiles only the release's own code:
//!
//! - Cargo names an artifact by its package's path within the workspace. Today's crates are linked in at their usual
//!   paths, so their artifacts are shared. The release's folders get other names, so theirs overwrite nothing.
//! - The build folder is shared, but not the target folder, where binaries go by their bare names.
//! - A stand-in for each of today's packages asks for the same features of the same dependencies.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::metadata::{Metadata, Package};
use crate::{process, workspace};

/// The commit that was released.
const RELEASE: &str = "c5c2672ae146610d6c3079d1495eacd05ef90bc7";
/// The release's pages, whose code its tests compile.
const PAGES: [&str; 2] = ["README.md", "docs"];
/// The release's folders of packages. In the mirror each has the prefix `released-`.
const FOLDERS: [&str; 2] = ["ext-examples", "tests"];
const MEMBERS: [&str; 5] =
    ["released-ext-examples/*", "released-tests", "released-tests/fuzz", "released-tests/ui", "generated/*"];

pub struct Mirror {
    today: Metadata,
    root: PathBuf,
    /// Where the release's binaries go.
    target: PathBuf,
    /// The release's packages.
    released: Vec<Package>,
}

impl Mirror {
    /// Makes the workspace afresh. Its files keep their times, so what was compiled before stays good.
    pub fn create() -> Result<Self> {
        let today = Metadata::of(workspace::root())?;
        let folder = today.target_directory.join("released");
        let root = folder.join("workspace");
        if root.exists() {
            fs::remove_dir_all(&root).with_context(|| format!("cannot remove {}", root.display()))?;
        }
        fs::create_dir_all(&root)?;
        extract_release(&root)?;

        let mut mirror = Self { today, root, target: folder.join("target"), released: Vec::new() };
        mirror.link_published(workspace::root())?;
        mirror.write_workspace()?;
        let no_code = mirror.root.join("empty.rs");
        fs::write(&no_code, "")?;
        for package in &mirror.today.packages {
            mirror.add_package(&stand_in_name(package), mirror.stand_in(package)?, &no_code)?;
        }
        let packages = Metadata::of(&mirror.root)?.packages;
        let folders = FOLDERS.map(|folder| mirror.root.join(format!("released-{folder}")));
        let is_released = |package: &Package| folders.iter().any(|folder| package.manifest_path.starts_with(folder));
        mirror.released = packages.into_iter().filter(is_released).collect();
        Ok(mirror)
    }

    pub fn released_packages(&self) -> &[Package] {
        &self.released
    }

    /// Where one of the release's example programs is, once it is built.
    pub fn example(&self, name: &str) -> PathBuf {
        self.target.join("debug/examples").join(name).with_extension(env::consts::EXE_EXTENSION)
    }

    /// Adds a library whose root is `source`. `tables` is its manifest, but for `[package]` and `[lib]`.
    pub fn add_package(&self, name: &str, mut tables: Value, source: &Path) -> Result<()> {
        tables["package"] = json!({ "name": name, "edition": "2024" });
        tables["lib"] = json!({ "path": source, "test": false, "doctest": false });
        let folder = self.root.join("generated").join(name);
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join("Cargo.toml"), toml::to_string(&tables)?)?)
    }

    /// A subcommand of Cargo in the mirror, with no package chosen.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = workspace::cargo();
        cargo.current_dir(&self.root).arg(subcommand).arg("--target-dir").arg(&self.target);
        // Flags rather than variables, which would reach the tests that run Cargo themselves.
        cargo.arg("--config").arg(format!("build.build-dir={}", json!(self.today.build_directory)));
        // Those tests then share what today's have compiled.
        cargo.env("CARGO_TARGET_DIR", &self.today.target_directory);
        cargo
    }

    /// A subcommand of Cargo on all of the release's packages, with features unified as in today's workspace.
    pub fn cargo_on_release(&self, subcommand: &str) -> Command {
        let mut cargo = self.cargo(subcommand);
        for package in &self.released {
            cargo.args(["--package", &package.name]);
        }
        for package in &self.today.packages {
            cargo.args(["--package", &stand_in_name(package)]);
        }
        cargo
    }

    fn published(&self) -> impl Iterator<Item = &Package> {
        self.today.packages.iter().filter(|package| package.is_published())
    }

    /// Links in what a folder of today's workspace holds of the published crates.
    fn link_published(&self, folder: &Path) -> Result<()> {
        let is_in_a_crate = self.published().any(|package| folder.starts_with(package.folder()));
        fs::create_dir_all(self.root.join(within_workspace(folder)?))?;
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let mirrored = self.root.join(within_workspace(&path)?);
            if self.published().any(|package| package.folder().starts_with(&path)) {
                self.link_published(&path)?;
            } else if self.published().any(|package| package.manifest_path == path) {
                fs::write(mirrored, without_dev_dependencies(&fs::read_to_string(path)?)?)?;
            } else if is_in_a_crate {
                link(&path, &mirrored).with_context(|| format!("cannot make the link {}", mirrored.display()))?;
            }
        }
        Ok(())
    }

    /// Today's manifest and lock file, with other members.
    fn write_workspace(&self) -> Result<()> {
        let mut manifest: toml::Table = fs::read_to_string(workspace::root().join("Cargo.toml"))?.parse()?;
        let table = manifest.get_mut("workspace").and_then(toml::Value::as_table_mut);
        let table = table.context("Cargo.toml has no [workspace]")?;
        let mut members: Vec<&Path> = MEMBERS.iter().map(Path::new).collect();
        for package in self.published() {
            members.push(within_workspace(package.folder())?);
        }
        table.insert("members".into(), toml::Value::try_from(members)?);
        table.remove("default-members");
        fs::write(self.root.join("Cargo.toml"), toml::to_string(&manifest)?)?;
        fs::copy(workspace::root().join("Cargo.lock"), self.root.join("Cargo.lock"))?;
        Ok(())
    }

    /// A manifest that turns on the features that `package` does. It has no tests, so none of these is built for it.
    fn stand_in(&self, package: &Package) -> Result<Value> {
        let mut tables = json!({});
        if package.is_published() {
            let path = self.root.join(within_workspace(package.folder())?);
            tables["dev-dependencies"][&package.name] = json!({ "path": path });
        }
        for dependency in &package.dependencies {
            let is_covered_above = package.is_published() && !dependency.is_for_tests();
            let is_missing_here = dependency.path.is_some() && !self.published().any(|it| it.name == dependency.name);
            if is_covered_above || is_missing_here || dependency.optional {
                continue;
            }
            let platform = dependency.target.as_deref().unwrap_or("cfg(all())");
            let entry = &mut tables["target"][platform]["dev-dependencies"][&dependency.name];
            match &dependency.path {
                Some(path) => entry["path"] = json!(self.root.join(within_workspace(path)?)),
                None => entry["version"] = json!(dependency.req),
            }
            // A package may name a dependency twice: for its code, and with more features for its tests.
            let mut features = entry["features"].as_array().cloned().unwrap_or_default();
            features.extend(dependency.features.iter().map(|feature| json!(feature)));
            entry["features"] = json!(features);
            entry["default-features"] = json!(dependency.uses_default_features || entry["default-features"] == true);
        }
        Ok(tables)
    }
}

fn extract_release(root: &Path) -> Result<()> {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(workspace::root()).args(arguments);
        git
    };
    let found = process::finish(&mut git(&["cat-file", "-e", &format!("{RELEASE}^{{commit}}")]), "")?;
    ensure!(
        found.status.success(),
        "the released commit {RELEASE} is not here, and its examples and tests come from git; \
         in a shallow clone, run `git fetch --unshallow`"
    );

    let archive = root.join("release.tar");
    process::run(git(&["archive", "--output"]).arg(&archive).arg(RELEASE).args(PAGES).args(FOLDERS))?;
    process::run(Command::new("tar").current_dir(root).arg("-xf").arg(&archive))?;
    fs::remove_file(archive)?;
    for folder in FOLDERS {
        fs::rename(root.join(folder), root.join(format!("released-{folder}")))?;
    }
    Ok(())
}

/// A crate's tests may use today's examples, which are not in the mirror.
fn without_dev_dependencies(manifest: &str) -> Result<String> {
    let mut manifest: toml::Table = manifest.parse()?;
    manifest.remove("dev-dependencies");
    if let Some(platforms) = manifest.get_mut("target").and_then(toml::Value::as_table_mut) {
        for tables in platforms.iter_mut().filter_map(|(_, tables)| tables.as_table_mut()) {
            tables.remove("dev-dependencies");
        }
    }
    Ok(toml::to_string(&manifest)?)
}

fn stand_in_name(package: &Package) -> String {
    format!("features-of-{}", package.name)
}

fn within_workspace(path: &Path) -> Result<&Path> {
    path.strip_prefix(workspace::root()).with_context(|| format!("{} is outside the workspace", path.display()))
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(windows)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if original.is_dir() { symlink_dir(original, link) } else { symlink_file(original, link) }
}
