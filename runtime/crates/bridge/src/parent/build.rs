//! One build of a dropped-in extension, as the agent's slot for it sees it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve::__private::{ContextInput, Contributed, Payload, Routine, SettingsSpec, SettingsType, host_of_handle};
use helve::{Args, BoxFuture, Connection, Result};
use helve_core::agent::{AgentCore, Declared, DroppedIn, Purpose, Started, kept};
use helve_core::redact::Redactor;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::link::Link;
use super::process::{Launch, Process, Running};
use crate::wire::code::Code;
use crate::wire::fields::{field, field_or_default};
use crate::wire::manifest::Manifest;
use crate::wire::parts;

pub struct Build {
    name: Arc<str>,
    manifest: Manifest,
    /// Or why there is no program.
    launch: Result<Launch, String>,
    sources: Vec<PathBuf>,
    /// The process that gave the manifest, which the first instance takes.
    spare: Mutex<Option<Running>>,
}

impl Build {
    /// Starts a program, to learn what it is.
    pub async fn probe(name: &str, launch: Launch, redactor: &Redactor) -> Result<Self> {
        let (running, manifest) = Process::start(&name.into(), &launch, redactor).await?;
        for part in &manifest.parts {
            parts::read(part, &Code::absent())?;
        }
        for schema in manifest.config.iter().chain(&manifest.secrets) {
            helve_core::schema::Checker::new(schema)
                .map_err(|fault| format!("a schema of its settings is wrong: {fault}"))?;
        }
        Ok(Self { spare: Mutex::new(Some(running)), ..Self::known(name, manifest, Ok(launch)) })
    }

    /// For a program that has been probed before, or for none, with the last good manifest.
    pub fn known(name: &str, manifest: Manifest, launch: Result<Launch, String>) -> Self {
        Self { name: name.into(), manifest, launch, sources: Vec::new(), spare: Mutex::default() }
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Its name is the agent's to give, whatever the program calls itself.
    pub fn into_declared(self, sources: Vec<PathBuf>) -> Declared {
        let (name, manifest) = (self.name.clone(), self.manifest.clone());
        let has_settings = manifest.config.is_some() || manifest.secrets.is_some() || manifest.connect;
        let settings = |schema: Option<Value>| {
            SettingsType::given(kept::json(&schema.unwrap_or(json!({ "type": "object", "properties": {} }))))
        };
        let mut declared = Declared::of_dropped_in(&name, Arc::new(Self { sources, ..self }));
        declared.description = kept::text(&manifest.description);
        declared.package = kept::text(&manifest.package);
        (declared.provides, declared.requires) = (kept::texts(&manifest.provides), kept::texts(&manifest.requires));
        declared.required = manifest.required;
        declared.settings = has_settings
            .then(|| SettingsSpec { config: settings(manifest.config), secrets: settings(manifest.secrets) });
        declared.manual = manifest
            .manual
            .map(|files| kept::files(files.into_iter().map(|(name, text)| (name, text.into())).collect()));
        declared
    }

    async fn link(&self, agent: &Arc<AgentCore>, input: ContextInput) -> Result<Arc<Link>> {
        let launch = self.launch.clone()?;
        let spare = self.spare.lock().take().filter(|spare| spare.0.peer.why_closed().is_none());
        let running = match spare {
            Some(spare) => spare,
            None => Process::start(&self.name, &launch, &agent.linked.redactor).await?.0,
        };
        let secrets = input.secrets.downcast_ref::<Args>().cloned().unwrap_or_default();
        Ok(Link::new(running, launch, agent, host_of_handle(&input.handle), secrets))
    }
}

impl DroppedIn for Build {
    fn fault(&self) -> Option<&str> {
        self.launch.as_ref().err().map(String::as_str)
    }

    fn parts(&self) -> Vec<Contributed> {
        self.manifest.parts.iter().filter_map(|part| parts::read(part, &Code::absent()).ok()).collect()
    }

    fn has_connect(&self) -> bool {
        self.manifest.connect
    }

    fn sources(&self) -> Vec<&Path> {
        self.sources.iter().map(PathBuf::as_path).collect()
    }

    fn start<'a>(&'a self, agent: &'a Arc<AgentCore>, input: ContextInput) -> BoxFuture<'a, Result<Started>> {
        Box::pin(async move {
            let link = self.link(agent, input).await?;
            let answer = link.begin("helve/start").await?;
            let (code, stopping) = (Code::of(link.clone()), link.clone());
            let stop = move |_| -> BoxFuture<'static, Result<Payload>> {
                let link = stopping.clone();
                Box::pin(async move { link.stop().await.map(|()| Box::new(()) as Payload) })
            };
            let stop = Routine { blocking: false, run: Arc::new(stop) };
            let mut started = Started { parts: Vec::new(), replacing: Vec::new(), stop };
            for part in answer["parts"].as_array().unwrap_or(&self.manifest.parts) {
                match parts::read(part, &code)? {
                    Contributed::Item(tool) if part["replaces"] == true => started.replacing.push(tool),
                    other => started.parts.push(other),
                }
            }
            link.mark_ready();
            Ok(started)
        })
    }

    fn try_out<'a>(&'a self, agent: &'a Arc<AgentCore>, input: ContextInput) -> BoxFuture<'a, Result<()>> {
        Box::pin(
            async move { self.link(agent, input).await?.begin_for("helve/start", Purpose::Listing).await.map(drop) },
        )
    }

    fn connect<'a>(&'a self, agent: &'a Arc<AgentCore>, input: ContextInput) -> BoxFuture<'a, Result<Connection>> {
        Box::pin(async move {
            let answer = self.link(agent, input).await?.begin("helve/connect").await?;
            let message: String = field(&answer, "message")?;
            let mut found = if answer["ok"] == true { Connection::ok(message) } else { Connection::failed(message) };
            for item in field_or_default::<Vec<Value>>(&answer, "items")? {
                let text = |key: &str| field::<String>(&item, key);
                found = found.with_item(text("kind")?, text("id")?, text("label")?);
            }
            Ok(found)
        })
    }
}
