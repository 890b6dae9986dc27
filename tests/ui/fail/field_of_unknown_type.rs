use helve::prelude::*;

#[extension]
struct Notes(Stor);

#[extension]
impl Notes {
    #[create]
    fn new() -> Result<Self> {
        Err("never made".into())
    }
}

fn main() {}
