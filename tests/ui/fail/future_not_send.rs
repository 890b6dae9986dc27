use helve::prelude::*;

/// Finds notes.
#[tool]
async fn search() {
    let shared = std::rc::Rc::new(1);
    std::future::ready(()).await;
    drop(shared);
}

fn main() {}
