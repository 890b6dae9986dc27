//! The names that stores accept, and the errors that ours share.

use std::io::{self, ErrorKind};

use crate::ids::is_safe_id;
use crate::text::{printable, shortened};

pub fn check_id(id: &str) -> io::Result<()> {
    if is_safe_id(id) { Ok(()) } else { Err(bad_name(id)) }
}

pub fn check_key(key: &str) -> io::Result<()> {
    if key.split('/').all(is_safe_id) { Ok(()) } else { Err(bad_name(key)) }
}

fn bad_name(name: &str) -> io::Error {
    let name = printable(&shortened(name, 100)).into_owned();
    let rule = "use 1 to 128 letters, digits, `-`, `_` and `.`, with no dot first";
    io::Error::new(ErrorKind::InvalidInput, format!("`{name}` can't be stored as a name; {rule}"))
}

pub fn in_use(id: &str) -> io::Error {
    io::Error::new(ErrorKind::WouldBlock, format!("the session `{id}` is open elsewhere"))
}
