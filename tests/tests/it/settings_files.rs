//! An extension's configuration and secrets: how they are read, layered and reported.

use std::collections::BTreeMap;

use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::disk::{assert_says, put, savings};

#[derive(Clone, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    title: String,
    #[schemars(range(max = 100))]
    capacity: u8,
    shelves: Vec<Shelf>,
    labels: BTreeMap<String, String>,
}

#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct Shelf {
    width: u8,
}

/// Shows its configuration.
#[extension(name = "shelf-kit")]
struct Shelves(Config);

#[extension]
impl Shelves {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        Ok(Self(cx.config().clone()))
    }

    /// Shows it.
    #[tool(read_only)]
    fn shelf_config(&self) -> Config {
        self.0.clone()
    }
}

#[derive(Deserialize, JsonSchema)]
struct Keys {
    api_token: Secret,
    #[expect(dead_code, reason = "only its decoding matters")]
    pin: Option<u16>,
}

/// Is careless with its secret.
#[extension(name = "key-safe")]
struct Safe(Secret);

#[extension]
impl Safe {
    #[create]
    fn new(cx: Context<(), Keys>) -> Result<Self> {
        Ok(Self(cx.secrets().api_token.clone()))
    }

    /// Gives the secret away.
    #[tool(read_only)]
    fn safe_leak(&self, call: &Call) -> String {
        call.progress(self.0.expose());
        format!("{} of length {}", self.0.expose(), self.0.expose().len())
    }
}

const CONFIG: &str = "config/ext/shelf-kit/config.json";
const SECRETS: &str = "config/ext/key-safe/secrets.json";
const MARKER: &str = "zq-marker-7731";

struct Opened {
    agent: TestAgent,
    folder: tempfile::TempDir,
}

async fn open(files: &[(&str, &[u8])], env: &[(&'static str, &'static str)]) -> Opened {
    let (folder, env) = (tempfile::tempdir().unwrap(), env.to_vec());
    for (name, bytes) in files.iter() {
        put(&folder, name, bytes);
    }
    let agent = TestAgent::builder()
        .extension::<Shelves>()
        .extension::<Safe>()
        .folder(folder.path())
        .host(move |host| env.iter().fold(host, |host, (name, value)| host.env(*name, *value)))
        .model(Script::new().call("safe_leak", json!({})).say("done"));
    Opened { agent: agent.start().await, folder }
}

impl Opened {
    async fn config(&self) -> Value {
        let shown = self.agent.call("shelf_config", "{}").await.to_text();
        serde_json::from_str(&shown).unwrap_or_else(|_| panic!("{shown}: {}", self.told()))
    }

    fn reason(&self, name: &str) -> String {
        let extensions = self.agent.extensions();
        let extension = extensions.iter().find(|extension| extension.name() == name).unwrap();
        assert!(!extension.is_active(), "{name} is active");
        extension.reason().unwrap().to_owned()
    }

    fn told(&self) -> String {
        self.agent.warnings().join("\n") + &serde_json::to_string(&self.agent.extensions()).unwrap()
    }
}

#[tokio::test]
async fn a_file_reads_the_same_however_it_was_saved() {
    let text = "// ours\n{\n  \"$schema\": \"x\",\n  \"title\": \"café // open\", /* why */\n  \"shelves\": [{\"width\": 2,},],\n}\n";
    for (saving, bytes) in savings(text) {
        let opened = open(&[(CONFIG, &bytes)], &[]).await;
        let expected = json!({ "title": "café // open", "capacity": 0, "shelves": [{ "width": 2 }], "labels": {} });
        assert_eq!(opened.config().await, expected, "{saving}");
        assert!(!opened.told().contains("config.json"), "{saving}: {}", opened.told());
    }
    for empty in ["", " \n", "// nothing yet\n", "{\"title\": null}"] {
        assert_eq!(open(&[(CONFIG, empty.as_bytes())], &[]).await.config().await["title"], "");
    }
}

