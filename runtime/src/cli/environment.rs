//! Moves secrets from the environment into the host, so that no child process inherits them, however it is started.

use helve::catalog::Credential;

use super::exit::Exit;
use crate::{Host, HostBuilder};
use helve_core::agent::Declared;
use helve_core::settings::secret_variable;

pub(super) fn take_secrets(mut builder: HostBuilder) -> Result<Host, Exit> {
    let is_set = |name: String| Some((std::env::var(&name).ok()?, name));
    let secrets: Vec<(String, String)> = secret_names().into_iter().filter_map(is_set).collect();
    for (value, name) in &secrets {
        // What the program gave in code still wins.
        builder = builder.env_or_keep(name, value);
        if cfg!(windows) || num_threads::is_single_threaded() == Some(true) {
            // SAFETY: changing the environment is unsound only while another thread may read it, and there is none.
            // Windows locks it.
            #[allow(unsafe_code, reason = "the standard library has no safe way to remove a variable")]
            unsafe {
                std::env::remove_var(name);
            }
        }
    }
    let host = builder.build()?;
    for (value, name) in &secrets {
        // Our own variables are declared secrets. A provider's often holds a dummy, for a server that needs no key.
        if name.starts_with("HELVE_") {
            host.redactor().add(value);
        } else {
            host.redactor().add_guessed(name, value);
        }
    }
    Ok(host)
}

fn secret_names() -> Vec<String> {
    let keys = helve_core::agent::built_in_providers::built_in().into_iter().filter_map(|provider| {
        match provider.credential() {
            Credential::Env(name) => Some(name.clone()),
            _ => None,
        }
    });
    let mut names: Vec<String> = keys.collect();
    #[cfg(feature = "http")]
    names.extend(super::mcp::secret_variables());
    // Most starts have no such variable, and are spared deriving every extension's schema.
    if std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"HELVE_")) {
        for declared in Declared::all() {
            let schema = declared.secrets_schema();
            let keys = schema["properties"].as_object().into_iter().flatten();
            names.extend(keys.map(|(key, _)| secret_variable(&declared.name, key)));
        }
    }
    names
}
