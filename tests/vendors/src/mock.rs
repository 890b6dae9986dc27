//! A vendor's mock on loopback.

use std::io::{self, BufReader};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;

use serde_json::Value;

use crate::api::{Api, Model, Refusal, RefusalKind, Script};
use crate::chat::{Chat, Flavour};
use crate::http::{HttpRequest, HttpResponse};
use crate::script::{Seen, Turn};
use crate::{anthropic, gemini, ollama, responses};

/// The only key that a hosted vendor's mock takes.
pub const KEY: &str = "key-for-the-mock";

/// Whose rules a mock follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    /// Messages.
    Anthropic,
    /// OpenAI's Responses.
    Responses,
    /// `generateContent`.
    Gemini,
    /// `/api/chat`.
    Ollama,
    /// OpenAI's own Chat Completions.
    OpenAiChat,
    /// Gemini's Chat Completions.
    GeminiChat,
    /// OpenRouter's Chat Completions.
    OpenRouter,
    /// Groq's Chat Completions.
    Groq,
    /// DeepSeek's Chat Completions.
    DeepSeek,
    /// Mistral's Chat Completions.
    Mistral,
    /// xAI's Chat Completions.
    Xai,
    /// llama.cpp's Chat Completions.
    LlamaCpp,
    /// vLLM's Chat Completions.
    Vllm,
}

impl Vendor {
    /// Every vendor.
    pub const ALL: [Self; 13] = [
        Self::Anthropic,
        Self::Responses,
        Self::Gemini,
        Self::Ollama,
        Self::OpenAiChat,
        Self::GeminiChat,
        Self::OpenRouter,
        Self::Groq,
        Self::DeepSeek,
        Self::Mistral,
        Self::Xai,
        Self::LlamaCpp,
        Self::Vllm,
    ];

    fn api(self, window: u64) -> Box<dyn Api> {
        let chat = |flavour| Box::new(Chat::new(flavour, window));
        match self {
            Self::Anthropic => Box::new(anthropic::Messages::new(window)),
            Self::Responses => Box::new(responses::Responses::new(window)),
            Self::Gemini => Box::new(gemini::Gemini::new(window)),
            Self::Ollama => Box::new(ollama::Ollama::new(window)),
            Self::OpenAiChat => chat(Flavour::OpenAi),
            Self::GeminiChat => chat(Flavour::Gemini),
            Self::OpenRouter => chat(Flavour::OpenRouter),
            Self::Groq => chat(Flavour::Groq),
            Self::DeepSeek => chat(Flavour::DeepSeek),
            Self::Mistral => chat(Flavour::Mistral),
            Self::Xai => chat(Flavour::Xai),
            Self::LlamaCpp => chat(Flavour::LlamaCpp),
            Self::Vllm => chat(Flavour::Vllm),
        }
    }
}

/// A running mock. It serves below `/v1`, or wherever its vendor does when given a bare host.
pub struct Mock {
    port: u16,
    state: Arc<Mutex<State>>,
}

struct State {
    api: Box<dyn Api>,
    script: Box<Script>,
    requests: Vec<HttpRequest>,
    refusals: Vec<Refusal>,
    connections: usize,
}

impl Mock {
    /// Serves models whose window has this many tokens, and whose replies come from the script.
    pub fn start(vendor: Vendor, window: u64, script: impl FnMut(&Seen) -> Turn + Send + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("loopback has a free port");
        let port = listener.local_addr().expect("it is bound").port();
        let (api, script) = (vendor.api(window), Box::new(script));
        let state = State { api, script, requests: Vec::new(), refusals: Vec::new(), connections: 0 };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::downgrade(&state);
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let Some(state) = shared.upgrade() else { break };
                lock(&state).connections += 1;
                let shared = shared.clone();
                thread::spawn(move || serve(&connection, &shared));
            }
        });
        Self { port, state }
    }

    /// Its address, with no path.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The models that it serves.
    pub fn models(&self) -> Vec<Model> {
        lock(&self.state).api.models()
    }

    /// Every request so far, refused or not.
    pub fn requests(&self) -> Vec<HttpRequest> {
        lock(&self.state).requests.clone()
    }

    /// Every refusal so far.
    pub fn refusals(&self) -> Vec<Refusal> {
        lock(&self.state).refusals.clone()
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        lock(&self.state).connections
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        // The listener's thread ends at the first connection after its state is gone.
        let port = self.port;
        let state = Arc::downgrade(&self.state);
        thread::spawn(move || {
            while state.strong_count() > 0 {
                thread::yield_now();
            }
            TcpStream::connect((Ipv4Addr::LOCALHOST, port))
        });
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn serve(mut connection: &TcpStream, shared: &Weak<Mutex<State>>) -> io::Result<()> {
    let mut reader = BufReader::new(connection);
    while let Some(request) = HttpRequest::read(&mut reader)? {
        let Some(state) = shared.upgrade() else { break };
        let response = lock(&state).answer(request);
        drop(state);
        response.write(&mut connection)?;
    }
    Ok(())
}

impl State {
    fn answer(&mut self, request: HttpRequest) -> HttpResponse {
        let answered = self.api.answer(&request, &mut *self.script);
        self.requests.push(request);
        match answered {
            Ok(response) => {
                if let Some(rule) = response.harm {
                    self.refusals.push(Refusal { kind: RefusalKind::Fault, rule, status: 200, body: Value::Null });
                }
                response
            }
            Err(refusal) => {
                let response = HttpResponse::json(refusal.status, &refusal.body);
                self.refusals.push(*refusal);
                response
            }
        }
    }
}
