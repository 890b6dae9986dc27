//! What a [`hook`](crate::hook) can take. Hooks run in load order, each seeing the edits before it.
//!
//! A hook that fails, panics or runs out of time loses its edits. For [`BeforeTool`] the call is then
//! refused, for [`AfterTool`] its result is withheld, and otherwise the failure is logged.
//! A `#[hook(guard)]` that fails stops whatever its event is part of.

use std::sync::Arc;

use serde_json::Value;

use crate::__private::ActorHost;
use crate::model::{Message, Request, Usage};
use crate::{Args, Call, Mode, Output, Progress, Session};

/// One of the types in this module.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an event", note = "see `helve::events`")]
pub trait Event: Clone + Send + 'static + crate::__private::Sealed {
    /// The tool that the event concerns, if it concerns one.
    #[doc(hidden)]
    fn tool_name(&self) -> Option<&str> {
        None
    }

    /// The call or session on whose behalf its hooks run.
    #[doc(hidden)]
    fn actor(&self) -> Arc<dyn ActorHost>;
}

macro_rules! event {
    ($(#[$doc:meta])+ $name:ident in $actor:ident $(of $tool:ident)? { $($given:ident: $given_type:ty),* } $({ $($own:ident: $own_type:ty),* })?) => {
        $(#[$doc])+
        #[derive(Clone, Debug)]
        pub struct $name {
            $($given: $given_type,)*
            $($($own: $own_type,)*)?
        }

        impl $name {
            #[doc(hidden)]
            #[inline]
            pub fn __new($($given: $given_type),*) -> Self {
                Self { $($given,)* $($($own: Default::default(),)*)? }
            }
        }

        impl crate::__private::Sealed for $name {}

        identified!($name, |event| event.$actor.0.identity());

        impl Event for $name {
            #[inline]
            fn actor(&self) -> Arc<dyn ActorHost> {
                self.$actor.0.clone()
            }

            $(#[inline]
            fn tool_name(&self) -> Option<&str> {
                Some(&self.$tool)
            })?
        }
    };
}

macro_rules! in_session {
    ($($name:ident),*) => {
        $(impl $name {
            properties! {
                /// The session in which this happens.
                value session: Session;
            }
        })*
    };
}

in_session!(
    Input,
    BeforeRun,
    BeforeModel,
    BeforeCompact,
    BeforeFork,
    SessionStart,
    SessionEnd,
    RunStart,
    RunEnd,
    TurnStart,
    TurnEnd,
    MessageUpdate,
    ToolProgress,
    ModelChange,
    ModeChange
);

event! {
    /// The person has sent a message.
    Input in session { session: Session, text: String } { handled: Option<String> }
}

impl Input {
    properties! {
        /// The message.
        text text;
        /// The reply, if a hook has handled the message.
        maybe_text handled;
    }

    /// Rewrites the message.
    pub fn set_text(&mut self, text: impl Into<String>) {
        self.text = text.into();
    }

    /// Answers in the model's place, so that no run starts.
    pub fn handle(&mut self, reply: impl Into<String>) {
        self.handled = Some(reply.into());
    }
}

event! {
    /// A run is about to start.
    BeforeRun in session { session: Session, system_prompt: String, skills: Vec<String> } { messages: Vec<String> }
}

impl BeforeRun {
    properties! {
        /// The system prompt, without the part about skills.
        text system_prompt;
        /// The names of the skills that the run will have.
        list skills: String;
        /// The messages that hooks have added.
        list messages: String;
    }

    /// The system prompt, to edit for this run.
    #[inline]
    pub fn system_prompt_mut(&mut self) -> &mut String {
        &mut self.system_prompt
    }

    /// The skills, to choose among for this run.
    #[inline]
    pub fn skills_mut(&mut self) -> &mut Vec<String> {
        &mut self.skills
    }

    /// Adds a message to the session, marked as not coming from the person.
    pub fn add_message(&mut self, text: impl Into<String>) {
        self.messages.push(text.into());
    }
}

event! {
    /// A request is about to go to the model. Edits apply to this request only.
    BeforeModel in session { session: Session, request: Request } { stopped: Option<String> }
}

impl BeforeModel {
    properties! {
        /// The request.
        value request: Request;
        /// Why the run ends here, if a hook has stopped it.
        maybe_text stopped;
    }

    /// Ends the run, and the request is not made. The session can go on with another run.
    ///
    /// ```
    /// # use helve::prelude::*;
    /// #[hook]
    /// fn short_conversations_only(event: &mut BeforeModel) {
    ///     if event.request().messages().len() > 200 {
    ///         event.stop("this conversation is over its quota");
    ///     }
    /// }
    /// ```
    pub fn stop(&mut self, reason: impl std::fmt::Display) {
        self.stopped = Some(reason.to_string());
    }

    /// Replaces the request by what the function makes of it.
    pub fn edit(&mut self, edit: impl FnOnce(Request) -> Request) {
        self.request = edit(std::mem::take(&mut self.request));
    }
}

event! {
    /// A tool is about to be called. Its arguments are coerced, and will be validated after the hooks.
    BeforeTool in call of tool { call: Call, session: Option<Session>, tool: String, args: Args }
    { blocked: Option<String>, requires_approval: bool }
}

impl BeforeTool {
    properties! {
        /// The session that makes the call, if one does.
        maybe session: Session;
        /// The tool's name.
        text tool;
        /// The arguments, with the defaults of those that were left out.
        value args: Args;
        /// Why the call is blocked, if it is.
        maybe_text blocked;
        /// Whether a hook has demanded approval.
        copy requires_approval: bool;
    }

    /// The end user on whose behalf it is made.
    #[inline]
    pub fn participant(&self) -> &str {
        self.call.participant()
    }

    /// The arguments, to edit. What is approved and run is the edited version.
    #[inline]
    pub fn args_mut(&mut self) -> &mut Args {
        &mut self.args
    }

    /// Refuses the call, with a reason that the model reads.
    pub fn block(&mut self, reason: impl Into<String>) {
        self.blocked = Some(reason.into());
    }

    /// Demands that a person approves this call, whatever they have granted before.
    #[inline]
    pub fn require_approval(&mut self) {
        self.requires_approval = true;
    }
}

event! {
    /// A tool has run.
    AfterTool in call of tool { call: Call, session: Option<Session>, tool: String, args: Args, output: Output }
}

impl AfterTool {
    properties! {
        /// The session that made the call, if one did.
        maybe session: Session;
        /// The tool's name.
        text tool;
        /// The arguments that it ran with.
        value args: Args;
        /// Its result.
        value output: Output;
    }

    /// The end user on whose behalf it was made.
    #[inline]
    pub fn participant(&self) -> &str {
        self.call.participant()
    }

    /// Replaces the result. Metadata stays.
    #[inline]
    pub fn set_output(&mut self, mut output: Output) {
        output.0.metadata = std::mem::take(&mut self.output.0.metadata);
        self.output = output;
    }

    /// Writes metadata under a [`Namespace`](crate::Namespace) that this extension has claimed.
    pub fn set_metadata(&mut self, namespace: &str, value: impl Into<Value>) {
        self.output.0.metadata.retain(|(name, _)| name != namespace);
        self.output.0.metadata.push((namespace.to_owned(), value.into()));
    }
}

macro_rules! cancellable {
    ($($(#[$doc:meta])+ $name:ident),*) => {$(
        event! {
            $(#[$doc])+
            $name in session { session: Session, messages: Vec<Message> } { is_cancelled: bool, summary: Option<String> }
        }

        impl $name {
            properties! {
                /// The messages concerned.
                list messages: Message;
                /// Whether a hook has cancelled it.
                copy is_cancelled: bool;
                /// The summary that a hook has supplied.
                maybe_text summary;
            }

            /// Keeps it from happening.
            #[inline]
            pub fn cancel(&mut self) {
                self.is_cancelled = true;
            }

            /// Supplies the text that takes the place of the messages.
            pub fn set_summary(&mut self, summary: impl Into<String>) {
                self.summary = Some(summary.into());
            }
        }
    )*};
}

cancellable! {
    /// Older messages are about to be replaced by a summary.
    BeforeCompact,
    /// The session is about to be copied into a new one.
    BeforeFork
}

macro_rules! observed {
    ($($(#[$doc:meta])+ $name:ident $(of $tool:ident)? { $($(#[$about:meta])+ $kind:ident $field:ident: $stored:ty $(as $shown:ty)?;)* })*) => {$(
        event! { $(#[$doc])+ $name in session $(of $tool)? { session: Session $(, $field: $stored)* } }

        impl $name {
            properties! { $($(#[$about])+ $kind $field $(: $shown)?;)* }
        }
    )*};
}

observed! {
    /// A session was started or resumed.
    SessionStart {}
    /// A session is being closed.
    SessionEnd {}
    /// A run has started.
    RunStart {}
    /// A run has ended.
    RunEnd {
        /// What the model last said.
        text reply: String;
        /// Why the run failed, if it did.
        maybe_text error: Option<String>;
    }
    /// The model is about to be asked.
    TurnStart {
        /// The turn's number in its run, from 1.
        copy turn: u32 as u32;
    }
    /// The model has replied and its calls are answered.
    TurnEnd {
        /// What the turn used.
        value usage: Usage as Usage;
    }
    /// More of the model's reply has arrived.
    MessageUpdate {
        /// The new text.
        text text: String;
    }
    /// A call has reported progress.
    ToolProgress of tool {
        /// The tool's name.
        text tool: String;
        /// How far it is.
        value progress: Progress as Progress;
    }
    /// The session has switched models.
    ModelChange {
        /// The new model, as `provider/model`.
        text model: String;
    }
    /// The session has switched modes.
    ModeChange {
        /// The new mode.
        copy mode: Mode as Mode;
    }
}

impl BeforeTool {
    #[doc(hidden)]
    pub fn __call(&self) -> &Call {
        &self.call
    }
}

impl AfterTool {
    #[doc(hidden)]
    pub fn __call(&self) -> &Call {
        &self.call
    }
}
