//! A scripted model codes with the example agent: in tmux, and through two clients of the Agent Client Protocol.
//!
//! The chat's screens go to `target/chat`.

use std::process::Command;

use anyhow::Result;

use super::report::Report;
use crate::{peers, process, workspace};

pub fn run(report: &mut Report) -> Result<()> {
    let helve = workspace::binary("helve")?;
    let script = |name: &str| -> Result<Command> {
        let mut python = peers::python()?;
        python.arg(peers::script("linted").join(name)).arg(&helve);
        Ok(python)
    };
    for (scenario, what) in [
        ("codes", "plans, edits, tests, refuses, steers, stops and resumes"),
        ("copes", "a narrow terminal, a resize, CJK, control characters and a long paste"),
    ] {
        report.check(&format!("chat in tmux: {what}"), || {
            let (tmux, screens) = (peers::debian("tmux", "tmux")?, workspace::root().join("target/chat"));
            process::run(script("coding_chat.py")?.arg(tmux).arg(screens).arg(scenario)).map(drop)
        });
    }
    report.check("the official Python ACP client", || process::run(&mut script("coding_acp.py")?).map(drop));
    report.check("acpx", || {
        let (node, acpx) = (peers::node()?, peers::node_modules("acpx/dist/cli.js")?);
        process::run(script("coding_acpx.py")?.arg(node.get_program()).arg(acpx)).map(drop)
    });
    Ok(())
}
