//! Workflows.

mod as_tool;
mod checking;
mod command;
mod running;
mod waiting;

use std::sync::{Arc, Mutex};

use helve::{Approval, Args, Contribution, Output, ToolDefinition};
use helve_runtime::flow::{NodeEvent, Workflow};
use helve_runtime::testing::{TestAgent, TestAgentBuilder};
use helve_runtime::{Agent, Error};
use serde_json::{Value, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Text {
    text: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Terms {
    a: i64,
    b: i64,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Items {
    items: Vec<Value>,
}

/// What the tools `record` and `pay` were given, in order.
#[derive(Clone, Default)]
struct Effects(Arc<Mutex<Vec<String>>>);

impl Effects {
    fn seen(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    fn tool(&self, name: &str) -> ToolDefinition {
        let effects = self.clone();
        ToolDefinition::new(name, "Has an effect.", move |Text { text }, _| {
            effects.0.lock().unwrap().push(text.clone());
            async move { Ok(text) }
        })
    }

    fn agent(&self, more: impl IntoIterator<Item = ToolDefinition>) -> TestAgentBuilder {
        let reading = [
            ToolDefinition::new("echo", "Echoes.", |Text { text }, _| async { Ok(text) }).with_output::<String>(),
            ToolDefinition::new("add", "Adds.", |Terms { a, b }, _| async move { Ok(Output::json(&(a + b))) })
                .with_output::<i64>(),
            ToolDefinition::new("wrap", "Wraps.", |Text { text }, _| async { Ok(Output::json(&[text])) })
                .with_output::<Vec<String>>(),
            ToolDefinition::new("count", "Counts.", |Items { items }, _| async move { Ok(Output::json(&items.len())) }),
            ToolDefinition::new("fail", "Fails.", |Text { text }, _| async { Err::<String, _>(text.into()) }),
            ToolDefinition::new("who", "Names the caller.", |_: Args, call| async move {
                Ok(call.participant().to_owned())
            })
            .with_offered(false),
        ];
        let writing = [self.tool("record"), self.tool("pay").with_approval(Approval::new())];
        let tools = reading.map(|tool| tool.with_read_only(true)).into_iter().chain(writing).chain(more);
        let contribution = tools.fold(Contribution::new(), Contribution::tool);
        TestAgent::builder().host(|host| host.no_extensions().contribute(contribution))
    }
}

fn file(nodes: Value, edges: &[(&str, &str)]) -> Value {
    let edges: Vec<Value> = edges.iter().map(|(from, to)| json!({ "from": from, "to": to })).collect();
    json!({ "version": 1, "name": "job", "description": "Does a job.", "tool": true, "nodes": nodes, "edges": edges })
}

fn workflow(nodes: Value, edges: &[(&str, &str)]) -> Workflow {
    Workflow::parse(&file(nodes, edges).to_string()).unwrap()
}

async fn run(agent: &Agent, workflow: &Workflow, inputs: Value) -> (Result<Output, Error>, Vec<NodeEvent>) {
    let (sender, events) = std::sync::mpsc::channel();
    let inputs = serde_json::from_value(inputs).unwrap();
    let result = workflow.run(agent, inputs).on_event(move |event| sender.send(event).unwrap()).await;
    (result, events.try_iter().collect())
}

#[track_caller]
fn assert_says(message: impl ToString, phrases: &[&str]) {
    let message = message.to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}
