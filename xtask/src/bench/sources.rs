//! Writes the large libraries of tools, the same for each peer.

use std::fs;

use anyhow::Result;

use super::{Peer, folder};

/// A library is its frame, with `ITEMS` and `MEMBERS` replaced by one copy of each for every tool.
struct Template {
    frame: &'static str,
    item: &'static str,
    member: &'static str,
}

const BODY: &str = r#"format!("{query} {limit:?} {exact} {}", VALUE)"#;

const HELVE: Template = Template {
    frame: "use helve::prelude::*;

#[extension]
pub struct Library;

#[extension]
impl Library {MEMBERS}
",
    item: "",
    member: "
    /// Searches shelf NUMBER.
    #[tool]
    async fn tool_NUMBER(
        &self,
        /// Words to look for.
        query: String,
        /// The most results to return.
        limit: Option<u32>,
        /// Whether the words must match exactly.
        exact: bool,
    ) -> String {
        BODY
    }
",
};

const RMCP: Template = Template {
    frame: "use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_handler, tool_router};
ITEMS
pub struct Library(pub rmcp::handler::server::router::tool::ToolRouter<Library>);

#[tool_router(vis = \"pub\")]
impl Library {MEMBERS}

#[tool_handler(router = self.0)]
impl rmcp::ServerHandler for Library {}
",
    item: "
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct ArgsNUMBER {
    /// Words to look for.
    query: String,
    /// The most results to return.
    limit: Option<u32>,
    /// Whether the words must match exactly.
    exact: bool,
}
",
    member: "
    /// Searches shelf NUMBER.
    #[tool]
    async fn tool_NUMBER(&self, Parameters(ArgsNUMBER { query, limit, exact }): Parameters<ArgsNUMBER>) -> String {
        BODY
    }
",
};

const RIG: Template = Template {
    frame: "use rig_core::rig_tool;
use rig_core::tool::{ErasedTool, ToolExecutionError};
ITEMS
pub fn boxed() -> Vec<Box<dyn ErasedTool>> {
    vec![MEMBERS]
}
",
    item: r#"
/// Searches shelf NUMBER.
#[rig_tool(params(
    query = "Words to look for.",
    limit = "The most results to return.",
    exact = "Whether the words must match exactly."
))]
async fn tool_NUMBER(query: String, limit: Option<u32>, exact: bool) -> Result<String, ToolExecutionError> {
    Ok(BODY)
}
"#,
    member: "Box::new(ToolNUMBER), ",
};

/// Writes `PEER-TOOLS.rs`. Each `edit` gives the middle tool another body.
pub fn write(peer: Peer, tools: usize, edit: usize) -> Result<()> {
    let template = match peer {
        Peer::Helve => HELVE,
        Peer::Rmcp => RMCP,
        Peer::Rig => RIG,
    };
    let for_each_tool = |text: &str| -> String {
        let copy = |number: usize| {
            let value = if number == tools / 2 { number + edit } else { number };
            text.replace("BODY", BODY).replace("VALUE", &format!("{value}_u32")).replace("NUMBER", &number.to_string())
        };
        (0..tools).map(copy).collect()
    };
    let source = template.frame.replace("ITEMS", &for_each_tool(template.item));
    let source = source.replace("MEMBERS", &for_each_tool(template.member));
    let generated = folder().join("target/generated");
    let path = generated.join(format!("{}-{tools}.rs", peer.name()));
    // An untouched file keeps the costly release build fresh.
    if fs::read_to_string(&path).ok().as_ref() != Some(&source) {
        fs::create_dir_all(generated)?;
        fs::write(path, source)?;
    }
    Ok(())
}

/// Every library that the measured programs link.
pub fn write_all() -> Result<()> {
    let libraries = [(Peer::Helve, 10), (Peer::Helve, 100), (Peer::Helve, 1000), (Peer::Rmcp, 100)];
    libraries.into_iter().try_for_each(|(peer, tools)| write(peer, tools, 0))
}
