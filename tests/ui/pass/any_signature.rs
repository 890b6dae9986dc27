//! Signatures as people write them.
#![deny(warnings)]

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use helve::{Call, ReadPath, WritePath, extension, tool};

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema, Default)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(serde::Serialize)]
struct NoSchema;

/// Borrows.
#[tool]
async fn borrows<'a>(
    text: &'a str,
    _bytes: &[u8],
    _words: &[&str],
    _maybe: Option<&[u8]>,
    _name: Option<&str>,
    _point: &Point,
    _cow: Cow<'static, str>,
    _path: &Path,
) -> impl serde::Serialize + use<'a> {
    text
}

/// Opens files.
#[tool]
fn paths(_one: ReadPath, _lent: &WritePath, _maybe: Option<ReadPath>, _all: &[ReadPath], _call: Call) -> NoSchema {
    NoSchema
}

/// Takes patterns.
#[tool]
pub(crate) const fn patterns(
    mut count: u8,
    #[arg(rename = "pair")] (a, b): (u8, u8),
    #[arg(flatten)] crate::Point { x, y }: Point,
) -> i32
where
    u8: Copy,
{
    count += a + b;
    x + y + count as i32
}

/// Has defaults.
#[tool]
fn defaults(
    #[arg(default)] _at: Point,
    #[arg(default = [], max_len = 1 << 4)] _tags: Vec<String>,
    #[arg(default = ["a", "b"])] _more: Vec<String>,
    #[arg(default = HashMap::<String, u8>::new(), min_len = 0)] _map: HashMap<String, u8>,
    #[arg(max = 10_000_000_000)]
    #[arg(default = 1)]
    _big: u64,
    #[arg(default = None)] _none: Option<u8>,
) -> Result<(), Box<dyn std::error::Error>> {
    Ok(())
}

/// Is on its way out.
#[deprecated]
#[tool]
fn old() {}

macro_rules! stamp {
    ($(#[$doc:meta])* $owner:ident, $vis:vis $name:ident = $given:literal, $parameter:ident: $type:ty, $body:block) => {
        #[extension]
        impl $owner {
            $(#[$doc])*
            #[tool(name = $given)]
            $vis fn $name(&self, $parameter: $type) -> usize $body
        }
    };
}

#[extension]
struct Stamped {}

stamp!(
    /// Comes from a macro.
    Stamped, pub count = "count-bytes", _bytes: &[u8], { 0 }
);

fn main() {}
