//! One run of an extension's program. Whatever that does, the agent's own memory and time stay bounded.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::time::{Duration, Instant};

use helve::Result;
use helve_core::guard;
use helve_core::redact::Redactor;
use helve_core::text::printable;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::peer::{Fault, Incoming, Peer};
use crate::wire::manifest::{self, Manifest};

/// For the first answer, a ping, and a plain function that the agent's own thread waits for.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
/// More messages than this in one second, beside answers, are a flood.
const MOST_A_SECOND: usize = 100_000;
const MOST_JUNK_LINES: usize = 1000;
const MOST_LOGGED_A_SECOND: usize = 100;
const LONGEST_LOGGED_LINE: u64 = 4096;
/// Of what it has been sent and hasn't read.
const MOST_UNREAD_BYTES: usize = 256 << 20;

/// How a program is started.
#[derive(Clone)]
pub struct Launch {
    pub program: OsString,
    pub args: Vec<String>,
    pub folder: PathBuf,
}

/// Takes what a process sends once it belongs to an instance.
pub(super) trait Listener: Send + Sync {
    /// An error counts the message as junk.
    fn take(self: Arc<Self>, process: &Arc<Process>, incoming: Incoming) -> Result<()>;
    fn ended(self: Arc<Self>, why: Fault);
}

pub(super) struct Process {
    pub(super) name: Arc<str>,
    pub(super) peer: Arc<Peer>,
    pub(super) listener: OnceLock<Weak<dyn Listener>>,
    child: Mutex<Child>,
    /// The last lines of its stderr, which say why it ended.
    last_words: Mutex<VecDeque<String>>,
    has_said_all: AtomicBool,
    is_probed: AtomicBool,
}

/// Ends the process when it is dropped.
pub(super) struct Running(pub(super) Arc<Process>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.peer.close(Fault::new("it has been unloaded"));
        self.0.kill();
    }
}

/// Counts what happens within one second.
struct Rate {
    since: Instant,
    count: usize,
}

impl Rate {
    fn new() -> Self {
        Self { since: Instant::now(), count: 0 }
    }

    fn add_one(&mut self) -> usize {
        if self.since.elapsed() >= Duration::from_secs(1) {
            *self = Self::new();
        }
        self.count += 1;
        self.count
    }
}

impl Process {
    /// Starts the program, and gives what it says of itself.
    pub(super) async fn start(name: &Arc<str>, launch: &Launch, redactor: &Redactor) -> Result<(Running, Manifest)> {
        let running = Self::spawn(name, launch, redactor).map_err(|error| {
            format!("`{}` couldn't be started: {error}", printable(&launch.program.to_string_lossy()))
        })?;
        let silent = || format!("its program didn't answer `initialize` within {} s", PATIENCE.as_secs());
        let manifest = running.0.within(PATIENCE, running.0.introduce()).await.ok_or_else(silent)??;
        Ok((running, manifest))
    }

    /// By the real clock, which a test's paused one would outrun while another process works.
    pub(super) async fn within<T>(&self, time: Duration, work: impl Future<Output = T>) -> Option<T> {
        let (_still_waiting, ended) = mpsc::channel::<()>();
        let timer = tokio::task::spawn_blocking(move || ended.recv_timeout(time));
        tokio::select! {
            biased;
            done = work => Some(done),
            _ = timer => None,
        }
    }

