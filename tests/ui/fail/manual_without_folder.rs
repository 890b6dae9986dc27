helve::manual!();

fn main() {}
