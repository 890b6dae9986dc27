//! Moves secrets from the environment into the host, so that no child process inherits them, however it is started.

use helve::catalog::Credential;
use helve_core::agent::built_in_providers;
use helve_core::command_line::environment;

use super::exit::Exit;
use crate::{Host, HostBuilder};

pub(super) fn take_secrets(mut builder: HostBuilder) -> Result<Host, Exit> {
    let providers = built_in_providers::built_in();
    let mut names: Vec<&str> = vec![super::store::VARIABLE];
    for provider in &providers {
        if let Credential::Env(name) = provider.credential() {
            names.push(name);
        }
    }
    #[cfg(feature = "http")]
    names.extend(super::mcp::secret_variables());
    environment::take_secrets(builder.linked_mut(), &names);
    Ok(builder.build()?)
}
