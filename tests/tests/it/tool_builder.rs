//! Tools built from closures, beside the same tool from the macro.

use helve::Failure;
use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use serde_json::json;

use crate::signatures::definition;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Repeat {
    /// The word to repeat.
    word: String,
    #[schemars(range(max = 3))]
    times: Option<u8>,
}

#[extension]
struct Builder;

#[extension]
impl Builder {
    /// Repeats a word.
    #[tool]
    fn annotated(
        /// The word to repeat.
        word: &str,
        #[arg(max = 3)] times: Option<u8>,
    ) -> Vec<String> {
        vec![word.to_owned(); times.unwrap_or(1).into()]
    }

    #[contribute]
    fn built() -> Contribution {
        let typed = ToolDefinition::new("typed", "Repeats a word.", |args: Repeat, _| async move {
            Ok(Self::annotated(&args.word, args.times))
        });
        let schema = json!({"properties": {"n": {"type": "integer", "minimum": 0}}, "required": ["n"]});
        let raw = ToolDefinition::raw("raw", "Halves.", schema, |args, _| async move {
            args["n"].as_u64().filter(|n| n % 2 == 0).map(|n| n / 2).ok_or(Error::msg("odd"))
        });
        let bare = ToolDefinition::new("bare", "Takes nothing.", |(), _| async { Ok("done") });
        Contribution::new().tool(typed.with_output::<Vec<String>>()).tool(raw).tool(bare)
    }
}

#[tokio::test]
async fn a_typed_closure_is_the_same_tool_as_the_macro_makes() {
    let agent = TestAgent::of::<Builder>().await;
    let (annotated, typed) = (definition(&agent, "annotated"), definition(&agent, "typed"));
    assert_eq!(typed.input_schema(), annotated.input_schema());
    assert_eq!(typed.output_schema(), annotated.output_schema());
    for args in [json!({"word": "a", "times": "2"}), json!({"word": "a", "times": 4}), json!({"wrod": "a"})] {
        let (ours, theirs) = (agent.call("typed", args.clone()).await, agent.call("annotated", args).await);
        assert_eq!(ours.failure(), theirs.failure());
        assert_eq!(ours.to_text().replace("typed", "annotated"), theirs.to_text());
    }
    assert_eq!(agent.call("typed", json!({"word": "a", "times": 2})).await.value(), Some(&json!(["a", "a"])));
    assert_eq!(agent.call("bare", "").await.to_text(), "done");
}

#[tokio::test]
async fn a_raw_schema_is_enforced_before_the_closure_runs() {
    let agent = TestAgent::of::<Builder>().await;
    assert_eq!(definition(&agent, "raw").input_schema()["type"], "object");
    assert_eq!(agent.call("raw", json!({"n": "8"})).await.to_text(), "4");
    assert_eq!(agent.call("raw", json!({"n": 7})).await.failure(), Some(Failure::Failed));
    assert_eq!(agent.call("raw", json!({"n": -2})).await.failure(), Some(Failure::BadArguments));
}

#[tokio::test]
async fn a_preset_with_two_ports_of_one_name_is_a_fault() {
    use helve::{Engine, Port, PortType, Preset};

    const ENGINE: Engine<()> = Engine::new("text", |(), inputs| Ok(inputs.text("text").into()));
    const TEXT: Port = Port::required("text", PortType::Text, "Any text.");
    static TABLE: &[Preset<()>] =
        &[ENGINE.preset("twin", "Twin", "Has twin ports.", (), &[TEXT, TEXT], PortType::Text)];
    let agent = TestAgent::builder().host(|host| host.no_extensions().contribute(Contribution::new().presets(TABLE)));
    let output = agent.start().await.call("twin", json!({"text": "a"})).await;
    crate::workshop::assert_fails(&output, Failure::Failed, "two parameters are named `text`");
}
