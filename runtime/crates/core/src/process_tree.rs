//! Ends the processes below a program that have left its process group, as `timeout`, `setsid` and test runners do.

/// Only Linux tells of them cheaply. On Windows the program's job object holds them all.
#[cfg(not(target_os = "linux"))]
pub fn kill_below(_leader: u32) {}

/// `leader` leads a session of its own, and has not been waited for.
#[cfg(target_os = "linux")]
pub fn kill_below(leader: u32) {
    use std::collections::HashSet;

    use rustix::process::{Pid, Signal, kill_process};

    /// A tree that grows faster than it is stopped must not hold its caller for ever.
    const MOST_ROUNDS: usize = 64;

    let signal = |id: u32, signal: Signal| {
        if let Some(id) = i32::try_from(id).ok().and_then(Pid::from_raw) {
            let _ = kill_process(id, signal);
        }
    };
    // All are stopped first, as killing a parent would hide its children.
    signal(leader, Signal::STOP);
    let mut found = HashSet::from([leader]);
    for _ in 0..MOST_ROUNDS {
        let known = found.len();
        for Process { id, parent, session } in processes() {
            if (found.contains(&parent) || found.contains(&session)) && found.insert(id) {
                signal(id, Signal::STOP);
            }
        }
        if found.len() == known {
            break;
        }
    }
    for id in found {
        signal(id, Signal::KILL);
    }
}

#[cfg(target_os = "linux")]
struct Process {
    id: u32,
    parent: u32,
    session: u32,
}

#[cfg(target_os = "linux")]
fn processes() -> impl Iterator<Item = Process> {
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The name before them is in brackets, and may hold anything.
        let fields = std::str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let [_state, parent, _group, session, ..] = fields.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Process { id, parent: parent.parse().ok()?, session: session.parse().ok()? })
    })
}
