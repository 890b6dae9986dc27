//! A scripted model, and sandboxes whose agent uses it.

use helve::catalog::Wire;
use serde_json::{Value, json};

use crate::model_server::{ModelServer, Turn};
use crate::process::Sandbox;

pub struct Model(ModelServer);

impl Model {
    /// In each run it makes these calls, turn by turn, and then says "All done."
    pub fn calling(turns: &[Vec<(&str, Value)>]) -> Self {
        let turn = |calls: &Vec<(&str, Value)>| {
            let numbered = calls.iter().enumerate();
            numbered.fold(Turn::default(), |turn, (n, (tool, args))| turn.and_call(&format!("call_{n}"), tool, args))
        };
        let run: Vec<Turn> = turns.iter().map(turn).chain([Turn::say("All done.")]).collect();
        Self(ModelServer::start(Wire::OpenAiCompatible, std::iter::repeat_n(run, 12).flatten()))
    }

    pub fn scripted(turns: impl IntoIterator<Item = Turn>) -> Self {
        Self(ModelServer::start(Wire::OpenAiCompatible, turns))
    }

    pub fn url(&self) -> String {
        self.0.url()
    }

    /// An `agent.json` that chooses this model.
    pub fn settings(&self) -> Value {
        json!({ "model": "lab/small", "providers": { "lab": { "base_url": self.url() } } })
    }

    pub fn sandbox(&self, extensions: &str) -> Sandbox {
        let sandbox = Sandbox::new(extensions);
        sandbox.configure("agent.json", self.settings());
        sandbox
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.0.requests().into_iter().map(|request| request.body).collect()
    }

    pub fn authorizations(&self) -> Vec<String> {
        self.0.requests().iter().map(|request| request.header("authorization").concat()).collect()
    }
}
