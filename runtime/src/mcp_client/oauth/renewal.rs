//! The access token for a request, renewed when it is due or has been refused.

use std::io;

use helve_core::redact::Redactor;
use rmcp::transport::auth::{
    AuthError, CredentialStore, InMemoryCredentialStore, OAuthClientConfig, OAuthTokenResponse, StoredCredentials,
    WWWAuthenticateParams,
};
use serde_json::json;

use super::manager_for;
use super::record::{LoginFile, Record};
use crate::mcp_client::error::ServerError;

/// The file is read for each request, so a login or a logout in another process counts at once.
#[derive(Clone)]
pub(in crate::mcp_client) struct Tokens {
    pub(in crate::mcp_client) file: LoginFile,
    pub(in crate::mcp_client) redactor: Redactor,
}

impl Tokens {
    /// `None` if there is no login.
    pub(in crate::mcp_client) async fn current(&self) -> Result<Option<String>, ServerError> {
        let Some(record) = self.read().await.map_err(ServerError::LoginFile)? else { return Ok(None) };
        if !record.is_due() {
            return Ok(Some(record.access_token));
        }
        // The old one may still do, and if not, the server's refusal leads to another try.
        Ok(Some(self.instead_of(&record.access_token).await.ok().flatten().unwrap_or(record.access_token)))
    }

    /// A newer token than this one, or `None` if only a person can get one.
    pub(in crate::mcp_client) async fn instead_of(&self, stale: &str) -> Result<Option<String>, ServerError> {
        let (this, stale) = (self.clone(), stale.to_owned());
        // A task of its own, as a call that is cancelled half-way would lose the only copy of a new refresh token.
        let renewal = tokio::spawn(async move { this.renew(&stale).await });
        renewal.await.unwrap_or_else(|lost| Err(ServerError::LoginFile(lost.into())))
    }

    /// Notes the scopes in a challenge for the next login.
    pub(in crate::mcp_client) async fn note_wanted(&self, challenge: &WWWAuthenticateParams) -> io::Result<()> {
        if !self.file.exists().await {
            return Ok(());
        }
        let _lock = self.file.lock().await?;
        let Some(mut record) = self.read().await? else { return Ok(()) };
        for scope in challenge.scope.as_deref().unwrap_or_default().split_whitespace() {
            if !record.wanted_scopes.iter().any(|wanted| wanted == scope) {
                record.wanted_scopes.push(scope.to_owned());
            }
        }
        self.file.write(&record).await
    }

    async fn read(&self) -> io::Result<Option<Record>> {
        Ok(self.file.read().await?.inspect(|record| record.hide_from_output(&self.redactor)))
    }

    async fn renew(&self, stale: &str) -> Result<Option<String>, ServerError> {
        let _lock = self.file.lock().await.map_err(ServerError::LoginFile)?;
        let Some(mut record) = self.read().await.map_err(ServerError::LoginFile)? else { return Ok(None) };
        if record.access_token != stale {
            return Ok(Some(record.access_token));
        }
        if record.refresh_token.is_none() {
            return Ok(None);
        }
        let renewed = match refresh(&record).await {
            Ok(tokens) => {
                record = record.with_tokens(&tokens);
                record.hide_from_output(&self.redactor);
                Some(record.access_token.clone())
            }
            Err(AuthError::TokenRefreshRejected(_) | AuthError::AuthorizationRequired) => {
                record.refresh_token = None;
                None
            }
            Err(error) => return Err(ServerError::NotRenewed(Box::new(error))),
        };
        self.file.write(&record).await.map_err(ServerError::LoginFile)?;
        Ok(renewed)
    }
}

async fn refresh(record: &Record) -> Result<OAuthTokenResponse, AuthError> {
    let unreadable = |error: serde_json::Error| AuthError::InternalError(error.to_string());
    let mut manager = manager_for(&record.resource).await?;
    manager.set_metadata(serde_json::from_value(json!(record.issuer)).map_err(unreadable)?);
    let mut client = OAuthClientConfig::new(&record.client_id, &record.resource);
    client.client_secret.clone_from(&record.client_secret);
    manager.configure_client(client)?;

    let tokens =
        json!({ "token_type": "bearer", "access_token": record.access_token, "refresh_token": record.refresh_token });
    let tokens = serde_json::from_value(tokens).map_err(unreadable)?;
    let issuer = record.issuer.issuer.as_ref().unwrap_or(&record.issuer.token_endpoint);
    let credentials = StoredCredentials::new(record.client_id.clone(), Some(tokens), record.scopes.clone(), None);
    let store = InMemoryCredentialStore::new();
    store.save(credentials.with_issuer(Some(issuer.clone()))).await?;
    manager.set_credential_store(store);
    manager.refresh_token().await
}
