if variable::is_set("project-name") {
    let name = variable::get("project-name");
    let letters = "abcdefghijklmnopqrstuvwxyz";
    let fits = name.len() > 0 && name.len() <= 50 && letters.contains(name[0].to_lower());
    for character in name.to_lower().chars() {
        fits = fits && (letters + "0123456789-_ ").contains(character);
    }
    if !fits {
        abort(`"${name}" can't name a package: use up to 50 letters, digits and hyphens, starting with a letter`);
    }
    let taken = " helve helve_core helve_macros helve_mcp helve_providers helve_runtime schemars serde serde_json tokio trybuild"
        + " alloc core proc_macro std test build deps examples incremental"
        + " abstract as async await become box break const continue crate do dyn else enum extern false final fn for"
        + " gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super"
        + " trait true try type typeof unsafe unsized use virtual where while yield ";
    if taken.contains(` ${to_snake_case(name)} `) {
        abort(`"${name}" is taken by Rust, Cargo or a dependency: choose another name`);
    }
}
