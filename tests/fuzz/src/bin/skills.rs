//! A skill's file is loaded with a usable name, or skipped with a warning.
#![no_main]

use std::sync::LazyLock;

use helve::Contribution;
use helve::catalog::Skill;
use helve_fuzz::{block_on, builder};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let skill = FOLDER.path().join("skills/tidy");
    std::fs::create_dir_all(&skill).and_then(|()| std::fs::write(skill.join("SKILL.md"), file)).unwrap();
    let agent = block_on(builder(Contribution::new()).folder(FOLDER.path()).open()).unwrap();
    match agent.catalog::<Skill>().list().next() {
        Some(skill) => {
            assert!(!skill.name().is_empty() && !skill.name().contains(|c: char| c.is_whitespace() || c == '/'));
            assert!(!skill.description().trim().is_empty());
        }
        None => assert!(agent.warnings().iter().any(|warning| warning.contains("tidy")), "{:?}", agent.warnings()),
    }
});
