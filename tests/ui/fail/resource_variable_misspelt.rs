use helve::prelude::*;

#[resource(uri = "notes://{titel}")]
fn note(title: &str) -> String {
    title.to_owned()
}

fn main() {}
