//! The tally of the checks.

use std::time::Instant;

use anyhow::{Result, ensure};

/// Counts checks and prints each as it ends.
#[derive(Default)]
pub struct Report {
    pub suite: &'static str,
    passed: usize,
    failed: usize,
}

impl Report {
    /// Runs one check. A failure doesn't stop those after it.
    pub fn check(&mut self, name: &str, check: impl FnOnce() -> Result<()>) {
        let start = Instant::now();
        match check() {
            Ok(()) => {
                self.passed += 1;
                println!("ok      {}: {name} ({:.1} s)", self.suite, start.elapsed().as_secs_f64());
            }
            Err(error) => {
                self.failed += 1;
                println!("FAILED  {}: {name}\n{error:#}\n", self.suite);
            }
        }
    }

    /// Prints the totals, and fails unless checks ran and all passed.
    pub fn finish(self) -> Result<()> {
        println!("{} passed, {} failed", self.passed, self.failed);
        ensure!(self.failed == 0, "some checks failed");
        ensure!(self.passed > 0, "no check ran");
        Ok(())
    }
}
