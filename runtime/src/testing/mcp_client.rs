//! An MCP client in the test's own process, which speaks the real protocol to the real server.

use std::collections::VecDeque;

use helve::model::{Message, Part, Role};
use helve::{Identity, Output};
use helve_mcp::__private::{Description, of_open_agent, serve_in_process};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::TestAgent;
use crate::mcp_client::results;
use crate::{Agent, Error, ErrorKind, Reason};

const LATEST: &str = "2026-07-28";
const BUFFER: usize = 64 * 1024;
/// How often one request may come back asking for input.
const MOST_ROUNDS: usize = 32;

/// A client of a [`TestAgent`]'s MCP server, to test resources, templates, forms and identities as a client meets them.
///
/// ```no_run
/// use helve::{Identity, prelude::*};
/// use helve_runtime::testing::TestAgent;
///
/// /// Greets.
/// #[extension]
/// struct Greetings;
///
/// #[extension]
/// impl Greetings {
///     #[resource(uri = "greeting://{language}", scopes = ["greet"])]
///     fn greeting(&self, language: &str, call: &Call) -> Option<String> {
///         (language == "en").then(|| format!("Hello, {}", call.participant()))
///     }
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), helve_runtime::Error> {
/// let agent = TestAgent::of::<Greetings>().await;
/// let mut client = agent.mcp_client().identity(Identity::new("user-17").with_scopes(["greet"])).connect().await;
/// assert_eq!(client.read_text("greeting://en").await?, "Hello, user-17");
/// assert!(client.read("greeting://la").await.is_err());
/// # Ok(()) }
/// ```
pub struct McpClient {
    stream: BufReader<DuplexStream>,
    /// A line that has only partly been read.
    line: Vec<u8>,
    version: String,
    last_id: u64,
    /// `None` for a client without elicitation.
    answers: Option<VecDeque<Value>>,
    questions: Vec<Value>,
    notifications: VecDeque<Value>,
}

/// Describes an [`McpClient`]. By default it is the owner, speaks 2026-07-28, and can be asked questions.
///
/// ```
/// # async fn example(agent: helve_runtime::testing::TestAgent) {
/// let user = helve::Identity::new("user-17").with_scopes(["orders:read"]);
/// let mut client = agent.mcp_client().identity(user).protocol_version("2025-11-25").connect().await;
/// assert!(client.tools().await.contains(&"open_orders".to_owned()));
/// # }
/// ```
#[must_use]
pub struct McpClientBuilder {
    agent: Agent,
    identity: Option<Identity>,
    version: String,
    has_elicitation: bool,
}

impl TestAgent {
    /// Starts describing a client of this agent's MCP server.
    pub fn mcp_client(&self) -> McpClientBuilder {
        McpClientBuilder {
            agent: Agent::clone(self),
            identity: None,
            version: LATEST.to_owned(),
            has_elicitation: true,
        }
    }
}

impl McpClientBuilder {
    /// Connects as this user, as if the server had authenticated them.
    pub fn identity(self, identity: Identity) -> Self {
        Self { identity: Some(identity), ..self }
    }

    /// Speaks another version of the protocol, such as `2025-11-25`.
    pub fn protocol_version(self, version: impl Into<String>) -> Self {
        Self { version: version.into(), ..self }
    }

    /// Makes it a client that can't be asked anything.
    pub fn without_elicitation(self) -> Self {
        Self { has_elicitation: false, ..self }
    }

    /// Starts the server and greets it. Panics if that fails.
    pub async fn connect(self) -> McpClient {
        let description = Description { name: "test".to_owned(), version: "0".to_owned(), ..Description::default() };
        let server = of_open_agent(self.agent.owners_context(), description).await;
        let (ours, theirs) = tokio::io::duplex(BUFFER);
        tokio::spawn(serve_in_process(server.unwrap_or_else(|error| panic!("{error}")), self.identity, theirs));
        let mut client = McpClient {
            stream: BufReader::new(ours),
            line: Vec::new(),
            version: self.version,
            last_id: 0,
            answers: self.has_elicitation.then(VecDeque::new),
            questions: Vec::new(),
            notifications: VecDeque::new(),
        };
        client.greet().await.unwrap_or_else(|error| panic!("the MCP server refused the client: {error}"));
        client
    }
}

impl McpClient {
    /// The names of the tools.
    pub async fn tools(&mut self) -> Vec<String> {
        self.listed("tools/list", "tools", "name").await
    }

    /// The addresses of the resources, and then the templates of addresses.
    pub async fn resources(&mut self) -> Vec<String> {
        let fixed = self.listed("resources/list", "resources", "uri").await;
        [fixed, self.listed("resources/templates/list", "resourceTemplates", "uriTemplate").await].concat()
    }

    /// The names of the prompts, which are the templates and the skills.
    pub async fn prompts(&mut self) -> Vec<String> {
        self.listed("prompts/list", "prompts", "name").await
    }

    /// Calls a tool. An error of the protocol is an error result too.
    pub async fn call(&mut self, tool: &str, args: Value) -> Output {
        match self.request("tools/call", json!({ "name": tool, "arguments": args })).await {
            Ok(result) => results::output(&result).unwrap_or_else(Output::error),
            Err(error) => Output::error(error),
        }
    }

    /// What is at an address, as documents.
    pub async fn read(&mut self, uri: &str) -> Result<Output, Error> {
        let result = self.request("resources/read", json!({ "uri": uri })).await?;
        results::contents(&result).map_err(|error| ErrorKind::Failed.because(format!("the server {error}")))
    }

    /// The text at an address.
    pub async fn read_text(&mut self, uri: &str) -> Result<String, Error> {
        let result = self.request("resources/read", json!({ "uri": uri })).await?;
        let text = result["contents"][0]["text"].as_str().map(String::from);
        text.ok_or_else(|| ErrorKind::Failed.because(format!("there is no text at {uri}")))
    }

    /// A template's messages. What is neither text nor a picture is given as its JSON.
    pub async fn prompt(&mut self, name: &str, args: Value) -> Result<Vec<Message>, Error> {
        let result = self.request("prompts/get", json!({ "name": name, "arguments": args })).await?;
        let message = |message: &Value| {
            let block = &message["content"];
            let text = |key: &str| block[key].as_str().unwrap_or_default();
            let part = match text("type") {
                "text" => Part::Text(text("text").to_owned()),
                "image" => Part::image(text("mimeType"), text("data")),
                _ => Part::Text(block.to_string()),
            };
            Message::new(if message["role"] == "assistant" { Role::Assistant } else { Role::User }, [part])
        };
        Ok(items(&result["messages"]).map(message).collect())
    }

    /// The suggestions for an argument. `of` is a template's name, or a resource's address as it was declared.
    pub async fn complete(&mut self, of: &str, parameter: &str, typed: &str) -> Result<Vec<String>, Error> {
        let reference = if of.contains(':') {
            json!({ "type": "ref/resource", "uri": of })
        } else {
            json!({ "type": "ref/prompt", "name": of })
        };
        let asked = json!({ "ref": reference, "argument": { "name": parameter, "value": typed } });
        let result = self.request("completion/complete", asked).await?;
        Ok(items(&result["completion"]["values"]).filter_map(Value::as_str).map(String::from).collect())
    }

    /// Asks to hear of changes at an address.
    pub async fn subscribe(&mut self, uri: &str) -> Result<(), Error> {
        if self.has_session() {
            return self.request("resources/subscribe", json!({ "uri": uri })).await.map(drop);
        }
        self.send_request("subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": [uri] } }))
            .await?;
        self.notification("notifications/subscriptions/acknowledged").await.map(drop)
    }

    /// Waits for the next change at an address that it subscribes to, and gives that address.
    pub async fn changed(&mut self) -> Result<String, Error> {
        let news = self.notification("notifications/resources/updated").await?;
        Ok(news["params"]["uri"].as_str().unwrap_or_default().to_owned())
    }

    /// Queues the fields with which the next form is accepted. An approval takes `{"ok": true}`. A form for which
    /// nothing is queued is declined.
    pub fn answer(&mut self, fields: Value) -> &mut Self {
        if let Some(answers) = &mut self.answers {
            answers.push_back(fields);
        }
        self
    }

    /// The forms that it has been shown, each with its `message` and `requestedSchema`.
    pub fn questions(&self) -> &[Value] {
        &self.questions
    }

    /// Sends any request, answers its questions, and gives its result.
    pub async fn request(&mut self, method: &str, mut params: Value) -> Result<Value, Error> {
        for _ in 0..MOST_ROUNDS {
            let result = self.exchange(method, params.clone()).await?;
            let Some(questions) = result["inputRequests"].as_object() else { return Ok(result) };
            params["inputResponses"] =
                questions.iter().map(|(key, asked)| (key, self.fill(&asked["params"]))).collect();
            params["requestState"] = result["requestState"].clone();
        }
        Err(ErrorKind::Failed.because(format!("the server still wanted input after {MOST_ROUNDS} rounds")))
    }

    fn has_session(&self) -> bool {
        self.version.as_str() < LATEST
    }

    fn capabilities(&self) -> Value {
        if self.answers.is_some() { json!({ "elicitation": { "form": {} } }) } else { json!({}) }
    }

    async fn greet(&mut self) -> Result<(), Error> {
        if !self.has_session() {
            return self.exchange("server/discover", json!({})).await.map(drop);
        }
        let hello = json!({ "protocolVersion": self.version, "capabilities": self.capabilities(), "clientInfo": client_info() });
        self.exchange("initialize", hello).await?;
        self.send(json!({ "method": "notifications/initialized" })).await
    }

    async fn listed(&mut self, method: &str, list: &str, key: &str) -> Vec<String> {
        let (mut found, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.exchange(method, params).await.unwrap_or_else(|error| panic!("{method} failed: {error}"));
            found.extend(items(&page[list]).filter_map(|item| item[key].as_str()).map(String::from));
            let Some(cursor) = page["nextCursor"].as_str() else { return found };
            params = json!({ "cursor": cursor });
        }
    }

    fn fill(&mut self, form: &Value) -> Value {
        self.questions.push(form.clone());
        match self.answers.as_mut().and_then(VecDeque::pop_front) {
            Some(fields) => json!({ "action": "accept", "content": fields }),
            None => json!({ "action": "decline" }),
        }
    }

    async fn exchange(&mut self, method: &str, params: Value) -> Result<Value, Error> {
        let id = self.send_request(method, params).await?;
        loop {
            let Some(mut answer) = self.receive().await?.filter(|answer| answer["id"] == id) else { continue };
            let Some(message) = answer["error"]["message"].as_str() else { return Ok(answer["result"].take()) };
            let error = ErrorKind::Failed.because(message.to_owned());
            return Err(if answer["error"]["data"]["uri"].is_string() {
                error.with_reason(Reason::NotFound)
            } else {
                error
            });
        }
    }

    async fn notification(&mut self, method: &str) -> Result<Value, Error> {
        loop {
            let place = self.notifications.iter().position(|news| news["method"] == method);
            if let Some(news) = place.and_then(|place| self.notifications.remove(place)) {
                return Ok(news);
            }
            self.receive().await?;
        }
    }

    async fn send_request(&mut self, method: &str, mut params: Value) -> Result<u64, Error> {
        if !self.has_session() {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = self.version.as_str().into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = client_info();
        }
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params })).await?;
        Ok(self.last_id)
    }

    async fn send(&mut self, mut message: Value) -> Result<(), Error> {
        message["jsonrpc"] = "2.0".into();
        self.stream
            .write_all(format!("{message}\n").as_bytes())
            .await
            .map_err(|error| ErrorKind::Failed.caused_by(error))
    }

    /// Reads one message, and gives it if it is an answer. A question is answered, and a notification kept.
    async fn receive(&mut self) -> Result<Option<Value>, Error> {
        self.stream.read_until(b'\n', &mut self.line).await.map_err(|error| ErrorKind::Failed.caused_by(error))?;
        let message: Value = serde_json::from_slice(&std::mem::take(&mut self.line))
            .map_err(|error| ErrorKind::Failed.because("the server ended the connection").with_source(error))?;
        match (message.get("method"), message.get("id")) {
            (None, _) => return Ok(Some(message)),
            (Some(_), None) => self.notifications.push_back(message),
            (Some(_), Some(id)) => {
                let result = self.fill(&message["params"]);
                self.send(json!({ "id": id, "result": result })).await?;
            }
        }
        Ok(None)
    }
}

impl std::fmt::Debug for McpClient {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("McpClient").field("version", &self.version).finish_non_exhaustive()
    }
}

fn client_info() -> Value {
    json!({ "name": "helve-test", "version": env!("CARGO_PKG_VERSION") })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
