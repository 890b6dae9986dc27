//! The list of the release's tests that need not pass, and whether a run agrees with it.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::outcomes::{self, Outcome, Outcomes, Selection, TestId};
use crate::workspace;

pub const FILE: &str = "xtask/released/exceptions.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exceptions {
    #[serde(default)]
    fails: Vec<Exception>,
    #[serde(default)]
    skipped: Vec<Exception>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exception {
    suite: String,
    test: String,
    reason: String,
}

impl Exception {
    fn id(&self) -> TestId {
        TestId { suite: self.suite.clone(), name: self.test.clone() }
    }
}

impl Exceptions {
    pub fn read() -> Result<Self> {
        let text = fs::read_to_string(workspace::root().join(FILE)).with_context(|| format!("cannot read {FILE}"))?;
        Self::parse(&text).with_context(|| format!("{FILE} is not valid"))
    }

    fn parse(text: &str) -> Result<Self> {
        let exceptions: Self = toml::from_str(text)?;
        for exception in exceptions.all() {
            ensure!(!exception.reason.trim().is_empty(), "{} needs a reason", exception.id());
        }
        Ok(exceptions)
    }

    fn all(&self) -> impl Iterator<Item = &Exception> {
        self.fails.iter().chain(&self.skipped)
    }

    pub fn skipped(&self) -> impl Iterator<Item = TestId> {
        self.skipped.iter().map(Exception::id)
    }

    /// Each way in which a run differs from this list, in words.
    pub fn problems(&self, outcomes: &Outcomes, selection: &Selection) -> Vec<String> {
        let mut problems = Vec::new();
        for (test, outcome) in outcomes {
            let is_listed = self.fails.iter().any(|exception| exception.id() == *test);
            if *outcome == Outcome::Failed && !is_listed {
                problems.push(format!("{test} fails: mend the break, or list the wrong result that was corrected"));
            } else if *outcome != Outcome::Failed && is_listed {
                problems.push(format!("{test} is listed, but does not fail: take it off the list"));
            }
        }
        for test in self.all().map(Exception::id) {
            if selection.has(&test) && !outcomes.contains_key(&test) {
                problems.push(format!("{test} is listed, but the release has no such test"));
            }
        }
        if outcomes::count(outcomes, Outcome::Skipped) == outcomes.len() {
            problems.push("no test ran".to_owned());
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &str = "[[fails]]\nsuite = 'it'\ntest = 'old'\nreason = 'It expected a wrong sum.'";

    fn problems(results: &[(&str, Outcome)], filter: Option<&str>) -> Vec<String> {
        let id = |name: &str| TestId { suite: "it".into(), name: name.into() };
        let outcomes = results.iter().map(|(name, outcome)| (id(name), *outcome)).collect();
        Exceptions::parse(LIST).unwrap().problems(&outcomes, &Selection { suite: None, filter })
    }

    #[track_caller]
    fn assert_only(problems: &[String], expected: &str) {
        assert!(matches!(problems, [problem] if problem.starts_with(expected)), "{problems:?}");
    }

    #[test]
    fn a_listed_failure_is_accepted() {
        assert!(problems(&[("old", Outcome::Failed), ("new", Outcome::Passed)], None).is_empty());
    }

    #[test]
    fn an_unlisted_failure_is_a_problem() {
        let problems = problems(&[("old", Outcome::Failed), ("new", Outcome::Failed)], None);
        assert_only(&problems, "`new` of the suite `it` fails");
    }

    #[test]
    fn a_listed_test_that_passes_is_a_problem() {
        assert_only(&problems(&[("old", Outcome::Passed)], None), "`old` of the suite `it` is listed, but does not");
    }

    #[test]
    fn a_listed_test_that_does_not_exist_is_a_problem() {
        assert_only(&problems(&[("new", Outcome::Passed)], None), "`old` of the suite `it` is listed, but the release");
    }

    #[test]
    fn a_listed_test_outside_the_filter_is_not_missed() {
        assert!(problems(&[("new", Outcome::Passed)], Some("new")).is_empty());
    }

    #[test]
    fn a_run_of_no_test_is_a_problem() {
        assert_only(&problems(&[("new", Outcome::Skipped)], Some("new")), "no test ran");
    }

    #[test]
    fn an_exception_needs_a_reason() {
        let error = Exceptions::parse(&LIST.replace("It expected a wrong sum.", " ")).err().unwrap();
        assert_eq!(error.to_string(), "`old` of the suite `it` needs a reason");
    }

    #[test]
    fn the_checked_in_list_is_valid() {
        assert!(Exceptions::read().unwrap().skipped().any(|test| test.suite == "ui"));
    }
}
