use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::Call;

/// A tool parameter that names a file to read. It opens the file itself, through the file gate.
///
/// ```
/// use helve::prelude::*;
///
/// /// Counts the lines of a file.
/// #[tool(read_only)]
/// fn count_lines(file: ReadPath) -> Result<usize> {
///     Ok(file.read_text()?.lines().count())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct ReadPath {
    pub(crate) path: PathBuf,
    pub(crate) call: Call,
}

impl ReadPath {
    /// The path as the caller wrote it, for messages. Opening it by other means skips the gate.
    #[inline]
    pub fn as_given(&self) -> &Path {
        &self.path
    }

    /// Opens the file.
    #[inline]
    pub fn open(&self) -> io::Result<File> {
        self.call.0.open_file(&self.path)
    }

    /// Reads all of the file.
    #[inline]
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut self.open()?, &mut bytes)?;
        Ok(bytes)
    }

    /// Reads all of a text file: UTF-8, or UTF-16 with a byte-order mark. The mark is left out, and line ends stay.
    ///
    /// No encoding is guessed. Any other file, or one with a NUL, is an error that names the file and the line.
    #[inline]
    pub fn read_text(&self) -> io::Result<String> {
        self.call.0.read_text(&self.path)
    }

    /// Reads all of the file as UTF-8, exactly as it is. [`read_text`](Self::read_text) suits files that people save.
    pub fn read_to_string(&self) -> io::Result<String> {
        String::from_utf8(self.read()?).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|byte| *byte == b'\n').count();
            let message = format!("`{}`: line {line} is not UTF-8 text; save the file as UTF-8", self.path.display());
            io::Error::new(io::ErrorKind::InvalidData, message)
        })
    }
}

/// A tool parameter that names a file to write. It writes the file itself, through the file gate.
///
/// A `PathBuf` would let a model name any file. This is refused outside the working folder, before anyone is asked.
///
/// ```
/// use helve::prelude::*;
///
/// /// Saves a report.
/// #[tool(approval)]
/// fn save(to: WritePath, report: &str) -> Result<()> {
///     Ok(to.write(report)?)
/// }
/// ```
#[derive(Clone, Debug)]
pub struct WritePath(pub(crate) ReadPath);

impl WritePath {
    /// The path as the caller wrote it, for messages. Opening it by other means skips the gate.
    #[inline]
    pub fn as_given(&self) -> &Path {
        &self.0.path
    }

    /// The same file, for reading what it holds now.
    #[inline]
    pub fn as_read(&self) -> &ReadPath {
        &self.0
    }

    /// Replaces the file atomically with exactly these bytes, making its folders if need be.
    pub fn write(&self, contents: impl AsRef<[u8]>) -> io::Result<()> {
        self.0.call.0.write_file(&self.0.path, contents.as_ref())
    }
}
