//! The process of a stdio server, and all that it starts.

use std::ffi::OsString;
use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use helve::catalog::McpServer;
use helve_core::launching;
use helve_core::redact::Redactor;
use helve_core::text::{printable, shortened};
use parking_lot::Mutex;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::ChildStdin;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::context::ClientContext;
use super::error::ServerError;
use super::unreadable;

/// What a program needs to find its way about, and nothing that could be a credential.
#[cfg(not(windows))]
const INHERITED: &str = "HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER";
#[cfg(windows)]
const INHERITED: &str = "APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE \
                         PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";
/// How to get through a proxy, and whom to believe behind it.
const NETWORK: &str = "ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY all_proxy http_proxy https_proxy no_proxy \
                       NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE";

/// How long a server gets to leave after its input ends, and again after it is told to.
const GRACE: Duration = Duration::from_secs(1);
/// Lines are read in pieces of at most this size, so that an endless one costs no memory.
const PIECE: u64 = 64 * 1024;

pub(super) struct Child {
    process: Box<dyn ChildWrapper>,
    stderr: JoinHandle<()>,
    last_words: Arc<Mutex<Vec<String>>>,
}

/// The protocol's side of a server's standard streams.
pub(super) struct Pipes {
    /// Its output, without the lines that are no messages.
    pub(super) output: DuplexStream,
    pub(super) input: ChildStdin,
}

impl Child {
    pub(super) fn start(
        server: &McpServer,
        program: &str,
        context: &ClientContext,
    ) -> Result<(Self, Pipes), ServerError> {
        let dir = server.cwd().map_or_else(|| context.working_dir.clone(), |cwd| context.working_dir.join(cwd));
        let variables =
            |names: &'static str| names.split_whitespace().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let network = variables(NETWORK).filter(|(name, value)| !has_login(name, &value.to_string_lossy()));
        let inherited = variables(INHERITED).chain(network);
        let inherited = inherited.filter(|(_, value)| !context.redactor.finds(&value.to_string_lossy()));
        let args: Vec<OsString> = server.args().iter().map(OsString::from).collect();
        let mut command = launching::command(program.as_ref(), &args, &dir, launching::search_path_in(server.env()));
        command.env_clear().envs(inherited).envs(server.env().to_vec());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(tokio::process::Command::from(command));
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command
            .wrap(process_wrap::tokio::CreationFlags(launching::NEW_PROCESS_GROUP))
            .wrap(process_wrap::tokio::JobObject);
        let mut process =
            command.spawn().map_err(|source| ServerError::NotStarted { program: program.to_owned(), dir, source })?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (process.stdin().take(), process.stdout().take(), process.stderr().take())
        else {
            return Err(ServerError::NoStreams);
        };
        let log = Log { server: server.name().into(), redactor: context.redactor.clone() };
        let (messages, sifted) = tokio::io::duplex(PIECE as usize);
        let last_words = Arc::default();
        tokio::spawn(log.clone().sift(stdout, messages, context.limits.message_bytes));
        let stderr = tokio::spawn(log.keep(stderr, Arc::clone(&last_words)));
        Ok((Self { process, stderr, last_words }, Pipes { output: sifted, input: stdin }))
    }

    /// Waits for the process to fail. Nothing, if it ends well: a launcher may leave its pipes to the server.
    pub(super) async fn until_crashed(&mut self) -> Option<()> {
        if self.process.inner_mut().wait().await.ok()?.success() {
            return None;
        }
        self.release_pipes().await;
        Some(())
    }

    /// Waits for the process to end. Nothing, if it was a launcher and has ended well already.
    pub(super) async fn until_dead(&mut self) -> Option<()> {
        if self.process.inner_mut().try_wait().ok()?.is_some_and(|status| status.success()) {
            return None;
        }
        self.process.inner_mut().wait().await.ok()?;
        self.release_pipes().await;
        Some(())
    }

