//! aimock, which stands in for a model's server.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::peers;
use crate::process::{self, Server};

/// Answers by these fixtures, which it keeps in the folder, and refuses a request that matches none.
pub fn start(fixtures: &Value, folder: &Path) -> Result<Server> {
    let (file, port) = (folder.join("fixtures.json"), process::free_port()?);
    fs::write(&file, fixtures.to_string())?;
    let mut aimock = peers::node()?;
    aimock.arg(peers::node_modules(".bin/llmock")?).args(["--strict", "-h", "127.0.0.1", "-p", &port.to_string()]);
    Server::start(aimock.arg("-f").arg(file), port)
}
