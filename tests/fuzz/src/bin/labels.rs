//! Whatever the template and the arguments, a call's label is one line that a terminal only shows.
#![no_main]

use helve::Label;
use helve_fuzz::{agent_with, block_on, echo, object};
use helve_runtime::Event;
use libfuzzer_sys::arbitrary::Unstructured;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: (&str, &[u8])| {
    let Ok(args) = object(&mut Unstructured::new(input.1), 2) else { return };
    let schema = json!({"properties": {"a": {"default": "usual\n"}}});
    block_on(async {
        let agent = agent_with(echo(schema).with_label(Label::new(input.0))).await;
        let session = agent.session().unsaved().open().await.unwrap();
        let mut events = session.events();
        assert!(!session.call("echo", args).await.is_error());
        let Some(Event::CallStart { label, .. }) = events.try_next() else { panic!("no call started") };
        assert!(!label.contains(char::is_control), "{label:?}");
        if !input.0.is_empty() && input.0.chars().all(|c| c.is_alphanumeric() || c == ' ') {
            assert_eq!(label, input.0);
        }
        agent.close().await;
    });
});
