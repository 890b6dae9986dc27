//! `client LOAD CALLS TOOL ARGUMENTS RESULT PROGRAM [WORD…]` starts a server, calls its tool, checks every answer,
//! and prints what that took as a JSON object.
//!
//! `LOAD` is how many calls are in flight, or `flood`. This is a small program of its own because a child's peak
//! memory is never reported as less than its parent's.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use wait4::Wait4;

const INITIALIZE: &str = concat!(
    r#"{"jsonrpc":"2.0","id":"hello","method":"initialize","params":"#,
    r#"{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"client","version":"1"}}}"#,
);
const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
/// How long a flooding client reads nothing.
const DEAFNESS: Duration = Duration::from_secs(3);

struct Requests {
    pipe: BufWriter<ChildStdin>,
    params: String,
}

struct Answers {
    pipe: BufReader<ChildStdout>,
    expected: String,
    line: String,
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [load, calls, tool, arguments, result, program, rest @ ..] = words.as_slice() else {
        bail!("usage: client LOAD CALLS TOOL ARGUMENTS RESULT PROGRAM [WORD…]");
    };
    let calls = calls.parse()?;

    let start = Instant::now();
    let mut server = Command::new(program).args(rest).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut requests = Requests {
        pipe: BufWriter::new(server.stdin.take().context("no stdin")?),
        params: format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#),
    };
    let mut answers = Answers {
        pipe: BufReader::new(server.stdout.take().context("no stdout")?),
        expected: format!(r#""text":"{result}""#),
        line: String::new(),
    };
    writeln!(requests.pipe, "{INITIALIZE}")?;
    requests.pipe.flush()?;
    answers.pipe.read_line(&mut answers.line)?;
    writeln!(requests.pipe, "{INITIALIZED}")?;
    match load.as_str() {
        "flood" => flood(&mut requests, &mut answers, calls)?,
        in_flight => steady(&mut requests, &mut answers, calls, in_flight.parse()?)?,
    }
    let seconds = start.elapsed().as_secs_f64();

    drop(requests);
    let ended = server.wait4()?;
    ensure!(ended.status.success(), "the server ended with {}", ended.status);
    let cpu_seconds = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
    println!(r#"{{"seconds":{seconds},"cpu_seconds":{cpu_seconds},"peak_bytes":{}}}"#, ended.rusage.maxrss);
    Ok(())
}

/// Sends a call for each answer.
fn steady(requests: &mut Requests, answers: &mut Answers, calls: usize, in_flight: usize) -> Result<()> {
    let mut ids = 0..calls;
    for id in ids.by_ref().take(in_flight) {
        requests.send(id)?;
    }
    for _ in 0..calls {
        if !answers.pipe.buffer().contains(&b'\n') {
            requests.pipe.flush()?;
        }
        answers.receive()?;
        if let Some(id) = ids.next() {
            requests.send(id)?;
        }
    }
    Ok(())
}

/// Sends all that it can, and reads nothing for a while.
fn flood(requests: &mut Requests, answers: &mut Answers, calls: usize) -> Result<()> {
    std::thread::scope(|scope| {
        let sender = scope.spawn(|| -> Result<()> {
            for id in 0..calls {
                requests.send(id)?;
            }
            Ok(requests.pipe.flush()?)
        });
        std::thread::sleep(DEAFNESS);
        for _ in 0..calls {
            if let Err(error) = answers.receive() {
                // The sender may be blocked for good, and the scope would wait for it.
                eprintln!("{error}");
                std::process::exit(1);
            }
        }
        sender.join().ok().context("the sender panicked")?
    })
}

impl Requests {
    fn send(&mut self, id: usize) -> Result<()> {
        Ok(writeln!(self.pipe, r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{}}}"#, self.params)?)
    }
}

impl Answers {
    fn receive(&mut self) -> Result<()> {
        self.line.clear();
        self.pipe.read_line(&mut self.line)?;
        ensure!(self.line.contains(&self.expected), "a call was answered with {:?}", self.line);
        Ok(())
    }
}
