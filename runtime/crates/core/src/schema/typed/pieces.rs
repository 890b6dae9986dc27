//! Arguments in the form that can be edited, and what a type makes of one.

use std::borrow::Cow;

use helve::__private::{Complaint, Identifier, Misfit, ParamSpec, Piece, Trace, TryRead, marks};
use serde_json::Value;

use crate::schema::node::Node;
use crate::schema::path::Step;
use crate::schema::place::Place;

pub(super) struct Reading {
    pub(super) misfit: Option<Misfit>,
    pub(super) complaints: Vec<Complaint>,
    pub(super) identifiers: Vec<Identifier>,
}

impl Reading {
    pub(super) fn of<'de>(piece: &Piece<'de>, try_read: &mut TryRead<'_, 'de>) -> Self {
        let mut misfit = None;
        let Trace { complaints, identifiers } = Trace::of(&mut || misfit = try_read(piece).err());
        Self { misfit, complaints, identifiers }
    }

    pub(super) fn is_taken(&self) -> bool {
        self.misfit.is_none()
    }
}

/// Where a parameter's argument is among the others.
pub(super) struct Start<'a> {
    pub(super) place: Place<'a>,
    pub(super) path: Vec<Step>,
}

impl<'a> Start<'a> {
    pub(super) fn of(param: &ParamSpec, index: usize, root: Node<'a>) -> Self {
        let path = if param.flatten { Vec::new() } else { vec![Step::Field(param.name.to_owned())] };
        Self { place: Place::of(schema_of(param, index, root)), path }
    }
}

/// The root stands for a flattened struct, but it can't say which fields of an enum go together.
pub(super) fn schema_of<'a>(param: &ParamSpec, index: usize, root: Node<'a>) -> Option<Node<'a>> {
    if !param.flatten {
        return root.field(param.name);
    }
    root.child("$defs").and_then(|all| all.child(&marks::flattened(index))).or(Some(root))
}

/// The same, with no `Given` left in it.
pub(super) fn opened<'de>(piece: &Piece<'de>) -> Piece<'de> {
    match piece {
        Piece::Given(value) => converted(value, &Cow::Borrowed),
        Piece::Object(entries) => Piece::Object(entries.iter().map(|(key, it)| (key.clone(), opened(it))).collect()),
        other => other.clone(),
    }
}

pub(super) fn converted<'v, 'de>(value: &'v Value, text: &dyn Fn(&'v str) -> Cow<'de, str>) -> Piece<'de> {
    match value {
        Value::Null => Piece::Null,
        Value::Bool(flag) => Piece::Flag(*flag),
        Value::Number(number) => Piece::Number(number.clone()),
        Value::String(given) => Piece::Text(text(given)),
        Value::Array(items) => Piece::List(items.iter().map(|item| converted(item, text)).collect()),
        Value::Object(fields) => {
            Piece::Object(fields.iter().map(|(key, it)| (text(key), converted(it, text))).collect())
        }
    }
}

/// Roughly what it costs to read.
pub(super) fn weight(piece: &Piece<'_>) -> usize {
    1 + match piece {
        Piece::Text(text) => text.len() / 256,
        Piece::List(items) => items.iter().map(weight).sum(),
        Piece::Object(entries) => entries.iter().map(|(key, value)| key.len() / 256 + weight(value)).sum(),
        _ => 0,
    }
}

/// The part at these positions of fields and items.
pub(super) fn part_at<'p, 'de>(piece: &'p mut Piece<'de>, positions: &[usize]) -> Option<&'p mut Piece<'de>> {
    positions.iter().try_fold(piece, |piece, position| match piece {
        Piece::List(items) => items.get_mut(*position),
        Piece::Object(entries) => entries.get_mut(*position).map(|(_, value)| value),
        _ => None,
    })
}
