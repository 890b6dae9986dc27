//! A web server on loopback, whose pages a test sets.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

#[derive(Default)]
struct State {
    responses: HashMap<String, Vec<u8>>,
    requests: Vec<String>,
}

pub struct Server {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
                let token = head.iter().find_map(|line| line.strip_prefix("authorization:")).unwrap_or_default();
                let mut state = state.lock().unwrap();
                state.requests.push(format!("{path}{token}"));
                let response = state.responses.get(path).map_or(&b"HTTP/1.0 404 Not Found\r\n\r\n"[..], Vec::as_slice);
                // A client that has met its size limit hangs up early.
                let _ = stream.write_all(response);
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// No length is sent, so a client has to count for itself.
    pub fn serve(&self, path: &str, head: &str, body: impl AsRef<[u8]>) {
        let response = [format!("HTTP/1.0 {head}\r\n\r\n").as_bytes(), body.as_ref()].concat();
        self.state.lock().unwrap().responses.insert(path.into(), response);
    }

    pub fn redirect(&self, path: &str, to: &str) {
        self.serve(path, &format!("302 Found\r\nLocation: {to}"), "");
    }

    pub fn publish(&self, path: &str, titles: &[&str]) {
        let items: String = titles.iter().map(|t| format!("<item><guid>{t}</guid><title>{t}</title></item>")).collect();
        self.rss(path, &items);
    }

    pub fn rss(&self, path: &str, items: &str) {
        self.serve(
            path,
            "200 OK",
            format!(r#"<rss version="2.0"><channel><title>News</title>{items}</channel></rss>"#),
        );
    }

    /// Each request's path, followed by its `Authorization` header if it had one.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }
}
