//! Tells when the settings in an agent's folder, or the sources of a dropped-in extension, have changed.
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

use crate::dropped_in::names::PARENT;
use crate::dropped_in::sources::{self, Listing};

/// The silence that ends a burst of events.
const QUIET: Duration = Duration::from_millis(80);
/// How long a file that is gone, empty or broken may be one that is still being saved.
const PATIENCE: Duration = Duration::from_secs(1);
/// How often to look when the system can't send events.
const POLL: Duration = Duration::from_secs(1);
const LARGEST_FILE: usize = 16 << 20;

/// Every file that the agent reads settings from, where `*` is any name.
const FILES: [&str; 18] = [
    "agent.json",
    "capabilities.json",
    "mcp.json",
    "config/ext/*/config.json",
    "config/ext/*/secrets.json",
    "skills/*/SKILL.md",
    "skills/*/skill.md",
    "prompts/*.md",
    "agents/*.md",
    "plugins/*/.claude-plugin/plugin.json",
    "plugins/*/.codex-plugin/plugin.json",
    "plugins/*/.mcp.json",
    "plugins/*/prompts/*.md",
    "plugins/*/commands/*.md",
    "plugins/*/agents/*.md",
    "plugins/*/plugin.json",
    "plugins/*/mcp.json",
    "plugins/*/skills/*/SKILL.md",
];

/// Watches until it is dropped.
pub(crate) struct Watcher {
    signals: Sender<Signal>,
}

enum Signal {
    Look,
    Stop,
}

impl Watcher {
    /// Calls back, on a thread of its own, with paths relative to the folder. The folder needn't exist yet.
    ///
    /// A change to one of the `sources` is reported as one below `extensions`.
    pub(crate) fn start(
        folder: Option<PathBuf>,
        sources: impl Fn() -> Listing + Send + 'static,
        changed: impl Fn(Vec<PathBuf>) + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, signals) = mpsc::channel();
        let events = sender.clone();
        let system = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = events.send(Signal::Look);
            }
        });
        let mut scanner = Scanner {
            folder,
            sources: Box::new(sources),
            signals,
            system: system.ok(),
            watched: BTreeSet::new(),
            must_poll: false,
        };
        let known = scanner.look();
        std::thread::Builder::new().name("helve-watch".into()).spawn(move || scanner.run(known, changed))?;
        Ok(Self { signals: sender })
    }

    /// Makes it look again.
    pub(crate) fn waker(&self) -> impl Fn() + Send + Sync + use<> {
        let signals = self.signals.clone();
        move || drop(signals.send(Signal::Look))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.signals.send(Signal::Stop);
    }
}

#[derive(PartialEq)]
struct Content {
    digest: String,
    is_whole: bool,
}

type Contents = BTreeMap<PathBuf, Content>;

fn differences(before: &Contents, now: &Contents) -> BTreeSet<PathBuf> {
    before.keys().chain(now.keys()).filter(|path| before.get(*path) != now.get(*path)).cloned().collect()
}

#[derive(PartialEq)]
enum Woken {
    ByEvent,
    ByTime,
    ToStop,
}

/// The watching thread's state.
struct Scanner {
    folder: Option<PathBuf>,
    sources: Box<dyn Fn() -> Listing + Send>,
    signals: Receiver<Signal>,
    system: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    /// The system can't tell of changes in some folder.
    must_poll: bool,
}

impl Scanner {
    fn run(mut self, mut known: Contents, changed: impl Fn(Vec<PathBuf>)) {
        while self.wait(if self.must_poll { POLL } else { Duration::MAX }) != Woken::ToStop {
            let Some(now) = self.look_when_settled(&known) else { return };
            let paths = differences(&known, &now);
            known = now;
            if !paths.is_empty() {
                changed(paths.into_iter().collect());
            }
        }
    }

