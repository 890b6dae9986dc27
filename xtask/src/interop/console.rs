//! The example agent's console in headless Chromium and Firefox. Screenshots go to `target/console`.

use anyhow::Result;

use super::report::Report;
use crate::{peers, process, workspace};

pub fn run(report: &mut Report) -> Result<()> {
    let chromium = peers::debian("chromium", "chromium")?;
    let firefox = peers::debian("firefox-esr", "firefox-esr")?;
    peers::debian("openssl", "openssl")?;
    let helve = workspace::binary("helve")?;
    let shots = workspace::root().join("target/console");
    let in_chromium =
        ["settings", "calls", "servers", "chat", "canvas"].map(|suite| ("Chromium", &chromium, suite, ""));
    let in_firefox = [("Firefox", &firefox, "chat", "streams"), ("Firefox", &firefox, "canvas", "drawn")];
    for (name, browser, suite, only) in in_chromium.into_iter().chain(in_firefox) {
        report.check(&format!("{suite} in {name}"), || {
            let mut node = peers::node()?;
            node.arg(peers::script("linted/console/main.mjs")).args([&helve, browser, &shots]).args([suite, only]);
            for measured in process::run(&mut node)?.lines().filter(|line| line.ends_with(" ms")) {
                eprintln!("{measured}");
            }
            Ok(())
        });
    }
    Ok(())
}
