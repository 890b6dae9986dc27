//! What `cargo metadata` says of a workspace's own packages.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::{process, workspace};

#[derive(Deserialize)]
pub struct Metadata {
    pub packages: Vec<Package>,
    /// Where binaries go.
    pub target_directory: PathBuf,
    /// Where all else that is compiled goes.
    pub build_directory: PathBuf,
}

impl Metadata {
    pub fn of(root: &Path) -> Result<Self> {
        let text =
            process::run(workspace::cargo().current_dir(root).args(["metadata", "--no-deps", "--format-version=1"]))?;
        serde_json::from_str(&text).context("cannot read what `cargo metadata` printed")
    }
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub dependencies: Vec<Dependency>,
    targets: Vec<Target>,
    /// The registries that it may go to, if they are limited.
    publish: Option<Vec<String>>,
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().expect("a manifest is in a folder")
    }

    pub fn is_published(&self) -> bool {
        self.publish.as_ref().is_none_or(|registries| !registries.is_empty())
    }

    /// The names that `cargo test --test` takes.
    pub fn test_targets(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().filter(|target| target.kind == ["test"]).map(|target| target.name.as_str())
    }
}

#[derive(Deserialize)]
pub struct Dependency {
    pub name: String,
    /// The versions that it may have.
    pub req: String,
    pub path: Option<PathBuf>,
    /// The platform that needs it, if not all do.
    pub target: Option<String>,
    pub optional: bool,
    pub uses_default_features: bool,
    pub features: Vec<String>,
    kind: Option<String>,
}

impl Dependency {
    pub fn is_for_tests(&self) -> bool {
        self.kind.as_deref() == Some("dev")
    }
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}
