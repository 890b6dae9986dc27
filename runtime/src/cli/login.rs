//! `login` and `logout`: OAuth with an MCP server.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use helve::catalog::McpServer;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::exit::{Exit, Outcome};
use super::folder::Untrusted;
use super::setup::Setup;
use super::{person, screen, stdin};
use crate::mcp::Login;
use crate::{Agent, Purpose};

const PATIENCE: Duration = Duration::from_secs(600);
const LONGEST_HEAD: u64 = 64 * 1024;

#[derive(clap::Args)]
pub(super) struct Chosen {
    /// The server's name in mcp.json
    server: String,
    /// Whose login it is, unless the owner's
    #[arg(long, value_name = "NAME")]
    participant: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    chosen: Chosen,
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
}

async fn open(setup: &Setup) -> Result<Agent, Exit> {
    setup.open_with(&setup.options, Purpose::Listing, Untrusted::Stop).await
}

pub(super) async fn login(setup: &Setup, Arguments { chosen, no_browser }: Arguments) -> Outcome {
    let (agent, server) = (open(setup).await?, &chosen.server);
    let port = agent.catalog::<McpServer>().get(server).and_then(|server| server.oauth().callback_port()).unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.map_err(|error| Exit::failed(format_args!("can't listen on port {port}: {error}")))?;
    let origin = format!("http://{}", listener.local_addr()?);
    let participant = chosen.participant.as_deref().unwrap_or(agent.owner());
    let login = agent.login(server, participant, &format!("{origin}/callback")).await?;

    screen::note(format!("To log in to `{server}`, open this address:"));
    screen::out_name(login.url());
    if person::is_present() && !no_browser {
        // The address is on the screen for a machine that has no browser.
        let _ = open::that_detached(login.url());
    }
    let answered = async {
        tokio::select! {
            answer = from_browser(&listener, &origin, &login) => answer,
            answer = pasted(&login) => Ok(answer),
        }
    };
    let answer = tokio::time::timeout(PATIENCE, answered).await;
    login.finish(&answer.map_err(|_| Exit::failed("nobody logged in within ten minutes"))??).await?;
    screen::note(format!("Logged in to `{server}`."));
    Ok(())
}

pub(super) async fn logout(setup: &Setup, Chosen { server, participant }: Chosen) -> Outcome {
    let agent = open(setup).await?;
    let was_logged_in = agent.logout(&server, participant.as_deref().unwrap_or(agent.owner())).await?;
    screen::note(if was_logged_in {
        format!("Logged out of `{server}`.")
    } else {
        format!("There was no login to `{server}`.")
    });
    Ok(())
}

/// Connections are read side by side, as a browser opens some that it never uses.
async fn from_browser(listener: &TcpListener, origin: &str, login: &Login) -> io::Result<String> {
    let mut requests = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => requests.push(answer_in(accepted?.0, origin, login)),
            Some(answer) = requests.next() => {
                if let Some(answer) = answer {
                    return Ok(answer);
                }
            }
        }
    }
}

/// The address that was asked for, if it is the issuer's answer.
async fn answer_in(mut stream: TcpStream, origin: &str, login: &Login) -> Option<String> {
    let mut lines = BufReader::new((&mut stream).take(LONGEST_HEAD)).lines();
    let address = format!("{origin}{}", lines.next_line().await.ok()??.split(' ').nth(1)?);
    while !lines.next_line().await.ok()??.is_empty() {}
    let is_answer = login.is_answered_by(&address);
    let (status, text) = if is_answer {
        ("200 OK", "You can close this tab, and go back to the terminal.")
    } else {
        ("404 Not Found", "")
    };
    let head =
        format!("HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}\r\nconnection: close", text.len());
    let _ = stream.write_all(format!("{head}\r\n\r\n{text}").as_bytes()).await;
    is_answer.then_some(address)
}

/// For a browser on another machine, which can't reach this one's port.
async fn pasted(login: &Login) -> String {
    if person::is_present() {
        screen::note("If the browser is on another machine, paste the address that it ends up at.");
        while let Some(line) = stdin::read_line("> ").await {
            if login.is_answered_by(line.trim()) {
                return line.trim().to_owned();
            }
        }
    }
    std::future::pending().await
}
