//! The one way in which every list is built: registrations, then transforms.

use std::any::TypeId;
use std::sync::Arc;

use helve::__private::{Occasion, Shared, Transform};
use helve::Editor;
use helve::catalog::{Catalog, Item, Origin};

use crate::guard;

/// The registrations and transforms of all catalogs, each in the order in which they apply.
#[derive(Default)]
pub struct Ledger {
    pub items: Vec<(Origin, Shared)>,
    pub transforms: Vec<(Origin, Transform)>,
}

impl Ledger {
    pub fn register(&mut self, origin: &Origin, item: impl Item) {
        self.items.push((origin.clone(), Arc::new(item)));
    }

    /// The registered items of one kind. Of those with one id, the latest shows.
    pub fn registered<T: Item>(&self) -> impl Iterator<Item = (&Origin, Arc<T>)> {
        let of_kind = self.items.iter().filter(|(_, item)| item.is::<T>());
        of_kind.filter_map(|(origin, item)| Some((origin, item.clone().downcast().ok()?)))
    }

    pub fn build<T: Item>(&self, faults: &mut Vec<String>) -> Arc<Catalog<T>> {
        let mut catalog = Catalog::default();
        for (origin, item) in self.registered() {
            catalog.__stack(item, origin.clone());
        }
        replay(&self.transforms, Arc::new(catalog), &Occasion::default(), faults)
    }
}

/// Gives each transform a copy to edit. One that fails loses its copy, and the next still runs.
pub fn replay<T: Item>(
    transforms: &[(Origin, Transform)],
    mut catalog: Arc<Catalog<T>>,
    occasion: &Occasion,
    faults: &mut Vec<String>,
) -> Arc<Catalog<T>> {
    for (author, transform) in transforms.iter().filter(|(_, transform)| transform.item == TypeId::of::<T>()) {
        let mut editor = Editor::__new(Catalog::clone(&catalog), author.clone(), occasion.clone());
        let _span = guard::span(&name_of(author)).entered();
        match guard::attempt(|| (transform.run)(&mut editor).and_then(|()| editor.__finish())) {
            Ok(edited) => catalog = Arc::new(edited),
            Err(error) => faults.push(format!("a transform of the {} by {author} was undone: {error}", T::KIND)),
        }
    }
    catalog
}

/// The name by which logs and messages know whoever is behind an origin.
pub fn name_of(origin: &Origin) -> Arc<str> {
    match origin {
        Origin::Extension(name) => name.clone(),
        other => other.to_string().into(),
    }
}