#[tokio::test]
async fn a_whole_number_may_have_a_point_or_quotes_where_that_leaves_no_doubt() {
    let opened = open(&[(CONFIG, br#"{"capacity": 20.0, "title": "7", "shelves": [{"width": "3"}]}"#)], &[]).await;
    assert_eq!(
        opened.config().await,
        json!({ "title": "7", "capacity": 20, "shelves": [{ "width": 3 }], "labels": {} })
    );
    for number in ["20.5", "\"1.000\"", "\"n/a\""] {
        let opened = open(&[(CONFIG, format!("{{\"capacity\": {number}}}").as_bytes())], &[]).await;
        assert_says(&opened.reason("shelf-kit"), &["`capacity`: expected an integer"]);
    }
}

#[tokio::test]
async fn damage_names_the_file_line_and_column_and_spares_other_extensions() {
    let (deep, large) = ("{\"a\":".repeat(50_000), " ".repeat(2 << 20));
    let cases: [(&[u8], &str); 9] = [
        (b"{\r\n  \"title\": \"a\"\r\n  \"capacity\": 1\r\n}", "config.json:2:15"),
        (b"{\n  \"title\": oops\n}", "config.json:2:12"),
        (b"{\n  \"title\": \"C:\\Users\"\n}", "backslash"),
        (b"{\n  \"title\": \"a\",", "config.json:1:1"),
        (b"{\n  \"title\": \"a\",\n  \"title\": \"b\"\n}", "config.json:3: this key is already on line 2"),
        (b"[1]", "expected an object"),
        (b"{\n\"title\": \"\xc3\xa9\xc3\"}", "line 2 is not UTF-8"),
        (deep.as_bytes(), "config.json:1:"),
        (large.as_bytes(), "limits.settings_bytes"),
    ];
    for (bytes, part) in cases {
        let opened = open(&[(CONFIG, bytes)], &[("HELVE_KEY_SAFE_API_TOKEN", MARKER)]).await;
        assert_says(&opened.reason("shelf-kit"), &["config.json", part]);
        assert_eq!(opened.agent.call("safe_leak", "{}").await.failure(), None);
    }
}

#[tokio::test]
async fn every_wrong_value_is_named_with_its_line_in_its_own_layer() {
    let base = b"{\"extensions\": {\"shelf-kit\": {\"config\": {\n\"title\": 5}}}}";
    let config = b"{\n\"capacity\": 101,\n\"shelves\": [\n{\"width\": 1},\n{\"width\": \"wide\"}]}";
    let reason = open(&[("capabilities.json", base), (CONFIG, config)], &[]).await.reason("shelf-kit");
    let parts = ["capabilities.json:2: `title`: expected", "config.json:2: `capacity`", "100", ":5: `shelves.1.width`"];
    assert_says(&reason, &parts);
}

#[tokio::test]
async fn an_unknown_key_warns_and_names_the_nearest() {
    let config = b"{\n\"capasity\": 9,\n\"shelves\": [{\"width\": 1, \"widht\": 2}],\n\"labels\": {\"any\": \"key\"}}";
    let opened = open(&[(CONFIG, config)], &[]).await;
    let parts = ["config.json:2", "`capasity`", "did you mean `capacity`?", "`shelves.0.widht`", "mean `width`?"];
    assert_says(&opened.agent.warnings().join("\n"), &parts);
    assert_eq!(opened.config().await["labels"], json!({ "any": "key" }));
}

#[tokio::test]
async fn the_operator_overrides_all_but_locked_keys() {
    let config = json!({ "title": "base", "capacity": 5, "labels": { "a": "1" }, "shelves": [{ "width": 1 }] });
    let base = json!({ "extensions": { "shelf-kit": { "config": config, "locked": ["capacity", "titel"] } } });
    let ours = b"{\"title\": \"ours\",\n\"capacity\": \"not even a number\", \"labels\": {\"b\": \"2\"}}";
    let opened = open(&[("capabilities.json", base.to_string().as_bytes()), (CONFIG, ours)], &[]).await;
    let expected = json!({ "title": "ours", "capacity": 5, "shelves": [{ "width": 1 }], "labels": { "b": "2" } });
    assert_eq!(opened.config().await, expected);
    assert_says(&opened.agent.warnings().join("\n"), &["config.json:2: `capacity` is locked", "did you mean `title`?"]);
}

#[tokio::test]
async fn a_secret_comes_from_its_file_or_else_the_environment() {
    let (env, file) = ([("HELVE_KEY_SAFE_API_TOKEN", "from-env")], br#"{"api_token": "from-the-file"}"#);
    let leak = async |opened: Opened| opened.agent.call("safe_leak", "{}").await.to_text();
    assert_eq!(leak(open(&[], &env).await).await, "[helve:redacted] of length 8");
    assert_eq!(leak(open(&[(SECRETS, file)], &env).await).await, "[helve:redacted] of length 13");
    assert_says(&open(&[], &[]).await.reason("key-safe"), &["`secret key-safe api_token`", "HELVE_KEY_SAFE_API_TOKEN"]);

    let wrong = open(&[(SECRETS, file)], &[("HELVE_KEY_SAFE_PIN", MARKER)]).await;
    assert_says(&wrong.reason("key-safe"), &["HELVE_KEY_SAFE_PIN: `pin`: expected"]);
    assert!(!wrong.told().contains(MARKER));
}

#[tokio::test]
async fn a_malformed_secrets_file_is_never_quoted() {
    let files =
        ["{\"api_token\": @}", "{\"api_token\": \"@", "{\"api_token\": [\"@\"]}", "{\"@\": \"api_token\"}", "@"];
    let more = ["\"@\"", "{\"api_token\": \"long\", \"pin\": \"@\"}", "{\"@\": 1, \"@\": 2}", "{\"api_token\" \"@\"}"];
    for text in files.into_iter().chain(more).map(|text| text.replace('@', MARKER)) {
        let opened = open(&[(SECRETS, text.as_bytes())], &[]).await;
        assert_says(&opened.reason("key-safe"), &["secret"]);
        assert!(!opened.told().contains("marker"), "{text}: {}", opened.told());
    }
}

#[tokio::test]
async fn a_secret_that_a_tool_returns_reaches_no_event_or_session_file() {
    let opened = open(&[(SECRETS, json!({ "api_token": MARKER }).to_string().as_bytes())], &[]).await;
    let events = serde_json::to_string(&opened.agent.run("leak it").await.events()).unwrap();
    let log = std::fs::read_dir(opened.folder.path().join("sessions")).unwrap().next().unwrap().unwrap();
    for text in [events, std::fs::read_to_string(log.path()).unwrap()] {
        assert!(text.contains("[helve:redacted] of length") && !text.contains(MARKER), "{text}");
    }
}

#[tokio::test]
async fn random_damage_is_read_or_placed() {
    let clean = br#"{"title": "a\u00e9", /* c */ "shelves": [{"width": 2}], "labels": {"k": "v"}}"#;
    let (mut random, mut refused) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..150 {
        let mut bytes = clean.to_vec();
        for _ in 0..random.usize(1..4) {
            bytes[random.usize(..clean.len())] = *random.choice(b"{}[]\",:\\/*\n\r\0-e9\xc3\xa9\xff").unwrap();
        }
        let opened = open(&[(CONFIG, &bytes)], &[]).await;
        if opened.agent.call("shelf_config", "{}").await.is_error() {
            assert_says(&opened.reason("shelf-kit"), &["config.json:"]);
            refused += 1;
        }
    }
    assert!((50..150).contains(&refused), "{refused}");
}
