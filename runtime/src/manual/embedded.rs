//! Whether an embedded manual is whole, and agrees with the code.

use helve_core::agent::Declared;

use super::problems::{mend_hint, skill_problem};
use super::readme::Readme;
use super::tables::{Table, Tables};

/// What is wrong with an extension's embedded manual. One without a manual has nothing to be wrong.
pub(crate) fn problems(declared: &Declared) -> Vec<String> {
    if declared.manual.is_none() {
        return Vec::new();
    }
    let Some(text) = declared.manual_file("README.md") else {
        return vec!["manual/README.md is missing, or isn't UTF-8".into()];
    };
    let readme = Readme::new(text);
    let mut problems = readme.gaps();
    // The README may also cover other extensions of the package, and tools that these settings don't
    // contribute. So rows may be spare here, but not missing.
    for Table { name: table, text } in Tables::of(declared, &[]).all {
        if readme.lacks_rows(table, &text) {
            problems.push(format!("manual/README.md: the {table} table is stale; {}", mend_hint(declared.package)));
        }
    }
    problems.extend(declared.manual_file("SKILL.md").and_then(skill_problem));
    problems
}
