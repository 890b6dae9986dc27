//! `extensions add`, `update`, `remove` and `new`.

mod git;
mod new;

use std::path::{Path, PathBuf};

use helve_core::text;

use super::exit::{Exit, Outcome};
use super::folder::{self, Untrusted};
use super::screen;
use super::setup::Setup;
use crate::dropped_in::installed::{Entry, Installed};
use crate::dropped_in::places::Place;
use crate::dropped_in::{self, DroppedIns, names};

#[derive(clap::Subcommand)]
pub(super) enum Change {
    /// Build an extension and drop it in. That runs its code
    Add(Source),
    /// Move installed extensions to their newest commits
    Update {
        /// The extensions [default: all that came from git]
        #[arg(value_name = "EXT")]
        names: Vec<String>,
    },
    /// Remove an installed extension. Its settings and data stay
    Remove {
        /// The extension
        #[arg(value_name = "EXT")]
        name: String,
    },
    /// Start a package in the agent's folder
    New {
        /// The extension's name
        name: String,
    },
}

#[derive(clap::Args)]
pub(super) struct Source {
    /// A folder, which is used where it is, or a git URL
    source: String,
    /// The branch, tag or commit [default: the default branch]
    #[arg(long)]
    rev: Option<String>,
    /// The extension's folder within the source
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
    /// Its name [default: its folder's, less `helve-ext-`]
    #[arg(long)]
    name: Option<String>,
}

/// The agent's folder, while it is being changed.
struct Installer<'a> {
    setup: &'a Setup,
    agent: PathBuf,
}

pub(super) async fn run(setup: &Setup, change: Change) -> Outcome {
    let agent = folder::choose(&setup.host, &setup.options, Path::new("."), Untrusted::Stop).await?;
    let installer = Installer { setup, agent: std::path::absolute(agent)? };
    match change {
        Change::Add(source) => installer.add(source).await,
        Change::Update { names } => installer.update(names).await,
        Change::Remove { name } => installer.remove(&name),
        Change::New { name } => installer.start(&name),
    }
}

