//! Two replicas behind nginx, while they are killed, frozen and cut off, and the database crashes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::load::{Load, SESSIONS, Told};
use super::replica::{LEASE_MILLIS, Replica};
use crate::interop::nginx;
use crate::postgres::Postgres;

const FAULTS: usize = 500;
const SEED: u64 = 2026;
const USERS_AT_ONCE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Freeze,
    Cut,
    Crash,
}

pub fn check(service: &Path) -> Result<()> {
    let mut postgres = Postgres::start()?;
    let mut replicas = [Replica::start(service, &postgres)?, Replica::start(service, &postgres)?];
    let folder = tempfile::tempdir()?;
    // With no regard for sessions, so that the replicas contend for each.
    let (_proxy, port) = nginx::start(folder.path(), replicas.each_ref().map(|replica| replica.port))?;

    let (load, mut told) = (Load::default(), Told::default());
    let caused = thread::scope(|scope| {
        let users: Vec<_> = (0..USERS_AT_ONCE).map(|_| scope.spawn(|| load.talk(port))).collect();
        let caused = cause_faults(&mut postgres, &mut replicas, &load);
        load.is_over.store(true, Ordering::Relaxed);
        for user in users.into_iter().flat_map(|user| user.join()) {
            told.messages.extend(user.messages);
            told.refunds.extend(user.refunds);
            told.failures += user.failures;
        }
        caused
    })?;
    let (acknowledged, refunds, failures) = (told.messages.len(), told.refunds.len(), told.failures);
    let log = || replicas.iter().map(Replica::log).collect::<String>();
    let fenced = log().lines().filter(|line| line.contains("taken over by another process")).count();
    println!(
        "{caused:?}: {acknowledged} messages and {refunds} approvals acknowledged, {failures} not, {fenced} writers fenced"
    );
    ensure!(acknowledged >= FAULTS && refunds > 0 && failures > 0 && fenced > 0, "the faults missed the load");

    go_on_in_every_session(&mut told, load.next_order.into_inner(), port)?;
    ensure!(!log().contains("panicked"), "a replica panicked");
    told.check_calls(&log())?;
    told.check_transcripts(port)
}

fn cause_faults(postgres: &mut Postgres, replicas: &mut [Replica; 2], load: &Load) -> Result<BTreeMap<Fault, usize>> {
    let (mut random, mut caused) = (fastrand::Rng::with_seed(SEED), BTreeMap::new());
    for _ in 0..FAULTS {
        // By the load and not by the clock, so that a slow machine does as much between faults.
        let due = load.next_order.load(Ordering::Relaxed) + random.u64(2..10);
        while load.next_order.load(Ordering::Relaxed) < due {
            thread::sleep(Duration::from_millis(2));
        }
        let chosen = random.usize(..2);
        let fault = match random.u8(..100) {
            0..35 => Fault::Kill,
            35..47 => Fault::Freeze,
            47..96 => Fault::Cut,
            _ => Fault::Crash,
        };
        match fault {
            Fault::Kill => replicas[chosen].kill_and_restart()?,
            Fault::Cut => replicas[chosen].line.cut(),
            Fault::Crash => postgres.crash_and_restart()?,
            Fault::Freeze => {
                replicas[chosen].signal("STOP")?;
                thread::sleep(Duration::from_millis(LEASE_MILLIS + 50));
                load.take_over_latest(replicas[1 - chosen].port);
                replicas[chosen].signal("CONT")?;
            }
        }
        *caused.entry(fault).or_default() += 1;
    }
    Ok(caused)
}

/// When all is whole again, each session must take another message.
fn go_on_in_every_session(told: &mut Told, next_order: u64, port: u16) -> Result<()> {
    let first = next_order.next_multiple_of(SESSIONS);
    for session in 0..SESSIONS {
        let mut orders = (0..20).map(|attempt| first + attempt * SESSIONS + session);
        ensure!(orders.any(|order| told.send(order, port)), "session s{session} takes no more messages");
    }
    Ok(())
}
