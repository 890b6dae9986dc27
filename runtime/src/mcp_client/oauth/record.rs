//! One participant's login to one server, as a private file in the agent's folder, where file tools can't reach.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use helve_core::disk::{self, off_executor};
use helve_core::ids;
use helve_core::redact::Redactor;
use rmcp::transport::auth::OAuthTokenResponse;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mcp_client::user::User;

const VERSION: u32 = 1;
const MOST_BYTES: usize = 1024 * 1024;
/// A token is renewed this many seconds before it expires, or half-way if it lasts less than twice that.
const MARGIN: u64 = 30;

/// The tokens are sent only to `server`, and the refresh token and the secret only to `token_endpoint`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    server: String,
    pub(super) issuer: Issuer,
    /// What the tokens were asked for: the server's address as its metadata gives it.
    pub(super) resource: String,
    pub(super) client_id: String,
    pub(super) client_secret: Option<String>,
    pub(super) access_token: String,
    pub(super) refresh_token: Option<String>,
    /// In seconds since 1970.
    renew_at: Option<u64>,
    pub(super) scopes: Vec<String>,
    /// Those that the server has asked for since, which the next login adds.
    pub(super) wanted_scopes: Vec<String>,
}

/// The keys are those of RFC 8414.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Issuer {
    pub(super) issuer: Option<String>,
    authorization_endpoint: String,
    pub(super) token_endpoint: String,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

/// What a login is for, before it has tokens.
pub(super) struct Grant {
    pub(super) server: String,
    pub(super) issuer: Issuer,
    pub(super) resource: String,
    pub(super) client_id: String,
    pub(super) client_secret: Option<String>,
    pub(super) scopes: Vec<String>,
}

impl Record {
    pub(super) fn new(grant: Grant, tokens: &OAuthTokenResponse) -> Self {
        let Grant { server, issuer, resource, client_id, client_secret, scopes } = grant;
        let (access_token, refresh_token, renew_at, wanted_scopes) = (String::new(), None, None, Vec::new());
        Self {
            version: VERSION,
            server,
            issuer,
            resource,
            client_id,
            client_secret,
            access_token,
            refresh_token,
            renew_at,
            scopes,
            wanted_scopes,
        }
        .with_tokens(tokens)
    }

    pub(super) fn with_tokens(self, tokens: &OAuthTokenResponse) -> Self {
        // As RFC 6749 spells them, which spares naming the types of the OAuth library under rmcp.
        let tokens = serde_json::to_value(tokens).unwrap_or_default();
        let text = |key: &str| tokens[key].as_str().map(String::from);
        let life = tokens["expires_in"].as_u64();
        Self {
            access_token: text("access_token").unwrap_or_default(),
            refresh_token: text("refresh_token").or(self.refresh_token),
            renew_at: life.map(|life| ids::now_in_seconds().saturating_add(life - MARGIN.min(life / 2))),
            ..self
        }
    }

    pub(super) fn is_due(&self) -> bool {
        self.renew_at.is_some_and(|time| time <= ids::now_in_seconds())
    }

    pub(super) fn hide_from_output(&self, redactor: &Redactor) {
        for secret in
            [Some(&self.access_token), self.refresh_token.as_ref(), self.client_secret.as_ref()].into_iter().flatten()
        {
            redactor.add(secret);
        }
    }
}

#[derive(Clone)]
pub(in crate::mcp_client) struct LoginFile {
    path: PathBuf,
}

impl LoginFile {
    pub(in crate::mcp_client) fn of(agent_folder: &Path, server_url: &str, user: &User) -> Self {
        let name = ids::sha256_hex(serde_json::json!([server_url, user.participant()]).to_string());
        Self { path: agent_folder.join("logins").join(&name[..32]).with_extension("json") }
    }

    pub(in crate::mcp_client) async fn exists(&self) -> bool {
        // One that can't be looked at may be there.
        tokio::fs::try_exists(&self.path).await.unwrap_or(true)
    }

    pub(super) async fn read(&self) -> io::Result<Option<Record>> {
        let path = self.path.clone();
        let text = match off_executor(move || disk::read_text(&path, MOST_BYTES)).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read?,
        };
        // serde's message could quote a token.
        let unusable = |why: &str| io::Error::other(format!("{} {why}", self.path.display()));
        let value: Value = serde_json::from_str(&text).unwrap_or_default();
        if value["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(unusable("was written by a later version of this program"));
        }
        serde_json::from_value(value).map(Some).map_err(|_| unusable("is damaged; log in again"))
    }

    /// Keeps other processes from changing it. An issuer may take a refresh token only once.
    pub(super) async fn lock(&self) -> io::Result<File> {
        let path = self.path.with_extension("lock");
        off_executor(move || {
            path.parent().map(disk::create_private_dir).transpose()?;
            let file = disk::lock_file(&path)?;
            file.lock().map(|()| file)
        })
        .await
    }

    pub(super) async fn write(&self, record: &Record) -> io::Result<()> {
        let (path, bytes) = (self.path.clone(), serde_json::to_vec_pretty(record)?);
        off_executor(move || disk::write_private(&path, &bytes)).await
    }

    /// Says whether there was one.
    pub(super) async fn remove(&self) -> io::Result<bool> {
        if !self.exists().await {
            return Ok(false);
        }
        let (_lock, path) = (self.lock().await?, self.path.clone());
        off_executor(move || fs::remove_file(path)).await.map(|()| true)
    }
}
