//! The extension's life in its own process, from `#[create]` to `#[stop]`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve::__private::{
    Constructor, ContextInput, Contributed, Member, Routine, SettingsSpec, SettingsType, Shared, handle, parts,
};
use helve::{Connection, Contribution, Result};
use helve_core::agent::Declared;
use helve_core::guard;
use serde_json::{Value, json};

use super::handle::RemoteHandle;
use super::table::Table;
use crate::peer::{Answer, Fault, Peer};
use crate::wire::fields::field;
use crate::wire::manifest::{self, Manifest};

/// The agent keeps the time.
const UNLIMITED: Duration = Duration::from_secs(365 * 24 * 3600);

pub(super) struct Instance {
    pub(super) name: String,
    value: Shared,
    pub(super) handle: Arc<RemoteHandle>,
    has_started: bool,
}

/// The package's extension. Its free functions join it, and what its dependencies declare is left out.
pub(super) fn declared_by(package: &str) -> Result<Declared> {
    let (typed, free): (Vec<_>, Vec<_>) =
        Declared::all().into_iter().filter(|it| it.package == package).partition(|it| it.spec.is_some());
    if let [first, second, ..] = typed.as_slice() {
        let both = format!("`{}` and `{}`", first.name, second.name);
        return Err(format!("a dropped-in package has one extension, and this has {both}; split it, or link it").into());
    }
    let mut all = typed.into_iter().chain(free);
    let mut declared = all.next().ok_or("the package has no `#[extension]` and no `#[tool]`")?;
    declared.members.extend(all.flat_map(|free| free.members));
    Ok(declared)
}

pub(super) fn manifest(declared: &Declared) -> Result<Manifest> {
    let texts = |all: &[&str]| all.iter().map(|text| (*text).to_owned()).collect();
    let file = |(name, bytes): &(&str, &[u8])| Some(((*name).to_owned(), String::from_utf8(bytes.to_vec()).ok()?));
    Ok(Manifest {
        version: manifest::VERSION,
        description: declared.description.to_owned(),
        package: declared.package.to_owned(),
        provides: texts(declared.provides),
        requires: texts(declared.requires),
        required: declared.required,
        config: declared.settings.map(|_| declared.config_schema()),
        secrets: declared.settings.map(|_| declared.secrets_schema()),
        connect: declared.has_connect(),
        manual: declared.manual.map(|files| files.iter().filter_map(file).collect()),
        parts: declared.parts().iter().map(crate::wire::parts::write).collect::<Result<_>>()?,
    })
}

fn nothing() -> Shared {
    Arc::new(())
}

pub(super) fn decode(kind: Option<SettingsType>, params: &Value, key: &str) -> Result<Shared> {
    let Some(kind) = kind else { return Ok(nothing()) };
    let fields = field(params, key)?;
    guard::catch(|| (kind.decode)(&fields))?.map_err(|error| {
        format!("its {key}{}: {}", error.key.map(|key| format!(" `{key}`")).unwrap_or_default(), error.message).into()
    })
}

fn context(
    spec: Option<SettingsSpec>,
    peer: &Arc<Peer>,
    table: &Arc<Table>,
    params: &Value,
) -> Result<(ContextInput, Arc<RemoteHandle>)> {
    let config = decode(spec.map(|spec| spec.config), params, "config")?;
    let secrets = decode(spec.map(|spec| spec.secrets), params, "secrets")?;
    let remote = RemoteHandle::new(peer.clone(), table.clone(), params, config.clone())?;
    Ok((ContextInput { config, secrets, handle: handle(remote.clone()) }, remote))
}

async fn member<T: 'static>(declared: &Declared, routine: Routine, input: impl std::any::Any + Send) -> Result<T> {
    Ok(guard::member(&declared.name, &routine, input, UNLIMITED).await?)
}

pub(super) async fn connect(declared: &Declared, peer: &Arc<Peer>, params: &Value) -> Result<Value> {
    let Constructor { settings, routine } = declared.connect().ok_or("it has nothing to connect to")?;
    let (input, _) = context(Some(settings), peer, &Arc::default(), params)?;
    Ok(json!(member::<Connection>(declared, routine.bind(&nothing()), input).await?))
}

