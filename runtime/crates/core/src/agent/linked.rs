//! What all agents of one host share.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use helve::__private::{Contributed, Member, Shared};

use super::Declared;
use crate::guard;
use crate::redact::Redactor;

#[derive(Default)]
pub struct Linked {
    /// The chosen extensions, in load order.
    pub declared: Vec<Arc<Declared>>,
    /// The names of those that are linked but weren't chosen.
    pub left_out: Vec<Arc<str>>,
    pub instances: HashMap<TypeId, Shared>,
    pub prefixes: HashMap<String, String>,
    pub excluded: HashMap<String, Vec<String>>,
    pub resources: HashMap<TypeId, Shared>,
    pub features: Vec<String>,
    pub contributed: Vec<Contributed>,
    pub env: HashMap<String, String>,
    pub version: Option<String>,
    pub redactor: Redactor,
    /// The extensions whose host-wide `#[start]` has run.
    started: tokio::sync::Mutex<Vec<Arc<Declared>>>,
}

impl Linked {
    /// Takes the chosen extensions: built-ins, then by name, with providers before those that need them.
    pub fn choose(&mut self, mut waiting: Vec<Declared>) -> Result<(), String> {
        waiting.sort_by(|a, b| (!a.built_in, &a.name).cmp(&(!b.built_in, &b.name)));
        if let Some([first, second]) = waiting.array_windows().find(|[a, b]| a.name == b.name) {
            let (here, there) = (first.location, second.location);
            return Err(format!(
                "two extensions are named `{}`, at {}:{} and at {}:{}; give one `#[extension(name = \"…\")]`",
                first.name, here.file, here.line, there.file, there.line
            ));
        }
        while !waiting.is_empty() {
            let is_ready = |next: &Declared| {
                let mut others = waiting.iter().filter(|other| other.name != next.name);
                !others.any(|other| other.provides.iter().any(|capability| next.requires.contains(capability)))
            };
            // In a cycle none is ready. The first then loads, and is inactive for what it lacks.
            let next = waiting.iter().position(is_ready).unwrap_or(0);
            self.declared.push(Arc::new(waiting.remove(next)));
        }
        Ok(())
    }

    /// An environment variable that is set and not blank.
    pub fn env(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned().or_else(|| std::env::var(name).ok()).filter(|value| !value.trim().is_empty())
    }

    pub fn find(&self, name: &str) -> Result<&Arc<Declared>, String> {
        self.declared.iter().find(|declared| &*declared.name == name).ok_or_else(|| {
            let public = self.declared.iter().filter(|declared| !declared.built_in);
            crate::text::unknown("extension", name, public.map(|declared| &*declared.name))
        })
    }

    /// Runs an extension's host-wide `#[start]`s, unless they have succeeded before.
    pub(super) async fn start(&self, declared: &Arc<Declared>, limit: Duration) -> Result<(), String> {
        let mut started = self.started.lock().await;
        if !started.iter().any(|other| other.name == declared.name) {
            for member in &declared.members {
                if let Member::Start { per_agent: false, routine } = member {
                    guard::member::<()>(&declared.name, &routine.bind(&nothing()), (), limit).await?;
                }
            }
            started.push(declared.clone());
        }
        Ok(())
    }

    pub async fn stop(&self, limit: Duration) {
        for declared in self.started.lock().await.drain(..).rev() {
            for member in &declared.members {
                if let Member::Stop { per_agent: false, routine } = member
                    && let Err(error) = guard::member::<()>(&declared.name, &routine.bind(&nothing()), (), limit).await
                {
                    tracing::warn!("`#[stop]` of `{}` failed: {}", declared.name, self.redactor.text(&error));
                }
            }
        }
    }
}

/// The instance of a member that has no `self`.
pub(super) fn nothing() -> Shared {
    Arc::new(())
}
