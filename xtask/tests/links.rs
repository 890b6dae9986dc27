//! Every link within the manual leads to a file that is there, and to a heading that it has.

use std::fs;
use std::path::{Path, PathBuf};

/// The lines outside blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let has_heading = || prose(&target).lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
    target.exists() && (wanted.is_empty() || has_heading())
}

#[test]
fn no_link_is_broken() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut pages: Vec<PathBuf> = fs::read_dir(root.join("docs")).unwrap().map(|it| it.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|suffix| suffix == "md"));
    pages.extend(["README.md", "ARCHITECTURE.md"].map(|name| root.join(name)));
    let (mut count, mut broken) = (0, Vec::new());
    for page in &pages {
        for after in prose(page).split("](").skip(1).filter(|after| !after.starts_with("http")) {
            let link = after.split(')').next().unwrap();
            count += 1;
            if !leads_somewhere(page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(count > 100 && broken.is_empty(), "of {count} links, these are broken: {broken:#?}");
}
