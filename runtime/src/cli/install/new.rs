//! The package that `extensions new` starts.

use std::path::Path;
use std::{fs, io};

use helve_core::disk::create_private_dir;
use serde_json::Value;

const MANIFEST: &str = r#"[package]
name = "helve-ext-NAME"
version = "0.1.0"
edition = "2024"

[dependencies]
helve = SDK
schemars = "1"
serde = { version = "1", features = ["derive"] }

# It belongs to no workspace around it.
[workspace]
"#;

const LIBRARY: &str = r#"//! The extension `NAME`. A running agent builds it again whenever it is saved.

use helve::prelude::*;

/// Greets people.
#[extension(name = "NAME")]
pub struct Greeter;

#[extension]
impl Greeter {
    /// Greets someone by name.
    #[tool(read_only)]
    fn PREFIX_greet(
        &self,
        /// Who to greet.
        name: &str,
    ) -> String {
        format!("Hello, {name}!")
    }
}
"#;

/// Writes it elsewhere and moves it into place, so that a running agent never sees half of it.
pub(super) fn write_package(folder: &Path, name: &str) -> io::Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    create_private_dir(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    fs::create_dir(draft.path().join("src"))?;
    fs::write(draft.path().join("Cargo.toml"), MANIFEST.replace("NAME", name).replace("SDK", &sdk()))?;
    fs::write(
        draft.path().join("src/lib.rs"),
        LIBRARY.replace("NAME", name).replace("PREFIX", &name.replace('-', "_")),
    )?;
    fs::write(draft.path().join(".gitignore"), "/target\n")?;
    fs::rename(draft.path(), folder)
}

/// The SDK that this agent was built from: a checkout if that is still there, and otherwise the release.
fn sdk() -> String {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("sdk");
    if checkout.join("Cargo.toml").is_file() {
        format!("{{ path = {} }}", Value::from(checkout.to_string_lossy()))
    } else {
        Value::from(env!("CARGO_PKG_VERSION")).to_string()
    }
}
