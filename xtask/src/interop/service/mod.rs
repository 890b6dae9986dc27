//! The example service: its traces, and two replicas on PostgreSQL while things break.

mod client;
mod faults;
mod line;
mod load;
mod replica;
mod traces;

use anyhow::Result;

use super::report::Report;
use crate::workspace;

pub fn run(report: &mut Report) -> Result<()> {
    let service = workspace::binary("service")?;
    report.check("one trace runs from an HTTP request to an MCP server's tool", || traces::check(&service));
    report.check("1,000 sessions lose no message and repeat no call through 500 faults", || faults::check(&service));
    Ok(())
}
