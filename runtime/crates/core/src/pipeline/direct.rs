use std::sync::Arc;

use helve::catalog::Catalog;
use helve::{BoxFuture, Output, ToolDefinition};

use super::{Approver, Arguments, CallState, Caller, Listener, Scope, UserInterface};
use crate::agent::View;
use crate::event::Event;

/// A call outside any session. Await it for its one result; dropping the future cancels it.
#[must_use = "a call is made when it is awaited"]
pub struct CallBuilder<'a> {
    caller: Arc<Caller>,
    tool: &'a str,
    args: Arguments<'a>,
    listener: Option<Listener>,
    among: Option<Arc<Catalog<ToolDefinition>>>,
    inline: bool,
}

impl<'a> CallBuilder<'a> {
    #[doc(hidden)]
    pub fn __new(caller: Arc<Caller>, tool: &'a str, args: Arguments<'a>) -> Self {
        Self { caller, tool, args, listener: None, among: None, inline: true }
    }

    /// Makes it on this end user's behalf, rather than the owner's.
    pub fn participant(mut self, participant: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.caller).participant = participant.into().into();
        self
    }

    /// Who is asked if it needs approval.
    pub fn approver(mut self, approver: impl Approver) -> Self {
        Arc::make_mut(&mut self.caller).approver = Some(Arc::new(approver));
        self
    }

    /// Where the tool's questions go.
    pub fn ui(mut self, ui: impl UserInterface) -> Self {
        Arc::make_mut(&mut self.caller).ui = Some(Arc::new(ui));
        self
    }

    /// Receives its [`Event::Progress`] and [`Event::Partial`].
    pub fn on_event(mut self, receive: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(receive));
        self
    }

    /// Runs an `async` tool on a task of its own, so that it times out even if it blocks its thread.
    /// Otherwise it runs within the awaiting task, which is quicker.
    pub fn isolated(mut self) -> Self {
        self.inline = false;
        self
    }

    /// Only these tools exist for it.
    #[doc(hidden)]
    pub fn __among(mut self, tools: Arc<Catalog<ToolDefinition>>) -> Self {
        self.among = Some(tools);
        self
    }

    fn start(self, view: Arc<View>) -> impl Future<Output = Output> + Send + 'a {
        let scope = Scope { caller: self.caller, tools: self.among.unwrap_or_else(|| view.tools.clone()), view };
        super::call(CallState::new(scope, None, self.listener, None, self.inline), self.tool, self.args)
    }
}

impl<'a> IntoFuture for CallBuilder<'a> {
    type Output = Output;
    type IntoFuture = BoxFuture<'a, Output>;

    fn into_future(self) -> Self::IntoFuture {
        let view = self.caller.agent.view();
        if self.among.is_none() && view.needs_servers(self.tool) {
            return Box::pin(async move {
                self.caller.agent.connect_servers_for(self.tool).await;
                let view = self.caller.agent.view();
                self.start(view).await
            });
        }
        Box::pin(self.start(view))
    }
}
