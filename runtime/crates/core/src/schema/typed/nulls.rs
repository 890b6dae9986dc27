//! Leaves out the nulls that a type refuses although its schema takes them, as a `deserialize_with` can.

use helve::__private::{Piece, TryRead};

use crate::schema::place::Place;

/// Each name costs a reading of the whole argument.
const MOST_NAMES: usize = 64;

/// The argument without those nulls, if its type then takes it.
pub(super) fn without_refused_nulls<'de>(
    place: &Place<'_>,
    argument: &Piece<'de>,
    try_read: &mut TryRead<'_, 'de>,
) -> Option<Piece<'de>> {
    let mut left_out: Vec<String> = Vec::new();
    let mut mended = without(place, argument, &mut |name| {
        if left_out.len() < MOST_NAMES && !left_out.iter().any(|known| known == name) {
            left_out.push(name.to_owned());
        }
        left_out.iter().any(|known| known == name)
    });
    if left_out.is_empty() || try_read(&mended).is_err() {
        return None;
    }
    for wanted in left_out.clone() {
        let restored = without(place, argument, &mut |name| name != wanted && left_out.iter().any(|it| it == name));
        if try_read(&restored).is_ok() {
            left_out.retain(|name| *name != wanted);
            mended = restored;
        }
    }
    Some(mended)
}

/// Leaves out each optional field that is null and whose name is chosen.
fn without<'de>(place: &Place<'_>, piece: &Piece<'de>, is_chosen: &mut dyn FnMut(&str) -> bool) -> Piece<'de> {
    match piece {
        _ if place.is_free_form() => piece.clone(),
        Piece::List(items) => {
            Piece::List(items.iter().enumerate().map(|(at, item)| without(&place.item(at), item, is_chosen)).collect())
        }
        Piece::Object(entries) => {
            let mut kept = Vec::new();
            for (key, value) in entries {
                if !(matches!(value, Piece::Null) && place.is_optional(key) && is_chosen(key)) {
                    kept.push((key.clone(), without(&place.field(key), value, is_chosen)));
                }
            }
            Piece::Object(kept)
        }
        scalar => scalar.clone(),
    }
}
