//! Two replicas behind nginx answer stateless calls while one of them is stopped and started again.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::report::Report;
use super::{mcp, nginx};
use crate::{peers, process, workspace};

const CALLS: usize = 10_000;

pub fn run(report: &mut Report) -> Result<()> {
    let fixture = workspace::binary("fixture")?;
    report.check("10,000 calls run once each across a restart", || restart_under_load(&fixture));
    Ok(())
}

fn restart_under_load(fixture: &Path) -> Result<()> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?, tempfile::tempdir()?];
    let [steady, before, after] = folders.each_ref().map(|folder| folder.path());
    let replica =
        |folder, port| mcp::serve(Command::new(fixture).env("FIXTURE_EXTENSIONS", "served").arg("mcp"), folder, port);
    let first_port = process::free_port()?;
    let _first = replica(steady, first_port)?;
    let second_port = process::free_port()?;
    let second = replica(before, second_port)?;
    let (_proxy, port) = nginx::start(steady, [first_port, second_port])?;

    let mut load = peers::python()?;
    load.arg(peers::script("mcp_load.py")).args([port.to_string(), CALLS.to_string()]);
    let load = thread::spawn(move || process::run(&mut load));
    while ledger(before).len() < CALLS / 20 && !load.is_finished() {
        thread::sleep(Duration::from_millis(10));
    }
    // Dropping a server sends it SIGTERM and waits.
    drop(second);
    let _second = replica(after, second_port)?;
    load.join().map_err(|_| anyhow!("the load's thread panicked"))??;

    let shares = [steady, before, after].map(ledger);
    let [first, stopped, restarted] = shares.each_ref().map(Vec::len);
    println!("the steady replica ran {first} calls, the other {stopped} before its restart and {restarted} after");
    ensure!(stopped > 0 && restarted > 0, "the restart didn't fall within the load");
    let mut ran = shares.concat();
    ran.sort_unstable();
    ensure!(ran.into_iter().eq(0..CALLS), "some call ran twice or not at all");
    Ok(())
}

/// The numbers of the calls that a replica has run.
fn ledger(folder: &Path) -> Vec<usize> {
    fs::read_to_string(folder.join("ledger.log")).unwrap_or_default().lines().flat_map(str::parse).collect()
}
