//! `console`: the agent's page in a browser.

use helve_core::command_line::stdin;

use super::exit::Outcome;
use super::screen;
use super::setup::Setup;
use crate::Purpose;
use crate::console::Console;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The port on 127.0.0.1. By default, any that is free
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

pub(super) async fn run(setup: &Setup, Arguments { port }: Arguments) -> Outcome {
    let console = Console::bind(setup.open(Purpose::LongRunning).await?, port).await?;
    screen::out_name(console.url());
    screen::note("Open this address in a browser. It lets one in; Enter prints another. Ctrl-C stops the console.");
    let new_address = console.addresses();
    let offering = async {
        while may_read() && line_is_entered().await {
            screen::out_name(new_address());
        }
        std::future::pending().await
    };
    Ok(console.serve(offering).await?)
}

async fn line_is_entered() -> bool {
    let Ok(reading) = stdin::start(|| std::io::stdin().lines().next().is_some_and(|line| line.is_ok())) else {
        return false;
    };
    reading.await.unwrap_or(false)
}

/// A job in the background is suspended when it reads from its terminal.
fn may_read() -> bool {
    #[cfg(unix)]
    if let Ok(foreground) = rustix::termios::tcgetpgrp(std::io::stdin()) {
        return foreground == rustix::process::getpgrp();
    }
    true
}
