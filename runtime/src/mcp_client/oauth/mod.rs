//! OAuth with a server, through rmcp: logging in, and keeping the tokens fresh without a person.

mod login;
mod record;
mod renewal;

use std::time::Duration;

use helve::catalog::McpServer;
pub use login::Login;
pub(super) use record::LoginFile;
pub(super) use renewal::Tokens;
use rmcp::transport::auth::{AuthError, AuthorizationManager};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(30);

/// Whether a login is what the server would be sent. An entry's own `Authorization` header wins.
pub(super) fn applies_to(server: &McpServer) -> bool {
    server.url().is_some() && !server.headers().iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
}

/// rmcp keeps a remote server from pointing a login at addresses inside this machine or its network.
async fn manager_for(resource: &str) -> Result<AuthorizationManager, AuthError> {
    let url = Url::parse(resource)?;
    let mut manager = AuthorizationManager::new(url.clone()).await?;
    if crate::address::is_local(&url) {
        // Its issuer may be on this machine too, where no proxy could reach it.
        let client = reqwest::Client::builder().timeout(PATIENCE).redirect(reqwest::redirect::Policy::none());
        manager.with_client(client.no_proxy().build()?)?;
    }
    Ok(manager)
}
