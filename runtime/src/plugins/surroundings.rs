//! What a plugin is loaded into.

use std::path::Path;

use helve_core::Limits;

use super::servers::Environment;

pub(crate) struct Surroundings<'a> {
    /// Its servers keep their data in a folder of its name under this.
    pub(crate) data_root: &'a Path,
    pub(crate) working_dir: &'a Path,
    pub(crate) env: Environment<'a>,
    pub(crate) limits: &'a Limits,
}
