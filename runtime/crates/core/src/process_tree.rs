//! Ends the processes below a program, also those that have left its process group, as `timeout`, `setsid` and test
//! runners do.

/// `leader` has not been waited for.
#[cfg(windows)]
pub fn kill_below(leader: u32) {
    use std::process::{Command, Stdio};

    let mut taskkill = Command::new("taskkill");
    taskkill.args(["/F", "/T", "/PID", &leader.to_string()]);
    // It fails only if they have ended by themselves.
    let _ = taskkill.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
}

/// `leader` has not been waited for.
#[cfg(unix)]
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
        for Process { id, parent, leader } in processes() {
            if (found.contains(&parent) || found.contains(&leader)) && found.insert(id) {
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

#[cfg(unix)]
struct Process {
    id: u32,
    parent: u32,
    /// Of its session on Linux, and elsewhere of its group. An orphan is known only by this.
    leader: u32,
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
        Some(Process { id, parent: parent.parse().ok()?, leader: session.parse().ok()? })
    })
}

/// These options of `ps` are POSIX's, which has none for the session.
#[cfg(all(unix, not(target_os = "linux")))]
fn processes() -> Vec<Process> {
    let listed =
        std::process::Command::new("/bin/ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="]).output();
    let listed = listed.map(|output| output.stdout).unwrap_or_default();
    let process = |line: &str| {
        let mut numbers = line.split_whitespace().map(|number| number.parse().ok());
        Some(Process { id: numbers.next()??, parent: numbers.next()??, leader: numbers.next()?? })
    };
    String::from_utf8_lossy(&listed).lines().filter_map(process).collect()
}
