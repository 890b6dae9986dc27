use std::rc::Rc;
use std::sync::Arc;

use helve::prelude::*;

#[extension]
struct Notes(Rc<u32>);

#[extension]
impl Notes {
    #[create]
    async fn new() -> Result<Self> {
        Ok(Self(0.into()))
    }

    /// Finds notes.
    #[tool]
    async fn search(self: Arc<Self>) {}

    #[hook]
    async fn watch(&self, _: &BeforeTool) {}
}

fn choose<E: helve::Extension>() {}

fn main() {
    choose::<Notes>();
}
