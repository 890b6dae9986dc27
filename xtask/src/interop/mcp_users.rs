//! The official Python client, with tokens from a real issuer, against a server that is mounted in an axum app.

use std::process::Command;

use anyhow::Result;

use super::mcp::VERSIONS;
use super::report::Report;
use crate::process::{self, Server};
use crate::{peers, workspace};

struct Issuer {
    /// As it names itself.
    url: String,
    _server: Server,
}

pub fn run(report: &mut Report) -> Result<()> {
    let (issuer, other_issuer) = (issuer()?, issuer()?);
    let port = process::free_port()?;
    let mut app = Command::new(workspace::binary("fixture")?);
    let app = Server::start(app.env("FIXTURE_PROGRAM", "mounted").args([&port.to_string(), &issuer.url]), port)?;
    for version in VERSIONS {
        report.check(&format!("two users and the challenges, {version}"), || {
            let mut python = peers::python()?;
            python.arg(peers::script("linted/mcp_users.py"));
            process::run(python.args([version, &app.url("/api/mcp"), &issuer.url, &other_issuer.url])).map(drop)
        });
    }
    Ok(())
}

fn issuer() -> Result<Issuer> {
    let port = process::free_port()?;
    let mut node = peers::node()?;
    node.arg(peers::script("linted/issuer.mjs")).arg(peers::node_modules("oauth2-mock-server/dist/index.mjs")?);
    Ok(Issuer { _server: Server::start(node.arg(port.to_string()), port)?, url: format!("http://localhost:{port}") })
}
