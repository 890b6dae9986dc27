//! The small records that the command line keeps, as version 1 wrote them.

use std::path::PathBuf;

use serde_json::json;

use super::model::Model;
use crate::dropped_in::puppet;
use crate::process::Sandbox;

/// The one file whose path holds this text.
fn only_file(sandbox: &Sandbox, part: &str) -> PathBuf {
    let mut files = sandbox.paths();
    files.retain(|path| path.to_string_lossy().contains(part) && path.extension().is_some_and(|it| it == "json"));
    assert_eq!(files.len(), 1, "{files:?}");
    sandbox.root().join(files.remove(0))
}

#[test]
fn the_last_session() {
    let model = Model::calling(&[]);
    let sandbox = model.sandbox("ledger");
    sandbox.run(&["run", "alpha", "--session", "older"]).ok();
    sandbox.run(&["run", "beta", "--session", "newer"]).ok();
    sandbox.write(only_file(&sandbox, "last-sessions"), r#"{"version":1,"session":"older"}"#);
    sandbox.run(&["run", "gamma", "--continue"]).ok();
    assert!(sandbox.run(&["sessions", "show", "older"]).ok().contains("gamma"));
}

#[test]
fn the_last_good_build_of_an_extension() {
    let sandbox = Sandbox::new("served");
    let call = || sandbox.run(&["call", "sum", "--a", "1", "--b", "2"]);
    sandbox.configure("extensions/warden/extension.json", puppet(&json!({ "version": 1 })));
    call().ok();
    sandbox.configure("extensions/warden/extension.json", "{");
    call().ok();
    sandbox.write(only_file(&sandbox, "record"), include_str!("../../../samples/v1/build-record.json"));
    call().fails(1, "warden");
}
