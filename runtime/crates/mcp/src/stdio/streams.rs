//! The byte streams of a stdio server.

use std::io::{self, Read, Write};

/// Where a client's messages come from and the answers go, one JSON-RPC message to a line.
///
/// ```no_run
/// # fn main() -> std::io::Result<()> {
/// let (socket, _) = std::net::TcpListener::bind("127.0.0.1:7000")?.accept()?;
/// let streams = helve_mcp::Streams::new(socket.try_clone()?, socket);
/// # Ok(())
/// # }
/// ```
pub struct Streams {
    pub(super) input: Box<dyn Read + Send>,
    pub(super) output: Box<dyn Write + Send>,
}

impl Streams {
    /// Any pair of blocking streams, such as pipes or the halves of a socket.
    pub fn new(input: impl Read + Send + 'static, output: impl Write + Send + 'static) -> Self {
        Self { input: Box::new(input), output: Box::new(output) }
    }

    /// Takes the process's stdin and stdout for the protocol. From then on everything else in the
    /// process, and every child, reads an empty stdin and prints to stderr.
    #[cfg(any(unix, windows))]
    pub fn claim_stdio() -> io::Result<Self> {
        let (input, output) = helve_core::command_line::stdio::claim()?;
        Ok(Self::new(input, output))
    }
}
