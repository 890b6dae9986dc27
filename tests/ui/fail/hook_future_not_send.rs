use helve::prelude::*;

#[hook]
async fn guard(_: &BeforeTool) {
    let shared = std::rc::Rc::new(1);
    std::future::ready(()).await;
    drop(shared);
}

fn main() {}
