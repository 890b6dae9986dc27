//! Whatever a model's server sends, the run ends, the next request can be made, and the log reads back as it was seen.
#![no_main]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{LazyLock, Mutex};

use helve::Contribution;
use helve_fuzz::{block_on, builder, echo, edit};
use helve_runtime::Agent;
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

const PROVIDERS: [&str; 5] = ["anthropic", "gemini", "ollama", "openai", "openai-compatible"];

static AGENTS: LazyLock<[Agent; 5]> = LazyLock::new(|| PROVIDERS.map(open));
static REPLIES: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../seeds/streams.json")).unwrap());
/// The next response's body. The requests after it are refused.
static BODY: Mutex<Option<Vec<u8>>> = Mutex::new(None);
static URL: LazyLock<String> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            std::thread::spawn(move || serve(&connection));
        }
    });
    url
});

fn serve(mut connection: &TcpStream) -> io::Result<()> {
    let mut requests = BufReader::new(connection);
    loop {
        let head: Vec<String> =
            (&mut requests).lines().map_while(io::Result::ok).take_while(|it| !it.is_empty()).collect();
        let Some(first) = head.first() else { return Ok(()) };
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        io::copy(&mut (&mut requests).take(length.unwrap_or(0)), &mut io::sink())?;
        let is_for_a_reply = first.starts_with("POST") && !first.contains("/api/show");
        let body = if is_for_a_reply { BODY.lock().unwrap().take() } else { None };
        let (status, body) = body.map_or((404, Vec::new()), |body| (200, body));
        let head = format!("HTTP/1.1 {status} Mock\r\ncontent-length: {}\r\n\r\n", body.len());
        connection.write_all(&[head.as_bytes(), &body].concat())?;
    }
}

/// A right reply with some of its values changed, and then some of its bytes.
fn body(provider: &str, data: &mut Unstructured) -> Result<Vec<u8>> {
    let mut frames = REPLIES[provider].clone();
    edit(&mut frames, data)?;
    let line = |frame: &Value| if provider == "ollama" { format!("{frame}\n") } else { format!("data: {frame}\n\n") };
    let mut bytes = match frames.as_array() {
        Some(frames) => frames.iter().map(line).collect::<String>().into_bytes(),
        None => frames.to_string().into_bytes(),
    };
    if data.ratio(1, 4)? && !data.is_empty() {
        let start = data.choose_index(bytes.len() + 1)?;
        let end = start + data.choose_index(bytes.len() + 1 - start)?;
        bytes.splice(start..end, data.arbitrary::<Vec<u8>>()?);
    }
    Ok(bytes)
}

fn open(provider: &str) -> Agent {
    let agent = builder(Contribution::new().tool(echo(json!({ "type": "object" }))));
    let agent = agent.settings(json!({ "limits": { "model_attempts": 1, "retry_time": "1ms" } }));
    block_on(agent.model(format!("{provider}/any")).base_url(&*URL).open()).unwrap()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut data = Unstructured::new(bytes);
    let Ok(index) = data.choose_index(PROVIDERS.len()) else { return };
    let agent = &AGENTS[index];
    *BODY.lock().unwrap() = body(PROVIDERS[index], &mut data).ok();
    block_on(async {
        let session = agent.session().id("s").open().await.unwrap();
        let _reply_or_error = session.run("go").await;
        let refused = session.run("again").await.unwrap_err().to_string();
        assert!(refused.contains("404"), "{refused}");
        session.close().await;
        assert_eq!(agent.transcript("s").await.unwrap().messages(), session.transcript().messages());
        agent.delete_session("s").await.unwrap();
    });
});
