//! Enough of an HTTP client to talk to a mock.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use helve_vendors::Mock;
use serde_json::Value;

/// The status and the body of the answer. A body of `null` is not sent.
pub fn send(mock: &Mock, method: &str, target: &str, headers: &[(&str, &str)], body: &Value) -> (u16, String) {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let request = format!("{method} {target} HTTP/1.1\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
    let mut connection = TcpStream::connect(mock.url().trim_start_matches("http://")).unwrap();
    connection.write_all(request.as_bytes()).unwrap();
    // The mock closes its side once it sees that no other request follows.
    connection.shutdown(Shutdown::Write).unwrap();
    let mut answer = String::new();
    connection.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").expect("the mock answers");
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}

/// The JSON values of server-sent events, or of lines.
pub fn frames(text: &str) -> Vec<Value> {
    let payloads = text.lines().map(|line| line.strip_prefix("data: ").unwrap_or(line));
    payloads.filter_map(|payload| serde_json::from_str(payload).ok()).collect()
}
