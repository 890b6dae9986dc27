use helve::prelude::*;

#[extension]
struct Notes;

#[extension]
impl Notes {
    /// Finds notes.
    #[tool]
    async fn search(&self) {
        let shared = std::rc::Rc::new(1);
        std::future::ready(()).await;
        drop(shared);
    }
}

fn main() {}
