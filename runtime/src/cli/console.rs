//! `console`: the agent's page in a browser.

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
    screen::note("Open this address in a browser. It works once. Ctrl-C stops the console.");
    Ok(console.serve(std::future::pending()).await?)
}
