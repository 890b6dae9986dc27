//! Tells when the settings in an agent's folder have changed.
//!
//! An event from the system is only a reason to look: what changed is found by comparing contents. So
//! every way of saving a file, moving a folder or switching a link looks the same.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{fs, io};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use helve_core::disk::read_text;
use helve_core::ids::sha256_hex;
use helve_core::settings::Document;

/// The silence that ends a burst of events.
const QUIET: Duration = Duration::from_millis(80);
/// How long a file that is gone, empty or broken may be one that is still being saved.
const PATIENCE: Duration = Duration::from_secs(1);
/// How often to look when the system can't send events.
const POLL: Duration = Duration::from_secs(1);
const LARGEST_FILE: usize = 16 << 20;

/// Every file that the agent reads settings from, where `*` is any folder.
const FILES: [&str; 9] = [
    "agent.json",
    "capabilities.json",
    "mcp.json",
    "config/ext/*/config.json",
    "config/ext/*/secrets.json",
    "skills/*/SKILL.md",
    "plugins/*/plugin.json",
    "plugins/*/mcp.json",
    "plugins/*/skills/*/SKILL.md",
];

/// Watches until it is dropped.
pub(crate) struct Watcher(Sender<Signal>);

enum Signal {
    Look,
    Stop,
}

impl Watcher {
    /// Calls back, on a thread of its own, with paths relative to the folder. The folder needn't exist yet.
    pub(crate) fn start(folder: &Path, changed: impl Fn(Vec<PathBuf>) + Send + 'static) -> io::Result<Self> {
        let (sender, signals) = mpsc::channel();
        let events = sender.clone();
        let system = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = events.send(Signal::Look);
            }
        });
        let folder = std::path::absolute(folder)?;
        let mut lookout = Lookout { folder, signals, system: system.ok(), watched: BTreeSet::new(), is_blind: false };
        let known = lookout.look();
        std::thread::Builder::new().name("helve-watch".into()).spawn(move || lookout.run(known, changed))?;
        Ok(Self(sender))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.send(Signal::Stop);
    }
}

#[derive(PartialEq)]
struct Content {
    digest: String,
    is_whole: bool,
}

type Contents = BTreeMap<PathBuf, Content>;

struct Lookout {
    folder: PathBuf,
    signals: Receiver<Signal>,
    system: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    is_blind: bool,
}

impl Lookout {
    /// Returns `None` when told to stop, as do the methods that it waits in.
    fn run(mut self, mut known: Contents, changed: impl Fn(Vec<PathBuf>)) -> Option<()> {
        loop {
            self.wait(if self.is_blind { POLL } else { Duration::MAX })?;
            let deadline = Instant::now() + PATIENCE;
            let (now, paths) = loop {
                while self.wait(QUIET)? && Instant::now() < deadline {}
                let now = self.look();
                let differs = |path: &&PathBuf| known.get(*path) != now.get(*path);
                let paths: BTreeSet<PathBuf> = known.keys().chain(now.keys()).filter(differs).cloned().collect();
                if Instant::now() >= deadline || paths.iter().all(|path| now.get(path).is_some_and(|it| it.is_whole)) {
                    break (now, paths);
                }
            };
            known = now;
            if !paths.is_empty() {
                changed(paths.into_iter().collect());
            }
        }
    }

    /// Whether an event came in time.
    fn wait(&self, time: Duration) -> Option<bool> {
        match self.signals.recv_timeout(time) {
            Ok(Signal::Look) => Some(true),
            Err(RecvTimeoutError::Timeout) => Some(false),
            Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => None,
        }
    }

    /// Reads the files. Each folder is watched before it is listed, so nothing can slip in between.
    fn look(&mut self) -> Contents {
        let before = std::mem::take(&mut self.watched);
        self.is_blind = false;
        let root = self.folder.clone();
        while let Some(nearest) = root.ancestors().find(|above| above.is_dir())
            && self.watch(nearest)
        {}
        let mut contents = Contents::new();
        for pattern in FILES {
            self.visit(PathBuf::new(), pattern, &mut contents);
        }
        if let Some(system) = &mut self.system {
            before.difference(&self.watched).for_each(|gone| drop(system.unwatch(gone)));
        }
        contents
    }

    fn visit(&mut self, at: PathBuf, pattern: &str, contents: &mut Contents) {
        let folder = self.folder.join(&at);
        if !folder.is_dir() {
            return;
        }
        self.watch(&folder);
        match pattern.split_once('/') {
            Some(("*", rest)) => {
                for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                    self.visit(at.join(entry.file_name()), rest, contents);
                }
            }
            Some((name, rest)) => self.visit(at.join(name), rest, contents),
            None => {
                let Ok(real) = folder.join(pattern).canonicalize() else { return };
                real.parent().map(|kept_in| self.watch(kept_in));
                contents.insert(at.join(pattern), Content::of(&real, pattern));
            }
        }
    }

    /// Whether this look hadn't come to the folder before. One that was replaced needs watching anew.
    fn watch(&mut self, folder: &Path) -> bool {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let is_new = self.watched.insert(folder.clone());
        if is_new {
            self.is_blind |=
                self.system.as_mut().is_none_or(|it| it.watch(&folder, RecursiveMode::NonRecursive).is_err());
        }
        is_new
    }
}

impl Content {
    fn of(path: &Path, name: &str) -> Self {
        match read_text(path, LARGEST_FILE) {
            Ok(text) => {
                let parses = if name.ends_with(".json") {
                    Document::parse(name, &text).is_ok()
                } else {
                    crate::plugins::parse_skill(&text).is_ok()
                };
                Self { is_whole: parses && !text.trim().is_empty(), digest: sha256_hex(text) }
            }
            Err(error) => Self { digest: error.to_string(), is_whole: false },
        }
    }
}
