//! The last look at an argument, when a call reads it: it is taken whole, or the call is refused with the reason.

use helve::__private::{BadArgument, ComplaintKind, Piece, TryRead};
use helve::ToolDefinition;

use super::blame::{blame, wanted};
use super::dropped::{Dropped, dropped_field};
use super::nulls::without_refused_nulls;
use super::pieces::{Reading, Start, opened};
use crate::schema::node::Node;
use crate::schema::path::{self, Step};
use crate::text::{printable, shortened};

pub(in crate::schema) fn examine<'de>(
    root: Node<'_>,
    tool: &ToolDefinition,
    index: usize,
    given: &Piece<'de>,
    try_read: &mut TryRead<'_, 'de>,
) -> Result<Piece<'de>, BadArgument> {
    let start = Start::of(&tool.__params()[index], index, root);
    let reading = Reading::of(given, try_read);
    if reading.is_taken() && start.place.is_free_form() {
        return Ok(given.clone());
    }
    let mut argument = opened(given);
    if let Some(misfit) = &reading.misfit {
        argument = without_refused_nulls(&start.place, &argument, try_read)
            .ok_or_else(|| BadArgument(blame(&start, &argument, &reading, misfit, try_read)))?;
    }
    match dropped_field(&start, &argument, try_read) {
        Some(dropped) => Err(BadArgument(explained(&start, &dropped))),
        None => Ok(argument),
    }
}

fn explained(start: &Start<'_>, Dropped { path, cause }: &Dropped) -> String {
    let field = path::shown(path);
    let Some(cause) = cause else {
        return format!("{field}: the variant that the other fields choose has no such field; leave it out");
    };
    let within = &path[start.path.len()..path.len() - 1];
    let object = within.iter().fold(start.place.clone(), |place, step| match step {
        Step::Field(name) => place.field(name),
        Step::Item(index) => place.item(*index),
    });
    match cause.kind {
        ComplaintKind::Missing(other) => {
            format!("{field}: it goes with `{other}`, which is missing{}", wanted(&object.field(other)))
        }
        _ => {
            let own = path.last().map(|name| wanted(&object.field(&name.text()))).unwrap_or_default();
            let said = printable(&shortened(&cause.message, 400)).into_owned();
            format!("{field} would be ignored: {said}{own}")
        }
    }
}
