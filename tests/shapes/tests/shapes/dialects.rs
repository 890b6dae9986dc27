//! Arguments that a model writes for the schema that it was shown.

use std::sync::Arc;

use fastrand::Rng;
use helve::catalog::{Model, ProviderDefinition};
use helve::model::{Dialect, Part, Reply, ToolCall};
use helve_runtime::schema::lower;
use helve_runtime::store::MemoryStore;
use helve_runtime::testing::{Script, TestAgent};
use helve_shapes::{SHAPES, Usage};
use serde_json::Value;

use crate::generator::{Generator, text_of};
use crate::oracle::{Answer, Oracle, assert_faultless};
use crate::properties::{agent_of, seed};

/// The answers that a model of this dialect gets to its calls.
pub async fn model_calls(shape: &str, dialect: Dialect, tool: &str, calls: &[String]) -> Vec<Answer> {
    let parts = calls.iter().map(|args| Part::Call(ToolCall::new("", tool, args)));
    let script = Script::new().reply(Reply::new(parts)).say("done");
    let provider = ProviderDefinition::custom("own", script).with_models([Model::new("model")]).with_dialect(dialect);
    let builder = TestAgent::builder().extension_named(shape).agent(|agent| agent.model("own/model"));
    let agent = builder.host(|host| host.provider(provider).store(Arc::new(MemoryStore::default()))).start().await;
    let run = agent.run("Go.").await;
    let answer = |text: &str| if text.contains("was not run") { Err(text.to_owned()) } else { Ok(text.to_owned()) };
    assert_eq!(run.results().len(), calls.len(), "{:?}", run.error());
    run.results().into_iter().map(answer).collect()
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| (name.clone(), without_nulls(it))).collect()
        }
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

fn generated(schema: &Value, count: usize) -> Vec<Value> {
    let mut rng = Rng::with_seed(seed(3));
    let mut generator = Generator { root: schema, rng: &mut rng };
    (0..count).map(|_| generator.value()).collect()
}

/// Some values that the type takes, in which no optional field is `null`.
fn wanted(usage: &Usage) -> Vec<Value> {
    let derived = (usage.schema)();
    let all = generated(&derived, 12).iter().map(without_nulls).collect::<Vec<_>>();
    all.into_iter().filter(|args| (usage.read)(&text_of(args)).is_some()).collect()
}

async fn hold_to_serde(dialect: Dialect) {
    let mut oracles = Vec::new();
    for shape in SHAPES {
        let tools = agent_of(shape.name).await.tools();
        for usage in shape.usages {
            let lowered = lower(tools.get(usage.tool).unwrap().input_schema(), dialect);
            let shown = jsonschema::validator_for(lowered.schema()).unwrap();
            let mut calls = generated(lowered.schema(), 12);
            let made_up = calls.len();
            calls.extend(wanted(usage));
            let texts: Vec<String> = calls.iter().map(text_of).collect();
            let mut oracle = Oracle::new(shape, usage);
            for (index, answer) in model_calls(shape.name, dialect, usage.tool, &texts).await.iter().enumerate() {
                let meant = if lowered.is_strict() { without_nulls(&calls[index]) } else { calls[index].clone() };
                // A `null` that is required stays, as the content of a unit variant does.
                oracle.judge(if oracle.read(&meant).is_some() { &meant } else { &calls[index] }, answer);
                let is_shown = lowered.is_strict() || shown.is_valid(&serde_json::from_str(&texts[index]).unwrap());
                if index >= made_up && answer.is_ok() && !is_shown {
                    oracle
                        .faults
                        .push(format!("{} {}: the model may not write {}", shape.name, usage.tool, texts[index]));
                }
            }
            oracles.push(oracle);
        }
    }
    assert_faultless(&oracles);
}

#[tokio::test]
async fn through_openai() {
    hold_to_serde(Dialect::OpenAi).await;
}

#[tokio::test]
async fn through_openai_strict() {
    hold_to_serde(Dialect::OpenAiStrict).await;
}

#[tokio::test]
async fn through_anthropic() {
    hold_to_serde(Dialect::Anthropic).await;
}

#[tokio::test]
async fn through_gemini() {
    hold_to_serde(Dialect::Gemini).await;
}

#[tokio::test]
async fn through_llama_cpp() {
    hold_to_serde(Dialect::LlamaCpp).await;
}
