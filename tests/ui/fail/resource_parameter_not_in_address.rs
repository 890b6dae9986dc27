use helve::prelude::*;

#[resource(uri = "notes://{title}")]
fn note(title: &str, version: u32, _call: &Call) -> String {
    format!("{title} {version}")
}

fn main() {}
