use std::sync::Arc;

use super::{Catalog, Item, Model, Origin, Profile};
use crate::__private::Occasion;
use crate::{Error, Result, ToolDefinition};

/// A [transform](crate::transform)'s copy of a catalog. If the transform fails, all its edits are lost.
///
/// ```
/// use helve::prelude::*;
///
/// #[transform]
/// fn in_french(tools: &mut Editor<ToolDefinition>) {
///     tools.update("add", |tool| tool.with_description("Additionne deux entiers."));
/// }
/// ```
#[derive(Debug)]
pub struct Editor<T> {
    catalog: Catalog<T>,
    author: Origin,
    occasion: Occasion,
    fault: Option<Error>,
}

impl<T: Item> Editor<T> {
    /// The items, in load order.
    pub fn list(&self) -> impl Iterator<Item = &T> {
        self.catalog.list()
    }

    /// The item with this id.
    pub fn get(&self, id: &str) -> Option<&T> {
        self.catalog.get(id)
    }

    /// Where the item with this id came from.
    pub fn origin(&self, id: &str) -> Option<&Origin> {
        self.catalog.entry(id).map(|entry| &entry.origin)
    }

    /// Adds an item, above any other of the same id.
    pub fn add(&mut self, item: T) {
        match item.check() {
            Ok(()) => self.catalog.__stack(Arc::new(item), self.author.clone()),
            Err(fault) => self.fault = Some(fault),
        }
    }

    /// Replaces an item by what the function makes of it, and says whether there was one.
    /// Changing the id fails the transform.
    pub fn update(&mut self, id: &str, edit: impl FnOnce(T) -> T) -> bool {
        let Some(entry) = self.catalog.entry_mut(id) else { return false };
        let edited = edit(T::clone(&entry.item));
        if edited.id() == id {
            entry.item = Arc::new(edited);
            if !entry.edited_by.contains(&self.author) {
                entry.edited_by.push(self.author.clone());
            }
        } else {
            let advice = "remove the item and add another instead";
            self.fault = Some(format!("an update can't change the id `{id}`; {advice}").into());
        }
        true
    }

    /// Removes an item, and says whether there was one.
    pub fn remove(&mut self, id: &str) -> bool {
        self.catalog.take(id).is_some()
    }

    #[doc(hidden)]
    pub fn __new(catalog: Catalog<T>, author: Origin, occasion: Occasion) -> Self {
        Self { catalog, author, occasion, fault: None }
    }

    #[doc(hidden)]
    pub fn __finish(self) -> Result<Catalog<T>> {
        self.fault.map_or(Ok(self.catalog), Err)
    }
}

impl Editor<ToolDefinition> {
    /// Whether the tools are for a run, rather than for a listing or a call outside a session.
    #[inline]
    pub fn is_run(&self) -> bool {
        self.occasion.is_run
    }

    /// The profile of that run.
    #[inline]
    pub fn profile(&self) -> Option<&str> {
        self.occasion.profile.as_deref()
    }
}

macro_rules! has_default {
    ($($type:ty),*) => {$(
        impl Editor<$type> {
            /// The item used when nobody chooses.
            #[inline]
            pub fn default_item(&self) -> Option<&$type> {
                self.catalog.default_item()
            }

            /// Makes the item with this id the default.
            pub fn set_default(&mut self, id: impl Into<String>) {
                self.catalog.default = Some(id.into());
            }
        }
    )*};
}

has_default!(Profile, Model);

impl<T> Editor<T> {
    #[doc(hidden)]
    pub fn __catalog(&mut self) -> &mut Catalog<T> {
        &mut self.catalog
    }

    #[doc(hidden)]
    pub fn __occasion(&self) -> &Occasion {
        &self.occasion
    }
}
