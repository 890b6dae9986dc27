//! What `cfg` removes leaves nothing behind, not even an unknown type.
#![deny(warnings)]

use helve::prelude::*;

#[extension]
struct Partly(u8);

#[extension]
impl Partly {
    #[cfg(any())]
    #[create]
    fn new(cx: Context<Missing>) -> Self {}

    #[cfg(all())]
    #[create]
    fn new() -> Self {
        Self(1)
    }

    /// Is off.
    #[cfg(any())]
    #[tool]
    fn off(&self, gone: Missing) {}

    /// Is on, under the same name.
    #[tool]
    #[cfg(all())]
    fn off(&self) -> u8 {
        self.0
    }
}

/// Is off.
#[tool]
#[cfg(any())]
fn free(gone: Missing) {}

fn main() {}
