/// Something that was approved in a session. [`Session::approved`](crate::Session::approved) lists them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approved {
    tool: String,
    preview: String,
    items: Vec<String>,
    is_standing: bool,
}

impl Approved {
    #[doc(hidden)]
    pub fn __new(tool: String, preview: String, items: Vec<String>, is_standing: bool) -> Self {
        Self { tool, preview, items, is_standing }
    }

    properties! {
        /// The tool's name.
        text tool;
        /// What the person was shown of the call.
        text preview;
        /// What the call needed, if its tool says that with `covers`.
        list items: String;
        /// Whether the answer also holds for later calls.
        copy is_standing: bool;
    }
}
