use helve::prelude::*;

#[prompt]
async fn prompt() -> String {
    String::new()
}

fn main() {}
