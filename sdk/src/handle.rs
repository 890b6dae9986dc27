use std::any::TypeId;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::__private::{Addition, DeliverySpec, ExtensionHost, Transform};
use crate::catalog::{Catalog, Item, Plugin, PluginReport};
use crate::{BoxFuture, Editor, Output, Result, Timing};

/// An extension's way to its agent. Whatever is added through it goes when the extension unloads.
///
/// [`Context::handle`](crate::Context::handle) gives it. Keep it for what happens outside any call: work in the background,
/// messages to the agent, and catalogs that change.
///
/// ```
/// # async fn next_alert() -> Option<String> { None }
/// fn watch(handle: &helve::Handle) {
///     let agent = handle.clone();
///     handle.spawn(async move {
///         while let Some(alert) = next_alert().await {
///             if let Err(error) = agent.deliver(alert).await {
///                 eprintln!("an alert was not answered: {error}");
///             }
///         }
///     });
/// }
/// ```
#[derive(Clone)]
pub struct Handle(pub(crate) Arc<dyn ExtensionHost>);

opaque_debug!(Handle);

impl Handle {
    /// The agent's working folder.
    #[inline]
    pub fn working_dir(&self) -> &Path {
        self.0.working_dir()
    }

    /// Whether `capabilities.json` pairs this extension with a session to deliver to.
    #[inline]
    pub fn has_channel(&self) -> bool {
        self.0.has_channel()
    }

    /// Sends the agent a message, marked as this extension's. Awaiting it gives what the agent first says, or no
    /// text if another replica has the session.
    ///
    /// ```
    /// # async fn wake(handle: helve::Handle) -> helve::Result<()> {
    /// let reply = handle.deliver("The build has finished.").await?;
    /// # Ok(()) }
    /// ```
    pub fn deliver(&self, text: impl Into<String>) -> Delivery {
        Delivery(self.clone(), DeliverySpec { text: text.into(), reply_to: None, timing: Timing::default() })
    }

    /// Runs a task in the background until the extension unloads.
    ///
    /// Of the long-running processes that share the agent's folder or database, one at a time runs it. It never
    /// runs for a listing, a single call or a single run.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(Box::pin(task));
    }

    /// Adds an item to its catalog, above any other of the same id.
    pub fn register<T: Item>(&self, item: T) -> Result<Registration> {
        item.check()?;
        Ok(self.add(Addition::Item(Arc::new(item))))
    }

    /// Adds a transform. See [`transform`](crate::transform).
    pub fn transform<T: Item>(
        &self,
        edit: impl Fn(&mut Editor<T>) -> Result<()> + Send + Sync + 'static,
    ) -> Registration {
        self.add(Addition::Transform(Transform::new(edit)))
    }

    #[inline]
    fn add(&self, addition: Addition) -> Registration {
        Registration(self.clone(), self.0.add(addition))
    }

    /// Replays all transforms, for when something that one of them reads has changed.
    #[inline]
    pub fn reload(&self) {
        self.0.reload();
    }

    /// Tells the MCP clients that subscribe to this address that what is there has changed.
    ///
    /// It reaches the clients of this process, and of those only the ones who can read the address, or could before.
    #[inline]
    pub fn resource_changed(&self, uri: impl AsRef<str>) {
        self.0.resource_changed(uri.as_ref());
    }

    /// A catalog as it is now.
    pub fn catalog<T: Item>(&self) -> Arc<Catalog<T>> {
        self.0.catalog(TypeId::of::<T>()).and_then(|found| found.downcast().ok()).unwrap_or_default()
    }

    /// Makes an account the active one of its provider.
    #[inline]
    pub fn use_account(&self, provider: &str, account: &str) -> Result<()> {
        self.0.use_account(provider, account)
    }

    /// Loads a plugin's skills and servers, in place of any that this extension loaded from it before.
    #[inline]
    pub fn load_plugin(&self, plugin: Plugin) -> Result<PluginReport> {
        self.0.load_plugin(plugin)
    }

    /// Takes away all that a plugin added when this instance [loaded](Self::load_plugin) it, and stops its servers.
    ///
    /// The name is that of its [report](PluginReport::name). It says whether there was anything to take away.
    pub fn dispose_plugin(&self, name: &str) -> bool {
        self.0.dispose_plugin(name)
    }

    /// Calls a tool of an MCP server by its own name, through the pipeline.
    ///
    /// From a tool, a hook or a command, the call is made as their caller, with that caller's rights. From anywhere
    /// else, a task that a tool has spawned included, it is the owner's: hand such a task the [`Call`](crate::Call),
    /// and use [`call_tool`](crate::Call::call_tool).
    pub async fn call(&self, server: &str, tool: &str, args: Value) -> Output {
        self.0.call_server(server, tool, args).await
    }
}

/// Something added through a [`Handle`]. Dropping this changes nothing.
#[derive(Debug)]
pub struct Registration(Handle, u64);

impl Registration {
    /// Takes it out again. An item that it covered comes back.
    #[inline]
    pub fn dispose(self) {
        self.0.0.dispose(self.1);
    }
}

/// A message on its way to the agent. Await it to send it.
///
/// It goes to the session named by [`reply_to`](Self::reply_to), else to the extension's channel, else
/// to the default session. The reply is empty where waiting for it could deadlock or never end: from
/// inside a tool or hook to a busy session, and with [`Timing::NextTurn`]. After any error but
/// [`Unanswered`], the message is not in the session and can be sent again. From inside a tool or hook,
/// while another delivery is opening or closing a session, it is queued, and a failure to open its own is only logged.
///
/// ```
/// # async fn remind(handle: helve::Handle) -> helve::Result<()> {
/// let reply = handle.deliver("The build has finished.").reply_to("release").timing(helve::Timing::Steer).await?;
/// # Ok(()) }
/// ```
#[must_use = "a delivery is sent when it is awaited"]
pub struct Delivery(Handle, DeliverySpec);

opaque_debug!(Delivery);

impl Delivery {
    /// Sends it to the session with this id.
    pub fn reply_to(mut self, session: impl Into<String>) -> Self {
        self.1.reply_to = Some(session.into());
        self
    }

    /// Says when it reaches the model.
    #[inline]
    pub fn timing(mut self, timing: Timing) -> Self {
        self.1.timing = timing;
        self
    }
}

impl IntoFuture for Delivery {
    type Output = Result<String>;
    type IntoFuture = BoxFuture<'static, Result<String>>;

    #[inline]
    fn into_future(self) -> Self::IntoFuture {
        self.0.0.deliver(self.1)
    }
}

/// The error of a [`Delivery`] that entered its session, whose run then failed. Sending it again would
/// repeat it. Look for it with [`Error::downcast_ref`](crate::Error::downcast_ref).
#[derive(Clone, Debug)]
pub struct Unanswered(String);

impl Unanswered {
    #[doc(hidden)]
    #[inline]
    pub fn __new(reason: String) -> Self {
        Self(reason)
    }

    #[doc(hidden)]
    pub fn __reason(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Unanswered {
    #[inline]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the message was delivered, but the run failed: {}", self.0)
    }
}

impl std::error::Error for Unanswered {}
