use helve::prelude::*;

fn host(url: &str) -> String {
    url.to_owned()
}

/// Fetches a page.
#[tool(approval(covers = host(url)))]
fn fetch(url: &str) -> String {
    url.to_owned()
}

fn main() {}
