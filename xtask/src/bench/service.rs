//! Replicas on PostgreSQL, and one participant's listings among many sessions.

use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::cargo;
use super::report::{Report, Rival, Target, in_turns, median};
use crate::postgres::Postgres;
use crate::process;

const ROUNDS: usize = 5;
/// What one run of the probe's `turns` makes.
const TURNS: f64 = 6400.0;

pub fn run(report: &mut Report) -> Result<()> {
    let (probe, postgres) = (cargo::release("replicas", "replicas")?, Postgres::start()?);
    listings(&probe, &postgres, report)?;
    turns(&probe, &postgres, report)?;
    let folder = tempfile::tempdir()?;
    let read = figure(&probe, &["files", &folder.path().to_string_lossy()])?;
    report.state("File store, bytes read of each other participant's log of 100 KB", read, Target::Below(1024.0));
    Ok(())
}

fn figure(probe: &Path, words: &[&str]) -> Result<f64> {
    process::run(Command::new(probe).args(words))?.trim().parse().context("the probe gave no figure")
}

fn listings(probe: &Path, postgres: &Postgres, report: &mut Report) -> Result<()> {
    let mut urls = Vec::new();
    for (database, sessions) in [("many", 100_000), ("few", 1000)] {
        postgres.sql("postgres", &format!("CREATE DATABASE {database}"))?;
        let url = Postgres::url(postgres.port, database);
        figure(probe, &["fill", &url])?;
        // Copies of the probe's ten sessions and approvals, for other participants.
        let copies = format!("generate_series(1, {}) AS n", sessions / 10 - 1);
        postgres.sql(
            database,
            &format!(
                "INSERT INTO helve_logs SELECT id || '-' || n, size, sha256(n::text::bytea) FROM helve_logs, {copies};
                 INSERT INTO helve_pieces SELECT log || '-' || n, start, bytes FROM helve_pieces, {copies};
                 INSERT INTO helve_records SELECT key || '-' || n, bytes, sha256(n::text::bytea) FROM helve_records, {copies};
                 ANALYZE"
            ),
        )?;
        urls.push(url);
    }
    postgres.sql("postgres", "CHECKPOINT")?;
    for what in ["sessions", "approvals"] {
        let times: Vec<f64> =
            in_turns(&urls, ROUNDS, |url, _| figure(probe, &[what, url]))?.into_iter().map(median).collect();
        let what = format!("PostgreSQL, one participant's ten {what} among 100,000, ms");
        report.compare(&what, times[0], Rival { name: "among 1,000", figure: times[1] }, Target::AtMost(1.15));
    }
    Ok(())
}

fn turns(probe: &Path, postgres: &Postgres, report: &mut Report) -> Result<()> {
    postgres.sql("postgres", "CREATE DATABASE turns")?;
    let url = Postgres::url(postgres.port, "turns");
    let rate = |replicas: &usize, _| {
        thread::scope(|scope| {
            let running: Vec<_> = (0..*replicas).map(|_| scope.spawn(|| figure(probe, &["turns", &url]))).collect();
            let seconds: Result<Vec<f64>> = running.into_iter().flat_map(|replica| replica.join()).collect();
            Ok(TURNS * *replicas as f64 / seconds?.into_iter().fold(0.0, f64::max))
        })
    };
    let rates: Vec<f64> = in_turns(&[1, 2], 3, rate)?.into_iter().map(median).collect();
    report.state("PostgreSQL, turns a second, one replica", rates[0], Target::None);
    report.state("PostgreSQL, turns a second, two replicas", rates[1], Target::None);

    // Each request is one transaction. A connection's counts are in once it has ended.
    let transactions = || -> Result<f64> {
        while postgres.sql("postgres", "SELECT count(*) FROM pg_stat_activity WHERE datname = 'turns'")? != "0" {
            thread::sleep(Duration::from_millis(50));
        }
        Ok(postgres.sql("postgres", "SELECT xact_commit FROM pg_stat_database WHERE datname = 'turns'")?.parse()?)
    };
    let before = transactions()?;
    figure(probe, &["turns", &url])?;
    report.state("PostgreSQL, round trips for each turn", (transactions()? - before) / TURNS, Target::None);
    Ok(())
}
