//! `http_client VERSION CALLS PROGRAM` starts a server that prints its address, calls `add` over 64 connections with
//! one call in flight on each, checks every answer, and prints the CPU seconds that the server took.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use wait4::Wait4;

const CONNECTIONS: usize = 64;
const WITH_SESSIONS: &str = "2025-11-25";
const INITIALIZE: &str = concat!(
    r#"{"jsonrpc":"2.0","id":"hello","method":"initialize","params":"#,
    r#"{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"client","version":"1"}}}"#,
);
const META: &str = concat!(
    r#","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","#,
    r#""io.modelcontextprotocol/clientCapabilities":{}}"#,
);

struct Connection {
    stream: BufReader<TcpStream>,
    /// Each with its line end.
    headers: String,
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [version, calls, program] = words.as_slice() else { bail!("usage: http_client VERSION CALLS PROGRAM") };
    let calls_each = calls.parse::<usize>()? / CONNECTIONS;
    let mut server = Command::new(program).stdout(Stdio::piped()).spawn()?;
    let address = BufReader::new(server.stdout.take().context("no stdout")?).lines().next().context("no address")??;
    let called: Result<()> = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..CONNECTIONS).map(|_| scope.spawn(|| call(&address, version, calls_each))).collect();
        for client in clients {
            client.join().ok().context("a client panicked")??;
        }
        Ok(())
    });
    server.kill()?;
    let usage = server.wait4()?.rusage;
    called?;
    println!("{}", (usage.utime + usage.stime).as_secs_f64());
    Ok(())
}

fn call(address: &str, version: &str, calls: usize) -> Result<()> {
    let stream = TcpStream::connect(address)?;
    stream.set_nodelay(true)?;
    let headers = format!(
        "Host: {address}\r\nAccept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
         MCP-Protocol-Version: {version}\r\n"
    );
    let mut connection = Connection { stream: BufReader::new(stream), headers };
    let meta = if version == WITH_SESSIONS {
        connection.post(INITIALIZE)?;
        connection.post(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#)?;
        ""
    } else {
        connection.headers += "Mcp-Method: tools/call\r\nMcp-Name: add\r\n";
        META
    };
    for id in 0..calls {
        let params = format!(r#"{{"name":"add","arguments":{{"a":20,"b":22}}{meta}}}"#);
        let answer =
            connection.post(&format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#))?;
        ensure!(answer.contains(r#""text":"42""#), "a call was answered with {answer:?}");
    }
    Ok(())
}

impl Connection {
    /// Gives the body of the response. A session's id in it is sent from then on.
    fn post(&mut self, body: &str) -> Result<String> {
        let request = format!("POST /mcp HTTP/1.1\r\n{}Content-Length: {}\r\n\r\n{body}", self.headers, body.len());
        self.stream.get_mut().write_all(request.as_bytes())?;
        let mut length = None;
        loop {
            let line = self.line()?;
            match line.split_once(": ") {
                Some(("content-length", value)) => length = Some(value.parse()?),
                Some(("mcp-session-id", _)) => self.headers += &format!("{line}\r\n"),
                None if line.is_empty() => break,
                _ => {}
            }
        }
        match length {
            Some(length) => self.text(length),
            None => self.chunks(),
        }
    }

    fn chunks(&mut self) -> Result<String> {
        let mut body = String::new();
        loop {
            let length = usize::from_str_radix(&self.line()?, 16)?;
            body += &self.text(length)?;
            self.line()?;
            if length == 0 {
                return Ok(body);
            }
        }
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.stream.read_line(&mut line)? > 0, "the server closed the connection");
        Ok(line.trim_end().to_owned())
    }

    fn text(&mut self, length: usize) -> Result<String> {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes)?;
        Ok(String::from_utf8(bytes)?)
    }
}
