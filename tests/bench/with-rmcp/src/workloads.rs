use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};

include!("../../search_types.rs");

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Echo {
    /// Any text.
    text: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Search {
    /// Words to look for.
    query: String,
    /// The most results to return.
    limit: Option<u32>,
    /// How hard to look.
    mode: Mode,
    /// Narrows the search.
    filter: Option<Filter>,
}

#[tool_router(router = workloads, vis = "pub")]
impl crate::Tools {
    /// Returns the text that it is given.
    #[tool]
    async fn echo(&self, Parameters(echo): Parameters<Echo>) -> String {
        echo.text
    }

    /// Searches the documents.
    #[tool]
    async fn search(&self, Parameters(search): Parameters<Search>) -> String {
        found(search.query, search.limit, search.mode, search.filter)
    }
}
