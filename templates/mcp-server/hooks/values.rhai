fn toml_string(text) {
    text.replace("\\", "\\\\");
    text.replace("\"", "\\\"");
    `"${text}"`
}

// A relative path is given from the folder that the package is made in.
fn path_key(path) {
    let absolute = path.starts_with("/") || path.starts_with("\\") || path.index_of(":") == 1;
    if !absolute && !variable::get("is_init") {
        path = "../" + path;
    }
    "path = " + toml_string(path)
}

// What follows a crate's name in its line under [dependencies].
fn source_keys(source, folder) {
    // Cargo doesn't take git's short form of an SSH address.
    if source.starts_with("git@") && source.contains(":") {
        source.set(source.index_of(":"), '/');
        source = "ssh://" + source;
    }
    if source.contains("://") {
        return "git = " + toml_string(source);
    }
    let first = source[0];
    if first in "0123456789=^~<>" && !source.contains("/") {
        return "version = " + toml_string(source);
    }
    if !source.ends_with("/") {
        source += "/";
    }
    path_key(source + folder)
}

let description = variable::get("description");
for code in 0..32 {
    description.replace(blob(1, code).as_string(), " ");
}
description.trim();
if description == "" {
    abort("the description is empty: say in one sentence what the package does");
}
variable::set("summary", description);
variable::set("summary_toml", toml_string(description));

let source = variable::get("helve_source");
source.trim();
variable::set("sdk_source", source_keys(source, "sdk"));
variable::set("mcp_source", source_keys(source, "runtime/crates/mcp"));
variable::set("standalone", variable::is_set("own_workspace") && variable::get("own_workspace"));