impl Instance {
    /// Also gives the answer to `helve/start`.
    pub(super) async fn start(
        declared: &Declared,
        peer: &Arc<Peer>,
        table: &Arc<Table>,
        params: &Value,
    ) -> Result<(Self, Value), Fault> {
        let (input, handle) = context(declared.settings, peer, table, params).map_err(Fault::of)?;
        let name = field(params, "name").map_err(Fault::of)?;
        let mut instance = Self { name, value: nothing(), handle, has_started: params["purpose"] != "listing" };
        let parts = instance.create(declared, table, input).await;
        match (parts, instance.handle.uncrossable.get()) {
            (_, Some(why)) => Err(Fault::new(why)),
            (Ok(parts), None) => Ok((instance, json!({ "parts": parts }))),
            (Err(error), None) if instance.handle.is_not_set_up.load(Ordering::Acquire) => {
                Err(Fault::of_kind("not_set_up", error))
            }
            (Err(error), None) => Err(Fault::new(error)),
        }
    }

    async fn create(&mut self, declared: &Declared, table: &Table, input: ContextInput) -> Result<Vec<Value>> {
        self.run_starts(declared, |per_agent| !per_agent).await?;
        self.value = match declared.spec.and_then(|spec| spec.create) {
            Some(create) => member(declared, create.routine.bind(&nothing()), input).await?,
            None => declared.spec.and_then(|spec| spec.unit).map_or_else(nothing, |unit| unit()),
        };
        let mut written: Vec<Value> = Vec::new();
        for member_of in &declared.members {
            let more: Vec<Contributed> = match member_of {
                Member::Contribute(routine) => {
                    let contributed = member::<Contribution>(declared, routine.bind(&self.value), ()).await;
                    parts(contributed.map_err(|error| format!("`#[contribute]` failed: {error}"))?)
                }
                other => other.bind(&self.value).into_iter().collect(),
            };
            for part in more {
                let id = id_of(&part, &written)?;
                let data = written.push_mut(table.keep(id, part)?);
                if matches!(member_of, Member::Tool(tool) if tool.replaces()) {
                    data["replaces"] = true.into();
                }
            }
        }
        self.run_starts(declared, |per_agent| per_agent).await?;
        Ok(written)
    }

    async fn run_starts(&self, declared: &Declared, is_due: fn(bool) -> bool) -> Result<()> {
        for declared_member in declared.members.iter().filter(|_| self.has_started) {
            if let Member::Start { per_agent, routine } = declared_member
                && is_due(*per_agent)
            {
                let started = member::<()>(declared, routine.bind(&self.value), ()).await;
                started.map_err(|error| format!("`#[start]` failed: {error}"))?;
            }
        }
        Ok(())
    }

    /// The instance's `#[stop]`s, and then those that have no `self`.
    pub(super) async fn stop(&self, declared: &Declared) -> Answer {
        self.handle.unloaded.cancel();
        let mut stops: Vec<_> = declared
            .members
            .iter()
            .filter_map(|member| match member {
                Member::Stop { per_agent, routine } if self.has_started => {
                    Some((!per_agent, routine.bind(&self.value)))
                }
                _ => None,
            })
            .collect();
        stops.sort_by_key(|(is_of_host, _)| *is_of_host);
        let mut answer = Ok(json!({}));
        for (_, routine) in stops {
            answer = member::<()>(declared, routine, ()).await.map_err(Fault::new).and(answer);
        }
        answer
    }
}

/// The same when the program is started again, even if it then contributes more or less.
fn id_of(part: &Contributed, earlier: &[Value]) -> Result<String> {
    let data = crate::wire::parts::write(part)?;
    let name = ["uri", "name", "event", "catalog"].iter().find_map(|key| data[key].as_str()).unwrap_or_default();
    let stem = format!("{}:{name}:", data["kind"].as_str().unwrap_or_default());
    let namesakes = earlier.iter().filter(|it| it["id"].as_str().is_some_and(|id| id.starts_with(&stem))).count();
    Ok(format!("{stem}{namesakes}"))
}
