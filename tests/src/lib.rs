//! Compiles and runs the code in the README and the docs. The other tests are in `tests/`.

macro_rules! pages {
    ($($name:ident = $path:literal),* $(,)?) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme = "README.md",
    approvals = "docs/approvals.md",
    attributes = "docs/attributes.md",
    catalogs = "docs/catalogs.md",
    coming_from = "docs/coming-from.md",
    extensions = "docs/extensions.md",
    files = "docs/files.md",
    hosting = "docs/hosting.md",
    mcp_http = "docs/mcp-http.md",
    mcp_server = "docs/mcp-server.md",
    postgres = "docs/postgres.md",
    prompts = "docs/prompts.md",
    resources = "docs/resources.md",
    schemas = "docs/schemas.md",
    tools = "docs/tools.md",
    workflows = "docs/workflows.md",
}
