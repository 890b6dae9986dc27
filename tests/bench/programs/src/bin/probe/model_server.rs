//! A model on loopback, in a process of its own so that its time isn't counted. Its name says what it does.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// The replies in a tool loop. All but the last call `add`.
pub const TURNS: usize = 100;

pub struct ModelServer {
    process: Child,
    pub url: String,
}

impl ModelServer {
    pub fn start() -> Result<Self> {
        let mut process = crate::program("probe")?.arg("serve-model").stdout(Stdio::piped()).spawn()?;
        let url =
            BufReader::new(process.stdout.take().context("no stdout")?).lines().next().context("no address")??;
        Ok(Self { process, url })
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn serve() -> Result<Value> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    println!("http://{}/v1", listener.local_addr()?);
    loop {
        let (connection, _) = listener.accept()?;
        std::thread::spawn(move || answer_all(&connection));
    }
}

fn answer_all(mut connection: &TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(connection);
    loop {
        let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let Some(first) = head.first() else { return Ok(()) };
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let request: Value = serde_json::from_slice(&body).unwrap_or_default();
        let reply = match request["model"].as_str() {
            Some("loop") => events(&turn(&request)),
            _ => stream(first, &request),
        };
        let head =
            format!("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {}\r\n\r\n", reply.len());
        connection.write_all((head + &reply).as_bytes())?;
    }
}

fn events(frames: &[Value]) -> String {
    frames.iter().map(|frame| format!("data: {frame}\n\n")).collect::<String>() + "data: [DONE]\n\n"
}

fn chunk(delta: &Value, reason: Option<&str>) -> Value {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
    json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "loop", "choices": [choice]})
}

/// A sentence in ten pieces and a call in five, or at last the number of right results.
fn turn(request: &Value) -> Vec<Value> {
    let messages = request["messages"].as_array().into_iter().flatten();
    let results = messages.filter(|it| it["role"] == "tool" && it["content"].to_string().contains("57590")).count();
    let mut deltas = vec![json!({"role": "assistant", "content": ""})];
    let is_last = results + 1 >= TURNS;
    if is_last {
        deltas.push(json!({"content": results.to_string()}));
    } else {
        deltas.extend(
            "I will now add the two numbers with the tool.".split_inclusive(' ').map(|it| json!({"content": it})),
        );
        let function = json!({"name": "add", "arguments": ""});
        deltas.push(json!({"tool_calls": [{"index": 0, "id": format!("call_{results}"), "type": "function", "function": function}]}));
        let pieces = [r#"{"a":"#, "48213", r#","b":"#, "9377}"];
        deltas.extend(pieces.map(|piece| json!({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]})));
    }
    let mut frames: Vec<Value> = deltas.iter().map(|delta| chunk(delta, None)).collect();
    let mut last = chunk(&json!({}), Some(if is_last { "stop" } else { "tool_calls" }));
    last["usage"] = json!({"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120});
    frames.push(last);
    frames
}

/// The prompt is `FRAMESxBYTES`, and the reply has so many frames of so much text, in the API that the path names.
fn stream(request_line: &str, request: &Value) -> String {
    let request = request.to_string();
    let mut sizes = request.split('"').filter_map(|text| {
        let (frames, bytes) = text.split_once('x')?;
        Some((frames.parse::<usize>().ok()?, bytes.parse::<usize>().ok()?))
    });
    let Some((frames, bytes)) = sizes.next() else { return String::new() };
    let text = "w".repeat(bytes);
    let (start, piece, end) = if request_line.contains("/api/chat") {
        return format!("{}\n", json!({"message": {"content": text}})).repeat(frames) + r#"{"done":true}"#;
    } else if request_line.contains("/messages") {
        let start = json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}});
        let piece = json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}});
        (start, piece, json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}))
    } else if request_line.contains("/responses") {
        let piece = json!({"type": "response.output_text.delta", "output_index": 0, "delta": text});
        (json!({}), piece, json!({"type": "response.completed", "response": {}}))
    } else if request_line.contains("GenerateContent") {
        let piece = json!({"candidates": [{"content": {"parts": [{"text": text}]}}]});
        (json!({}), piece, json!({"candidates": [{"finishReason": "STOP"}]}))
    } else {
        (json!({}), chunk(&json!({"content": text}), None), chunk(&json!({}), Some("stop")))
    };
    format!("data: {start}\n\n{}data: {end}\n\n", format!("data: {piece}\n\n").repeat(frames))
}
