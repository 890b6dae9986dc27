//! A scripted model on loopback. It speaks each wire format, can fail as real servers do, and keeps the requests.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use helve::catalog::Wire;
use serde_json::{Value, json};

use crate::model_frames;

/// The answer to one request.
#[derive(Clone, Default)]
pub struct Turn {
    pub text: String,
    /// The id, name and arguments of each call.
    pub calls: Vec<(String, String, String)>,
    /// The text and its signature.
    pub thinking: Option<(String, String)>,
    frames: Option<Vec<Value>>,
    refusal: Option<(u16, String)>,
    headers: String,
    ending: Ending,
}

/// How a stream ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Whole,
    /// The connection closes before the model has said why it stopped.
    Cut,
    /// At that same point, nothing more comes.
    Stall,
    /// At that same point, an error event comes.
    Overload,
}

impl Turn {
    pub fn say(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn call(name: &str, arguments: impl ToString) -> Self {
        Self::default().and_call("call_1", name, arguments)
    }

    pub fn and_call(mut self, id: &str, name: &str, arguments: impl ToString) -> Self {
        self.calls.push((id.into(), name.into(), arguments.to_string()));
        self
    }

    pub fn thinking(self, text: &str, signature: &str) -> Self {
        Self { thinking: Some((text.into(), signature.into())), ..self }
    }

    /// A stream of exactly these frames.
    pub fn frames(frames: impl IntoIterator<Item = Value>) -> Self {
        Self { frames: Some(frames.into_iter().collect()), ..Self::default() }
    }

    /// An HTTP error.
    pub fn status(status: u16, message: &str) -> Self {
        Self::body(status, json!({"error": {"message": message}}))
    }

    pub fn body(status: u16, body: impl ToString) -> Self {
        Self { refusal: Some((status, body.to_string())), ..Self::default() }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }
}

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Value,
}

impl Received {
    /// Every value sent under a name.
    pub fn header(&self, name: &str) -> Vec<&str> {
        self.headers.iter().filter(|header| header.0 == name).map(|header| header.1.as_str()).collect()
    }
}

pub struct ModelServer {
    wire: Wire,
    port: u16,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    turns: VecDeque<Turn>,
    received: Vec<Received>,
}

impl ModelServer {
    /// Answers each request with the next turn, and with HTTP 400 once they are used up.
    pub fn start(wire: Wire, turns: impl IntoIterator<Item = Turn>) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let script = Arc::new(Mutex::new(Script { turns: turns.into_iter().collect(), received: Vec::new() }));
        let shared = Arc::downgrade(&script);
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let Some(script) = shared.upgrade() else { break };
                thread::spawn(move || answer(wire, &connection, &script));
            }
        });
        Self { wire, port, script }
    }

    /// For `--base-url`.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// For `--model`.
    pub fn model(&self) -> String {
        format!("{}/mock", self.wire)
    }

    pub fn requests(&self) -> Vec<Received> {
        self.script.lock().unwrap().received.clone()
    }

    /// The body of the request with this index.
    pub fn body(&self, index: usize) -> Value {
        self.requests()[index].body.clone()
    }
}

impl Drop for ModelServer {
    /// Wakes the thread that accepts, which then finds the script gone and closes the port.
    fn drop(&mut self) {
        self.script = Arc::default();
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

fn answer(wire: Wire, mut connection: &TcpStream, script: &Mutex<Script>) -> io::Result<()> {
    let request = receive(connection)?;
    let turn = {
        let mut script = script.lock().unwrap();
        script.received.push(request);
        script.turns.pop_front().unwrap_or_else(|| Turn::status(400, "the script has no more turns"))
    };
    let headers = format!("{}connection: close\r\n", turn.headers);
    if let Some((status, body)) = &turn.refusal {
        return write!(connection, "HTTP/1.1 {status} Mock\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
    }
    write!(connection, "HTTP/1.1 200 OK\r\n{headers}content-type: text/event-stream\r\n\r\n")?;
    let (mut frames, last) = turn.frames.clone().map_or_else(|| model_frames::of(wire, &turn), |all| (all, Vec::new()));
    match turn.ending {
        Ending::Whole => frames.extend(last),
        Ending::Overload => frames.push(model_frames::overload(wire)),
        Ending::Cut | Ending::Stall => {}
    }
    for frame in frames {
        let text = match (wire, frame["type"].as_str()) {
            (Wire::Ollama, _) => format!("{frame}\n"),
            (_, Some(event)) => format!("event: {event}\ndata: {frame}\n\n"),
            (_, None) => format!("data: {frame}\n\n"),
        };
        connection.write_all(text.as_bytes())?;
    }
    match turn.ending {
        Ending::Whole if wire == Wire::OpenAiCompatible => connection.write_all(b"data: [DONE]\n\n"),
        // Until the client hangs up.
        Ending::Stall => connection.read_to_end(&mut Vec::new()).map(drop),
        _ => Ok(()),
    }
}

fn receive(connection: &TcpStream) -> io::Result<Received> {
    let mut reader = BufReader::new(connection);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).ok_or(io::ErrorKind::InvalidData)?.to_owned();
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut request = Received { path, headers, body: Value::Null };
    let mut body = vec![0; request.header("content-length").concat().parse().unwrap_or(0)];
    reader.read_exact(&mut body)?;
    request.body = serde_json::from_slice(&body)?;
    Ok(request)
}
