use std::path::{Path, PathBuf};

/// Of texts that are longer than this together, only the part around the change is kept.
const LONGEST_WHOLE: usize = 64 << 10;
const CONTEXT_LINES: usize = 3;

/// A change to a text file, which each face shows in its own way. The model never sees it.
///
/// A tool's [`Output`](crate::Output) can carry the changes that it made, and its [`Approval`](crate::Approval) those
/// that it would make.
///
/// ```
/// use helve::{Diff, prelude::*};
///
/// /// Sorts the lines of a file.
/// #[tool(approval(preview = "Sort {file}", diff = sorting(&file)))]
/// fn sort(file: WritePath) -> Result<Output> {
///     let old = file.as_read().read_to_string()?;
///     file.write(sorted(&old))?;
///     Ok(Output::text("Sorted.").with_diff(Diff::new(file.as_given(), &old, &sorted(&old))))
/// }
///
/// fn sorting(file: &WritePath) -> Result<Diff> {
///     let old = file.as_read().read_to_string()?;
///     Ok(Diff::new(file.as_given(), &old, &sorted(&old)))
/// }
///
/// fn sorted(text: &str) -> String {
///     let mut lines: Vec<&str> = text.lines().collect();
///     lines.sort();
///     lines.join("\n") + "\n"
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Diff {
    pub(crate) path: String,
    first_line: usize,
    pub(crate) old_text: Option<String>,
    pub(crate) new_text: String,
}

impl Diff {
    /// From one text to another. Of long texts, the lines that both start and end with are left out.
    pub fn new(path: impl Into<PathBuf>, old: &str, new: &str) -> Self {
        let path = path.into().to_string_lossy().into_owned();
        if old.len() + new.len() > LONGEST_WHOLE {
            return Self::excerpt(path, 1, old, new);
        }
        Self { path, first_line: 1, old_text: Some(old.to_owned()), new_text: new.to_owned() }
    }

    /// For a file that didn't exist.
    pub fn created(path: impl Into<PathBuf>, text: &str) -> Self {
        let path = path.into().to_string_lossy().into_owned();
        Self { path, first_line: 1, old_text: None, new_text: text.to_owned() }
    }

    /// The file. A relative path starts at the working folder.
    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    properties! {
        /// The line of the file at which both texts start, counting from 1.
        copy first_line: usize;
        /// The text before, unless the file is new.
        maybe_text old_text;
        /// The text after.
        text new_text;
    }

    /// With no more than the change and a few lines around it.
    #[doc(hidden)]
    pub fn __trimmed(&self) -> Self {
        match &self.old_text {
            Some(old) => Self::excerpt(self.path.clone(), self.first_line, old, &self.new_text),
            None => self.clone(),
        }
    }

    #[doc(hidden)]
    pub fn __bytes(&self) -> usize {
        self.path.len() + self.old_text.as_ref().map_or(0, String::len) + self.new_text.len()
    }

    fn excerpt(path: String, first_line: usize, old: &str, new: &str) -> Self {
        let same_start = shared(old.split_inclusive('\n'), new.split_inclusive('\n'));
        let (old, new) = (&old[same_start.bytes..], &new[same_start.bytes..]);
        let same_end = shared(old.split_inclusive('\n').rev(), new.split_inclusive('\n').rev());
        Self {
            path,
            first_line: first_line + same_start.lines,
            old_text: Some(old[..old.len() - same_end.bytes].to_owned()),
            new_text: new[..new.len() - same_end.bytes].to_owned(),
        }
    }
}

struct Stretch {
    lines: usize,
    bytes: usize,
}

/// The lines that two texts have in common from one end, but for those that are kept as context.
fn shared<'a>(old: impl Iterator<Item = &'a str> + Clone, new: impl Iterator<Item = &'a str>) -> Stretch {
    let equal = old.clone().zip(new).take_while(|(old, new)| old == new).count();
    let lines = equal.saturating_sub(CONTEXT_LINES);
    Stretch { lines, bytes: old.take(lines).map(str::len).sum() }
}
