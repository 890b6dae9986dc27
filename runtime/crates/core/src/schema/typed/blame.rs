//! Says which field a type's complaint is about, and what is wanted there.

use helve::__private::{ComplaintKind, Misfit, Piece, TryRead};

use super::pieces::{Reading, Start, part_at};
use crate::schema::path::{self, Step};
use crate::schema::place::Place;
use crate::text::{printable, shortened};

/// Each try reads the whole argument.
const MOST_TRIES: usize = 200;

/// Completes "Invalid argument".
pub(super) fn blame<'de>(
    start: &Start<'_>,
    argument: &Piece<'de>,
    reading: &Reading,
    misfit: &Misfit,
    try_read: &mut TryRead<'_, 'de>,
) -> String {
    let mut search = Search { argument: argument.clone(), reading, try_read, tries_left: MOST_TRIES };
    let mut positions = misfit.positions().to_vec();
    let missing = if let ComplaintKind::Missing(name) = misfit.complaint().kind { Some(name) } else { None };
    while !misfit.is_of_key()
        && let Some(position) = search.culprit_in(&positions)
    {
        positions.push(position);
    }
    let (mut place, mut path, mut part) = (start.place.clone(), start.path.clone(), argument);
    for position in positions {
        match part {
            Piece::List(items) => {
                (place, part) = (place.item(position), &items[position]);
                path.push(Step::Item(position));
            }
            Piece::Object(entries) => {
                let (key, value) = &entries[position];
                (place, part) = (place.field(key), value);
                path.push(Step::Field(key.to_string()));
            }
            _ => break,
        }
    }
    let said = printable(&shortened(&misfit.to_string(), 400)).into_owned();
    if misfit.is_of_key() {
        return format!("{}: this key is refused: {said}", path::shown(&path));
    }
    if let Some(name) = missing {
        place = place.field(name);
        path.push(Step::Field(name.to_owned()));
    }
    let culprit = if path.is_empty() { "list".to_owned() } else { path::shown(&path) };
    format!("{culprit}: {said}{}", wanted(&place))
}

pub(super) fn wanted(place: &Place<'_>) -> String {
    place.wanted().map_or_else(String::new, |wanted| format!("; it takes {wanted}"))
}

/// Goes on where the reader lost track, in a part that serde buffered.
struct Search<'s, 'r, 'de> {
    argument: Piece<'de>,
    reading: &'s Reading,
    try_read: &'s mut TryRead<'r, 'de>,
    tries_left: usize,
}

impl<'de> Search<'_, '_, 'de> {
    fn culprit_in(&mut self, positions: &[usize]) -> Option<usize> {
        match part_at(&mut self.argument, positions)?.clone() {
            // Items are read in order, so it is the last of the shortest start that fails as the whole does.
            Piece::List(items) => {
                let lengths: Vec<usize> = (0..items.len()).collect();
                let mut differs = |length: &usize| self.differs(positions, Piece::List(items[..*length].to_vec()));
                lengths.partition_point(&mut differs).checked_sub(1)
            }
            // The reading changes without it, and ends before a second field of its name is reached.
            Piece::Object(entries) => (0..entries.len().min(self.tries_left)).find(|position| {
                let (mut without, mut twice) = (entries.clone(), entries.clone());
                twice.push(without.remove(*position));
                self.differs(positions, Piece::Object(without)) && !self.differs(positions, Piece::Object(twice))
            }),
            _ => None,
        }
    }

    /// Whether the type makes other complaints with this in place of the part.
    fn differs(&mut self, positions: &[usize], edited: Piece<'de>) -> bool {
        let Some(part) = part_at(&mut self.argument, positions).filter(|_| self.tries_left > 0) else { return false };
        let before = std::mem::replace(part, edited);
        self.tries_left -= 1;
        let reading = Reading::of(&self.argument, self.try_read);
        if let Some(part) = part_at(&mut self.argument, positions) {
            *part = before;
        }
        reading.is_taken() || reading.complaints.last() != self.reading.complaints.last()
    }
}
