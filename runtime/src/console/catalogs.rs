//! Every catalog's items, with where they came from.

use askama::Template;
use axum::extract::{Query, State};

use super::filters;
use super::page::{Named, Reply, Shared, render};
use crate::listing::{self, Kind, Listed};

#[derive(Template)]
#[template(path = "catalogs.html")]
struct Page {
    tabs: Vec<Tab>,
    shown: Kind,
    items: Vec<Listed>,
}

struct Tab {
    kind: Kind,
    size: usize,
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let shown = Kind::ALL.into_iter().find(|kind| kind.name() == name).unwrap_or(Kind::Tools);
    let tabs = Kind::ALL.map(|kind| Tab { kind, size: listing::items(&site.agent, kind).len() }).into();
    render(&site, &Page { tabs, shown, items: listing::items(&site.agent, shown) })
}
