//! Every catalog's items, with where they came from.

use askama::Template;
use axum::extract::{Query, State};

use super::page::{Named, Reply, Shared};
use crate::listing::{self, Kind};

#[derive(Template)]
#[template(path = "catalogs.html")]
struct Page {
    /// Each catalog's name and size, and whether it is the one shown.
    kinds: Vec<(&'static str, usize, bool)>,
    rows: Vec<listing::Row>,
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let (shown, kind) = Kind::ALL.into_iter().find(|(known, _)| *known == name).unwrap_or(Kind::ALL[0]);
    let kinds = Kind::ALL
        .into_iter()
        .map(|(name, kind)| (name, listing::items(&site.agent, kind).len(), name == shown))
        .collect();
    site.render(&Page { kinds, rows: listing::items(&site.agent, kind).iter().map(listing::Row::of).collect() })
}
