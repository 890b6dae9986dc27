//! Gives each alias its real name before anything judges a call, so that rules and hooks hold for it too.

use std::borrow::Cow;
use std::ops::ControlFlow;

use helve::__private::{ComplaintKind, Piece};
use helve::ToolDefinition;
use serde_json::Value;

use super::pieces::{Reading, Start, converted};
use super::tour::{Tour, Visitor};
use crate::guard;
use crate::schema::node::Node;
use crate::schema::path::{self, Step};
use crate::schema::place::Place;

/// A name that no field has.
const STRANGER: &str = "\0";

/// Says whether anything was renamed. The fields inside a renamed one are only known the next time.
pub(in crate::schema) fn rename_aliases(tool: &ToolDefinition, root: Node<'_>, args: &mut Value) -> bool {
    let mut search = Search { renames: Vec::new() };
    for (index, param) in tool.__params().iter().enumerate().filter(|(_, param)| param.kind.schema.is_some()) {
        let owned = |text: &str| Cow::Owned(text.to_owned());
        let argument = match (param.flatten, args.get(param.name), args.as_object()) {
            (false, Some(value), _) => converted(value, &owned),
            (true, _, Some(fields)) => {
                let own = fields.iter().filter(|(name, _)| tool.__is_flattened_into(index, name));
                Piece::Object(own.map(|(name, value)| (owned(name), converted(value, &owned))).collect())
            }
            _ => continue,
        };
        let mut try_read = (param.kind.facts)().try_read;
        // If the type panics, it does so again in the call, which reports it.
        let _ = guard::catch(|| Tour::make(&Start::of(param, index, root), &argument, &mut try_read, &mut search));
    }
    let mut has_renamed = false;
    // The innermost first, while the way to them still has the old names.
    for rename in search.renames.into_iter().rev() {
        has_renamed |= rename.apply(args);
    }
    has_renamed
}

struct Rename {
    path: Vec<Step>,
    /// It is a key of the object there, and otherwise the text there.
    key: Option<String>,
    name: String,
}

impl Rename {
    fn apply(self, args: &mut Value) -> bool {
        match (path::follow(args, &self.path), self.key) {
            (Some(text), None) => *text = self.name.into(),
            (Some(Value::Object(fields)), Some(key)) if !fields.contains_key(&self.name) => {
                let Some(position) = fields.keys().position(|known| *known == key) else { return false };
                let value = fields.shift_remove(&key).unwrap_or_default();
                fields.shift_insert(position, self.name, value);
            }
            _ => return false,
        }
        true
    }
}

struct Search {
    renames: Vec<Rename>,
}

impl Visitor<'static> for Search {
    fn visit(&mut self, tour: &mut Tour<'_, '_, 'static>, place: &Place<'_>, part: &Piece<'static>) -> ControlFlow<()> {
        match part {
            Piece::Text(given) => {
                let names = place.variant_names();
                if !names.is_empty() && !names.contains(&&**given) {
                    let mut read = |name: &str| tour.read_with(Piece::Text(name.to_owned().into()));
                    let name = names.into_iter().find(|name| mean_the_same(given, name, &mut read));
                    self.renames.extend(name.map(|name| Rename {
                        path: tour.path.clone(),
                        key: None,
                        name: name.into(),
                    }));
                }
            }
            Piece::Object(entries) if place.is_struct() => {
                for (key, value) in entries.iter().filter(|(key, _)| !place.declares(key)) {
                    if let Some(name) = name_of_key(tour, place, key, value) {
                        self.renames.push(Rename { path: tour.path.clone(), key: Some(key.to_string()), name });
                    }
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

fn name_of_key(
    tour: &mut Tour<'_, '_, 'static>,
    place: &Place<'_>,
    key: &str,
    value: &Piece<'static>,
) -> Option<String> {
    let Piece::Object(mut others) = tour.part().clone() else { return None };
    others.retain(|(name, _)| place.declares(name));
    let mut read_first = |names: &[&str]| {
        let first = names.iter().map(|name| (Cow::Owned((*name).to_owned()), value.clone()));
        tour.read_with(Piece::Object(first.chain(others.iter().cloned()).collect()))
    };
    // Given twice, a field is refused under its own name. That holds in a buffer too, but needs a value that it takes.
    let repeated = read_first(&[key, key]).complaints.into_iter().find_map(|complaint| match complaint.kind {
        ComplaintKind::Repeated(name) => Some(name),
        _ => None,
    });
    if let Some(name) = repeated {
        return place.declares(name).then(|| name.to_owned());
    }
    let mut read = |name: &str| read_first(&[name]);
    // All the fields that a struct doesn't know mean the same to it.
    if meanings(key, STRANGER, &mut read).is_some_and(|[given, stranger]| given == stranger) {
        return None;
    }
    place.declared_names().find(|name| mean_the_same(key, name, &mut read)).map(str::to_owned)
}

fn mean_the_same(given: &str, name: &str, read: &mut dyn FnMut(&str) -> Reading) -> bool {
    meanings(given, name, read).is_some_and(|[given, name]| given == name)
}

/// What the type takes each of two names for. It can't be seen inside a part that serde buffers.
fn meanings(one: &str, other: &str, read: &mut dyn FnMut(&str) -> Reading) -> Option<[String; 2]> {
    let mut pairs = read(one).identifiers.into_iter().zip(read(other).identifiers);
    let (first, second) = pairs.find(|(first, second)| first.text != second.text)?;
    (first.text == one && second.text == other).then_some([first.meaning, second.meaning])
}
