//! Resources: their addresses, what they can return, completions, paging and subscriptions.

use std::collections::BTreeMap;
use std::sync::Mutex;

use helve::catalog::{Origin, Resource};
use helve::prelude::*;
use helve::{Content, Failure, Identity};
use helve_runtime::Reason;
use helve_runtime::testing::{McpClient, Script, TestAgent, json};
use serde_json::Value;

pub const VERSIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

/// Has resources of every shape.
#[extension]
struct Atlas {
    handle: Handle,
    /// The owner of each pin.
    pins: Mutex<BTreeMap<u32, String>>,
}

#[derive(serde::Serialize)]
struct City {
    name: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scale {
    Small,
    Large,
}

#[derive(Debug, thiserror::Error)]
#[error("the map is torn")]
struct Torn(#[source] std::io::Error);

#[extension]
impl Atlas {
    #[create]
    fn new(cx: Context) -> Self {
        Self { handle: cx.handle(), pins: Mutex::default() }
    }

    /// What this is.
    #[resource(uri = "atlas://about", title = "About", mime = "text/markdown")]
    fn about(&self) -> &'static str {
        "# Atlas"
    }

    #[resource(uri = "atlas://city/{name}")]
    async fn city(&self, #[arg(complete = cities)] name: String) -> Result<Option<City>> {
        Ok((name != "atlantis").then_some(City { name }))
    }

    #[resource(uri = "atlas://city/capital")]
    fn capital(&self) -> String {
        "Oslo".into()
    }

    #[resource(uri = "atlas://tile/{zoom}{?scale}", mime = "image/png")]
    fn tile(&self, #[arg(max = 9, complete = zooms)] zoom: u8, scale: Option<Scale>) -> Option<Vec<u8>> {
        Some(vec![zoom, scale.map_or(0, |scale| scale as u8 + 1)])
    }

    #[resource(uri = "atlas://torn")]
    fn torn(&self) -> Result<String, Torn> {
        Err(Torn(std::io::Error::other("mice")))
    }

    #[resource(uri = "atlas://explosive")]
    fn explosive(&self) -> String {
        panic!("on purpose")
    }

    #[resource(uri = "atlas://bases/{name}", scopes = ["military"])]
    fn base(&self, #[arg(complete = cities)] name: &str) -> String {
        format!("base {name}")
    }

    #[resource(uri = "atlas://pin/{id}")]
    fn pin(&self, id: u32, call: &Call) -> Option<String> {
        self.pins.lock().unwrap().get(&id).filter(|owner| *owner == call.participant()).cloned()
    }

    /// Sets a pin, or takes it out.
    #[tool]
    fn toggle_pin(&self, id: u32, call: &Call) {
        let mut pins = self.pins.lock().unwrap();
        if pins.remove(&id).is_none() {
            pins.insert(id, call.participant().to_owned());
        }
        self.handle.resource_changed(format!("atlas://pin/{id}"));
    }

    /// Says that the page about it has changed.
    #[tool]
    fn touch(&self) {
        self.handle.resource_changed("atlas://about");
    }

    #[hook(tool = "resource:city")]
    fn no_secret_cities(&self, event: &mut BeforeTool) -> Result<()> {
        if event.arg::<&str>("name")? == "hidden" {
            event.block("it is secret");
        }
        Ok(())
    }

    async fn cities(&self, typed: &str, others: &Args) -> Result<Vec<String>> {
        let near = others.get("near").and_then(Value::as_str).unwrap_or_default();
        Ok((0..if typed == "many" { 150 } else { 1 }).map(|_| format!("{typed}ville{near}")).collect())
    }

    fn zooms() -> [u8; 3] {
        [1, 2, 12]
    }
}

async fn atlas() -> TestAgent {
    TestAgent::of::<Atlas>().await
}

async fn user(agent: &TestAgent, name: &str, version: &str) -> McpClient {
    agent.mcp_client().identity(Identity::new(name)).protocol_version(version).connect().await
}

async fn with_items(items: impl IntoIterator<Item = Resource>) -> TestAgent {
    let contribution = items.into_iter().fold(Contribution::new(), Contribution::item);
    TestAgent::builder().extension::<Atlas>().host(|host| host.contribute(contribution)).start().await
}

fn echo(uri: &str) -> Resource {
    Resource::raw(uri, "echo", "", |args, _| async { Ok(Value::Object(args)) })
}

#[tokio::test]
async fn a_resource_is_a_catalog_item_with_its_origin() {
    let catalog = atlas().await.catalog::<Resource>();
    let entry = catalog.entry("atlas://about").unwrap();
    assert_eq!(*entry.origin(), Origin::Extension("atlas".into()));
    assert_eq!((entry.item().name(), entry.item().description()), ("about", "What this is."));
}

#[tokio::test]
async fn text_json_and_bytes_are_read_with_their_types() {
    let agent = atlas().await;
    for version in VERSIONS {
        let mut client = user(&agent, "a", version).await;
        let mut read =
            async |uri: &str| client.request("resources/read", json!({"uri": uri})).await.unwrap()["contents"].take();
        assert_eq!(
            read("atlas://about").await,
            json!([{"uri": "atlas://about", "mimeType": "text/markdown", "text": "# Atlas"}])
        );
        let city = "atlas://city/S%C3%A3o%20Paulo";
        assert_eq!(
            read(city).await,
            json!([{"uri": city, "mimeType": "application/json", "text": r#"{"name":"São Paulo"}"#}])
        );
        let tile = "atlas://tile/3?scale=large";
        assert_eq!(read(tile).await, json!([{"uri": tile, "mimeType": "image/png", "blob": "AwI="}]));
    }
}

#[tokio::test]
async fn none_and_an_unknown_address_are_not_found() {
    let agent = atlas().await;
    for version in VERSIONS {
        let mut client = user(&agent, "a", version).await;
        for uri in
            ["atlas://city/atlantis", "atlas://pin/1", "atlas://city/a/b", "atlas://city/", "atlas://tile/1?x=1", "x"]
        {
            assert_eq!(client.read(uri).await.unwrap_err().reason(), Some(Reason::NotFound), "{uri}");
            assert_eq!(agent.read(uri).await.failure(), Some(Failure::NotFound), "{uri}");
        }
    }
}

#[tokio::test]
async fn a_read_takes_the_pipeline() {
    let agent = atlas().await;
    assert_eq!(agent.read("atlas://tile/10").await.failure(), Some(Failure::BadArguments));
    assert_eq!(agent.read("atlas://city/hidden").await.failure(), Some(Failure::Refused));
    assert_eq!(agent.read("atlas://explosive").await.failure(), Some(Failure::Panicked));
    assert_eq!(agent.read("atlas://torn").await.to_text(), "the map is torn: mice");
    assert_eq!(agent.call("resource:about", json!({})).await.failure(), Some(Failure::UnknownTool));
}

#[tokio::test]
async fn a_read_needs_no_approval_in_any_mode() {
    for mode in helve::Mode::ALL {
        let agent = TestAgent::builder().extension::<Atlas>().mode(*mode).start().await;
        assert!(!agent.read("atlas://about").await.is_error(), "{mode}");
    }
}

#[tokio::test]
async fn the_most_fixed_address_wins() {
    let agent = with_items([echo("atlas://{+anything}")]).await;
    let mut client = user(&agent, "a", VERSIONS[1]).await;
    assert_eq!(client.read_text("atlas://city/capital").await.unwrap(), "Oslo");
    assert_eq!(client.read_text("atlas://city/bergen").await.unwrap(), r#"{"name":"bergen"}"#);
    assert_eq!(client.read_text("atlas://sea/north").await.unwrap(), r#"{"anything":"sea/north"}"#);
}

#[tokio::test]
async fn each_operator_of_rfc_6570_is_read() {
    let cases = [
        ("a://{x},{y}", "a://1,2", json!({"x": "1", "y": "2"})),
        ("b://{x,y}", "b://1,2", json!({"x": "1", "y": "2"})),
        ("c://{+path}/raw", "c://a/raw/b/raw", json!({"path": "a/raw/b"})),
        ("d://r{/x,y}", "d://r/1", json!({"x": "1"})),
        ("e://r{/parts*}", "e://r/a/b%2Fc", json!({"parts": ["a", "b/c"]})),
        ("f://{+name}{.kind}", "f://a/b.c.json", json!({"name": "a/b.c", "kind": "json"})),
        ("g://{+path}{#part}", "g://a/b#c/d", json!({"path": "a/b", "part": "c/d"})),
        ("h://r{;x,y}", "h://r;y=2", json!({"y": "2"})),
        ("i://{+path}{?x,tag*}", "i://a/b?tag=1&x=%26&tag=2", json!({"path": "a/b", "x": "&", "tag": ["1", "2"]})),
        ("j://r?fixed=1{&x}", "j://r?fixed=1&x=2", json!({"x": "2"})),
        ("k://r{?x}", "k://r", json!({})),
    ];
    let agent = with_items(cases.iter().map(|(template, ..)| echo(template))).await;
    for (template, address, expected) in cases {
        assert_eq!(agent.read(address).await.value(), Some(&expected), "{template}");
    }
}

#[tokio::test]
async fn any_values_come_back_from_their_expansion() {
    let agent = with_items([echo("any://{a}/x/{b}{/c}{?d,e}")]).await;
    let mut random = fastrand::Rng::with_seed(6570);
    let letters: Vec<char> = "ab/?&#=%,. +{}é🙂".chars().collect();
    for _ in 0..300 {
        let mut text = || (0..random.usize(1..6)).map(|_| letters[random.usize(..letters.len())]).collect::<String>();
        let [a, b, c, d, e] = [(); 5].map(|()| text());
        let encoded = |text: &str| text.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>();
        let address =
            format!("any://{}/x/{}/{}?e={}&d={}", encoded(&a), encoded(&b), encoded(&c), encoded(&e), encoded(&d));
        assert_eq!(agent.read(&address).await.value(), Some(&json!({"a": a, "b": b, "c": c, "d": d, "e": e})));
    }
}

#[tokio::test]
async fn a_long_address_that_almost_fits_is_not_tried_in_every_way() {
    let agent = with_items([echo("slow://{+a}-{+b}-{+c}-{+d}-{+e}!")]).await;
    assert_eq!(agent.read(&format!("slow://{}", "-".repeat(60_000))).await.failure(), Some(Failure::NotFound));
}

#[tokio::test]
async fn a_built_resource_with_a_wrong_address_is_refused_by_name() {
    let unknown = echo("z://{x}").with_completion("y", |_| async { Ok(Vec::new()) });
    let agent = with_items([echo("no-scheme"), echo("z://{open"), echo("z://{?q}/tail"), unknown]).await;
    let warnings = agent.warnings().join("\n");
    for words in ["start it with a scheme", "closing brace", "can follow its query", "names `y`"] {
        assert!(warnings.contains(words), "{words}: {warnings}");
    }
}

#[tokio::test]
async fn arguments_are_completed_by_a_function_or_by_their_type() {
    let agent = atlas().await;
    for version in VERSIONS {
        let mut client = user(&agent, "a", version).await;
        assert_eq!(client.complete("atlas://city/{name}", "name", "nash").await.unwrap(), ["nashville"]);
        assert_eq!(client.complete("atlas://tile/{zoom}{?scale}", "zoom", "1").await.unwrap(), ["1", "12"]);
        assert_eq!(client.complete("atlas://tile/{zoom}{?scale}", "scale", "s").await.unwrap(), ["small"]);
        assert!(client.complete("atlas://pin/{id}", "id", "").await.unwrap().is_empty());
        let asked = json!({
            "ref": {"type": "ref/resource", "uri": "atlas://city/{name}"},
            "argument": {"name": "name", "value": "many"},
            "context": {"arguments": {"near": "!"}},
        });
        let many = client.request("completion/complete", asked).await.unwrap()["completion"].take();
        assert_eq!((&many["values"][99], &many["values"][100]), (&json!("manyville!"), &Value::Null));
        assert_eq!((&many["total"], &many["hasMore"]), (&json!(150), &json!(true)));
    }
}

#[tokio::test]
async fn scopes_hide_a_resource_and_its_completions() {
    let agent = atlas().await;
    for version in VERSIONS {
        let mut civilian = user(&agent, "a", version).await;
        assert!(!civilian.resources().await.concat().contains("bases"));
        assert!(civilian.read("atlas://bases/x").await.unwrap_err().to_string().contains("military"));
        assert!(civilian.complete("atlas://bases/{name}", "name", "").await.is_err());
        assert!(!civilian.read("atlas://basis/x").await.unwrap_err().to_string().contains("bases"));
        let soldier = Identity::new("b").with_scopes(["military"]);
        let mut soldier = agent.mcp_client().identity(soldier).protocol_version(version).connect().await;
        assert!(soldier.resources().await.contains(&"atlas://bases/{name}".to_owned()));
        assert_eq!(soldier.read_text("atlas://bases/x").await.unwrap(), "base x");
    }
}

#[tokio::test]
async fn a_long_list_comes_in_pages() {
    let agent = with_items((0..450).map(|number| Resource::text(format!("page://{number}"), "page", ""))).await;
    let mut client = user(&agent, "a", VERSIONS[1]).await;
    let first = client.request("resources/list", json!({})).await.unwrap();
    assert_eq!(first["resources"].as_array().unwrap().len(), 200);
    let pages: Vec<String> = client.resources().await.into_iter().filter(|uri| uri.starts_with("page:")).collect();
    assert_eq!(pages, (0..450).map(|number| format!("page://{number}")).collect::<Vec<_>>());
    assert!(client.request("resources/list", json!({"cursor": "made up"})).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_subscriber_hears_only_of_what_they_can_read() {
    for version in VERSIONS {
        let agent = atlas().await;
        let (mut a, mut b) = (user(&agent, "a", version).await, user(&agent, "b", version).await);
        a.subscribe("atlas://pin/1").await.unwrap();
        b.subscribe("atlas://pin/1").await.unwrap();
        b.subscribe("atlas://about").await.unwrap();
        // Once as it appears, and once as it goes.
        for _ in 0..2 {
            a.call("toggle_pin", json!({"id": 1})).await;
            assert_eq!(a.changed().await.unwrap(), "atlas://pin/1");
        }
        a.call("touch", json!({})).await;
        assert_eq!(b.changed().await.unwrap(), "atlas://about");
    }
}

#[tokio::test]
async fn after_unsubscribing_nothing_more_is_heard() {
    let agent = atlas().await;
    let mut client = user(&agent, "a", VERSIONS[0]).await;
    client.subscribe("atlas://about").await.unwrap();
    client.subscribe("atlas://pin/1").await.unwrap();
    assert_eq!(client.subscribe("atlas://bases/x").await.unwrap_err().reason(), Some(Reason::NotFound));
    client.request("resources/unsubscribe", json!({"uri": "atlas://about"})).await.unwrap();
    client.call("touch", json!({})).await;
    client.call("toggle_pin", json!({"id": 1})).await;
    assert_eq!(client.changed().await.unwrap(), "atlas://pin/1");
}

#[tokio::test]
async fn a_secret_in_a_resource_is_redacted() {
    let leak = Resource::text("leak://key", "leak", "the key is hunter2-hunter2");
    let agent = TestAgent::builder().extension::<Locker>().host(|host| host.contribute(Contribution::new().item(leak)));
    let agent = agent.secrets("locker", json!({"key": "hunter2-hunter2"})).start().await;
    let read = agent.read("leak://key").await;
    assert!(
        matches!(read.content(), [Content::Resource { text, .. }] if text.starts_with("the key is") && !text.contains("hunter2"))
    );
}

/// Has a secret.
#[extension]
struct Locker;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct LockerSecrets {
    key: Option<Secret>,
}

#[extension]
impl Locker {
    #[create]
    fn new(cx: Context<(), LockerSecrets>) -> Result<Self> {
        cx.secrets().key.as_ref().map(|_| Self).ok_or_else(|| cx.not_set_up("it has no key"))
    }
}

#[tokio::test]
async fn a_mention_attaches_the_resource_once() {
    let model = Script::new().say("Seen.").say("Seen.");
    let agent = TestAgent::builder().extension::<Atlas>().model(model.clone()).start().await;
    let (session, text) =
        (agent.conversation().await, "See (@atlas://about), @atlas://about. Ask @someone or a@atlas://torn");
    session.prompt(text).with_mentions().await.unwrap();
    session.prompt(text).await.unwrap();
    let sent: Vec<String> = model.requests().iter().map(|request| request.messages().last().unwrap().text()).collect();
    assert!(sent[0].starts_with(text) && sent[0].matches("# Atlas").count() == 1, "{}", sent[0]);
    assert_eq!(sent[1], text);
}

#[tokio::test]
async fn a_mention_that_the_participant_cannot_read_stores_nothing() {
    let agent = TestAgent::builder().extension::<Atlas>().model(Script::new()).start().await;
    let session = agent.session().participant("a").open().await.unwrap();
    let refused = session.prompt("Show @atlas://bases/x").with_mentions().await.unwrap_err();
    assert!(refused.to_string().contains("military"), "{refused}");
    let missing = session.prompt("Show @atlas://city/atlantis").with_mentions().await.unwrap_err();
    assert_eq!(missing.reason(), Some(Reason::NotFound));
    assert!(session.transcript().messages().is_empty());
}
