//! The authorization code flow, from a server's challenge to the stored tokens.

use std::sync::Arc;

use helve::catalog::McpServer;
use helve_core::agent::AgentCore;
use helve_core::text::{self, printable, shortened};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationRequest, AuthorizationSession,
};
use serde::Deserialize;
use url::Url;

use super::record::{Grant, Issuer, LoginFile, Record};
use super::{PATIENCE, applies_to, manager_for};
use crate::mcp_client::asked::List;
use crate::mcp_client::context::ClientContext;
use crate::mcp_client::error::ServerError;
use crate::mcp_client::lifecycle::ConnectionOwner;
use crate::mcp_client::user::User;
use crate::{Error, ErrorKind, Reason};

const OFFLINE_ACCESS: &str = "offline_access";

/// A login to an MCP server that waits for the person. [`Agent::login`](crate::Agent::login) begins one.
///
/// ```no_run
/// # async fn example(agent: helve_runtime::Agent, came_back_to: &str) -> Result<(), helve_runtime::Error> {
/// let login = agent.login("issues", "user-17", "https://app.example/mcp-callback").await?;
/// println!("Open {}", login.url());
/// login.finish(came_back_to).await?;
/// # Ok(()) }
/// ```
#[must_use = "nothing is stored until it is finished"]
pub struct Login {
    agent: Arc<AgentCore>,
    server: String,
    file: LoginFile,
    session: AuthorizationSession,
    grant: Grant,
}

/// A server of an agent, and where one participant's login to it is kept.
struct Target {
    server: McpServer,
    url: String,
    file: LoginFile,
}

impl Target {
    fn of(agent: &AgentCore, name: &str, participant: &str) -> Result<Self, Error> {
        let servers = agent.view().servers.clone();
        let server = servers.get(name).ok_or_else(|| {
            let unknown = text::unknown("MCP server", name, servers.list().map(McpServer::name));
            ErrorKind::Usage.because(unknown).with_reason(Reason::NotFound)
        })?;
        let url = server.url().filter(|_| applies_to(server)).ok_or_else(|| {
            ErrorKind::Usage
                .because(format!("`{name}` takes no login, as it has no `url`, or an `Authorization` in its `headers`"))
        })?;
        let folder = agent.options.folder.as_ref();
        let folder = folder
            .ok_or_else(|| ErrorKind::Usage.because("a login is kept in the agent's folder, and this one has none"))?;
        let user = if participant == agent.options.owner { User::Owner } else { User::Other(participant.to_owned()) };
        Ok(Self { server: server.clone(), url: url.to_owned(), file: LoginFile::of(folder, url, &user) })
    }

    /// What the server says to a client without a token. One that only guards its calls says nothing yet.
    async fn challenge(&self, agent: &AgentCore) -> Result<Option<String>, ServerError> {
        let asking = async {
            let owner =
                ConnectionOwner::open(&self.server, &ClientContext::for_probing(agent), &User::Owner, Arc::new(|| ()))
                    .await?;
            let listed = owner.connection().list(List::Tools).await;
            owner.close().await;
            listed
        };
        match tokio::time::timeout(PATIENCE, asking).await.unwrap_or(Err(ServerError::Silent)) {
            Err(ServerError::Unauthorised { challenge }) => Ok(challenge),
            Err(error @ (ServerError::Unreachable(_) | ServerError::Silent | ServerError::WrongUrl)) => Err(error),
            _ => Ok(None),
        }
    }

    /// What the entry or else the server asks for, with all that the last login to this issuer had or lacked.
    async fn scopes(&self, manager: &AuthorizationManager, metadata: &AuthorizationMetadata) -> Vec<String> {
        let mut scopes = match self.server.oauth().scopes() {
            [] => manager.select_initial_scopes(&[]).await,
            chosen => chosen.to_vec(),
        };
        let last = self.file.read().await.ok().flatten().filter(|last| last.issuer.issuer == metadata.issuer);
        let offline =
            metadata.scopes_supported.iter().flatten().filter(|scope| *scope == OFFLINE_ACCESS && !scopes.is_empty());
        let more: Vec<String> = last
            .into_iter()
            .flat_map(|last| [last.scopes, last.wanted_scopes])
            .flatten()
            .chain(offline.cloned())
            .collect();
        for scope in more {
            if !scopes.contains(&scope) {
                scopes.push(scope);
            }
        }
        scopes
    }

    /// The entry's own client, else its metadata document where the issuer takes one, else a new registration.
    async fn with_client(
        &self,
        request: AuthorizationRequest,
        manager: &mut AuthorizationManager,
        metadata: &AuthorizationMetadata,
    ) -> Result<AuthorizationRequest, AuthError> {
        let client = self.server.oauth();
        let takes_documents =
            metadata.additional_fields.get("client_id_metadata_document_supported").is_some_and(|it| it == true);
        let (id, secret) = match (client.id(), client.metadata_url()) {
            (Some(id), _) => (id.to_owned(), client.secret().map(String::from)),
            (None, Some(url)) if takes_documents => return Ok(request.with_client_metadata_url(url)),
            (None, _) => {
                let scopes: Vec<&str> = request.scopes.iter().map(String::as_str).collect();
                let name = helve_core::command_line::program::name();
                let registered = manager.register_client(&name, &request.redirect_uri, &scopes).await?;
                (registered.client_id, registered.client_secret)
            }
        };
        let mut request = request.with_preregistered_client(id);
        request.client_secret = secret;
        Ok(request)
    }

