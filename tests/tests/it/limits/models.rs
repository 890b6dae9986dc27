//! The limits on what a model's server sends.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use helve::catalog::Wire;
use helve_runtime::testing::{Run, TestAgent, json};

use super::{MIB, capped};
use crate::disk::assert_says;
use crate::model_frames::{delta, finish};
use crate::model_server::{ModelServer, Turn};

async fn run_against(url: String) -> Run {
    let agent = TestAgent::builder().host(|host| host.no_extensions());
    let agent = agent.settings(json!({"limits": {"model_attempts": 1}}));
    agent.agent(|agent| agent.model("openai-compatible/mock").base_url(url)).start().await.run("Go.").await
}

/// Answers with a start, so many bytes of a filling, and an end. It never holds them all.
async fn run_filled(status: u16, start: &str, filling: &str, bytes: usize, end: &str) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (start, piece, end) = (start.to_owned(), filling.repeat(MIB / filling.len()), end.to_owned());
    let answer = move |mut connection: TcpStream| -> io::Result<()> {
        let mut request = BufReader::new(&connection);
        let head: Vec<String> = (&mut request).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let Some(length) = head.iter().find_map(|line| line.strip_prefix("content-length: ")) else { return Ok(()) };
        request.read_exact(&mut vec![0; length.parse().unwrap()])?;
        write!(connection, "HTTP/1.1 {status} Mock\r\nconnection: close\r\n\r\n{start}")?;
        for sent in (0..bytes).step_by(piece.len()) {
            connection.write_all(&piece.as_bytes()[..piece.len().min(bytes - sent)])?;
        }
        connection.write_all(end.as_bytes())
    };
    std::thread::spawn(move || listener.incoming().flatten().map(answer).count());
    run_against(url).await
}

fn error_of(run: &Run) -> String {
    run.error().expect("the run fails").to_string()
}

#[tokio::test]
async fn the_size_of_a_reply() {
    if !capped() {
        return;
    }
    let end = format!("\n\ndata: {}\n\ndata: {}\n\n", delta(json!({"content": "hi"})), finish("stop"));
    let comment = format!(":{}\n", "x".repeat(1022));
    assert_eq!(run_filled(200, "", &comment, 128 * MIB - end.len(), &end).await.reply(), "hi");
    assert_says(&error_of(&run_filled(200, "", &comment, 128 * MIB + 1, &end).await), &["128 MiB"]);
}

#[tokio::test]
async fn a_frame_that_never_ends() {
    if !capped() {
        return;
    }
    assert_says(&error_of(&run_filled(200, "data: \"", "x", usize::MAX, "").await), &["128 MiB"]);
}

#[tokio::test]
async fn the_values_in_a_frame() {
    if !capped() {
        return;
    }
    let end = r#"0],"choices":[{"delta":{"content":"hi"},"message":{"content":"hi"},"finish_reason":"stop"}]}"#;
    for start in [r#"data: {"padding":["#, r#"{"padding":["#] {
        assert_eq!(run_filled(200, start, "0,", 2 * 999_900, end).await.reply(), "hi");
        for values in [1_000_000, 16 * MIB] {
            assert_says(&error_of(&run_filled(200, start, "0,", 2 * values, end).await), &["1000000 JSON values"]);
        }
    }
}

#[tokio::test]
async fn an_error_that_never_ends() {
    if !capped() {
        return;
    }
    let error = error_of(&run_filled(400, "It broke. ", "x", usize::MAX, "").await);
    assert!(error.contains("It broke.") && error.len() < 65 * 1024, "{} bytes", error.len());
}

#[tokio::test]
async fn the_calls_in_a_reply() {
    if !capped() {
        return;
    }
    let calling = |count| (0..count).fold(Turn::default(), |turn, id| turn.and_call(&format!("c{id}"), "none", "{}"));
    let server = ModelServer::start(Wire::OpenAiCompatible, [calling(4096), Turn::say("done"), Turn::say("done")]);
    assert_eq!(run_against(server.url()).await.results().len(), 4096);
    let server = ModelServer::start(Wire::OpenAiCompatible, [calling(4097)]);
    assert_says(&error_of(&run_against(server.url()).await), &["4096 blocks or calls"]);
}
