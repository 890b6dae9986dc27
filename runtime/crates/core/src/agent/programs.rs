//! Whether the programs that tools need are on the `PATH`. It is remembered, so that building a view reads no disk.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use helve::__private::{Contributed, Shared};
use helve::{Need, ToolDefinition};
use parking_lot::Mutex;

use super::linked::Linked;
use super::slot::Slot;
use crate::disk::off_executor;

/// Clones share what they know.
#[derive(Clone, Default)]
pub(super) struct Programs(Arc<Mutex<HashMap<String, bool>>>);

impl Programs {
    /// As of the last search. Only a view that is built in the midst of the first load can ask before any.
    pub(super) fn is_found(&self, program: &str) -> bool {
        let remembered = self.0.lock().get(program).copied();
        remembered.unwrap_or_else(|| is_on_path(program))
    }

    /// Searches for these, and again for all that were asked for before.
    pub(super) async fn search_off_executor(&self, mut programs: BTreeSet<String>) {
        programs.extend(self.0.lock().keys().cloned());
        if !programs.is_empty() {
            let this = self.clone();
            off_executor(move || this.search(programs)).await;
        }
    }

    /// Searches on this thread, for an extension that expects the catalog to be right when its own call returns.
    pub(super) fn search(&self, programs: impl IntoIterator<Item = String>) {
        for program in programs {
            let is_found = is_on_path(&program);
            self.0.lock().insert(program, is_found);
        }
    }

    pub(super) fn missing(&self) -> Vec<String> {
        self.0.lock().iter().filter(|(_, is_found)| !**is_found).map(|(program, _)| program.clone()).collect()
    }
}

/// The programs that the tools of these extensions and of the host need.
pub(super) fn needed_by(slots: &[Slot], linked: &Linked) -> BTreeSet<String> {
    let active = || slots.iter().filter_map(Slot::loaded);
    let parts = active().flat_map(|loaded| &loaded.parts).chain(&linked.contributed);
    let items = parts.filter_map(|part| match part {
        Contributed::Item(item) => Some(item),
        _ => None,
    });
    items.chain(active().flat_map(|loaded| &loaded.replacing)).flat_map(needed_by_item).collect()
}

/// The programs that an item of a catalog needs, if it is a tool.
pub(super) fn needed_by_item(item: &Shared) -> impl Iterator<Item = String> {
    let needs = item.downcast_ref::<ToolDefinition>().map(ToolDefinition::needs).unwrap_or_default();
    needs.iter().filter_map(|need| match need {
        Need::Program(program) => Some(program.clone()),
        _ => None,
    })
}

#[cfg(unix)]
fn is_on_path(program: &str) -> bool {
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    let can_run =
        |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    if program.contains('/') {
        return can_run(Path::new(program));
    }
    let Some(path) = std::env::var_os("PATH") else { return false };
    std::env::split_paths(&path).any(|folder| can_run(&folder.join(program)))
}

/// Windows knows a program by its ending, which its name may leave out. Starting one looks in the same way.
#[cfg(windows)]
fn is_on_path(program: &str) -> bool {
    which::which(program).is_ok()
}