    async fn authorize(
        &self,
        challenge: Option<String>,
        redirect_uri: &str,
    ) -> Result<(AuthorizationSession, Grant), AuthError> {
        let mut manager = manager_for(&self.url).await?;
        let found = manager.resolve_metadata_from_challenge(challenge.as_deref()).await?;
        if !found.source.is_discovered() {
            return Err(AuthError::NoAuthorizationSupport);
        }
        let metadata = found.metadata;
        for endpoint in [&metadata.authorization_endpoint, &metadata.token_endpoint] {
            let url = Url::parse(endpoint)?;
            if url.scheme() != "https" && !(url.scheme() == "http" && crate::address::is_local(&url)) {
                return Err(AuthError::MetadataError(format!("{endpoint} is not an https:// address")));
            }
        }
        manager.set_metadata(metadata.clone());
        let scopes = self.scopes(&manager, &metadata).await;
        let request = AuthorizationRequest::new(redirect_uri).with_scopes(&scopes).with_initial_scope_selection();
        let request = self.with_client(request, &mut manager, &metadata).await?;
        let client_secret = request.client_secret.clone();
        let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;

        let url = Url::parse(&session.auth_url)?;
        let (resource, client_id) = (parameter(&url, "resource"), parameter(&url, "client_id"));
        let issuer = Issuer::deserialize(serde_json::json!(metadata))
            .map_err(|error| AuthError::MetadataError(error.to_string()))?;
        let (resource, client_id) = (resource.unwrap_or_else(|| self.url.clone()), client_id.unwrap_or_default());
        Ok((session, Grant { server: self.url.clone(), issuer, resource, client_id, client_secret, scopes }))
    }
}

impl Login {
    pub(crate) async fn begin(
        agent: &Arc<AgentCore>,
        server: &str,
        participant: &str,
        redirect_uri: &str,
    ) -> Result<Self, Error> {
        let target = Target::of(agent, server, participant)?;
        let challenge = target.challenge(agent).await.map_err(|error| failed(agent, server, &format!("it {error}")))?;
        let (session, grant) = target.authorize(challenge, redirect_uri).await.map_err(|error| {
            let why = match &error {
                AuthError::NoAuthorizationSupport => {
                    "it names no OAuth issuer; if it wants a key, put that in its `headers`".to_owned()
                }
                AuthError::RegistrationFailed(why) => {
                    format!("{why}; register a client with its issuer, and put that in the entry's `oauth`")
                }
                other => other.to_string(),
            };
            failed(agent, server, &why).with_source(error)
        })?;
        Ok(Self { agent: agent.clone(), server: server.to_owned(), file: target.file, session, grant })
    }

    /// Deletes a participant's tokens, and says whether there were any.
    pub(crate) async fn forget(agent: &AgentCore, server: &str, participant: &str) -> Result<bool, Error> {
        Target::of(agent, server, participant)?.file.remove().await.map_err(|error| ErrorKind::Storage.caused_by(error))
    }

    /// The issuer's page, which the person is to open.
    pub fn url(&self) -> &str {
        self.session.get_authorization_url()
    }

    /// Whether the issuer sent the browser to this address for this login, and not for another or none.
    pub fn is_answered_by(&self, redirected_to: &str) -> bool {
        let state = |url: &str| parameter(&Url::parse(url).ok()?, "state");
        state(redirected_to).is_some_and(|given| Some(given) == state(self.url()))
    }

    /// Takes the whole address that the issuer sent the browser to, fetches the tokens and stores them.
    pub async fn finish(self, redirected_to: &str) -> Result<(), Error> {
        if !self.is_answered_by(redirected_to) {
            return Err(failed(&self.agent, &self.server, "this address is no answer to this login"));
        }
        let Self { agent, server, file, session, grant } = self;
        let said = |key: &str| parameter(&Url::parse(redirected_to).ok()?, key);
        if let Some(code) = said("error") {
            let why = said("error_description").unwrap_or(code);
            return Err(failed(&agent, &server, &format!("the issuer refused: {why}")));
        }
        let tokens = session.handle_callback_url(redirected_to).await;
        let tokens = tokens.map_err(|error| failed(&agent, &server, &error.to_string()).with_source(error))?;
        let record = Record::new(grant, &tokens);
        record.hide_from_output(&agent.linked.redactor);
        let stored = async {
            let _lock = file.lock().await?;
            file.write(&record).await
        };
        stored.await.map_err(|error| {
            ErrorKind::Storage.because(format!("the login can't be stored: {error}")).with_source(error)
        })?;
        agent.servers.try_again(&server);
        Ok(())
    }
}

impl std::fmt::Debug for Login {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Login").field("server", &self.server).finish_non_exhaustive()
    }
}

fn parameter(url: &Url, key: &str) -> Option<String> {
    url.query_pairs().find(|(name, _)| name == key).map(|(_, value)| value.into_owned())
}

/// The reason may be in the words of a server or an issuer.
fn failed(agent: &AgentCore, server: &str, why: &str) -> Error {
    let why = agent.linked.redactor.text(why);
    ErrorKind::Failed.because(format!("can't log in to `{server}`: {}", printable(&shortened(&why, 1000))))
}
