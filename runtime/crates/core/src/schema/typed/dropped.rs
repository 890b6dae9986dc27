//! Finds a field that a type accepts and then doesn't keep.
//!
//! serde passes over what the chosen variant has no use for, and gives `None` for an optional flattened struct that it
//! can't read. Either shows when the field is given a second time, with a value that nothing takes. Whatever keeps the
//! field must complain of that. If no more complaints are made than before, nothing did.

use std::borrow::Cow;
use std::ops::ControlFlow;

use helve::__private::{Complaint, ComplaintKind, Piece, TryRead};

use super::pieces::{Reading, Start, part_at};
use super::tour::{Tour, Visitor};
use crate::schema::path::Step;
use crate::schema::place::Place;

pub(super) struct Dropped {
    pub(super) path: Vec<Step>,
    /// The complaint that ended the reading of what it belongs to. There is none if nothing has such a field.
    pub(super) cause: Option<Complaint>,
}

pub(super) fn dropped_field<'de>(
    start: &Start<'_>,
    argument: &Piece<'de>,
    try_read: &mut TryRead<'_, 'de>,
) -> Option<Dropped> {
    let mut search = Search { argument, found: None };
    Tour::make(start, argument, try_read, &mut search);
    search.found
}

struct Search<'s, 'de> {
    argument: &'s Piece<'de>,
    found: Option<Dropped>,
}

type Entries<'de> = Vec<(Cow<'de, str>, Piece<'de>)>;

enum Fate {
    Kept,
    Unknown,
    LostWith(Complaint),
}

impl<'de> Visitor<'de> for Search<'_, 'de> {
    fn visit(&mut self, tour: &mut Tour<'_, '_, 'de>, place: &Place<'_>, part: &Piece<'de>) -> ControlFlow<()> {
        let Piece::Object(whole) = part else { return ControlFlow::Continue(()) };
        let Piece::Object(entries) = tour.part().clone() else { return ControlFlow::Continue(()) };
        if !place.is_struct() {
            return ControlFlow::Continue(());
        }
        let plain = tour.read_with(Piece::Object(entries.clone()));
        // `null` says that there is nothing, so nothing is lost with it.
        for (key, _) in entries.iter().filter(|(_, value)| !matches!(value, Piece::Null)) {
            if plain.is_taken() && matches!(fate(key, &entries, &plain, &mut |it| tour.read_with(it)), Fate::Kept) {
                continue;
            }
            // Cutting down may have changed the variant, so only the whole argument can condemn a field.
            let (key, cause) = match self.fate_in_whole(tour, key, whole) {
                Fate::Kept => continue,
                Fate::Unknown => (&**key, None),
                Fate::LostWith(cause) if matches!(cause.kind, ComplaintKind::Missing(_)) => (&**key, Some(cause)),
                Fate::LostWith(cause) => {
                    (self.last_lost_with(tour, &cause, &entries, whole).unwrap_or(key), Some(cause))
                }
            };
            let path = [tour.path.clone(), vec![Step::Field(key.to_owned())]].concat();
            self.found = Some(Dropped { path, cause });
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}

impl<'de> Search<'_, 'de> {
    /// Fields are read in order, so the last that a complaint takes with it is the one that caused it.
    fn last_lost_with<'e>(
        &self,
        tour: &mut Tour<'_, '_, 'de>,
        cause: &Complaint,
        candidates: &'e Entries<'de>,
        whole: &Entries<'de>,
    ) -> Option<&'e str> {
        let mut keys = candidates.iter().rev().map(|(key, _)| &**key);
        keys.find(|key| matches!(self.fate_in_whole(tour, key, whole), Fate::LostWith(other) if other == *cause))
    }

    fn fate_in_whole(&self, tour: &mut Tour<'_, '_, 'de>, key: &str, entries: &Entries<'de>) -> Fate {
        let plain = tour.read_whole(self.argument);
        let mut edited = self.argument.clone();
        fate(key, entries, &plain, &mut |object| {
            if let Some(part) = part_at(&mut edited, &tour.positions) {
                *part = object;
            }
            tour.read_whole(&edited)
        })
    }
}

fn fate<'de>(key: &str, entries: &Entries<'de>, plain: &Reading, read: &mut dyn FnMut(Piece<'de>) -> Reading) -> Fate {
    let mut twice = entries.clone();
    twice.extend(entries.iter().find(|(name, _)| name == key).map(|(name, _)| (name.clone(), Piece::Unreadable)));
    if let Some(fate) = compared(plain, &read(Piece::Object(twice))) {
        return fate;
    }
    // A flattened enum without a tag stops at the first field that names a variant, and so does a struct at its fault.
    let spoilt = |(name, value): &(Cow<'de, str>, Piece<'de>)| {
        (name.clone(), if name == key { Piece::Unreadable } else { value.clone() })
    };
    compared(plain, &read(Piece::Object(entries.iter().map(spoilt).collect()))).unwrap_or(Fate::Unknown)
}

/// `None` if the edit made no difference.
fn compared(plain: &Reading, edited: &Reading) -> Option<Fate> {
    if !edited.is_taken() || edited.complaints.len() > plain.complaints.len() {
        return Some(Fate::Kept);
    }
    let mut pairs = plain.complaints.iter().enumerate();
    let (_, replaced) = pairs.find(|(position, complaint)| edited.complaints.get(*position) != Some(complaint))?;
    Some(Fate::LostWith(replaced.clone()))
}
