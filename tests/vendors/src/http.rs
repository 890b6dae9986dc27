//! Enough of HTTP/1.1 for a client that sends JSON.

use std::io::{self, BufRead, Write};

use serde_json::Value;

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct HttpRequest {
    /// `GET` or `POST`.
    pub method: String,
    /// Without the query.
    pub path: String,
    /// Without its `?`.
    pub query: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    /// Null if there is none, or if it isn't JSON.
    pub body: Value,
    /// The length of the body.
    pub bytes: usize,
}

impl HttpRequest {
    /// The first value sent under a name in lower case.
    pub fn header(&self, wanted: &str) -> Option<&str> {
        self.headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    }

    /// `None` once the client has closed the connection.
    pub(crate) fn read(connection: &mut impl BufRead) -> io::Result<Option<Self>> {
        let lines = connection.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let Some((first, rest)) = head.split_first() else { return Ok(None) };
        let mut words = first.split(' ');
        let (method, target) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = rest.iter().filter_map(|line| line.split_once(':'));
        let mut request = Self {
            method: method.into(),
            path: path.into(),
            query: query.into(),
            headers: headers.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())).collect(),
            body: Value::Null,
            bytes: 0,
        };
        request.bytes = request.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        let mut body = vec![0; request.bytes];
        connection.read_exact(&mut body)?;
        request.body = serde_json::from_slice(&body).unwrap_or_default();
        Ok(Some(request))
    }
}

pub(crate) struct HttpResponse {
    status: u16,
    content_type: &'static str,
    body: String,
    /// What the vendor did wrong in silence while it served the request.
    pub(crate) harm: Option<&'static str>,
}

impl HttpResponse {
    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self { status, content_type: "application/json", body: body.to_string(), harm: None }
    }

    /// Server-sent events. One that has a `type` is named after it, and a string is sent as it is.
    pub(crate) fn events(frames: &[Value]) -> Self {
        let events = frames.iter().map(|frame| match (frame.as_str(), frame["type"].as_str()) {
            (Some(text), _) => format!("data: {text}\n\n"),
            (None, Some(name)) => format!("event: {name}\ndata: {frame}\n\n"),
            (None, None) => format!("data: {frame}\n\n"),
        });
        Self { status: 200, content_type: "text/event-stream", body: events.collect(), harm: None }
    }

    /// One JSON value to a line.
    pub(crate) fn lines(frames: &[Value]) -> Self {
        let body = frames.iter().map(|frame| format!("{frame}\n")).collect();
        Self { status: 200, content_type: "application/x-ndjson", body, harm: None }
    }

    pub(crate) fn write(&self, connection: &mut impl Write) -> io::Result<()> {
        let Self { status, content_type, body, .. } = self;
        let head = format!("content-type: {content_type}\r\ncontent-length: {}\r\n", body.len());
        connection.write_all(format!("HTTP/1.1 {status} Mock\r\n{head}\r\n{body}").as_bytes())
    }
}
