//! Visits each part of an argument, and lets its type read edits of that part.
//!
//! A type only reads whole arguments. So that a long list doesn't cost the square of its length, the part is read
//! inside a cut-down copy, in which every other list and map is as short as it may be.

use std::ops::ControlFlow;

use helve::__private::{Piece, TryRead};

use super::pieces::{Reading, Start, part_at, weight};
use crate::schema::path::Step;
use crate::schema::place::Place;

/// The work that a tour may do, in values read: this much, and more for each value of the argument. Only a large
/// tree that has no lists can use it up.
const LEAST_WORK: usize = 2_000_000;
const WORK_PER_VALUE: usize = 200;

pub(super) struct Tour<'t, 'r, 'de> {
    try_read: &'t mut TryRead<'r, 'de>,
    /// The cut-down copy. In each object, the field that leads to the visited part comes first.
    copy: Piece<'de>,
    in_copy: Vec<usize>,
    /// The way to the visited part in the argument itself.
    pub(super) positions: Vec<usize>,
    pub(super) path: Vec<Step>,
    work_left: usize,
}

pub(super) trait Visitor<'de> {
    fn visit(&mut self, tour: &mut Tour<'_, '_, 'de>, place: &Place<'_>, part: &Piece<'de>) -> ControlFlow<()>;
}

impl<'t, 'r, 'de> Tour<'t, 'r, 'de> {
    pub(super) fn make(
        start: &Start<'_>,
        argument: &Piece<'de>,
        try_read: &'t mut TryRead<'r, 'de>,
        visitor: &mut dyn Visitor<'de>,
    ) {
        let mut tour = Self {
            try_read,
            copy: cut_down(&start.place, argument),
            in_copy: Vec::new(),
            positions: Vec::new(),
            path: start.path.clone(),
            work_left: LEAST_WORK + WORK_PER_VALUE * weight(argument),
        };
        let _ = tour.enter(&start.place, argument, visitor);
    }

    /// The visited part, cut down.
    pub(super) fn part(&mut self) -> &mut Piece<'de> {
        part_at(&mut self.copy, &self.in_copy).unwrap_or_else(|| unreachable!("the tour made room for it"))
    }

    /// Reads the copy with this in place of the visited part.
    pub(super) fn read_with(&mut self, edited: Piece<'de>) -> Reading {
        let before = std::mem::replace(self.part(), edited);
        self.work_left = self.work_left.saturating_sub(weight(&self.copy));
        let reading = Reading::of(&self.copy, self.try_read);
        *self.part() = before;
        reading
    }

    pub(super) fn read_whole(&mut self, argument: &Piece<'de>) -> Reading {
        self.work_left = self.work_left.saturating_sub(weight(argument));
        Reading::of(argument, self.try_read)
    }

    fn enter(&mut self, place: &Place<'_>, part: &Piece<'de>, visitor: &mut dyn Visitor<'de>) -> ControlFlow<()> {
        if self.work_left == 0 {
            return ControlFlow::Break(());
        }
        visitor.visit(self, place, part)?;
        match part {
            _ if place.is_free_form() => {}
            Piece::List(items) => {
                let kept = place.least_items();
                for (position, item) in items.iter().enumerate().filter(|(_, item)| is_worth_a_visit(item)) {
                    let (inner, slot) = (place.item(position), position.min(kept - 1));
                    if let Piece::List(copy) = self.part() {
                        copy[slot] = cut_down(&inner, item);
                    }
                    self.step(Way { slot, position, step: Step::Item(position) }, &inner, item, visitor)?;
                }
            }
            Piece::Object(entries) => {
                for (position, (key, value)) in entries.iter().enumerate().filter(|it| is_worth_a_visit(&it.1.1)) {
                    let inner = place.field(key);
                    if let Piece::Object(copy) = self.part() {
                        copy.retain(|(known, _)| known != key && (place.declares(known) || place.declares(key)));
                        copy.insert(0, (key.clone(), cut_down(&inner, value)));
                    }
                    self.step(Way { slot: 0, position, step: Step::Field(key.to_string()) }, &inner, value, visitor)?;
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn step(
        &mut self,
        way: Way,
        place: &Place<'_>,
        part: &Piece<'de>,
        visitor: &mut dyn Visitor<'de>,
    ) -> ControlFlow<()> {
        self.in_copy.push(way.slot);
        self.positions.push(way.position);
        self.path.push(way.step);
        let flow = self.enter(place, part, visitor);
        self.in_copy.pop();
        self.positions.pop();
        self.path.pop();
        flow
    }
}

/// One step into a part.
struct Way {
    slot: usize,
    position: usize,
    step: Step,
}

fn is_worth_a_visit(piece: &Piece<'_>) -> bool {
    matches!(piece, Piece::Text(_) | Piece::List(_) | Piece::Object(_))
}

/// Keeps all of a struct's fields, and one item of a list or entry of a map.
fn cut_down<'de>(place: &Place<'_>, piece: &Piece<'de>) -> Piece<'de> {
    match piece {
        Piece::List(items) => {
            let kept = items.iter().take(place.least_items()).enumerate();
            Piece::List(kept.map(|(position, item)| cut_down(&place.item(position), item)).collect())
        }
        Piece::Object(entries) => {
            // Null is the last choice, as nothing can be learned from it.
            let others = entries.iter().enumerate().filter(|(_, (key, _))| !place.declares(key));
            let other = others.min_by_key(|(_, (_, value))| matches!(value, Piece::Null)).map(|(at, _)| at);
            let kept = entries.iter().enumerate().filter(|(at, (key, _))| Some(*at) == other || place.declares(key));
            let shortened = |key: &str, value: &Piece<'de>| match value {
                Piece::List(_) | Piece::Object(_) => cut_down(&place.field(key), value),
                scalar => scalar.clone(),
            };
            Piece::Object(kept.map(|(_, (key, value))| (key.clone(), shortened(key, value))).collect())
        }
        scalar => scalar.clone(),
    }
}
