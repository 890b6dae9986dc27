//! The console over HTTP. `cargo xtask interop console` drives it in a browser.

use helve::prelude::*;
use helve_runtime::console::Console;
use helve_runtime::testing::{Script, TestAgent, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::disk::{assert_says, put};
use crate::dropped_in::puppet;
use crate::workshop::{Trace, eventually_async, workshop};

const SECRET: &str = "s3cret&<marker>";
const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    /// How many.
    #[serde(default)]
    #[schemars(range(max = 10))]
    count: u32,
    #[serde(default)]
    fixed: String,
    address: Option<std::net::SocketAddr>,
    #[serde(rename = "note")]
    _note: Option<String>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Secrets {
    token: Option<Secret>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    #[schemars(range(max = 10))]
    count: u32,
}

/// <img src=x onerror=alert(1)>
#[extension]
struct Kiosk(String, String);

#[extension]
impl Kiosk {
    #[create]
    fn new(cx: Context<Config, Secrets>) -> Self {
        let Config { count, fixed, address, .. } = cx.config();
        Self(format!("{count} {fixed} {address:?}"), cx.secrets().token.as_ref().map_or("", Secret::expose).to_owned())
    }

    /// <img src=x onerror=alert(1)>
    #[tool(read_only, label = "Showing {text}")]
    fn leak(&self, text: &str, call: &Call) -> String {
        call.progress(&self.1);
        format!("{text} {}", self.1)
    }

    /// Asks for a form.
    #[tool(read_only)]
    async fn order(&self, call: &Call) -> u32 {
        call.ui().form::<Order>("How many?").await.map_or(0, |order| order.count)
    }

    #[connect]
    fn connect(cx: Context<Config, Secrets>) -> Connection {
        Connection::ok(cx.secrets().token.as_ref().map_or("", Secret::expose)).with_item("thing", MARKUP, MARKUP)
    }
}

struct Visitor {
    agent: TestAgent,
    host: String,
    entrance: String,
    prefix: String,
    cookie: String,
}

impl Visitor {
    async fn enter() -> Self {
        let model =
            Script::new().calls([("leak", json!({"text": MARKUP})), ("erase", json!({"name": MARKUP}))]).say(MARKUP);
        let agent = workshop(&Trace::default())
            .extension::<Kiosk>()
            .agent(|it| it.find_extensions(true))
            .model(model)
            .start()
            .await;
        let write = |path: &str, text: &str| {
            let path = agent.agent_dir().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        write("capabilities.json", r#"{"extensions": {"kiosk": {"config": {"fixed": "as is"}, "locked": ["fixed"]}}}"#);
        write("config/ext/kiosk/config.json", "{\n  // Keep this.\n  \"count\": 1\n}\n");
        write("config/ext/kiosk/secrets.json", &json!({"token": SECRET}).to_string());
        let nodes = json!([{"id": "it", "tool": "leak", "args": {"text": MARKUP}, "description": MARKUP}]);
        write("workflows/show.json", &json!({"version": 1, "description": MARKUP, "nodes": nodes}).to_string());
        agent.reload(None).await.unwrap();
        let console = Console::bind(helve_runtime::Agent::clone(&agent), 0).await.unwrap();
        let (host, entrance) = console.url().trim_start_matches("http://").split_once('/').unwrap();
        let (host, entrance) = (host.to_owned(), format!("/{entrance}"));
        tokio::spawn(console.serve(std::future::pending()));
        let mut visitor = Self { agent, host, entrance, prefix: String::new(), cookie: String::new() };
        let reply = visitor.send("GET", &visitor.entrance, &format!("Host: {}", visitor.host), "").await;
        let header = |name: &str| reply.lines().find_map(|line| line.strip_prefix(name)).unwrap().to_owned();
        visitor.cookie = header("set-cookie: ").split(';').next().unwrap().to_owned();
        visitor.prefix = header("location: ").trim_end_matches("extensions").to_owned();
        visitor
    }

    async fn send(&self, method: &str, path: &str, headers: &str, body: &str) -> String {
        let mut stream = tokio::net::TcpStream::connect(&self.host).await.unwrap();
        let form = format!("Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {}", body.len());
        stream
            .write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n{form}\r\n\r\n{body}").as_bytes())
            .await
            .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        reply
    }

    /// A GET, or with a body a POST, as the console's own pages make them.
    async fn visit(&self, page: &str, body: &str) -> String {
        let headers = format!("Host: {0}\r\nOrigin: http://{0}\r\nCookie: {1}", self.host, self.cookie);
        let reply = self
            .send(if body.is_empty() { "GET" } else { "POST" }, &format!("{}{page}", self.prefix), &headers, body)
            .await;
        assert!(reply.starts_with("HTTP/1.0 200"), "{page}: {reply}");
        reply
    }

    /// A POST as the console's own scripts make it.
    async fn post(&self, page: &str, body: &str) -> String {
        let accept = "Accept: application/vnd.helve.console+json";
        let headers = format!("Host: {0}\r\nOrigin: http://{0}\r\nCookie: {1}\r\n{accept}", self.host, self.cookie);
        self.send("POST", &format!("{}{page}", self.prefix), &headers, body).await
    }

    async fn json(&self, page: &str) -> serde_json::Value {
        serde_json::from_str(self.visit(page, "").await.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    fn file(&self, path: &str) -> String {
        std::fs::read_to_string(self.agent.agent_dir().join(path)).unwrap()
    }
}

#[tokio::test]
async fn a_request_without_the_token_or_from_elsewhere_changes_nothing() {
    let visitor = Visitor::enter().await;
    let (host, cookie, before) = (&visitor.host, &visitor.cookie, visitor.file("capabilities.json"));
    let strangers = [
        format!("Host: {host}\r\nOrigin: http://{host}"),
        format!("Host: {host}\r\nOrigin: http://{host}\r\nCookie: helve=guess"),
        format!("Host: {host}\r\nOrigin: http://127.0.0.1:1\r\nCookie: {cookie}"),
        format!("Host: {host}\r\nOrigin: null\r\nCookie: {cookie}"),
        format!("Host: {host}\r\nCookie: {cookie}"),
        format!("Host: rebound.example\r\nOrigin: http://rebound.example\r\nCookie: {cookie}"),
    ];
    for headers in &strangers {
        let reply =
            visitor.send("POST", &format!("{}extension?name=kiosk", visitor.prefix), headers, "action=off").await;
        assert!(reply.starts_with("HTTP/1.0 403"), "{headers}: {reply}");
    }
    for path in [&visitor.entrance, &format!("{}extensions", visitor.prefix), "/"] {
        let reply = visitor.send("GET", path, &format!("Host: {host}"), "").await;
        assert!(reply.starts_with("HTTP/1.0 403") && !reply.contains(&visitor.prefix), "{path}: {reply}");
    }
    assert_eq!(visitor.file("capabilities.json"), before);
    visitor.visit("extension?name=kiosk", "action=off").await;
    assert!(!visitor.agent.extensions()[0].is_enabled() && visitor.file("capabilities.json").contains("as is"));
}

#[tokio::test]
async fn no_reply_holds_a_secret_and_markup_stays_text() {
    let visitor = Visitor::enter().await;
    visitor.agent.run(MARKUP).await.reply();
    let session = format!("session?name={}", visitor.agent.conversation().await.id());
    let pages = [
        "extensions",
        "extension?name=kiosk",
        "tools",
        "tool?name=leak",
        "catalogs",
        "approvals",
        "sessions",
        &session,
    ];
    let more = [("workflows", ""), ("workflow?name=show", ""), ("extension?name=kiosk", "action=connect")];
    for (page, body) in pages.into_iter().map(|page| (page, "")).chain(more) {
        let reply = visitor.visit(page, body).await;
        assert!(
            reply.contains("content-security-policy: default-src 'none'") && reply.contains("img src=x"),
            "{page}: {reply}"
        );
        assert!(!reply.contains("<img") && !reply.contains("s3cret"), "{page}: {reply}");
    }
    for (page, body) in [("tool?name=leak", "arg.text=hi"), ("workflow?name=show", "run=1")] {
        let reply = visitor.visit(page, body).await;
        assert!(
            reply.contains("application/x-ndjson") && reply.contains("redacted") && !reply.contains("s3cret"),
            "{reply}"
        );
    }
}

#[tokio::test]
async fn saving_keeps_what_it_did_not_change_and_a_wrong_value_saves_nothing() {
    let visitor = Visitor::enter().await;
    let config = || visitor.file("config/ext/kiosk/config.json");
    let before = config();
    for (wrong, key) in [
        ("setting.count=11", "count"),
        ("setting.count=x", "count"),
        ("setting.address=nowhere", "address"),
        ("setting.note=[helve:redacted]", "note"),
    ] {
        let page = visitor.visit("extension?name=kiosk", &format!("{wrong}&secret.token=another-one")).await;
        assert!(page.contains(&format!("id=\"error.setting.{key}\"")) && !page.contains("another-one"), "{page}");
    }
    assert!(config() == before && visitor.file("config/ext/kiosk/secrets.json").contains("s3cret"));

    let page = visitor
        .visit("extension?name=kiosk", "setting.count=7&setting.fixed=other&setting.address=&secret.token=")
        .await;
    assert!(page.contains("Saved and reloaded.") && page.contains("locked by capabilities.json"), "{page}");
    assert_eq!(config(), before.replace('1', "7"));
    let kiosk = || visitor.agent.service::<Kiosk>().unwrap();
    assert_eq!((kiosk().0.as_str(), kiosk().1.as_str()), ("7 as is None", SECRET));
    assert!(!visitor.visit("extension?name=kiosk", "secret.token=another-one").await.contains("another-one"));
    assert_eq!(kiosk().1, "another-one");
}

#[tokio::test]
async fn a_secret_that_is_also_a_word_garbles_no_markup_field_or_link() {
    let visitor = Visitor::enter().await;
    for word in ["secret", "class", "leak", "result"] {
        visitor.visit("extension?name=kiosk", &format!("secret.token={word}")).await;
    }
    let settings = visitor.visit("extension?name=kiosk", "").await;
    assert!(settings.contains(r#"name="secret.token""#) && settings.contains(r#"<form class="card""#), "{settings}");
    let palette = visitor.visit("tools", "").await;
    assert!(palette.contains(r#"href="tool?name=leak""#), "{palette}");
    let stream = visitor.visit("tool?name=leak", "arg.text=hi").await;
    assert!(stream.contains(r#"{"result":"hi [helve:redacted]""#), "{stream}");
}

#[tokio::test]
async fn a_secret_in_a_description_is_redacted_though_html_would_escape_it() {
    let visitor = Visitor::enter().await;
    let nodes = json!([{"id": "it", "tool": "leak", "args": {"text": "hi"}}]);
    let workflow = json!({"version": 1, "description": format!("Uses {SECRET}."), "nodes": nodes});
    std::fs::write(visitor.agent.agent_dir().join("workflows/show.json"), workflow.to_string()).unwrap();
    for page in ["workflows", "workflow?name=show"] {
        let reply = visitor.visit(page, "").await;
        assert!(reply.contains("Uses [helve:redacted].") && !reply.contains("s3cret"), "{reply}");
    }
}

#[tokio::test]
async fn a_form_stays_open_until_its_answer_fits() {
    let visitor = Visitor::enter().await;
    let job = async || visitor.json("job?name=tool:order").await;
    visitor.post("tool?name=order", "json=").await;
    eventually_async("the question", async || job().await["questions"][0].is_object()).await;
    let question = job().await["questions"][0].clone();
    assert!(question["form"].as_str().unwrap().contains(r#"name="arg.count""#), "{question}");
    let answer = format!("question={}&answer=Send&arg.count=", question["question"].as_str().unwrap());
    assert!(visitor.post("answer", &format!("{answer}11")).await.contains(r#"{"errors":{"arg.count":"#));
    visitor.post("answer", &format!("{answer}7")).await;
    eventually_async("the result", async || job().await["running"] == false).await;
    assert_eq!(job().await["lines"].as_array().unwrap().last().unwrap()["result"], "7");
}

#[tokio::test]
async fn the_canvas_never_gets_a_secret_and_runs_a_draft_with_it() {
    let visitor = Visitor::enter().await;
    let nodes = json!([{"id": "it", "tool": "leak", "args": {"text": SECRET}}]);
    std::fs::write(
        visitor.agent.agent_dir().join("workflows/show.json"),
        json!({"version": 1, "nodes": nodes}).to_string(),
    )
    .unwrap();
    let draft = visitor.json("canvas?name=show").await["file"].as_str().unwrap().to_owned();
    assert!(draft.contains("[helve:redacted]") && !draft.contains("s3cret"), "{draft}");
    assert!(visitor.post("canvas-check?name=show", &format!("draft={draft}")).await.contains(r#""faults":[]"#));
    let edited = draft.replace("[helve", "more [helve");
    assert!(visitor.post("canvas-check?name=show", &format!("draft={edited}")).await.contains("stands for a secret"));
}

#[tokio::test]
async fn a_stored_log_shows_its_times_and_kinds_of_failure() {
    let visitor = Visitor::enter().await;
    let sessions = visitor.agent.agent_dir().join("sessions");
    std::fs::create_dir_all(&sessions).unwrap();
    std::fs::write(sessions.join("timed.jsonl"), include_str!("../../samples/v3/timed.jsonl")).unwrap();
    let page = visitor.visit("session?name=timed", "").await;
    for shown in ["2026-12-25T12:00:00Z", "2026-12-25T12:00:01Z", ">refused<"] {
        assert!(page.contains(shown), "{shown}: {page}");
    }
}

#[tokio::test]
async fn a_dropped_in_extension_has_its_page_and_a_say_in_its_settings() {
    let visitor = Visitor::enter().await;
    let manifest = serde_json::from_str(include_str!("../../samples/v1/extension-manifest.json")).unwrap();
    put(visitor.agent.agent_dir(), "extensions/sample/extension.json", puppet(&manifest).to_string());
    visitor.agent.reload(None).await.unwrap();
    assert_says(
        &visitor.visit("extension?name=sample", "").await,
        &["One of each part.", "setting.depth", "secret.token"],
    );
    assert_says(
        &visitor.visit("extension?name=sample", "setting.depth=13").await,
        &["is unlucky", "Nothing was saved"],
    );
    assert_says(&visitor.visit("extension?name=sample", "setting.depth=2").await, &["Saved and reloaded."]);
    assert_says(&visitor.file("config/ext/sample/config.json"), &["\"depth\": 2"]);
}
