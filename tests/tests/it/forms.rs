//! Typed forms on each face, and calls that take several rounds.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use helve::prelude::*;
use helve::{BoxFuture, Question};
use helve_runtime::UserInterface;
use helve_runtime::testing::{TestAgent, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resources::VERSIONS;

/// Books tables, and counts how often it has acted.
#[extension]
pub struct Restaurant {
    acts: AtomicU32,
    served: Mutex<Option<Call>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Place {
    Inside,
    /// On the terrace
    Outside,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct TableBooking {
    /// How many are coming.
    #[schemars(range(min = 1, max = 8))]
    guests: u8,
    place: Option<Place>,
    #[serde(default)]
    dishes: BTreeMap<String, u8>,
}

#[extension]
impl Restaurant {
    #[create]
    fn new() -> Self {
        Self { acts: AtomicU32::new(0), served: Mutex::default() }
    }

    /// Books a table.
    #[tool]
    async fn book(&self, call: &Call) -> Option<TableBooking> {
        let booking = call.ui().form("Which table?").await;
        self.acts.fetch_add(1, SeqCst);
        booking
    }

    /// Needs approval, and asks the same twice.
    #[tool(approval)]
    async fn pay(&self, bill: u32, call: &Call) -> Option<u32> {
        let tips: [u32; 2] = [call.ui().form("The tip?").await?, call.ui().form("The tip?").await?];
        self.acts.fetch_add(1, SeqCst);
        Some(bill + tips[0] + 10 * tips[1])
    }

    /// Acts before it asks.
    #[tool]
    async fn pour(&self, call: &Call) -> String {
        self.acts.fetch_add(1, SeqCst);
        format!("{} {}", call.ui().is_present(), call.ui().confirm("More?").await)
    }

    /// Asks an older kind of question, and may run twice.
    #[tool(hints(idempotent))]
    async fn greet(&self, call: &Call) -> String {
        format!("{} {:?}", call.ui().is_present(), call.ui().input("Your name?").await)
    }

    /// Acts, and then calls a tool that has a form.
    #[tool]
    async fn seat(&self, call: &Call) -> Output {
        self.acts.fetch_add(1, SeqCst);
        call.call_tool("book", json!({})).await
    }

    /// Acts, and has a hook that asks afterwards.
    #[tool]
    fn serve(&self, call: Call) {
        *self.served.lock().unwrap() = Some(call);
        self.acts.fetch_add(1, SeqCst);
    }

    #[hook(tool = "serve")]
    async fn rate(&self, _: &mut AfterTool) {
        let call = self.served.lock().unwrap().take().unwrap();
        assert_eq!(call.ui().form::<u8>("How was it?").await, None);
    }

    /// Says who calls, and what they sent along.
    #[tool(read_only, hints(destructive = false, open_world))]
    fn caller(&self, call: &Call) -> Option<String> {
        let request = call.mcp_request()?;
        Some(format!("{} {}", request.client_name()?, request.meta()["table"]))
    }

    /// Lists the dishes.
    #[tool(read_only)]
    fn menu(&self) -> Vec<String> {
        vec!["soup".into()]
    }
}

pub fn acts(agent: &helve_runtime::Agent) -> u32 {
    agent.service::<Restaurant>().unwrap().acts.load(SeqCst)
}

/// A person who types these answers, and has no forms.
struct Typist(Mutex<VecDeque<&'static str>>);

impl UserInterface for Typist {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        assert!(!matches!(question, Question::Form(..)));
        Box::pin(async { self.0.lock().unwrap().pop_front().map(String::from) })
    }

    fn notify(&self, _: &str) {}
}

#[tokio::test(flavor = "multi_thread")]
async fn a_form_is_filled_in_once_in_either_version() {
    for version in VERSIONS {
        let agent = TestAgent::of::<Restaurant>().await;
        let mut client = agent.mcp_client().protocol_version(version).connect().await;
        client.answer(json!({"guests": 2, "place": "outside", "dishes": r#"{"soup": 2}"#}));
        let booked = client.call("book", json!({})).await;
        assert_eq!(
            booked.value(),
            Some(&json!({"guests": 2, "place": "outside", "dishes": {"soup": 2}})),
            "{booked:?}"
        );
        assert_eq!(acts(&agent), 1);
        let places = json!([{"const": "inside", "title": "inside"}, {"const": "outside", "title": "On the terrace"}]);
        let fields = json!({
            "guests": {"type": "integer", "description": "How many are coming.", "minimum": 1, "maximum": 8},
            "place": {"type": "string", "oneOf": places},
            "dishes": {"type": "string", "description": "(as JSON)", "default": "{}"},
        });
        assert_eq!(client.questions()[0]["requestedSchema"]["properties"], fields);
    }
}

#[tokio::test]
async fn an_answer_that_does_not_fit_is_asked_for_again() {
    for version in VERSIONS {
        let agent = TestAgent::of::<Restaurant>().await;
        let mut client = agent.mcp_client().protocol_version(version).connect().await;
        client.answer(json!({"guests": 20})).answer(json!({"guests": "3", "place": ""}));
        assert_eq!(client.call("book", json!({})).await.value().unwrap()["guests"], 3);
        let again = client.questions()[1]["message"].as_str().unwrap();
        assert!(again.starts_with("Which table?") && again.contains("`guests`"), "{again}");
    }
}

#[tokio::test]
async fn declining_and_having_no_forms_give_none() {
    for version in VERSIONS {
        let agent = TestAgent::of::<Restaurant>().await;
        for client in [agent.mcp_client(), agent.mcp_client().without_elicitation()] {
            assert_eq!(
                client.protocol_version(version).connect().await.call("book", json!({})).await.to_text(),
                "null"
            );
        }
        assert_eq!(acts(&agent), 2);
    }
}

#[tokio::test]
async fn one_approval_spans_all_rounds() {
    for version in VERSIONS {
        let agent = TestAgent::of::<Restaurant>().await;
        let mut client = agent.mcp_client().protocol_version(version).connect().await;
        client.answer(json!({"ok": true})).answer(json!({"value": 1})).answer(json!({"value": 2}));
        assert_eq!(client.call("pay", json!({"bill": 100})).await.to_text(), "121");
        assert_eq!((client.questions().len(), acts(&agent)), (3, 1));
    }
}

#[tokio::test]
async fn nothing_that_may_have_acted_is_run_again() {
    for (tool, result, times) in [("pour", "false false", 1), ("seat", "null", 2), ("serve", "", 1)] {
        let agent = TestAgent::of::<Restaurant>().await;
        let mut client = agent.mcp_client().connect().await;
        assert_eq!(client.call(tool, json!({})).await.to_text(), result);
        assert_eq!((client.questions().len(), acts(&agent)), (0, times), "{tool}");
    }
}

#[tokio::test]
async fn an_idempotent_tool_can_ask_the_older_questions() {
    let agent = TestAgent::of::<Restaurant>().await;
    let mut client = agent.mcp_client().connect().await;
    assert_eq!(
        client.answer(json!({"answer": "guest"})).call("greet", json!({})).await.to_text(),
        r#"true Some("guest")"#
    );
}

#[tokio::test]
async fn an_interface_without_forms_is_asked_field_by_field() {
    let agent = TestAgent::of::<Restaurant>().await;
    let typist = Typist(Mutex::new(["9", "4", "On the terrace", "", "Change guests", "5", "Send"].into()));
    let booked = agent.call("book", json!({})).ui(typist).await;
    assert_eq!(booked.value(), Some(&json!({"guests": 5, "place": "outside", "dishes": {}})));
    assert_eq!(agent.call("book", json!({})).await.to_text(), "null");
}

#[tokio::test]
async fn a_tool_reads_the_clients_name_and_meta() {
    let agent = TestAgent::of::<Restaurant>().await;
    for version in VERSIONS {
        let mut client = agent.mcp_client().protocol_version(version).connect().await;
        let result = client.request("tools/call", json!({"name": "caller", "_meta": {"table": 7}})).await.unwrap();
        assert_eq!(result["content"][0]["text"], "helve-test 7");
    }
    assert_eq!(agent.call("caller", json!({})).await.to_text(), "null");
}

#[tokio::test]
async fn hints_are_sent_beside_the_released_two() {
    let agent = TestAgent::of::<Restaurant>().await;
    let listed = agent.mcp_client().connect().await.request("tools/list", json!({})).await.unwrap();
    let hints = |name: &str| &listed["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap()["annotations"];
    assert_eq!(*hints("book"), json!({"readOnlyHint": false, "destructiveHint": false}));
    assert_eq!(*hints("greet"), json!({"readOnlyHint": false, "destructiveHint": false, "idempotentHint": true}));
    assert_eq!(*hints("caller"), json!({"readOnlyHint": true, "destructiveHint": false, "openWorldHint": true}));
}

#[tokio::test]
async fn a_list_is_wrapped_for_a_client_that_takes_only_objects() {
    let agent = TestAgent::of::<Restaurant>().await;
    for (version, expected) in VERSIONS.into_iter().zip([json!({"result": ["soup"]}), json!(["soup"])]) {
        let mut client = agent.mcp_client().protocol_version(version).connect().await;
        let result = client.request("tools/call", json!({"name": "menu"})).await.unwrap();
        assert_eq!((&result["structuredContent"], &result["content"][0]["text"]), (&expected, &json!(r#"["soup"]"#)));
        let listed = client.request("tools/list", json!({})).await.unwrap();
        let menu = listed["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "menu").unwrap();
        assert!(menu["outputSchema"].is_object() && jsonschema::is_valid(&menu["outputSchema"], &expected), "{menu}");
    }
}
