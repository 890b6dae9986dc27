//! A secret that happens to be a name garbles no name.

use serde_json::json;

use super::item;
use super::model::Model;
use crate::process::Sandbox;

fn with_secret(sandbox: Sandbox, secret: &str) -> Sandbox {
    sandbox.configure("config/ext/leaky-safe/secrets.json", json!({ "api_token": secret }));
    sandbox
}

#[test]
fn a_listing_keeps_its_names_and_loses_the_secret_from_its_text() {
    let sandbox = with_secret(Sandbox::new("leaky-safe"), "greet");
    let listed = sandbox.run(&["tools"]);
    let row = listed.ok().lines().find(|line| line.starts_with("greet ")).unwrap_or_else(|| panic!("{listed:#?}"));
    assert!(row.ends_with("Says the configured [helve:redacted]ing."), "{row}");
    let tools = sandbox.run(&["tools", "--json"]).json();
    assert_eq!(item(&tools, "name", "greet")["description"], "Says the configured [helve:redacted]ing.");
}

#[test]
fn events_keep_their_fields_and_types() {
    let model = Model::calling(&[vec![("leak", json!({ "by": "result" }))]]);
    let events = json!(with_secret(model.sandbox("leaky-safe"), "text").run(&["run", "go", "--json"]).json_lines());
    assert_eq!(item(&events, "type", "call_end")["text"], "the token is [helve:redacted]");
    assert!(item(&events, "type", "text")["text"].is_string());
}

#[test]
fn the_address_of_the_console_is_whole() {
    let sandbox = with_secret(Sandbox::new("leaky-safe"), "token");
    let mut running = sandbox.start(&["console"]);
    let mut address = String::new();
    let mut stdout = std::io::BufReader::new(running.child().stdout.take().unwrap());
    std::io::BufRead::read_line(&mut stdout, &mut address).unwrap();
    assert!(address.contains("/?token="), "{address}");
}
