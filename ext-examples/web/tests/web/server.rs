//! A web server on loopback, whose answers a test sets.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

type Respond = Arc<dyn Fn(&mut TcpStream) -> io::Result<()> + Send + Sync>;

#[derive(Default)]
struct State {
    answers: HashMap<String, Respond>,
    connections: usize,
}

pub struct Server {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        Self::on(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    pub fn on(listener: TcpListener) -> Self {
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                state.lock().unwrap().connections += 1;
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
                let answer = state.lock().unwrap().answers.get(path).cloned();
                // A client that has met a limit hangs up early.
                let _ = match answer {
                    Some(answer) => answer(&mut stream),
                    None => stream.write_all(b"HTTP/1.0 404 Not Found\r\n\r\n"),
                };
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// This server's port, under another name or spelling of its address.
    pub fn url_as(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}{path}", self.address.port())
    }

    pub fn answer(&self, path: &str, answer: impl Fn(&mut TcpStream) -> io::Result<()> + Send + Sync + 'static) {
        self.state.lock().unwrap().answers.insert(path.into(), Arc::new(answer));
    }

    /// No length is sent, so a client has to count for itself.
    pub fn serve(&self, path: &str, head: &str, body: impl AsRef<[u8]>) {
        let response = [format!("HTTP/1.0 {head}\r\n\r\n").as_bytes(), body.as_ref()].concat();
        self.answer(path, move |stream| stream.write_all(&response));
    }

    pub fn page(&self, path: &str, content_type: &str, body: impl AsRef<[u8]>) {
        self.serve(path, &format!("200 OK\r\nContent-Type: {content_type}"), body);
    }

    pub fn redirect(&self, path: &str, to: &str) {
        self.serve(path, &format!("302 Found\r\nLocation: {to}"), "");
    }

    pub fn connections(&self) -> usize {
        self.state.lock().unwrap().connections
    }
}
