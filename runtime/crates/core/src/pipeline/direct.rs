//! A call that a host makes outside any session.

use std::sync::Arc;
use std::time::Duration;

use helve::catalog::{Catalog, Resource};
use helve::{BoxFuture, Identity, Output, ToolDefinition};

use super::approver::{Approver, UserInterface};
use super::arguments::Arguments;
use super::caller::Caller;
use super::context::CallContext;
use super::reading::{Reading, unknown_address};
use super::state::{CallOptions, CallState, Placement};
use super::steps;
use crate::event::Event;

/// A call outside any session. Await it for its one result; dropping the future cancels it.
///
/// `Agent::call` gives one. It is the owner's, unless it is given an identity.
///
/// ```
/// # async fn example(call: helve_core::pipeline::CallBuilder<'_>) {
/// let user = helve::Identity::new("user-17").with_scopes(["orders:read"]);
/// let output = call.identity(user).timeout(std::time::Duration::from_secs(5)).await;
/// println!("{}", output.to_text());
/// # }
/// ```
#[must_use = "a call is made when it is awaited"]
pub struct CallBuilder<'a> {
    caller: Arc<Caller>,
    target: Target<'a>,
    options: CallOptions,
    among: Option<Arc<Catalog<ToolDefinition>>>,
}

enum Target<'a> {
    Tool(&'a str, Arguments<'a>),
    Address(&'a str),
    Found(Box<Reading>),
}

impl<'a> CallBuilder<'a> {
    #[doc(hidden)]
    #[inline]
    pub fn __new(caller: Arc<Caller>, tool: &'a str, args: Arguments<'a>) -> Self {
        Self::of(caller, Target::Tool(tool, args))
    }

    #[doc(hidden)]
    pub fn __of_address(caller: Arc<Caller>, address: &'a str) -> Self {
        Self::of(caller, Target::Address(address))
    }

    #[doc(hidden)]
    pub fn __of_reading(caller: Arc<Caller>, reading: Reading) -> Self {
        Self::of(caller, Target::Found(Box::new(reading)))
    }

    #[inline]
    fn of(caller: Arc<Caller>, target: Target<'a>) -> Self {
        Self {
            caller,
            target,
            options: CallOptions { placement: Placement::InPlace, ..CallOptions::default() },
            among: None,
        }
    }

    fn by(self, edit: impl FnOnce(Caller) -> Caller) -> Self {
        Self { caller: Arc::new(edit(Arc::unwrap_or_clone(self.caller))), ..self }
    }

    /// Makes it on this end user's behalf, rather than the owner's. They have no scopes and no data.
    pub fn participant(self, participant: impl Into<String>) -> Self {
        self.by(|caller| caller.named(&participant.into()))
    }

    /// Makes it on behalf of this identity, with its scopes and data.
    pub fn identity(self, identity: Identity) -> Self {
        self.by(|caller| caller.identified(identity))
    }

    /// Who is asked if it needs approval.
    pub fn approver(self, approver: impl Approver) -> Self {
        self.by(|caller| caller.with_approver(Some(Arc::new(approver))))
    }

    /// Where the tool's questions go.
    pub fn ui(self, ui: impl UserInterface) -> Self {
        self.by(|caller| caller.with_ui(Some(Arc::new(ui))))
    }

    /// Its time limit, in the place of the tool's own and the agent's.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.options.timeout = Some(limit);
        self
    }

    /// Receives its [`Event::Progress`] and [`Event::Partial`].
    pub fn on_event(mut self, receive: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.options.listener = Some(Arc::new(move |event| receive(event.into_inner())));
        self
    }

    /// Runs an `async` tool on other threads, so that it times out even if it blocks its thread.
    /// Otherwise it runs within the awaiting task, which is quicker.
    pub fn isolated(mut self) -> Self {
        self.options.placement = Placement::Apart;
        self
    }

    /// Only these tools exist for it.
    #[doc(hidden)]
    pub fn __among(mut self, tools: Arc<Catalog<ToolDefinition>>) -> Self {
        self.among = Some(tools);
        self
    }
}

impl<'a> IntoFuture for CallBuilder<'a> {
    type Output = Output;
    type IntoFuture = BoxFuture<'a, Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { caller, target, options, among } = self;
        let context = match among {
            Some(offered) => CallContext::direct(caller).among(offered),
            None => CallContext::direct(caller),
        };
        let (tool, args) = match target {
            Target::Tool(tool, args) => (tool, args),
            Target::Address(address) => return Box::pin(read_address(context, options, address)),
            Target::Found(reading) => return Box::pin(reading.run(context, options)),
        };
        if !context.has_fixed_tools() && context.view().needs_servers(tool) {
            return Box::pin(async move {
                context.agent().connect_servers_for(tool).await;
                steps::call(CallState::new(context.refreshed(), options), tool, args).await.into_inner()
            });
        }
        let state = CallState::new(context, options);
        Box::pin(async move { steps::call(state, tool, args).await.into_inner() })
    }
}

async fn read_address(mut context: CallContext, options: CallOptions, address: &str) -> Output {
    let mut reading = Reading::of_address(&context.view().resources, address);
    if reading.is_none() {
        context.agent().connect_servers().await;
        context = context.refreshed();
        reading = Reading::of_address(&context.view().resources, address);
    }
    match reading {
        Some(reading) => reading.run(context, options).await,
        None => {
            let resources = &context.view().resources;
            let visible = resources.list().filter(|resource| context.missing_scope(resource.__reader()).is_none());
            unknown_address(address, visible.map(Resource::uri))
        }
    }
}
