// Included by each library, so that all three describe the same types.

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Fast,
    Deep,
}

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
pub struct Filter {
    /// Only documents with this tag.
    tag: String,
    /// Only documents from this year on.
    since: u32,
}

fn found(query: String, limit: Option<u32>, mode: Mode, filter: Option<Filter>) -> String {
    std::hint::black_box((limit, mode, filter));
    query
}
