use helve::prelude::*;

#[prompt]
fn review(topic: &str) -> String {
    format!("Review {topic}.")
}

fn main() {}
