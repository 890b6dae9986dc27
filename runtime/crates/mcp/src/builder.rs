//! Describes a server in code.

use std::any::{Any, TypeId};
use std::path::PathBuf;
use std::sync::Arc;

use helve::{Contribution, Extension, Mode};
use helve_core::agent::{Linking, Options};
use helve_core::pipeline::Approver;
use helve_core::{Error, ErrorKind};
use serde_json::Value;

use crate::agent::ServedAgent;
use crate::selection::ResourceTool;
use crate::server::Server;
use crate::state::Description;
use crate::stdio::Streams;

/// Describes a [`Server`]. It has every linked extension, or once any is chosen, only the chosen ones.
///
/// What is given here takes the place of the file in its [folder](Self::folder) that would say the same.
///
/// ```no_run
/// use std::sync::Mutex;
///
/// use helve::prelude::*;
///
/// /// Remembers facts.
/// #[extension]
/// #[derive(Default)]
/// struct Memory(Mutex<Vec<String>>);
///
/// #[extension]
/// impl Memory {
///     #[create]
///     fn empty() -> Self {
///         Self::default()
///     }
///
///     /// Remembers one fact.
///     #[tool]
///     fn remember(&self, fact: String) {
///         self.0.lock().unwrap().push(fact);
///     }
/// }
///
/// #[tokio::main]
/// async fn main() -> Result<()> {
///     let memory = Memory(Mutex::new(std::env::args().skip(1).collect()));
///     helve_mcp::Server::builder("memory", "1.2.0").instance(memory).stdio().await?;
///     Ok(())
/// }
/// ```
#[must_use]
pub struct ServerBuilder {
    pub(crate) linking: Linking,
    pub(crate) options: Options,
    pub(crate) approver: Option<Arc<dyn Approver>>,
    pub(crate) description: Description,
}

impl Server {
    /// Starts describing a server that tells clients this name and version.
    pub fn builder(name: impl Into<String>, version: impl Into<String>) -> ServerBuilder {
        ServerBuilder {
            linking: Linking::default(),
            options: Options { owner: "owner".into(), working_dir: ".".into(), ..Options::default() },
            approver: None,
            description: Description { name: name.into(), version: version.into(), ..Description::default() },
        }
    }
}

impl ServerBuilder {
    /// Chooses the extension of this type.
    pub fn extension<T: Extension>(mut self) -> Self {
        self.linking.choose_type(T::ID);
        self
    }

    /// Chooses the extension of this name. A package's free functions are the extension named after it.
    pub fn extension_named(mut self, extension: impl Into<String>) -> Self {
        self.linking.choose_name(extension.into());
        self
    }

    /// Chooses an extension, and serves this instance. The type's `#[create]` isn't called.
    pub fn instance<T: Extension>(mut self, instance: T) -> Self {
        self.linking.linked.instances.insert(T::ID, Arc::new(instance));
        self.extension::<T>()
    }

    /// Provides a value, such as a pool of connections, that extensions fetch by its type with `Context::resource`.
    pub fn resource<T: Any + Send + Sync>(mut self, value: T) -> Self {
        self.linking.linked.resources.insert(TypeId::of::<T>(), Arc::new(value));
        self
    }

