//! Which tests were asked for, and how each ended.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};

/// The suite of the code in the README and the manual.
pub const DOC_SUITE: &str = "doc";

/// A test of the release.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestId {
    /// A test target, or `doc`.
    pub suite: String,
    pub name: String,
}

impl fmt::Display for TestId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}` of the suite `{}`", self.name, self.suite)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
}

pub type Outcomes = BTreeMap<TestId, Outcome>;

/// The tests that the command line asks for.
#[derive(Default)]
pub struct Selection<'a> {
    pub suite: Option<&'a str>,
    pub filter: Option<&'a str>,
}

impl Selection<'_> {
    pub fn is_everything(&self) -> bool {
        self.suite.is_none() && self.filter.is_none()
    }

    pub fn has_suite(&self, suite: &str) -> bool {
        self.suite.is_none_or(|chosen| chosen == suite)
    }

    pub fn has(&self, test: &TestId) -> bool {
        self.has_suite(&test.suite) && self.filter.is_none_or(|filter| test.name.contains(filter))
    }
}

pub fn count(outcomes: &Outcomes, wanted: Outcome) -> usize {
    outcomes.values().filter(|outcome| **outcome == wanted).count()
}

pub fn summary(outcomes: &Outcomes) -> String {
    let [passed, failed, skipped] = [Outcome::Passed, Outcome::Failed, Outcome::Skipped].map(|it| count(outcomes, it));
    format!("{passed} passed, {failed} failed as listed, {skipped} skipped")
}

/// Reads what a suite printed. Its own totals must agree, so that a crash or a garbled line can't hide a test.
pub fn parse(suite: &str, printed: &str) -> Result<Outcomes> {
    let mut outcomes = Outcomes::new();
    let mut announced = 0;
    for line in printed.lines() {
        // Failed tests' own words may quote another run. Only doc tests have further runs of their own.
        if line == "failures:" && suite != DOC_SUITE {
            break;
        }
        if let Some(number) = announced_tests(line) {
            announced += number;
        } else if let Some((name, outcome)) = result(line) {
            outcomes.insert(TestId { suite: suite.to_owned(), name: name.to_owned() }, outcome);
        }
    }
    ensure!(outcomes.len() == announced, "the suite `{suite}` began {announced} tests and reported {}", outcomes.len());
    Ok(outcomes)
}

fn announced_tests(line: &str) -> Option<usize> {
    let (number, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    if matches!(noun, "test" | "tests") { number.parse().ok() } else { None }
}

fn result(line: &str) -> Option<(&str, Outcome)> {
    let (name, ending) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
    let outcome = match ending {
        "ok" => Outcome::Passed,
        "FAILED" => Outcome::Failed,
        _ if ending.starts_with("ignored") => Outcome::Skipped,
        _ => return None,
    };
    let notes = [" - should panic", " - compile fail", " - compile"];
    Some((notes.iter().find_map(|note| name.strip_suffix(note)).unwrap_or(name), outcome))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_read_without_their_notes() {
        let printed =
            "\nrunning 3 tests\ntest a::b ... ok\ntest c - should panic ... FAILED\ntest d ... ignored, slow\n";
        let outcomes = parse("it", printed).unwrap();
        let read: Vec<(&str, Outcome)> = outcomes.iter().map(|(test, outcome)| (&*test.name, *outcome)).collect();
        assert_eq!(read, [("a::b", Outcome::Passed), ("c", Outcome::Failed), ("d", Outcome::Skipped)]);
    }

    #[test]
    fn a_suite_that_stops_midway_is_an_error() {
        let error = parse("it", "running 2 tests\ntest a ... ok\n").unwrap_err();
        assert_eq!(error.to_string(), "the suite `it` began 2 tests and reported 1");
    }

    #[test]
    fn a_run_that_a_failure_quotes_is_not_read() {
        let printed = "running 1 test\ntest a ... FAILED\n\nfailures:\n\n---- a stdout ----\n\
                       running 1 test\ntest b ... ok\n\ntest result: FAILED. 0 passed; 1 failed\n";
        assert_eq!(parse("it", printed).unwrap().into_values().collect::<Vec<_>>(), [Outcome::Failed]);
    }
}
