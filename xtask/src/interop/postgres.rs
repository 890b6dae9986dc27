//! The tests in `tests/tests/postgres`, with the server that they need.

use anyhow::{Result, ensure};

use super::report::Report;
use crate::postgres::{PASSWORD, Postgres};
use crate::workspace;

pub fn run(report: &mut Report) -> Result<()> {
    let postgres = Postgres::start()?;
    report.check("the store, two replicas and the command line", || {
        let mut tests = workspace::cargo();
        tests.args(["test", "--workspace", "--test", "postgres"]).env("TEST_POSTGRES_PASSWORD", PASSWORD);
        tests.env("TEST_POSTGRES_ADDRESS", format!("127.0.0.1:{}", postgres.port));
        ensure!(tests.env("TEST_POSTGRES_AUTHORITY", postgres.authority()).status()?.success(), "see above");
        Ok(())
    });
    Ok(())
}
