use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::Item;

/// Where an item came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The runtime itself.
    BuiltIn,
    /// The host program.
    Host,
    /// The agent's folder.
    Settings,
    /// The extension of this name.
    Extension(Arc<str>),
    /// The MCP server of this name.
    McpServer(Arc<str>),
    /// The plugin of this name.
    Plugin(Arc<str>),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("built-in"),
            Self::Host => f.write_str("host"),
            Self::Settings => f.write_str("settings"),
            Self::Extension(name) => write!(f, "extension:{name}"),
            Self::McpServer(name) => write!(f, "mcp:{name}"),
            Self::Plugin(name) => write!(f, "plugin:{name}"),
        }
    }
}

/// An item with its provenance.
#[derive(Clone, Debug)]
pub struct Entry<T> {
    pub(super) item: Arc<T>,
    pub(super) origin: Origin,
    pub(super) replaced: Vec<Origin>,
    pub(super) edited_by: Vec<Origin>,
}

impl<T> Entry<T> {
    #[doc(hidden)]
    #[inline]
    pub fn __new(item: Arc<T>, origin: Origin) -> Self {
        Self { item, origin, replaced: Vec::new(), edited_by: Vec::new() }
    }

    properties! {
        /// The item.
        value item: Arc<T>;
        /// Who added it.
        value origin: Origin;
        /// Whose items of the same id it covers, oldest first.
        list replaced: Origin;
        /// Who has changed it since.
        list edited_by: Origin;
    }
}

/// One of an agent's lists at one moment.
#[derive(Clone, Debug)]
pub struct Catalog<T> {
    /// A removed entry leaves a gap, so that `positions` stays true.
    entries: Vec<Option<Entry<T>>>,
    positions: HashMap<Box<str>, usize>,
    pub(super) default: Option<String>,
}

impl<T> Default for Catalog<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), positions: HashMap::new(), default: None }
    }
}

impl<T: Item> Catalog<T> {
    /// The entries, in load order.
    pub fn entries(&self) -> impl Iterator<Item = &Entry<T>> {
        self.entries.iter().flatten()
    }

    /// The items, in load order.
    pub fn list(&self) -> impl Iterator<Item = &T> {
        self.entries().map(|entry| &*entry.item)
    }

    /// The entry with this id.
    pub fn entry(&self, id: &str) -> Option<&Entry<T>> {
        self.entries[*self.positions.get(id)?].as_ref()
    }

    /// The item with this id.
    pub fn get(&self, id: &str) -> Option<&T> {
        self.entry(id).map(|entry| &*entry.item)
    }

    /// The item used when nobody chooses. Profiles and models have one.
    pub fn default_item(&self) -> Option<&T> {
        self.get(self.default.as_deref()?)
    }

    pub(super) fn entry_mut(&mut self, id: &str) -> Option<&mut Entry<T>> {
        self.entries[*self.positions.get(id)?].as_mut()
    }

    pub(super) fn take(&mut self, id: &str) -> Option<Entry<T>> {
        self.entries[self.positions.remove(id)?].take()
    }

    /// Adds an item, in the place of one with the same id if there is one.
    #[doc(hidden)]
    pub fn __stack(&mut self, item: Arc<T>, origin: Origin) {
        let next = self.entries.len();
        let position = *self.positions.entry(item.id().into()).or_insert(next);
        let mut entry = Entry::__new(item, origin);
        if position == next {
            self.entries.push(None);
        } else if let Some(beneath) = self.entries[position].take() {
            entry.replaced = beneath.replaced;
            entry.replaced.push(beneath.origin);
        }
        self.entries[position] = Some(entry);
    }

    /// The entries that pass, with their provenance.
    #[doc(hidden)]
    pub fn __filtered(&self, keep: impl Fn(&Entry<T>) -> bool) -> Self {
        let entries = self.entries.iter().map(|entry| entry.as_ref().filter(|entry| keep(entry)).cloned());
        Self { entries: entries.collect(), positions: self.positions.clone(), default: self.default.clone() }
    }
}

impl<T> Catalog<T> {
    #[doc(hidden)]
    pub fn __default_id(&mut self) -> &mut Option<String> {
        &mut self.default
    }
}