    /// Kills what a dead server left behind, which may hold its pipes, and leaves time to read its last answers.
    async fn release_pipes(&mut self) {
        let _ = self.process.start_kill();
        sleep(GRACE).await;
    }

    /// How the process ended and what it last said, if it has ended or is about to.
    pub(super) async fn ending(&mut self) -> Option<ServerError> {
        let status = timeout(GRACE / 4, self.process.wait()).await.ok()?.ok()?;
        if !self.stderr.is_finished() {
            let _ = timeout(GRACE / 4, &mut self.stderr).await;
        }
        Some(ServerError::Ended { status, last_words: self.last_words.lock().clone() })
    }

    /// Ends a server whose input has been closed. Dropping it then kills whatever is left of its group.
    pub(super) async fn end(mut self) {
        if timeout(GRACE, self.process.wait()).await.is_ok() {
            return;
        }
        #[cfg(unix)]
        if self.process.signal(rustix::process::Signal::TERM.as_raw()).is_ok() {
            let _ = timeout(GRACE, self.process.wait()).await;
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.start_kill();
    }
}

/// Whether a variable is a proxy's address with a user's name or password in it.
fn has_login(name: &str, value: &str) -> bool {
    name.to_lowercase().ends_with("_proxy") && value.contains('@')
}

#[derive(Clone)]
struct Log {
    server: Arc<str>,
    redactor: Redactor,
}

impl Log {
    /// Passes messages on, and logs the banners and stray prints between them.
    async fn sift(self, stdout: impl AsyncRead + Unpin, mut messages: DuplexStream, limit: usize) -> io::Result<()> {
        let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
        loop {
            line.clear();
            line.shrink_to(PIECE as usize);
            if (&mut stdout).take(limit as u64).read_until(b'\n', &mut line).await? == 0 {
                return Ok(());
            }
            let text = String::from_utf8_lossy(&line);
            let start = text.trim_start_matches('\u{feff}').trim();
            let is_whole = line.ends_with(b"\n") || line.len() < limit;
            if !is_whole && start.starts_with('{') {
                // rmcp finds the request of an answer that is too large, without keeping it.
                messages.write_all(&line).await?;
                pass_rest_of_line(&mut stdout, &mut messages).await?;
            } else if let Some(message) = unreadable::readable(start) {
                messages.write_all(format!("{message}\n").as_bytes()).await?;
            } else if !start.is_empty() {
                let line = self.shown(&line);
                tracing::warn!("the MCP server `{}` printed a line that isn't MCP: {line}", self.server);
            }
        }
    }

    /// Logs what the server says on stderr, and keeps the end of it to explain a failure.
    async fn keep(self, stderr: impl AsyncRead + Unpin, last_words: Arc<Mutex<Vec<String>>>) {
        let (mut stderr, mut piece) = (BufReader::new(stderr), Vec::new());
        while next_piece(&mut stderr, &mut piece).await {
            let line = self.shown(&piece);
            if !line.is_empty() {
                tracing::info!(server = &*self.server, "{line}");
                let mut words = last_words.lock();
                if words.len() == 3 {
                    words.remove(0);
                }
                words.push(line);
            }
        }
    }

    fn shown(&self, line: &[u8]) -> String {
        printable(&shortened(self.redactor.text(&String::from_utf8_lossy(line)).trim(), 400)).into_owned()
    }
}

async fn pass_rest_of_line(from: &mut BufReader<impl AsyncRead + Unpin>, to: &mut DuplexStream) -> io::Result<()> {
    let mut piece = Vec::new();
    while !piece.ends_with(b"\n") && next_piece(from, &mut piece).await {
        to.write_all(&piece).await?;
    }
    Ok(())
}

async fn next_piece(from: &mut BufReader<impl AsyncRead + Unpin>, piece: &mut Vec<u8>) -> bool {
    piece.clear();
    from.take(PIECE).read_until(b'\n', piece).await.is_ok_and(|read| read > 0)
}
