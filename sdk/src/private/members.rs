//! Which types the members other than tools can take and return.

use std::any::{Any, TypeId};
use std::fmt::Display;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::invocation::decode_fields;
use super::{Constructor, FieldError, Outcome, Payload, SettingsSpec, SettingsType, Shared, schema_of};
use crate::catalog::Item;
use crate::context::typed;
use crate::events::Event;
use crate::{Args, Context, Editor, Error, Handle, Result, Session};

pub fn unbox<T: Any>(payload: Payload) -> T {
    *payload.downcast().unwrap_or_else(|_| unreachable!("a descriptor names the type that it takes"))
}

pub fn boxed<T: Any + Send>(value: T) -> Result<Payload> {
    Ok(Box::new(value))
}

pub fn this<T: Any>(instance: &Shared) -> &T {
    instance.downcast_ref().unwrap_or_else(|| unreachable!("members are bound to their own extension"))
}

pub fn share<T: Any + Send + Sync>(instance: T) -> Shared {
    Arc::new(instance)
}

#[inline]
pub fn command_output(outcome: Outcome) -> Result<Payload> {
    boxed(outcome.map_err(|bad| bad.0)?)
}

/// [`Extension`](crate::Extension) without its bounds, which each `impl` block would report again.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not declared as an extension",
    label = "its members are added here",
    note = "put `#[extension]` on the definition of `{Self}` too"
)]
pub trait HasMembers: Any {
    const ID: TypeId = TypeId::of::<Self>();
}

#[diagnostic::on_unimplemented(
    message = "the extension `{Self}` has no `#[create]` function",
    label = "this has fields, so something must build it",
    note = "add `#[create] fn new(cx: Context) -> Result<Self>` to an `#[extension] impl {Self}` block"
)]
pub trait Create {
    const CREATE: Option<Constructor>;
}

#[diagnostic::on_unimplemented(
    message = "this function must return `{Wanted}`, not `{Self}`",
    label = "return `{Wanted}`, or a `Result` of it with an error that implements `Display`"
)]
pub trait MemberResult<Wanted> {
    fn settle(self) -> Result<Wanted>;
}

#[diagnostic::do_not_recommend]
impl<T> MemberResult<T> for T {
    fn settle(self) -> Result<T> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T, E: Display> MemberResult<T> for Result<T, E> {
    fn settle(self) -> Result<T> {
        self.map_err(Error::msg)
    }
}

#[diagnostic::on_unimplemented(
    message = "a prompt can't be `{Self}`",
    label = "return `String`, `&str` or an `Option` of one"
)]
pub trait PromptText {
    fn text(self) -> Option<String>;
}

macro_rules! prompt_text {
    ($($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl PromptText for $type {
            #[inline]
            fn text(self) -> Option<String> {
                Some(self.into())
            }
        }
    )*};
}

prompt_text!(String, &str, &String, std::borrow::Cow<'_, str>);

#[diagnostic::do_not_recommend]
impl<T: PromptText> PromptText for Option<T> {
    fn text(self) -> Option<String> {
        self?.text()
    }
}

/// What the runtime passes to a `#[create]` or `#[connect]`.
pub struct ContextInput {
    pub config: Shared,
    pub secrets: Shared,
    pub handle: Handle,
}

#[diagnostic::on_unimplemented(
    message = "this function can't take `{Self}`",
    label = "take `Context`, `Context<Config>` or `Context<Config, Secrets>`",
    note = "the two types need `#[derive(serde::Deserialize, schemars::JsonSchema)]`"
)]
pub trait ContextParameter {
    const SETTINGS: SettingsSpec;

    fn take(input: Payload) -> Self;
}

#[diagnostic::do_not_recommend]
impl<C, S> ContextParameter for Context<C, S>
where
    C: DeserializeOwned + JsonSchema + Send + Sync + 'static,
    S: DeserializeOwned + JsonSchema + Send + Sync + 'static,
{
    const SETTINGS: SettingsSpec = SettingsSpec {
        config: SettingsType { schema: schema_of::<C>, decode: decode_settings::<C>, given: None },
        secrets: SettingsType { schema: schema_of::<S>, decode: decode_settings::<S>, given: None },
    };

    fn take(input: Payload) -> Self {
        let ContextInput { config, secrets, handle } = unbox(input);
        Self { config: typed(config), secrets: typed(secrets), handle }
    }
}

fn decode_settings<T: DeserializeOwned + Send + Sync + 'static>(fields: &Args) -> Result<Shared, FieldError> {
    if TypeId::of::<T>() == TypeId::of::<()>() {
        return Ok(Arc::new(()));
    }
    decode_fields::<T>(fields).map(share)
}

#[diagnostic::on_unimplemented(
    message = "a hook can't take `{Self}`",
    label = "take a reference to an event, such as `&mut BeforeTool`",
    note = "the events are in `helve::events`"
)]
pub trait HookParameter<'a> {
    const ID: TypeId;

    fn take(event: &'a mut (dyn Any + Send)) -> Self;
}

#[diagnostic::on_unimplemented(
    message = "`tool = …` doesn't apply to `{Self}`",
    note = "remove it, or take `&mut BeforeTool`, `&mut AfterTool` or `&ToolProgress`"
)]
pub trait ToolEvent {
    const APPLIES: () = ();
}

macro_rules! hook_parameter {
    ($($($mutable:ident)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, E: Event> HookParameter<'a> for &'a $($mutable)? E {
            const ID: TypeId = TypeId::of::<E>();

            fn take(event: &'a mut (dyn Any + Send)) -> Self {
                event.downcast_mut::<E>().unwrap_or_else(|| unreachable!("hooks are chosen by their event"))
            }
        }

        #[diagnostic::do_not_recommend]
        impl ToolEvent for &$($mutable)? crate::events::BeforeTool {}
        #[diagnostic::do_not_recommend]
        impl ToolEvent for &$($mutable)? crate::events::AfterTool {}
        #[diagnostic::do_not_recommend]
        impl ToolEvent for &$($mutable)? crate::events::ToolProgress {}
    )*};
}

hook_parameter!(; mut;);

#[diagnostic::on_unimplemented(
    message = "a transform can't take `{Self}`",
    label = "take `&mut Editor<ToolDefinition>`, or the editor of another item in `helve::catalog`"
)]
pub trait TransformParameter<'a> {
    const ID: TypeId;

    fn take(editor: &'a mut dyn Any) -> Self;
}

#[diagnostic::do_not_recommend]
impl<'a, T: Item> TransformParameter<'a> for &'a mut Editor<T> {
    const ID: TypeId = TypeId::of::<T>();

    fn take(editor: &'a mut dyn Any) -> Self {
        editor.downcast_mut().unwrap_or_else(|| unreachable!("transforms are chosen by their item"))
    }
}

pub struct CommandInput {
    pub text: String,
    pub session: Session,
}

#[diagnostic::on_unimplemented(
    message = "a command can't take `{Self}`",
    label = "take the text after the command as `&str`, the session as `&Session`, or both"
)]
pub trait CommandParameter<'a> {
    fn take(input: &'a CommandInput) -> Self;
}

macro_rules! command_parameter {
    ($($type:ty = |$input:ident| $value:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a> CommandParameter<'a> for $type {
            #[inline]
            fn take($input: &'a CommandInput) -> Self {
                $value
            }
        }
    )*};
}

command_parameter! {
    &'a str = |input| &input.text;
    String = |input| input.text.clone();
    &'a Session = |input| &input.session;
    Session = |input| input.session.clone();
}
