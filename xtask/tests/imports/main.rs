//! Modules import each other in one direction only: that of the tables in ARCHITECTURE.md.

mod graph;
mod source;

use std::path::{Path, PathBuf};

use graph::Graph;

/// The folders that are not held to this.
const EXEMPT: &[&str] =
    &["runtime/crates/core/src/agent", "runtime/crates/core/src/pipeline", "runtime/src/session", "sdk/src/schema"];

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir()).collect()
}

#[test]
fn no_module_folder_has_a_circle() {
    let mut packages = folders_in(&repository().join("runtime/crates"));
    packages.extend(["macros", "sdk", "runtime"].map(|package| repository().join(package)));
    let mut circles = Vec::new();
    for src in packages.iter().map(|package| package.join("src")) {
        let graph = Graph::of(&src);
        for folder in folders_in(&src) {
            if EXEMPT.iter().any(|exempt| folder.ends_with(exempt)) {
                continue;
            }
            if let Some(circle) = graph.circle_in(folder.strip_prefix(&src).unwrap()) {
                circles.push(format!(
                    "in {}: {}",
                    src.strip_prefix(repository()).unwrap().display(),
                    circle.join(" -> ")
                ));
            }
        }
    }
    assert!(circles.is_empty(), "move what both need to a file of its own:\n{}", circles.join("\n"));
}

/// The modules of each row of a crate's table, from the top.
fn rows_for(src: &str) -> Vec<Vec<String>> {
    let page = std::fs::read_to_string(repository().join("ARCHITECTURE.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with(&format!("| In `{src}`"))).skip(2);
    let names = |row: &str| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2).map(String::from).collect();
    table.take_while(|line| line.starts_with('|')).map(names).collect()
}

#[test]
fn modules_import_only_from_the_rows_below() {
    for src in ["runtime/src", "runtime/crates/core/src"] {
        let (rows, graph) = (rows_for(src), Graph::of(&repository().join(src)).of_top_modules());
        let row_of = |module: &Path| {
            let row = rows.iter().position(|row| row.iter().any(|name| module == Path::new(name)));
            row.unwrap_or_else(|| panic!("add `{}` to the table of {src} in ARCHITECTURE.md", module.display()))
        };
        for (module, used) in graph.edges().iter().filter(|(module, _)| *module != Path::new("lib")) {
            let above: Vec<_> =
                used.iter().filter(|it| *it != Path::new("lib") && row_of(it) < row_of(module)).collect();
            assert!(above.is_empty(), "in {src}, row {} ({module:?}) imports {above:?}", row_of(module) + 1);
        }
        assert_eq!(graph.circle_in(Path::new("")), None, "in {src}");
    }
}

/// The circle among these files of a folder `shop`.
fn circle_among(files: &[(&str, &str)]) -> Option<String> {
    let src = tempfile::tempdir().unwrap();
    std::fs::create_dir(src.path().join("shop")).unwrap();
    std::fs::write(src.path().join("lib.rs"), "mod shop; pub use shop::Till;").unwrap();
    for (name, text) in files {
        std::fs::write(src.path().join("shop").join(name), text).unwrap();
    }
    let circle = Graph::of(src.path()).circle_in(Path::new("shop"))?;
    Some(circle.join(" -> ").replace('\\', "/"))
}

#[test]
fn a_circle_is_found_through_re_exports() {
    let files = [
        ("mod.rs", "mod cart; mod till; pub use till::Till; use cart::{Cart as Trolley};"),
        ("cart.rs", "use crate::Till; pub struct Cart(Till);"),
        ("till.rs", "pub struct Till; fn scan(_: super::Trolley) {}"),
    ];
    assert_eq!(circle_among(&files).unwrap(), "shop/cart.rs -> shop/till.rs -> shop/cart.rs");
}

#[test]
fn a_type_in_a_parent_that_uses_its_child_makes_a_circle() {
    let files = [("mod.rs", "mod cart; pub struct Till; fn open() { cart::fill() }"), ("cart.rs", "use super::Till;")];
    assert_eq!(circle_among(&files).unwrap(), "shop/cart.rs -> shop/mod.rs -> shop/cart.rs");
}

#[test]
fn re_exports_comments_and_visibilities_make_none() {
    let files = [
        ("mod.rs", "mod cart; mod till; pub use till::Till; pub use cart::Cart; fn open() { cart::fill() }"),
        ("cart.rs", "use super::Till; pub(in crate::shop) struct Cart(Till);"),
        ("till.rs", "/// Scans a [`super::Cart`].\npub struct Till; const NAME: &str = \"super::Cart\";"),
    ];
    assert_eq!(circle_among(&files), None);
}
