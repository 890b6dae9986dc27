//! What link-time registration says of each extension.

use std::collections::BTreeMap;
use std::sync::Arc;

use helve::__private::{
    Block, Constructor, Contributed, EmbeddedFiles, ExtensionLink, ExtensionSpec, Location, ManualSpec, Member,
    SettingsSpec, Shared, ToolSpec, inventory,
};
use helve::ToolDefinition;
use serde_json::Value;

use super::dropped_in::DroppedIn;

/// The package whose extensions are part of every agent that links it.
const BUILT_IN_PACKAGE: &str = "helve-runtime";

/// An extension that the binary links or that was dropped in, before any agent has an instance of it.
pub struct Declared {
    pub name: Arc<str>,
    pub description: &'static str,
    pub package: &'static str,
    pub location: Location,
    pub provides: &'static [&'static str],
    pub requires: &'static [&'static str],
    pub required: bool,
    pub members: Vec<&'static Member>,
    pub settings: Option<SettingsSpec>,
    pub manual: Option<EmbeddedFiles>,
    pub built_in: bool,
    /// `None` for an extension of free functions alone.
    pub spec: Option<&'static ExtensionSpec>,
    /// Set for one that isn't linked, which has no members.
    pub dropped_in: Option<Arc<dyn DroppedIn>>,
    /// The file of each member.
    files: Vec<&'static str>,
}

impl Declared {
    /// Everything linked, sorted, because the linker's order differs from one build to the next.
    pub fn all() -> Vec<Self> {
        let mut specs: Vec<&ExtensionSpec> = inventory::iter::<ExtensionLink>().map(|link| link.0).collect();
        specs.sort_by_key(|spec| spec.location);
        let mut all: Vec<Self> =
            specs.into_iter().map(|spec| Self::new(spec.name, spec.location, Some(spec))).collect();
        let mut blocks: Vec<&Block> = inventory::iter::<Block>().collect();
        blocks.sort_by_key(|block| (block.location, block.members.iter().find_map(tool_of).map(|tool| tool.name)));
        let mut of_package: BTreeMap<&str, usize> = BTreeMap::new();
        for block in blocks {
            let owner = match block.owner {
                Some(id) => all.iter().position(|declared| declared.spec.is_some_and(|spec| spec.id == id)),
                None => Some(
                    *of_package.entry(block.location.package).or_insert_with(|| namesake(&mut all, block.location)),
                ),
            };
            if let Some(declared) = owner.map(|owner| &mut all[owner]) {
                declared.members.extend(block.members);
                declared.files.resize(declared.members.len(), block.location.file);
            }
        }
        for declared in &mut all {
            declared.settings = declared.settings.or(declared.connect().map(|connect| connect.settings));
        }
        all
    }

    fn new(name: &str, location: Location, spec: Option<&'static ExtensionSpec>) -> Self {
        let manual = inventory::iter::<ManualSpec>().find(|manual| manual.package == location.package);
        Self {
            name: name.into(),
            description: spec.map_or("", |spec| spec.description.trim()),
            package: location.package,
            location,
            provides: spec.map_or(&[], |spec| spec.provides),
            requires: spec.map_or(&[], |spec| spec.requires),
            required: spec.is_some_and(|spec| spec.required),
            members: Vec::new(),
            settings: spec.and_then(|spec| spec.create).map(|create| create.settings),
            manual: manual.map(|manual| manual.files),
            built_in: location.package == BUILT_IN_PACKAGE,
            spec,
            dropped_in: None,
            files: Vec::new(),
        }
    }

    /// One with nothing but its name, for the caller to fill in.
    pub fn of_dropped_in(name: &str, dropped_in: Arc<dyn DroppedIn>) -> Self {
        let location = Location { package: "", version: "", file: "", line: 0 };
        Self { dropped_in: Some(dropped_in), ..Self::new(name, location, None) }
    }

    /// What its attributes state, to look at. Without an instance none of it can be run.
    pub fn parts(&self) -> Vec<Contributed> {
        let nothing: Shared = Arc::new(());
        match &self.dropped_in {
            Some(dropped_in) => dropped_in.parts(),
            None => self.members.iter().filter_map(|member| member.bind(&nothing)).collect(),
        }
    }

    /// Those of its [`parts`](Self::parts) that are items of one catalog.
    pub fn items<T: Clone + 'static>(&self) -> Vec<T> {
        let item = |part| if let Contributed::Item(item) = part { item.downcast_ref::<T>().cloned() } else { None };
        self.parts().into_iter().filter_map(item).collect()
    }

    pub fn config_schema(&self) -> Value {
        self.settings.map_or(Value::Null, |settings| settings.config.described())
    }

    pub fn secrets_schema(&self) -> Value {
        self.settings.map_or(Value::Null, |settings| settings.secrets.described())
    }

    /// Its annotated tools, to look at. Without an instance they can't be called.
    pub fn tools(&self) -> Vec<ToolDefinition> {
        self.items()
    }

    /// Its annotated tools, each with its file.
    pub(super) fn tool_specs(&self) -> impl Iterator<Item = (&'static ToolSpec, &'static str)> {
        self.members.iter().zip(&self.files).filter_map(|(member, file)| Some((tool_of(member)?, *file)))
    }

    pub fn manual_file(&self, path: &str) -> Option<&'static str> {
        let (_, contents) = self.manual?.iter().find(|(name, _)| *name == path)?;
        std::str::from_utf8(contents).ok()
    }

    /// Why a dropped-in one can't be started, such as a compile error.
    pub(super) fn why_no_program(&self) -> Option<&str> {
        self.dropped_in.as_ref()?.fault()
    }

    pub fn has_connect(&self) -> bool {
        self.connect().is_some() || self.dropped_in.as_ref().is_some_and(|it| it.has_connect())
    }

    pub fn connect(&self) -> Option<Constructor> {
        self.members.iter().find_map(|member| match member {
            Member::Connect(connect) => Some(*connect),
            _ => None,
        })
    }
}

fn tool_of(member: &Member) -> Option<&'static ToolSpec> {
    match member {
        Member::Tool(tool) => Some(tool),
        _ => None,
    }
}

/// The position of the extension that is named after a package, which is added if no type declares it.
fn namesake(all: &mut Vec<Declared>, location: Location) -> usize {
    let short = location.package.strip_prefix("helve-ext-").unwrap_or(location.package);
    let is_named = |declared: &Declared| {
        [short, location.package].iter().any(|name| name.replace('_', "-") == declared.name.replace('_', "-"))
    };
    all.iter().position(|declared| declared.package == location.package && is_named(declared)).unwrap_or_else(|| {
        all.push(Declared::new(short, location, None));
        all.len() - 1
    })
}
