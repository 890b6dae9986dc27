//! Requests to the service, over HTTP/1.0 so that an answer ends with its connection.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

pub struct Client {
    pub port: u16,
    pub user: String,
    /// Whole lines.
    pub headers: &'static str,
}

pub struct Answer {
    pub status: u16,
    pub body: Value,
}

impl Client {
    pub fn get(&self, path: &str) -> Result<Answer> {
        self.send("GET", path, "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Answer> {
        self.send("POST", path, &body.to_string())
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Result<Answer> {
        let Self { port, user, headers } = self;
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, *port))?;
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        let about_body = format!("content-type: application/json\r\ncontent-length: {}", body.len());
        stream.write_all(
            format!("{method} {path} HTTP/1.0\r\nx-user: {user}\r\n{headers}{about_body}\r\n\r\n{body}").as_bytes(),
        )?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        let (head, body) = answer.split_once("\r\n\r\n").context("the answer broke off")?;
        let status = head.split(' ').nth(1).context("the answer has no status")?.parse()?;
        Ok(Answer { status, body: serde_json::from_str(body).unwrap_or_default() })
    }
}
