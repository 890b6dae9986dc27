//! A call that a host makes outside any session.

use std::sync::Arc;

use helve::catalog::Catalog;
use helve::{BoxFuture, Identity, Output, ToolDefinition};

use super::approver::{Approver, UserInterface};
use super::arguments::Arguments;
use super::caller::Caller;
use super::context::CallContext;
use super::state::{CallOptions, CallState, Listener, Placement};
use super::steps;
use crate::event::Event;

/// A call outside any session. Await it for its one result; dropping the future cancels it.
#[must_use = "a call is made when it is awaited"]
pub struct CallBuilder<'a> {
    caller: Arc<Caller>,
    tool: &'a str,
    args: Arguments<'a>,
    listener: Option<Listener>,
    among: Option<Arc<Catalog<ToolDefinition>>>,
    placement: Placement,
}

impl<'a> CallBuilder<'a> {
    #[doc(hidden)]
    #[inline]
    pub fn __new(caller: Arc<Caller>, tool: &'a str, args: Arguments<'a>) -> Self {
        Self { caller, tool, args, listener: None, among: None, placement: Placement::InPlace }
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

    /// Both [`approver`](Self::approver) and [`ui`](Self::ui), for a face that is both.
    #[doc(hidden)]
    pub fn __asking(self, face: Arc<impl Approver + UserInterface>) -> Self {
        self.by(|caller| caller.with_approver(Some(face.clone())).with_ui(Some(face)))
    }

    /// Receives its [`Event::Progress`] and [`Event::Partial`].
    pub fn on_event(mut self, receive: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(move |event| receive(event.into_inner())));
        self
    }

    /// Runs an `async` tool on other threads, so that it times out even if it blocks its thread.
    /// Otherwise it runs within the awaiting task, which is quicker.
    pub fn isolated(mut self) -> Self {
        self.placement = Placement::Apart;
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
        let Self { caller, tool, args, listener, among, placement } = self;
        let options = CallOptions { listener, placement, ..CallOptions::default() };
        let context = match among {
            Some(offered) => CallContext::direct(caller).among(offered),
            None => CallContext::direct(caller),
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
