//! Takes the process's stdin and stdout for a protocol. From then on all else in the process, and every child, reads
//! nothing and prints to stderr.

use std::io::{self, Read, Write};

#[cfg(unix)]
pub fn claim() -> io::Result<(impl Read + Send + 'static, impl Write + Send + 'static)> {
    use std::fs::File;
    use std::os::fd::AsFd;

    use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

    // These duplicates are closed on exec, so no child inherits them.
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    // A parent may have left them non-blocking, which a blocking read would take for an error.
    // Only then are they changed, as macOS refuses that for some devices.
    for stream in [&input, &output] {
        let flags = fcntl_getfl(stream)?;
        if flags.contains(OFlags::NONBLOCK) {
            fcntl_setfl(stream, flags - OFlags::NONBLOCK)?;
        }
    }
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok((input, output))
}

#[cfg(windows)]
pub fn claim() -> io::Result<(impl Read + Send + 'static, impl Write + Send + 'static)> {
    use filedescriptor::{FileDescriptor, StdioDescriptor};

    let input = FileDescriptor::redirect_stdio(&std::fs::File::open("NUL")?, StdioDescriptor::Stdin);
    let output = FileDescriptor::redirect_stdio(&io::stderr(), StdioDescriptor::Stdout);
    Ok((input.map_err(io::Error::other)?, output.map_err(io::Error::other)?))
}
