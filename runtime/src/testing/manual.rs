//! The test that keeps a package's manual true.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use helve_core::agent::Declared;

use super::TestAgent;
use crate::manual::{self, Readme, Table, Tables};

/// Panics if a package's `manual/README.md` lacks a section or has a table that the code has outgrown.
///
/// `dir` is the package's folder. With `HELVE_UPDATE_MANUAL=1` the tables are rewritten instead, and nothing
/// outside their markers changes. The command that it prints runs the tests with `manual` in their names.
///
/// Each of the package's extensions is started with its default settings, so that the tools it contributes at
/// run time are listed too. For one that can't start that way, only those of `#[tool]` are.
///
/// ```no_run
/// # async fn manual_is_current() {
/// helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
/// # }
/// ```
pub async fn assert_manual(package: &str, dir: &str) {
    let update = env::var_os("HELVE_UPDATE_MANUAL").is_some_and(|value| !value.is_empty() && value != "0");
    let if_stale = if update { IfStale::Rewrite } else { IfStale::Report };
    let reviewed = review(package, &Path::new(dir).join("manual"), if_stale).await;
    let problems = reviewed.unwrap_or_else(|error| vec![error.to_string()]);
    assert!(problems.is_empty(), "the manual of {package} needs mending:\n{}", problems.join("\n"));
}

#[derive(Clone, Copy)]
enum IfStale {
    Report,
    Rewrite,
}

/// Why a manual couldn't be compared with the code.
#[derive(Debug, thiserror::Error)]
enum ReviewError {
    #[error("{} is missing", .0.display())]
    Missing(PathBuf),
    #[error("cannot read {} as UTF-8 text: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Unwritable { path: PathBuf, source: io::Error },
    #[error("none of its extensions is linked into this test; add `use {crate_name} as _;`")]
    NotLinked { crate_name: String },
    #[error("it is not embedded; add `helve::manual!();` to the package's code")]
    NotEmbedded,
}

async fn review(package: &str, folder: &Path, if_stale: IfStale) -> Result<Vec<String>, ReviewError> {
    let path = folder.join("README.md");
    let mut text = read(&path)?.ok_or_else(|| ReviewError::Missing(path.clone()))?;
    let mut problems = Readme::new(&text).gaps();
    if let Some(problem) = read(&folder.join("SKILL.md"))?.as_deref().and_then(manual::skill_problem) {
        problems.push(problem);
    }

    let mut stale = Vec::new();
    for Table { name: table, text: expected } in Tables::for_package(&tables_of(package).await?) {
        let readme = Readme::new(&text);
        if readme.differs(table, &expected) {
            text = readme.with_table(table, &expected);
            stale.push(format!("manual/README.md: the {table} table is stale. It should be:\n\n{expected}\n"));
        }
    }
    if stale.is_empty() {
        return Ok(problems);
    }
    match if_stale {
        IfStale::Rewrite => {
            fs::write(&path, text).map_err(|source| ReviewError::Unwritable { path: path.clone(), source })?;
            println!("updated {}", path.display());
        }
        IfStale::Report => {
            problems.append(&mut stale);
            problems.push(manual::mend_hint(package));
        }
    }
    Ok(problems)
}

async fn tables_of(package: &str) -> Result<Vec<Tables>, ReviewError> {
    let mut extensions = Declared::all();
    extensions.retain(|declared| declared.package == package);
    // A fixture that the test itself declares has the package's name too, but is no part of what it ships.
    let is_shipped = |declared: &Declared| Path::new(declared.location.file).iter().any(|folder| folder == "src");
    if extensions.iter().any(is_shipped) {
        extensions.retain(is_shipped);
    }
    extensions.sort_by(|a, b| a.name.cmp(&b.name));
    if extensions.is_empty() {
        return Err(ReviewError::NotLinked { crate_name: package.replace('-', "_") });
    }
    if extensions.iter().any(|declared| declared.manual.is_none()) {
        return Err(ReviewError::NotEmbedded);
    }
    // Together, because one may require another.
    let builder =
        extensions.iter().fold(TestAgent::builder(), |builder, declared| builder.extension_named(&declared.name));
    let agent = builder.open().await.ok();
    let tables = extensions.iter().map(|declared| {
        let running = agent.as_ref().map(|agent| manual::tools_from(&declared.name, &agent.catalog()));
        Tables::of(declared, &running.unwrap_or_default())
    });
    let tables = tables.collect();
    if let Some(agent) = agent {
        agent.close().await;
    }
    Ok(tables)
}

fn read(path: &Path) -> Result<Option<String>, ReviewError> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(source) => Err(ReviewError::Unreadable { path: path.to_owned(), source }),
    }
}