impl Installer<'_> {
    async fn add(&self, Source { source, rev, path, name }: Source) -> Outcome {
        let mut entry = Entry { source, commit: None, rev, path };
        entry.check().map_err(Exit::usage)?;
        let is_folder = Path::new(&entry.source).is_dir();
        if is_folder {
            entry.source = helve_core::launching::plain_text(&Path::new(&entry.source).canonicalize()?);
        }
        if is_folder && entry.rev.is_some() {
            return Err(Exit::usage("a folder is used as it is; for one of its commits, write it as a file:// URL"));
        }
        if !is_folder {
            git::check_url(&entry.source)?;
        }
        let last = entry.path.as_ref().unwrap_or(&entry.source).trim_end_matches('/').trim_end_matches(".git");
        let name = name.unwrap_or_else(|| names::name_of(Path::new(last.rsplit(':').next().unwrap_or(last))));
        self.check_free(&name).map_err(|why| Exit::usage(format_args!("{why}; give another with --name")))?;
        let fetched = if is_folder { None } else { Some(git::fetch(&self.agent, &name, &mut entry).await?) };
        self.switch(&name, &entry, fetched).await?;
        screen::out(format!("Added `{name}`{}.", at_commit(&entry)));
        Ok(())
    }

    async fn update(&self, mut names: Vec<String>) -> Outcome {
        let installed = self.installed()?;
        if names.is_empty() {
            names = installed.extensions.keys().cloned().collect();
        }
        let entries: Vec<&Entry> = names.iter().map(|name| self.entry(&installed, name)).collect::<Result<_, _>>()?;
        let mut outcome = Ok(());
        for (name, old) in names.iter().zip(entries) {
            match self.update_one(name, old).await {
                Ok(news) => screen::out(format!("`{name}` {news}.")),
                Err(failure) => {
                    failure.report();
                    outcome = Err(Exit::failed(format_args!("`{name}` stays as it was")));
                }
            }
        }
        if names.is_empty() {
            screen::note("No extension is installed.");
        }
        outcome
    }

    async fn update_one(&self, name: &str, old: &Entry) -> Result<String, Exit> {
        let Some(checkout) = old.checkout(&self.agent, name) else {
            return Ok("is a folder, and always current".into());
        };
        let (mut entry, was_there) = (old.clone(), checkout.is_dir());
        let fetched = git::fetch(&self.agent, name, &mut entry).await?;
        if entry.commit == old.commit && was_there {
            return Ok(format!("is up to date{}", at_commit(old)));
        }
        self.switch(name, &entry, Some(fetched)).await?;
        if entry.commit != old.commit {
            self.discard(name, old)?;
        }
        Ok(format!("is now{}", at_commit(&entry)))
    }

    /// Builds and starts it, and only then puts it on record.
    async fn switch(&self, name: &str, entry: &Entry, fetched: Option<git::Checkout>) -> Outcome {
        let place = Place::new(name, &entry.folder(&self.agent, name));
        let tried = DroppedIns::default().one(&place, self.setup.host.redactor()).await;
        tried.map_err(|why| Exit::failed(format_args!("`{name}` can't be used: {why}")))?;
        let mut installed = self.installed()?;
        installed.extensions.insert(name.into(), entry.clone());
        installed.write(&self.agent).map_err(Exit::failed)?;
        if let Some(checkout) = fetched {
            checkout.keep();
        }
        self.keep_trusted()
    }

    fn remove(&self, name: &str) -> Outcome {
        let mut installed = self.installed()?;
        let entry = self.entry(&installed, name)?.clone();
        installed.extensions.remove(name);
        installed.write(&self.agent).map_err(Exit::failed)?;
        self.keep_trusted()?;
        self.discard(name, &entry)?;
        screen::out(format!("Removed `{name}`. Its settings and data stay."));
        Ok(())
    }

    fn start(&self, name: &str) -> Outcome {
        self.check_free(name).map_err(Exit::usage)?;
        let folder = self.agent.join(names::PARENT).join(name);
        new::write_package(&folder, name)?;
        self.keep_trusted()?;
        screen::out(format!("Started `{name}`. Its code is in {}.", folder.join("src").join("lib.rs").display()));
        Ok(())
    }

    fn discard(&self, name: &str, entry: &Entry) -> Outcome {
        if let Some(checkout) = entry.checkout(&self.agent, name).filter(|checkout| checkout.exists()) {
            dropped_in::forget(&Place::new(name, &entry.folder(&self.agent, name)).folder);
            std::fs::remove_dir_all(checkout)?;
        }
        Ok(())
    }

    fn installed(&self) -> Result<Installed, Exit> {
        Installed::read(&self.agent).map_err(Exit::usage)
    }

    fn entry<'a>(&self, installed: &'a Installed, name: &str) -> Result<&'a Entry, Exit> {
        installed.extensions.get(name).ok_or_else(|| match self.own_folder(name) {
            Some(folder) => {
                Exit::usage(format_args!("`{name}` wasn't installed: it is your own folder {}", folder.display()))
            }
            None => {
                Exit::usage(text::unknown("installed extension", name, installed.extensions.keys().map(String::as_str)))
            }
        })
    }

    fn own_folder(&self, name: &str) -> Option<PathBuf> {
        crate::plugins::folders_in(&self.agent.join(names::PARENT)).into_iter().find(|it| names::name_of(it) == name)
    }

    fn check_free(&self, name: &str) -> helve::Result<()> {
        names::check_name(name)?;
        let is_linked = self.setup.host.declared().iter().any(|declared| &*declared.name == name);
        if is_linked || self.own_folder(name).is_some() || Installed::read(&self.agent)?.extensions.contains_key(name) {
            return Err(format!("this agent has an extension of the name `{name}` already").into());
        }
        Ok(())
    }

    fn keep_trusted(&self) -> Outcome {
        folder::keep_trusted(&self.setup.host, &self.setup.options, &self.agent)
    }
}

fn at_commit(entry: &Entry) -> String {
    entry.commit.as_ref().map(|commit| format!(" at {}", &commit[..12])).unwrap_or_default()
}
