use rig_core::rig_tool;
use rig_core::tool::ToolExecutionError;

include!("../../search_types.rs");

/// Returns the text that it is given.
#[rig_tool(params(text = "Any text."))]
pub async fn echo(text: String) -> Result<String, ToolExecutionError> {
    Ok(text)
}

/// Searches the documents.
#[rig_tool(params(
    query = "Words to look for.",
    limit = "The most results to return.",
    mode = "How hard to look.",
    filter = "Narrows the search."
))]
pub async fn search(
    query: String,
    limit: Option<u32>,
    mode: Mode,
    filter: Option<Filter>,
) -> Result<String, ToolExecutionError> {
    Ok(found(query, limit, mode, filter))
}
