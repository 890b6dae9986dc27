//! Extensions that an agent finds in folders, and runs as programs of their own.
//!
//! `places` finds them. A `package` is built by `cargo`, a `program` is only named, and the `cache` remembers both.

mod cache;
mod cargo;
mod failure;
pub(crate) mod installed;
pub(crate) mod names;
mod package;
pub(crate) mod places;
mod program;
mod ready;
pub(crate) mod sources;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use helve::Result;
use helve_bridge::parent::Build;
use helve_core::agent::{AgentCore, AgentFiles, Declared, Options};
use helve_core::disk::off_executor;
use helve_core::guard;
use helve_core::redact::Redactor;
use parking_lot::Mutex;

#[cfg(feature = "cli")]
pub(crate) use self::cache::forget;
pub(crate) use self::cache::root as cache_root;
use self::cache::{Cache, Record};
use self::cargo::Cargo;
use self::places::{Kind, Place};
use self::ready::Ready;
use self::sources::{Listing, Stamps};

/// One agent's dropped-in extensions.
#[derive(Default)]
pub(crate) struct DroppedIns {
    /// The last good build of each, by its folder.
    good: Mutex<HashMap<PathBuf, Good>>,
    cargo: Arc<Cargo>,
    /// Called after a build, which may have found more files to watch.
    pub(crate) on_built: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

#[derive(Clone)]
struct Good {
    stamps: Stamps,
    declared: Arc<Declared>,
}

impl DroppedIns {
    pub(crate) async fn load(&self, agent: &Arc<AgentCore>, files: &AgentFiles) -> Result<Vec<Arc<Declared>>> {
        let core = agent.clone();
        let places::Found { mut places, fault, .. } = off_executor(move || places::of(&core.options)).await;
        fault.map_or(Ok(()), Err)?;
        places.retain(|place| agent.linked.find(&place.name).is_err());
        self.good.lock().retain(|folder, _| places.iter().any(|place| place.folder == *folder));
        let mut all = Vec::new();
        for place in places {
            let loaded = match files.policy(&place.name, &agent.linked).enabled {
                Some(false) => Err("it is switched off".into()),
                _ => self.one(&place, &agent.linked.redactor).await,
            };
            all.push(match loaded {
                Ok(declared) => declared,
                Err(why) => off_executor(move || without_program(&place, why.to_string())).await,
            });
        }
        Ok(all)
    }

    /// Builds it, if it has changed.
    pub(crate) async fn one(&self, place: &Place, redactor: &Redactor) -> Result<Arc<Declared>> {
        let earlier = self.good.lock().get(&place.folder).cloned();
        let looked_at = place.clone();
        let is_current =
            move |good: &Good| sources::stamps(&looked_at, &good.stamps).is_ok_and(|now| now == good.stamps);
        if let Some(good) = off_executor(move || earlier.filter(is_current)).await {
            return Ok(good.declared);
        }
        let (wanted, cargo, secrets) = (place.clone(), self.cargo.clone(), redactor.clone());
        let Ready { launch, mut record, is_known, cache } =
            off_executor(move || prepare(&wanted, &cargo, &secrets)).await?;
        let build = if is_known {
            Build::known(&place.name, record.manifest.clone(), Ok(launch))
        } else {
            Build::probe(&place.name, launch, redactor).await?
        };
        record.manifest = build.manifest().clone();
        let good =
            Good { stamps: record.stamps.clone(), declared: Arc::new(build.into_declared(record.folders.clone())) };
        if let Some(cache) = cache {
            off_executor(move || cache.keep(&record)).await?;
        }
        self.good.lock().insert(place.folder.clone(), good.clone());
        if let Some(look_again) = self.on_built.get() {
            look_again();
        }
        Ok(good.declared)
    }

    /// What must be watched to see an extension come, change or go.
    pub(crate) fn watched(&self, options: &Options) -> Listing {
        let found = places::of(options);
        let mut all = Listing { files: found.record.into_iter().collect(), folders: found.parents };
        for place in &found.places {
            let own = sources::of(place).unwrap_or_default();
            all.files.extend(own.files);
            all.folders.extend(own.folders);
        }
        all.files.extend(self.good.lock().values().flat_map(|good| good.stamps.keys().cloned()));
        all
    }

    pub(crate) fn abandon(&self) {
        self.cargo.abandon();
    }
}

fn prepare(place: &Place, cargo: &Cargo, redactor: &Redactor) -> Result<Ready> {
    let _span = guard::span(&place.name).entered();
    match place.kind()? {
        Kind::Package => package::prepare(place, cargo, redactor),
        Kind::Program => {
            let stamps = sources::stamps(place, &Stamps::new())?;
            let (launch, record) = (program::launch(&place.folder)?, Record::new(stamps, vec![place.folder.clone()]));
            // It runs without one, where there is no folder to keep it in.
            let cache = Cache::lock(&place.folder, || cargo.is_abandoned()).ok();
            Ok(Ready { launch, record, is_known: false, cache })
        }
    }
}

/// Its last good manifest says which guards it has, and those stay closed.
fn without_program(place: &Place, why: String) -> Arc<Declared> {
    let record = cache::read(&place.folder).unwrap_or_else(|| Record::new(Stamps::new(), vec![place.folder.clone()]));
    Arc::new(Build::known(&place.name, record.manifest, Err(why)).into_declared(record.folders))
}
