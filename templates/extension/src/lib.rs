//! {{ summary }}

use helve::prelude::*;

helve::manual!();

/// {{ summary }}
#[extension(name = "{{ extension }}")]
pub struct {{ type_name }} {
    greeting: String,
}

/// What an operator can set in `config/ext/{{ extension }}/config.json`.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    /// The word that a greeting starts with.
    #[serde(default = "hello")]
    greeting: String,
}

fn hello() -> String {
    "Hello".into()
}

#[extension]
impl {{ type_name }} {
    #[create]
    fn new(cx: Context<Config>) -> Self {
        let greeting = cx.config().greeting.clone();
        Self { greeting }
    }

    /// Greets someone by name.
    #[tool(read_only, concurrent, label = "Greeting {name}")]
    pub fn {{ module }}_greet(
        &self,
        /// Who to greet.
        #[arg(min_len = 1)]
        name: &str,
    ) -> String {
        format!("{}, {name}!", self.greeting)
    }
}
