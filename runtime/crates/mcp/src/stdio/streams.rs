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

    #[doc(hidden)]
    pub fn __into_parts(self) -> (Box<dyn Read + Send>, Box<dyn Write + Send>) {
        (self.input, self.output)
    }

    /// Takes the process's stdin and stdout for the protocol. From then on everything else in the
    /// process, and every child, reads an empty stdin and prints to stderr.
    #[cfg(unix)]
    pub fn claim_stdio() -> io::Result<Self> {
        use std::fs::File;
        use std::os::fd::AsFd;

        // These duplicates are closed on exec, so no child inherits them.
        let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        // A parent may have left them non-blocking, which a blocking read would take for an error.
        rustix::io::ioctl_fionbio(&input, false)?;
        rustix::io::ioctl_fionbio(&output, false)?;
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        rustix::stdio::dup2_stdout(io::stderr())?;
        Ok(Self::new(input, output))
    }

    /// Takes the process's stdin and stdout for the protocol. From then on everything else in the
    /// process, and every child, reads an empty stdin and prints to stderr.
    #[cfg(windows)]
    pub fn claim_stdio() -> io::Result<Self> {
        use filedescriptor::{FileDescriptor, StdioDescriptor};

        let input = FileDescriptor::redirect_stdio(&std::fs::File::open("NUL")?, StdioDescriptor::Stdin);
        let output = FileDescriptor::redirect_stdio(&io::stderr(), StdioDescriptor::Stdout);
        Ok(Self::new(input.map_err(io::Error::other)?, output.map_err(io::Error::other)?))
    }
}