    /// Declares a feature that tools can name in `needs`.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.linking.linked.features.push(name.into());
        self
    }

    /// Adds, after the extensions, whatever an extension could: tools made at run time, say.
    pub fn contribute(mut self, contribution: Contribution) -> Self {
        self.linking.linked.contributed.extend(helve::__private::parts(contribution));
        self
    }

    /// The folder of its settings, and of what its extensions keep. Without one, nothing outlasts it.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.folder = Some(folder.into());
        self
    }

    /// The folder that its tools' paths start at, and are confined to. By default the current one.
    pub fn working_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.working_dir = folder.into();
        self
    }

    /// What `agent.json` would hold, such as `json!({ "limits": { "call_time": "30s" } })`.
    pub fn settings(mut self, settings: Value) -> Self {
        self.options.settings = Some(settings);
        self
    }

    /// What an extension's `config.json` would hold.
    pub fn config(mut self, extension: impl Into<String>, config: Value) -> Self {
        self.options.configs.insert(extension.into(), config);
        self
    }

    /// What an extension's `secrets.json` would hold.
    pub fn secrets(mut self, extension: impl Into<String>, secrets: Value) -> Self {
        self.options.secrets.insert(extension.into(), secrets);
        self
    }

    /// How much its tools may do without approval, whatever the settings say.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.options.mode = Some(mode);
        self
    }

    /// Who is asked about a call when its client has no elicitation. Without one, such a call is refused.
    pub fn approver(mut self, approver: impl Approver) -> Self {
        self.approver = Some(Arc::new(approver));
        self
    }

    /// Answers approvals with yes. That doesn't override a block, a "never" or an owner-only approval.
    pub fn assume_yes(mut self, yes: bool) -> Self {
        self.options.assume_yes = yes;
        self
    }

    /// Also serves a read-only tool's result as an MCP resource. Each `{name}` in the address is an argument.
    pub fn tool_as_resource(mut self, uri: impl Into<String>, tool: impl Into<String>) -> Self {
        self.description.selection.resources.push(ResourceTool { uri: uri.into(), tool: tool.into() });
        self
    }

    /// Also serves a read-only tool's result as an MCP prompt of the same name and arguments.
    pub fn tool_as_prompt(mut self, tool: impl Into<String>) -> Self {
        self.description.selection.prompts.push(tool.into());
        self
    }

    /// The key, of at least 32 bytes, that seals questions and their answers. Replicas must share one.
    /// Without it the process makes up its own.
    pub fn sealing_key(mut self, key: impl Into<String>) -> Self {
        self.description.sealing_key = Some(key.into());
        self
    }

    /// Its name for people.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.description.title = Some(title.into());
        self
    }

    /// The address of its website.
    pub fn website(mut self, url: impl Into<String>) -> Self {
        self.description.website = Some(url.into());
        self
    }

    /// Adds an icon, by its `https:` or `data:` address.
    pub fn icon(mut self, url: impl Into<String>) -> Self {
        self.description.icons.push(url.into());
        self
    }

    /// Says whom each HTTP request is from. `None` gets a 401, and an error a 500.
    ///
    /// What a client is listed, its sealed answers, its subscriptions and its session are bound to that identity.
    /// With `oauth` too, it is asked only about verified tokens, whose `Identity` is among the request's extensions.
    ///
    /// ```
    /// use helve::Identity;
    ///
    /// # async fn user_with_key(_: &[u8]) -> Option<String> { None }
    /// let server = helve_mcp::Server::builder("memory", "1.2.0").authenticate(|parts: http::request::Parts| async move {
    ///     let user = user_with_key(parts.headers.get("x-api-key")?.as_bytes()).await?;
    ///     Some(Identity::new(user).with_scopes(["memory:read"]))
    /// });
    /// ```
    #[cfg(feature = "http")]
    pub fn authenticate<F>(mut self, identify: impl Fn(http::request::Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output: crate::Authenticated> + Send + 'static,
    {
        self.description.access.authenticate(identify);
        self
    }

    /// Makes it an OAuth resource server. Each HTTP request needs a JWT that this issuer signed for this audience, which
    /// is the address at which clients reach the endpoint.
    ///
    /// A token's `sub` is the participant, and its `scope` the scopes. Tools can read its [`Claims`](crate::Claims).
    #[cfg(feature = "jwt")]
    pub fn oauth(mut self, issuer: impl Into<String>, audience: impl Into<String>) -> Self {
        self.description.access.oauth(issuer.into(), audience.into());
        self
    }

    /// Accepts this name in the `Host` header, beside the loopback names.
    #[cfg(feature = "http")]
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.description.access.hosts.push(host.into());
        self
    }

    /// Lets pages of this origin call it from a browser, such as `https://app.example:443`.
    #[cfg(feature = "http")]
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.description.access.origins.push(origin.into());
        self
    }

    /// Reads the settings and creates the extensions. One that fails is inactive, and the rest are served.
    pub async fn build(self) -> Result<Server, Error> {
        let agent = ServedAgent::new(Arc::new(self.linking.finish()?), self.options, self.approver).await?;
        Server::owning(agent, self.description).await
    }

    /// Builds the server, and serves stdin and stdout until the client closes them.
    ///
    /// It [takes both streams](Streams::claim_stdio) before any extension runs. Signals are left to the program.
    pub async fn stdio(self) -> Result<(), Error> {
        let streams = Streams::claim_stdio().map_err(|error| ErrorKind::Failed.caused_by(error))?;
        self.build().await?.serve(streams, std::future::pending()).await
    }
}
