//! Serving, and `--print-config`.

use std::io;

use helve_core::agent::Purpose;
use helve_core::command_line::signals::Claims;
use helve_core::{Error, ErrorKind};
use serde_json::{Value, json};

use super::arguments::{ServeOptions, SharedOptions};
use super::setup::Setup;
use crate::launch::{self, KEY_VARIABLE};
use crate::server::Server;
use crate::state::Description;
use crate::stdio::Streams;

pub(super) async fn run(
    setup: &Setup,
    flags: &SharedOptions,
    serve: ServeOptions,
    claims: &Claims,
) -> Result<(), Error> {
    let description = serve.added_to(setup.description.clone());
    #[cfg(feature = "http")]
    if let Some(web) = serve.web(setup.linked.env(launch::TOKEN_VARIABLE), &description) {
        if serve.print_config {
            return print_entry(setup, web.entry());
        }
        let http = web.bind()?;
        let server = start(setup, flags, description).await?;
        let stop = claims.first_signal();
        setup.printer.note(&web.announcement(&http));
        return server.serve_http(http, stop).await;
    }
    let failed = |error: io::Error| ErrorKind::Failed.caused_by(error);
    if serve.print_config {
        return print_entry(setup, stdio_entry(flags, &serve).map_err(failed)?);
    }
    let streams = Streams::claim_stdio().map_err(failed)?;
    let server = start(setup, flags, description).await?;
    server.serve(streams, claims.first_signal()).await
}

async fn start(setup: &Setup, flags: &SharedOptions, mut description: Description) -> Result<Server, Error> {
    description.sealing_key = description.sealing_key.or_else(|| setup.linked.env(KEY_VARIABLE));
    Server::of_loaded(setup.open(flags, Purpose::LongRunning).await?, description).await
}

/// Paths are absolute, as clients start servers anywhere.
fn stdio_entry(flags: &SharedOptions, serve: &ServeOptions) -> io::Result<Value> {
    let mut words = Vec::new();
    if let Some(folder) = &flags.folder {
        words.extend(["--agent".to_owned(), std::path::absolute(folder)?.display().to_string()]);
    }
    if let Some(mode) = flags.mode {
        words.extend(["--mode".to_owned(), mode.name().to_owned()]);
    }
    if flags.yes {
        words.push("--yes".to_owned());
    }
    words.extend(serve.selection.to_words());
    launch::stdio_entry(&words)
}

fn print_entry(setup: &Setup, entry: Value) -> Result<(), Error> {
    setup.printer.json(&json!({ "mcpServers": { &setup.description.name: entry } }))
}
