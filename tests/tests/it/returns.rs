//! What a caller gets for each kind of return type.

use std::collections::HashMap;
use std::io;

use helve::Failure;
use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

use crate::signatures::definition;

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Note {
    id: u8,
    tag: Option<String>,
}

#[derive(serde::Serialize)]
struct Unschemed {
    id: u8,
}

/// Both of its sides are `Serialize`, so it could be mistaken for a value.
type Answer<T> = std::result::Result<T, String>;

#[extension]
struct Returns;

macro_rules! tools {
    ($($name:ident -> $type:ty = $value:expr;)*) => {
        #[extension]
        impl Returns {$(
            /// Returns one kind of thing.
            #[tool]
            fn $name(&self) -> $type {
                $value
            }
        )*}
    };
}

tools! {
    text -> &str = "say \"hi\"";
    nothing -> () = ();
    nothing_or_error -> Result<()> = Ok(());
    number -> u8 = 7;
    note -> Result<Note> = Ok(Note { id: 1, tag: None });
    no_note -> Option<Note> = None;
    unschemed -> Unschemed = Unschemed { id: 2 };
    opaque -> impl serde::Serialize = [1, 2];
    picture -> Result<Output> = Ok(Output::text("a dot").with_image("image/png", [0]));
    aliased_error -> Answer<Note> = Err("lost".to_owned());
    opaque_error -> Answer<impl serde::Serialize> = Err::<u8, _>("lost".to_owned());
    io_error -> io::Result<String> = Err(io::Error::other("lost"));
    inner_error -> Result<Answer<u8>> = Ok(Err("lost".to_owned()));
    inner_value -> Result<Answer<u8>> = Ok(Ok(3));
    boxed_error -> Result<u8, Box<dyn std::error::Error>> = Err("lost".into());
    unwritable -> HashMap<(u8, u8), u8> = HashMap::from([((1, 2), 3)]);
}

#[tokio::test]
async fn values_are_text_or_json() {
    let agent = TestAgent::of::<Returns>().await;
    let cases = [
        ("text", "say \"hi\"", None),
        ("nothing", "", None),
        ("nothing_or_error", "", None),
        ("number", "7", Some(json!(7))),
        ("note", r#"{"id":1,"tag":null}"#, Some(json!({"id": 1, "tag": null}))),
        ("no_note", "null", Some(Value::Null)),
        ("unschemed", r#"{"id":2}"#, Some(json!({"id": 2}))),
        ("opaque", "[1,2]", Some(json!([1, 2]))),
        ("inner_value", "3", Some(json!(3))),
        ("picture", "a dot\n[image/png, 1 bytes]", None),
    ];
    for (tool, text, value) in cases {
        let output = agent.call(tool, "{}").await;
        assert_eq!(
            (output.failure(), output.to_text().as_str(), output.value()),
            (None, text, value.as_ref()),
            "{tool}"
        );
    }
}

#[tokio::test]
async fn an_error_is_never_sent_as_a_success() {
    let agent = TestAgent::of::<Returns>().await;
    for tool in ["aliased_error", "opaque_error", "io_error", "inner_error", "boxed_error"] {
        let output = agent.call(tool, "{}").await;
        assert_eq!((output.failure(), output.to_text().as_str()), (Some(Failure::Failed), "lost"), "{tool}");
    }
    let output = agent.call("unwritable", "{}").await;
    assert!(output.is_error() && output.to_text().contains("can't be written as JSON"));
}

#[tokio::test]
async fn an_output_schema_describes_the_success_and_only_structured_ones() {
    let agent = TestAgent::of::<Returns>().await;
    let schema = |tool: &str| definition(&agent, tool).output_schema().cloned();
    assert_eq!(schema("aliased_error"), schema("note"));
    for tool in ["note", "no_note", "number"] {
        let (schema, output) = (schema(tool).unwrap(), agent.call(tool, "{}").await);
        assert!(jsonschema::is_valid(&schema, output.value().unwrap()), "{tool}: {schema}");
        assert!(!jsonschema::is_valid(&schema, &json!({"Ok": 1})), "{tool}: {schema}");
    }
    for tool in ["text", "nothing", "nothing_or_error", "unschemed", "opaque", "picture", "io_error"] {
        assert_eq!(schema(tool), None, "{tool}");
    }
}
