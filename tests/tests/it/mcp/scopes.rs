//! Who a client is: the owner over stdio, and a stranger with no scopes over HTTP.

use serde_json::{Value, json};

use super::http::{Site, assert_is};
use super::wire::{Client, NEW, text};
use crate::process::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new("scoped")
}

fn call(site: &Site, tool: &str) -> String {
    site.request("tools/call", json!({ "name": tool }))
}

#[test]
fn over_stdio_a_scoped_tool_is_listed_and_runs() {
    let sandbox = sandbox();
    let mut client = Client::start(&sandbox, NEW, &[]);
    assert!(client.tools().contains(&"audit".into()));
    assert_eq!(text(&client.call("audit", json!({}))), "audited");
}

#[test]
fn over_http_a_scoped_tool_is_in_no_list() {
    let sandbox = sandbox();
    let site = Site::start(
        &sandbox,
        &["--prompt", "audit", "--prompt", "whoami", "--resource", "a://a=audit", "--resource", "a://w=whoami"],
    );
    for list in ["tools/list", "prompts/list", "resources/list"] {
        let answer = site.request(list, Value::Null);
        assert_is(&answer, 200, "whoami");
        assert!(!answer.contains("audit"), "{answer}");
    }
}

#[test]
fn over_http_a_scoped_tool_is_refused_by_every_way_to_it() {
    let sandbox = sandbox();
    let site = Site::start(&sandbox, &["--yes", "--prompt", "audit", "--resource", "a://a=audit"]);
    let answers = [
        call(&site, "audit"),
        site.request("prompts/get", json!({ "name": "audit" })),
        site.request("resources/read", json!({ "uri": "a://a" })),
    ];
    for answer in answers {
        assert!(answer.contains("books:read") && !answer.contains("audited"), "{answer}");
    }
}

#[test]
fn over_http_a_tool_sees_the_participant_mcp_with_no_scopes() {
    let sandbox = sandbox();
    assert_is(&call(&Site::start(&sandbox, &[]), "whoami"), 200, r#""text":"mcp false""#);
}
