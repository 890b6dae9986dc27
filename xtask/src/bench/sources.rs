//! Writes the large libraries of tools, the same for each peer, and the edited copies of the servers.

use std::fs;

use anyhow::{Result, ensure};

use super::cargo;

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    Helve,
    Rmcp,
    Rig,
    Turbomcp,
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Helve => "helve",
            Self::Rmcp => "rmcp",
            Self::Rig => "rig",
            Self::Turbomcp => "turbomcp",
        }
    }
}

/// A library is its frame, with `ITEMS` and `MEMBERS` replaced by one copy of each for every tool.
pub struct Library {
    pub peer: Peer,
    frame: &'static str,
    item: &'static str,
    member: &'static str,
}

impl Library {
    pub const ALL: [Self; 3] = [HELVE, RMCP, RIG];
}

const BODY: &str = r#"format!("{query} {limit:?} {exact} {}", VALUE)"#;

const HELVE: Library = Library {
    peer: Peer::Helve,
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

const RMCP: Library = Library {
    peer: Peer::Rmcp,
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

const RIG: Library = Library {
    peer: Peer::Rig,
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
pub fn write_library(library: &Library, tools: usize, edit: usize) -> Result<()> {
    let for_each_tool = |text: &str| -> String {
        let copy = |number: usize| {
            let value = if number == tools / 2 { number + edit } else { number };
            text.replace("BODY", BODY).replace("VALUE", &format!("{value}_u32")).replace("NUMBER", &number.to_string())
        };
        (0..tools).map(copy).collect()
    };
    let source = library.frame.replace("ITEMS", &for_each_tool(library.item));
    let source = source.replace("MEMBERS", &for_each_tool(library.member));
    write(&format!("{}-{tools}.rs", library.peer.name()), &source)
}

/// Writes `server-PEER.rs`, a copy of that server's source. Each `edit` gives its tool another body.
pub fn write_server(peer: Peer, edit: usize) -> Result<()> {
    let package = format!("server-{}", peer.name());
    let source = fs::read_to_string(cargo::folder().join(&package).join("src/main.rs"))?;
    ensure!(source.contains("a + b"), "`{package}` has no `a + b` to edit");
    write(&format!("{package}.rs"), &source.replace("a + b", &format!("a + b + {}", edit + 1)))
}

/// Every source that the measured programs include.
pub fn write_all() -> Result<()> {
    for tools in [10, 100, 1000] {
        write_library(&HELVE, tools, 0)?;
    }
    write_library(&RMCP, 100, 0)?;
    write_server(Peer::Helve, 0)?;
    write_server(Peer::Rmcp, 0)
}

fn write(name: &str, source: &str) -> Result<()> {
    let generated = cargo::folder().join("target/generated");
    let path = generated.join(name);
    // An untouched file keeps the costly release build fresh.
    if fs::read_to_string(&path).ok().as_deref() != Some(source) {
        fs::create_dir_all(generated)?;
        fs::write(path, source)?;
    }
    Ok(())
}
