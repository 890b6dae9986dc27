#[helve::tool]
fn undocumented() {}

fn main() {}
