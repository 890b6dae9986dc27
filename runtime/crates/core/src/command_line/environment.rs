//! Moves secrets out of the environment, so that no child process inherits them, however it is started.

use crate::agent::{Declared, Linked};
use crate::settings::secret_variable;

/// Takes the extensions' secrets and the variables of these names. They leave the environment only while the process
/// has one thread.
pub fn take_secrets(linked: &mut Linked, names: &[&str]) {
    let names = names.iter().map(|name| (*name).to_owned());
    for name in names.chain(extensions_variables()) {
        let Ok(value) = std::env::var(&name) else { continue };
        if cfg!(windows) || num_threads::is_single_threaded() == Some(true) {
            // SAFETY: changing the environment is unsound only while another thread may read it, and there is none.
            // Windows locks it.
            #[expect(unsafe_code, reason = "the standard library has no safe way to remove a variable")]
            unsafe {
                std::env::remove_var(&name);
            }
        }
        // Our own variables are declared secrets. A provider's often holds a dummy, for a server that needs no key.
        if name.starts_with("HELVE_") {
            linked.redactor.add(&value);
        } else {
            linked.redactor.add_guessed(&name, &value);
        }
        // What the program gave in code still wins.
        linked.env.entry(name).or_insert(value);
    }
}

fn extensions_variables() -> Vec<String> {
    let mut names = Vec::new();
    // Most starts have no such variable, and are spared deriving every extension's schema.
    if !std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"HELVE_")) {
        return names;
    }
    for declared in Declared::all() {
        if let Some(properties) = declared.secrets_schema()["properties"].as_object() {
            names.extend(properties.keys().map(|key| secret_variable(&declared.name, key)));
        }
    }
    names
}
