//! Servers of 100 tools, driven over stdio by a client that costs next to nothing.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use programs::{ARGUMENTS, RESULT, TOOL};
use serde_json::{Value, json};

const CALLS: usize = 50_000;
const IN_FLIGHT: usize = 64;

pub fn figures() -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let helve =
        || -> Result<Server> { Server::start(crate::program("hundred")?.arg("mcp").arg("--agent").arg(folder.path())) };
    let rmcp = || Server::start(&mut crate::program("rmcp_hundred")?);
    let mut rounds = Vec::new();
    for _ in 0..7 {
        let (ours, theirs) = (helve()?.steady()?, rmcp()?.steady()?);
        rounds.push([ours.0, theirs.0, ours.1, theirs.1]);
    }
    let [helve_rate, rmcp_rate, helve_cpu_rate, rmcp_cpu_rate] = crate::medians(&rounds);
    Ok(json!({
        "rate": {"helve": helve_rate, "rmcp": rmcp_rate},
        "cpu_rate": {"helve": helve_cpu_rate, "rmcp": rmcp_cpu_rate},
        "flood": {"small": helve()?.flood(20_000)?, "helve": helve()?.flood(200_000)?, "rmcp": rmcp()?.flood(200_000)?},
    }))
}

struct Server {
    child: Child,
    requests: BufWriter<ChildStdin>,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut requests = BufWriter::new(child.stdin.take().context("no stdin")?);
        let mut answers = BufReader::new(child.stdout.take().context("no stdout")?);
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "probe", "version": "1"}});
        writeln!(requests, "{}", json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": hello}))?;
        requests.flush()?;
        answers.read_line(&mut String::new())?;
        writeln!(requests, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(Self { child, requests, answers })
    }

    /// Calls a second, and calls a second of the server's CPU time.
    fn steady(self) -> Result<(f64, f64)> {
        let Self { child, mut requests, mut answers } = self;
        let (start, mut line) = (Instant::now(), String::new());
        (0..IN_FLIGHT).try_for_each(|id| send(&mut requests, id))?;
        for id in IN_FLIGHT..CALLS + IN_FLIGHT {
            if !answers.buffer().contains(&b'\n') {
                requests.flush()?;
            }
            receive(&mut answers, &mut line)?;
            if id < CALLS {
                send(&mut requests, id)?;
            }
        }
        let seconds = start.elapsed().as_secs_f64();
        drop(requests);
        Ok((CALLS as f64 / seconds, CALLS as f64 / crate::cpu_seconds(crate::usage(child)?)))
    }

    /// The server's peak memory when the client sends all it can, and reads nothing for a while.
    fn flood(self, calls: usize) -> Result<f64> {
        let Self { child, mut requests, mut answers } = self;
        let sender = std::thread::spawn(move || -> Result<_> {
            (0..calls).try_for_each(|id| send(&mut requests, id))?;
            requests.flush()?;
            Ok(requests)
        });
        std::thread::sleep(Duration::from_secs(3));
        let mut line = String::new();
        (0..calls).try_for_each(|_| receive(&mut answers, &mut line))?;
        drop(sender.join().ok().context("the sender panicked")??);
        Ok(crate::peak_mebibytes(crate::usage(child)?))
    }
}

fn send(requests: &mut impl Write, id: usize) -> Result<()> {
    let call = format_args!(r#""method":"tools/call","params":{{"name":"{TOOL}","arguments":{ARGUMENTS}}}"#);
    Ok(writeln!(requests, r#"{{"jsonrpc":"2.0","id":{id},{call}}}"#)?)
}

fn receive(answers: &mut impl BufRead, line: &mut String) -> Result<()> {
    line.clear();
    answers.read_line(line)?;
    ensure!(line.contains(RESULT), "a call was answered with {line:?}");
    Ok(())
}
