use helve::prelude::*;

#[resource(uri = "notes://first", destructive)]
fn note() -> String {
    String::new()
}

fn main() {}
