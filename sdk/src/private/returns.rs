//! Which types a tool can return. A `Result` is `Serialize` too, so it is told apart first, by the
//! order in which method calls follow `Deref`.

use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Constructor, JsonForm, Judging, Outcome, SchemaFn, Shared, SharedField, ToolFuture, schema_of};
use crate::{BoxFuture, Output};

#[diagnostic::on_unimplemented(
    message = "a tool can't return `{Self}`",
    note = "return text, `()`, an `Output`, or a type that derives `serde::Serialize`"
)]
pub trait ToolValue {
    fn into_output(self) -> Output;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> ToolValue for T {
    fn into_output(self) -> Output {
        let output = Output::json(&self);
        let is_unit = size_of::<T>() == 0 && output.value().is_some_and(|value| value.is_null());
        if is_unit { Output::new() } else { output }
    }
}

#[diagnostic::do_not_recommend]
impl ToolValue for Output {
    #[inline]
    fn into_output(self) -> Output {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool can't return `{Self}`",
    label = "this can't be sent to a model",
    note = "return text, `()`, an `Output`, or a type that derives `serde::Serialize`",
    note = "or a `Result` of one of those, with an error that implements `Display`"
)]
pub trait ToolResult<Shape> {
    fn finish(self, shape: Shape) -> Outcome;
}

/// Going through the shape keeps the compiler from choosing one itself, and then blaming the macro.
#[diagnostic::do_not_recommend]
impl<T, Shape: Finish<T>> ToolResult<Shape> for T {
    fn finish(self, _: Shape) -> Outcome {
        Ok(<Shape as Finish<T>>::finish(self))
    }
}

pub trait Finish<T> {
    fn finish(value: T) -> Output;
}

pub struct Plain;
pub struct Fallible;
pub struct TwiceFallible;
/// A `String` is moved into the output, where serialising it would copy it.
pub struct Text;

impl Finish<String> for Text {
    #[inline]
    fn finish(text: String) -> Output {
        Output::text(text)
    }
}

impl<E: Display> Finish<Result<String, E>> for Text {
    fn finish(value: Result<String, E>) -> Output {
        value.map_or_else(Output::error, Output::text)
    }
}

impl<T: ToolValue> Finish<T> for Plain {
    fn finish(value: T) -> Output {
        value.into_output()
    }
}

impl<T: ToolValue, E: Display> Finish<Result<T, E>> for Fallible {
    fn finish(value: Result<T, E>) -> Output {
        value.map_or_else(Output::error, T::into_output)
    }
}

impl<T: ToolValue, E: Display, F: Display> Finish<Result<Result<T, E>, F>> for TwiceFallible {
    fn finish(value: Result<Result<T, E>, F>) -> Output {
        value.map_or_else(Output::error, <Fallible as Finish<_>>::finish)
    }
}

pub struct IsTwiceFallible<T>(IsFallible<T>);
pub struct IsFallible<T>(pub(super) PhantomData<T>);
pub struct IsPlain;

pub fn probe<T>(_: &T) -> IsTwiceFallible<T> {
    IsTwiceFallible(IsFallible(PhantomData))
}

pub fn probe_future<T>(_: &BoxFuture<'_, T>) -> IsTwiceFallible<T> {
    IsTwiceFallible(IsFallible(PhantomData))
}

/// Compiled once per return type.
pub fn finish_future<'a, T: 'a, Shape: Send + 'a>(
    future: BoxFuture<'a, T>,
    shape: Shape,
    finish: fn(T, Shape) -> Outcome,
) -> ToolFuture<'a> {
    Box::pin(async move { finish(future.await, shape) })
}

impl<T, E, F> IsTwiceFallible<Result<Result<T, E>, F>> {
    pub fn helve_shape(&self) -> TwiceFallible {
        TwiceFallible
    }
}

impl IsTwiceFallible<String> {
    pub fn helve_shape(&self) -> Text {
        Text
    }
}

impl<E> IsTwiceFallible<Result<String, E>> {
    pub fn helve_shape(&self) -> Text {
        Text
    }
}

impl<T> Deref for IsTwiceFallible<T> {
    type Target = IsFallible<T>;

    fn deref(&self) -> &IsFallible<T> {
        &self.0
    }
}

impl<T, E> IsFallible<Result<T, E>> {
    pub fn helve_shape(&self) -> Fallible {
        Fallible
    }
}

impl<T> Deref for IsFallible<T> {
    type Target = IsPlain;

    fn deref(&self) -> &IsPlain {
        &IsPlain
    }
}

impl IsPlain {
    pub fn helve_shape(&self) -> Plain {
        Plain
    }
}

/// An inherent item of this type is used where its bounds hold, and [`Absent`]'s otherwise.
pub struct Known<T>(PhantomData<T>);

pub trait Absent {
    const SCHEMA: Option<SchemaFn> = None;
    const OK_SCHEMA: Option<SchemaFn> = None;
    const CREATE: Option<Constructor> = None;
    const FORM: JsonForm = JsonForm::Unknown;

    fn unless_of_the_call<Taken>(_: &Judging, taken: Taken) -> Taken {
        taken
    }

    fn holds<Field: SharedField + ?Sized>() {}

    fn share<T>(_: T) -> Shared {
        unreachable!("an extension that threads can't share doesn't compile")
    }

    fn shared_this<T>(_: &Shared) -> std::sync::Arc<T> {
        unreachable!("an extension that threads can't share doesn't compile")
    }

    fn drop_values_that_are_not_send_before_await<'a, T>(_: impl Future<Output = T>) -> BoxFuture<'a, T> {
        unreachable!("an extension that threads can't share doesn't compile")
    }
}

impl<T> Absent for Known<T> {}

impl<T: JsonSchema> Known<T> {
    pub const SCHEMA: Option<SchemaFn> = Some(schema_of::<T>);
}

impl<T: JsonSchema, E> Known<Result<T, E>> {
    pub const OK_SCHEMA: Option<SchemaFn> = Some(success_schema::<T>);
}

impl<T: super::Create> Known<T> {
    pub const CREATE: Option<Constructor> = T::CREATE;
}

/// Nested results are flattened when they are sent, so the inner one has no schema of its own.
fn success_schema<T: JsonSchema>(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    if T::schema_id().starts_with("Result<") { true.into() } else { schema_of::<T>(generator) }
}

/// Boxes a member's future. The compiler names this function when the future isn't `Send`.
pub fn drop_values_that_are_not_send_before_await<'a, T>(
    future: impl Future<Output = T> + Send + 'a,
) -> BoxFuture<'a, T> {
    // `Box::pin` would be one more function to compile for each future.
    Box::into_pin(Box::new(future) as Box<dyn Future<Output = T> + Send + 'a>)
}