    fn spawn(name: &Arc<str>, launch: &Launch, redactor: &Redactor) -> std::io::Result<Running> {
        let args: Vec<OsString> = launch.args.iter().map(OsString::from).collect();
        let mut command = helve_core::launching::command(&launch.program, &args, &launch.folder, None);
        helve_core::program::withhold_secrets(&mut command, redactor);
        // Among these are the secrets of extensions that haven't been loaded yet, and so aren't known as secrets.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.filter(|name| name.starts_with("HELVE_") && name != "HELVE_LOG") {
            command.env_remove(name);
        }
        // Python would otherwise write into a folder whose every change needs trust again.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        // Ctrl-C at the terminal is for the agent alone.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, helve_core::launching::NEW_PROCESS_GROUP);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let ((send, lines), unread) = (mpsc::channel::<Vec<u8>>(), Arc::new(AtomicUsize::new(0)));
        let queued = unread.clone();
        // What is dropped is never answered, so the process is then found to hang.
        let peer = Peer::new(move |line| {
            if queued.load(Ordering::Relaxed) < MOST_UNREAD_BYTES {
                queued.fetch_add(line.len(), Ordering::Relaxed);
                let _ = send.send(line);
            }
        });
        let running = Running(Arc::new(Self {
            name: name.clone(),
            peer,
            listener: OnceLock::new(),
            child: Mutex::new(child),
            last_words: Mutex::default(),
            has_said_all: AtomicBool::new(false),
            is_probed: AtomicBool::new(false),
        }));
        let (reading, logging, redactor) = (running.0.clone(), running.0.clone(), redactor.clone());
        let thread = || std::thread::Builder::new().name(format!("extension {name}"));
        thread().spawn(move || {
            for line in lines {
                let _ = stdin.write_all(&line);
                unread.fetch_sub(line.len(), Ordering::Relaxed);
            }
        })?;
        thread().spawn(move || logging.log(stderr, &redactor))?;
        thread().spawn(move || reading.read(stdout))?;
        Ok(running)
    }

    async fn introduce(&self) -> Result<Manifest> {
        let params = json!({
            "protocolVersion": manifest::MCP_VERSION,
            "clientInfo": { "name": "helve", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": { "experimental": { manifest::KEY: { "version": manifest::VERSION } } },
        });
        let answer = self.peer.request("initialize", params).await.map_err(Fault::into_error)?;
        let own = &answer["capabilities"]["experimental"][manifest::KEY];
        match &own["version"] {
            Value::Null => return Err("its program is no Helve extension; an MCP server belongs in mcp.json".into()),
            version if *version != manifest::VERSION => {
                let ours = manifest::VERSION;
                return Err(format!(
                    "its program speaks version {version} of the protocol, and this agent version {ours}"
                )
                .into());
            }
            _ => {}
        }
        let mut manifest: Manifest =
            serde::Deserialize::deserialize(own).map_err(|error| format!("its manifest is wrong: {error}"))?;
        self.peer.notify("notifications/initialized", json!({}));
        let mut params = answer["capabilities"].get("tools").map(|_| json!({}));
        while let Some(page) = params {
            let mut listed = self.peer.request("tools/list", page).await.map_err(Fault::into_error)?;
            params = listed["nextCursor"].as_str().map(|cursor| json!({ "cursor": cursor }));
            for tool in
                listed.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten().filter(|it| it.is_object())
            {
                tool["kind"] = "tool".into();
                manifest.parts.push(tool.take());
            }
        }
        Ok(manifest)
    }

    fn read(self: Arc<Self>, stdout: impl Read) {
        let _span = guard::span(&self.name).entered();
        let (mut junk, mut rate) = (0, Rate::new());
        let ended = self.peer.read(BufReader::new(stdout), |incoming| {
            if rate.add_one() > MOST_A_SECOND {
                return Err(format!("it sent more than {MOST_A_SECOND} messages in a second"));
            }
            let taken = match (incoming, self.listener.get().and_then(Weak::upgrade)) {
                (Incoming::Junk(line), _) => Err(format!("it printed what is no message: {line}").into()),
                (incoming, Some(listener)) => listener.take(&self, incoming),
                (_, None) => Err("it sent something before it was started".into()),
            };
            let Err(error) = taken else { return Ok(()) };
            junk += 1;
            if junk <= 3 {
                tracing::warn!("{}", printable(&error.to_string()));
            }
            if junk > MOST_JUNK_LINES { Err(format!("it flooded the agent, and last {error}")) } else { Ok(()) }
        });
        self.end(&ended.err().unwrap_or_else(|| self.obituary()));
    }

    fn log(&self, stderr: ChildStderr, redactor: &Redactor) {
        let _span = guard::span(&self.name).entered();
        let (mut stderr, mut rate, mut line) = (BufReader::new(stderr), Rate::new(), Vec::new());
        while let Ok(1..) = (&mut stderr).take(LONGEST_LOGGED_LINE).read_until(b'\n', &mut line) {
            let text = printable(&redactor.text(String::from_utf8_lossy(&line).trim_end())).into_owned();
            line.clear();
            match text.split_once(": ") {
                // Holding it up costs the agent less than reading on.
                _ if rate.add_one() > MOST_LOGGED_A_SECOND * 100 => std::thread::sleep(Duration::from_millis(100)),
                _ if rate.count > MOST_LOGGED_A_SECOND => {}
                Some(("error", rest)) => tracing::error!("{rest}"),
                Some(("warn", rest)) => tracing::warn!("{rest}"),
                Some(("info", rest)) => tracing::info!("{rest}"),
                _ => tracing::info!("{text}"),
            }
            let mut last = self.last_words.lock();
            last.push_back(text);
            if last.len() > 5 {
                last.pop_front();
            }
        }
        self.has_said_all.store(true, Ordering::Release);
    }

    /// Its status and last words follow the end of its output by a moment.
    fn obituary(&self) -> String {
        let deadline = Instant::now() + Duration::from_millis(300);
        let status = || self.child.lock().try_wait().ok().flatten();
        while Instant::now() < deadline && (status().is_none() || !self.has_said_all.load(Ordering::Acquire)) {
            std::thread::sleep(Duration::from_millis(2));
        }
        let how = status()
            .map_or("its program closed its output".to_owned(), |status| format!("its program ended ({status})"));
        self.last_words.lock().iter().fold(how, |all, line| format!("{all}\n{line}"))
    }

    /// Fails its requests for this reason, and ends it.
    pub(super) fn end(&self, why: &str) {
        let why = Fault::new(printable(why));
        let was_open = self.peer.close(why.clone());
        self.kill();
        if let Some(listener) = self.listener.get().and_then(Weak::upgrade).filter(|_| was_open) {
            listener.ended(why);
        }
    }

    fn kill(&self) {
        let mut child = self.child.lock();
        if child.try_wait().is_ok_and(|status| status.is_none()) {
            helve_core::process_tree::kill_below(child.id());
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    /// For when a request was given up. A process that doesn't even answer a ping is ended.
    pub(super) fn check_pulse(self: Arc<Self>) {
        if self.peer.why_closed().is_some() || self.is_probed.swap(true, Ordering::AcqRel) {
            return;
        }
        std::thread::spawn(move || {
            if self.peer.request_blocking("ping", json!({}), PATIENCE).is_none() {
                self.end("its program hangs");
            }
            self.is_probed.store(false, Ordering::Release);
        });
    }
}
