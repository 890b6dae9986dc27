//! Which types a resource and a template can return.

use std::borrow::Cow;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

use serde_json::Value;

use super::{Direct, Failed, Finish, FirstWay, IsFallible, Outcome};
use crate::model::{Message, Part, Role};
use crate::{BoxFuture, Content, Failure, Output};

/// What a resource gives as it is. Anything else is written as JSON.
#[diagnostic::on_unimplemented(
    message = "a resource can't be `{Self}`",
    note = "give text, a `Vec<u8>`, a `serde_json::Value` or an `Output`, or an `Option` of one"
)]
pub trait ResourceValue {
    fn into_contents(self) -> Output;
}

#[diagnostic::on_unimplemented(
    message = "a template can't give `{Self}`",
    note = "give text, a `helve::model::Message` or a `Vec` of them, or an `Output`"
)]
pub trait TemplateValue {
    fn into_messages(self) -> Output;
}

macro_rules! values {
    ($trait:ident::$method:ident { $($type:ty = $convert:expr;)* }) => {
        $(
            #[diagnostic::do_not_recommend]
            impl $trait for $type {
                #[inline]
                fn $method(self) -> Output {
                    $convert(self)
                }
            }
        )*

        #[diagnostic::do_not_recommend]
        impl<T: $trait, E: Display> $trait for Result<T, E> {
            fn $method(self) -> Output {
                self.map_or_else(Output::error, T::$method)
            }
        }
    };
}

values!(ResourceValue::into_contents {
    String = Output::text;
    &str = Output::text;
    &String = Output::text;
    Cow<'_, str> = Output::text;
    Vec<u8> = bytes;
    &[u8] = bytes;
    Value = |value| Output::json(&value);
    Output = std::convert::identity;
});

values!(TemplateValue::into_messages {
    String = Output::text;
    &str = Output::text;
    &String = Output::text;
    Cow<'_, str> = Output::text;
    Message = |message| conversation(&[message]);
    Vec<Message> = |messages: Vec<Message>| conversation(&messages);
    Output = std::convert::identity;
});

#[diagnostic::do_not_recommend]
impl<T: ResourceValue> ResourceValue for Option<T> {
    fn into_contents(self) -> Output {
        self.map_or_else(not_found, T::into_contents)
    }
}

/// Whoever reads it fills in the address and the type.
fn bytes(data: impl Into<Vec<u8>>) -> Output {
    Output::new().with_blob("", "", data)
}

fn not_found() -> Output {
    Output::error("there is nothing at this address").with_failure(Failure::NotFound)
}

/// Messages pass the pipeline as an output, so that hooks and redaction apply. Media become links with `data:` addresses.
fn conversation(messages: &[Message]) -> Output {
    let mut output = Output::new();
    let mut roles = Vec::new();
    for message in messages {
        for part in message.parts() {
            output = match part {
                Part::Text(text) => output.with_text(text),
                Part::Image { mime, base64 } => output.with_link(format!("data:{mime};base64,{base64}"), "picture"),
                Part::Document { name, base64 } => {
                    output.with_link(format!("data:application/pdf;base64,{base64}"), name)
                }
                _ => return Output::error("a template's messages can have only text, pictures and documents"),
            };
            roles.push(message.role());
        }
    }
    with_roles(output, &roles)
}

/// Says who speaks each piece of a template's output.
pub fn with_roles(output: Output, roles: &[Role]) -> Output {
    let by_assistant: Vec<bool> = roles.iter().map(|role| *role == Role::Assistant).collect();
    output.with_details(serde_json::json!({ "by_assistant": by_assistant }))
}

/// Each piece of a template's output, with who speaks it.
pub fn spoken(output: &Output) -> impl Iterator<Item = (Role, &Content)> {
    output.content().iter().enumerate().map(|(place, piece)| {
        let is_assistants = output.details().is_some_and(|details| details["by_assistant"][place] == true);
        (if is_assistants { Role::Assistant } else { Role::User }, piece)
    })
}

/// The type and the Base64 text in a `data:` address.
pub fn inline_media(uri: &str) -> Option<(&str, &str)> {
    uri.strip_prefix("data:")?.split_once(";base64,")
}

#[diagnostic::on_unimplemented(
    message = "a resource can't return `{Self}`",
    label = "this can't be read at an address",
    note = "return text, a `Vec<u8>`, an `Output`, or a type that derives `serde::Serialize`",
    note = "or an `Option` of one, where `None` is \"not found\", or a `Result` with an error that implements `Display`"
)]
pub trait ResourceResult<Shape> {
    fn finish(self, shape: Shape) -> Outcome;
}

#[diagnostic::do_not_recommend]
impl<T, Shape: Finish<T>> ResourceResult<Shape> for T {
    fn finish(self, _: Shape) -> Outcome {
        let output = <Shape as Finish<T>>::finish(self);
        // That is how the `None` of any other type is written.
        Ok(if output.value().is_some_and(Value::is_null) { not_found() } else { output })
    }
}

#[diagnostic::on_unimplemented(
    message = "a template can't return `{Self}`",
    label = "this can't be sent as a message",
    note = "return text, a `helve::model::Message` or a `Vec` of them, or an `Output`",
    note = "or a `Result` of one of those, with an error that implements `Display`"
)]
pub trait TemplateResult<Shape> {
    fn finish(self, shape: Shape) -> Outcome;
}

#[diagnostic::do_not_recommend]
impl<T, Shape: Finish<T>> TemplateResult<Shape> for T {
    fn finish(self, _: Shape) -> Outcome {
        Ok(<Shape as Finish<T>>::finish(self))
    }
}

pub struct AsContents;
pub struct AsMessages;

impl<T: ResourceValue> Finish<T> for AsContents {
    fn finish(value: T) -> Output {
        value.into_contents()
    }
}

impl<T: TemplateValue> Finish<T> for AsMessages {
    fn finish(value: T) -> Output {
        value.into_messages()
    }
}

impl FirstWay for AsContents {
    type Way = Failed<Direct>;
}

impl FirstWay for AsMessages {
    type Way = Failed<Direct>;
}

/// Tried before the shapes of a tool's result, as a `Vec<u8>` is `Serialize` too.
pub struct IsContents<T>(IsFallible<T>);

impl<T: ResourceValue> IsContents<T> {
    pub fn helve_shape(&self) -> AsContents {
        AsContents
    }
}

impl<T> Deref for IsContents<T> {
    type Target = IsFallible<T>;

    fn deref(&self) -> &IsFallible<T> {
        &self.0
    }
}

impl AsMessages {
    pub fn helve_shape(self) -> Self {
        self
    }
}

pub fn probe_resource<T>(_: &T) -> IsContents<T> {
    IsContents(IsFallible(PhantomData))
}

pub fn probe_resource_future<T>(_: &BoxFuture<'_, T>) -> IsContents<T> {
    IsContents(IsFallible(PhantomData))
}

pub fn probe_template<T>(_: &T) -> AsMessages {
    AsMessages
}
