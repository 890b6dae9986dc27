//! Names for imported tools that every provider accepts. A name depends on its own server and tool
//! alone, so it doesn't change when others come and go.

use crate::ids::sha256_hex;

const LONGEST: usize = 64;
const LONGEST_SERVER: usize = 28;
const DIGEST: usize = 8;

/// Whether this is how the tools of MCP servers are named.
pub fn is_imported(tool: &str) -> bool {
    tool.starts_with("mcp__")
}

/// What the names of all of a server's tools start with, and no other server's do.
pub fn prefix(server: &str) -> String {
    let blurs_separator = server.contains("__") || server.ends_with('_');
    if fits(server, LONGEST_SERVER) && !blurs_separator {
        return format!("mcp__{server}__");
    }
    format!("mcp__{}__", respelt(server, LONGEST_SERVER, '-'))
}

pub fn imported(server: &str, tool: &str) -> String {
    let prefix = prefix(server);
    let room = LONGEST - prefix.len();
    if fits(tool, room) { prefix + tool } else { prefix + &respelt(tool, room, '_') }
}

fn fits(name: &str, room: usize) -> bool {
    (1..=room).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// As much of the name as can be kept, then a digest of the whole to keep it distinct.
fn respelt(name: &str, room: usize, filler: char) -> String {
    let kept = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { filler });
    let kept: String = kept.take(room - DIGEST - 1).collect();
    format!("{kept}{filler}{}", &sha256_hex(name)[..DIGEST])
}
