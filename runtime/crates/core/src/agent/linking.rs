//! Choosing among the extensions that a program links.

use std::any::TypeId;

use super::declared::Declared;
use super::errors::{LinkError, UnknownName};
use super::linked::Linked;
use crate::{Error, ErrorKind};

/// A [`Linked`] in the making. Once any extension is chosen, only the chosen ones are used.
#[derive(Default)]
pub struct Linking {
    pub linked: Linked,
    /// `None` for all.
    chosen: Option<Vec<Choice>>,
    package_left_out: Option<String>,
}

enum Choice {
    Type(TypeId),
    Name(String),
}

impl Choice {
    fn picks(&self, declared: &Declared) -> bool {
        match self {
            Self::Type(id) => declared.spec.is_some_and(|spec| spec.id == *id),
            Self::Name(name) => *declared.name == **name,
        }
    }
}

impl Linking {
    pub fn choose_type(&mut self, extension: TypeId) {
        self.chosen.get_or_insert_default().push(Choice::Type(extension));
    }

    pub fn choose_name(&mut self, extension: String) {
        self.chosen.get_or_insert_default().push(Choice::Name(extension));
    }

    /// Leaves out all that aren't chosen, even if none is.
    pub fn choose_none(&mut self) {
        self.chosen.get_or_insert_default();
    }

    /// Leaves out the extensions of a package, chosen or not.
    pub fn leave_out_package(&mut self, package: String) {
        self.package_left_out = Some(package);
    }

    /// Fails if a chosen extension isn't linked, or two have one name.
    pub fn finish(mut self) -> Result<Linked, Error> {
        let all = Declared::all();
        for choice in self.chosen.iter().flatten() {
            if let Choice::Name(name) = choice
                && !all.iter().any(|declared| choice.picks(declared))
            {
                let names = all.iter().filter(|declared| !declared.built_in).map(|declared| &*declared.name);
                let unknown = UnknownName::new("extension", name, names);
                return Err(ErrorKind::Configuration.caused_by(LinkError::NotLinked(unknown)));
            }
        }
        let is_chosen =
            |declared: &Declared| self.chosen.as_ref().is_none_or(|chosen| chosen.iter().any(|it| it.picks(declared)));
        let (chosen, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|declared| {
            declared.built_in || (is_chosen(declared) && self.package_left_out.as_deref() != Some(declared.package))
        });
        let is_dropped_in = |declared: &&Declared| self.package_left_out.as_deref() == Some(declared.package);
        let dropped_in: Vec<_> = others.iter().filter(is_dropped_in).map(|declared| declared.name.clone()).collect();
        self.linked.left_out = others.into_iter().map(|declared| declared.name).collect();
        self.linked.choose(chosen).map_err(|error| ErrorKind::Configuration.caused_by(error))?;
        for name in self.linked.prefixes.keys().chain(self.linked.excluded.keys()) {
            if !dropped_in.contains(&name.as_str().into()) {
                self.linked.find(name).map_err(|error| ErrorKind::Configuration.caused_by(error))?;
            }
        }
        Ok(self.linked)
    }
}
