/// How a tool's calls are shown to people, in one language.
///
/// ```
/// let german = helve::Label::new("Lese {path}").with_folded("{n} Datei gelesen", "{n} Dateien gelesen").with_language("de");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    line: String,
    folded: Option<(String, String)>,
    language: String,
}

impl Label {
    /// An English label. `{name}` stands for an argument, and `{{` and `}}` for braces.
    pub fn new(line: impl Into<String>) -> Self {
        Self { line: line.into(), folded: None, language: "en".to_owned() }
    }

    /// Sets the phrases that count one call and several. `{n}` stands for the number.
    #[must_use]
    pub fn with_folded(mut self, one: impl Into<String>, several: impl Into<String>) -> Self {
        self.folded = Some((one.into(), several.into()));
        self
    }

    properties! {
        /// The line for one call.
        text line;
        /// Its language, such as `en` or `de`.
        text language / with_language;
    }

    /// The phrase that counts this many calls.
    #[inline]
    pub fn folded(&self, calls: usize) -> Option<String> {
        let (one, several) = self.folded.as_ref()?;
        Some(if calls == 1 { one } else { several }.replace("{n}", &calls.to_string()))
    }

    #[doc(hidden)]
    pub fn __phrases(&self) -> Option<&(String, String)> {
        self.folded.as_ref()
    }
}