    /// The contents, once no changed file seems to be still being saved. `None` if told to stop meanwhile.
    fn look_when_settled(&mut self, known: &Contents) -> Option<Contents> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.wait(QUIET) {
                Woken::ToStop => return None,
                Woken::ByEvent if Instant::now() < deadline => continue,
                Woken::ByEvent | Woken::ByTime => {}
            }
            let now = self.look();
            let is_whole = |path: &PathBuf| now.get(path).is_some_and(|content| content.is_whole);
            if Instant::now() >= deadline || differences(known, &now).iter().all(is_whole) {
                return Some(now);
            }
        }
    }

    fn wait(&self, time: Duration) -> Woken {
        match self.signals.recv_timeout(time) {
            Ok(Signal::Look) => Woken::ByEvent,
            Err(RecvTimeoutError::Timeout) => Woken::ByTime,
            Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => Woken::ToStop,
        }
    }

    /// Reads the files. Each folder is watched before it is listed, so nothing can slip in between.
    fn look(&mut self) -> Contents {
        let before = std::mem::take(&mut self.watched);
        self.must_poll = false;
        let mut contents = Contents::new();
        if let Some(root) = self.folder.clone() {
            while let Some(nearest) = root.ancestors().find(|above| above.is_dir())
                && self.watch(nearest)
            {}
            for pattern in FILES {
                self.visit(&root, PathBuf::new(), pattern, &mut contents);
            }
        }
        self.visit_sources(&mut contents);
        if let Some(system) = &mut self.system {
            for gone in before.difference(&self.watched) {
                // A folder that was deleted is no longer watched anyway.
                let _ = system.unwatch(gone);
            }
        }
        contents
    }

    /// Their stamps stand for their contents, as they do for cargo.
    fn visit_sources(&mut self, contents: &mut Contents) {
        let files = loop {
            let Listing { files, folders } = (self.sources)();
            let all: BTreeSet<&Path> =
                files.iter().filter_map(|file| file.parent()).chain(folders.iter().map(PathBuf::as_path)).collect();
            if all.into_iter().filter(|folder| folder.is_dir() && self.watch(folder)).count() == 0 {
                break files;
            }
        };
        for file in files {
            let (name, digest) = (sha256_hex(file.as_os_str().as_encoded_bytes()), sources::stamp(&file));
            let is_whole = file.metadata().is_ok_and(|facts| facts.len() > 0);
            if !digest.is_empty() {
                contents.insert(Path::new(PARENT).join(name), Content { digest, is_whole });
            }
        }
    }

    fn visit(&mut self, root: &Path, at: PathBuf, pattern: &str, contents: &mut Contents) {
        let folder = root.join(&at);
        if !folder.is_dir() {
            return;
        }
        self.watch(&folder);
        match pattern.split_once('/') {
            Some(("*", rest)) => {
                for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                    self.visit(root, at.join(entry.file_name()), rest, contents);
                }
            }
            Some((name, rest)) => self.visit(root, at.join(name), rest, contents),
            None if pattern == "*.md" => {
                let names = fs::read_dir(folder)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter_map(|it| it.file_name().into_string().ok());
                for name in names.filter(|name| name.ends_with(".md") && name != pattern) {
                    self.visit(root, at.clone(), &name, contents);
                }
            }
            None => {
                let Ok(real) = folder.join(pattern).canonicalize() else { return };
                if let Some(kept_in) = real.parent() {
                    self.watch(kept_in);
                }
                contents.insert(at.join(pattern), Content::of(&real, pattern));
            }
        }
    }

    /// Whether this look hadn't come to the folder before. One that was replaced needs watching anew.
    fn watch(&mut self, folder: &Path) -> bool {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let is_new = self.watched.insert(folder.clone());
        if is_new {
            self.must_poll |=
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
                    name != "SKILL.md" || crate::plugins::parse_skill(&text).is_ok()
                };
                Self { is_whole: parses && !text.trim().is_empty(), digest: sha256_hex(text) }
            }
            Err(error) => Self { digest: error.to_string(), is_whole: false },
        }
    }
}
