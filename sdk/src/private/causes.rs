//! Finds the causes of a member's error. A member may return any error that displays, so only generated code, where the
//! type is known, can ask whether it has a `source`. It asks by the order in which method calls follow `Deref`.

use std::error::Error as StdError;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

use super::{Fallible, Outcome, Plain, Text, ToolFuture, TwiceFallible};
use crate::error::with_causes;
use crate::{BoxFuture, Error, Output, Result};

/// Gives the text of a returned error with its causes. `None` for a success, and for an error that only displays.
pub type ExplainFn<T> = fn(&T) -> Option<String>;

/// A way to read the errors in a `T`.
pub trait Explain<T> {
    fn explain(value: &T) -> Option<String>;
}

/// For a [`std::error::Error`].
pub enum Direct {}
/// For what points at one, such as `Box<dyn Error>`.
pub enum Boxed {}
/// For anything.
pub enum Opaque {}
/// For a `Result`.
pub struct Failed<Way>(Way);
/// For a `Result` inside a `Result`.
pub struct FailedTwice<Outer, Inner>(Outer, Inner);

impl<E: StdError> Explain<E> for Direct {
    fn explain(error: &E) -> Option<String> {
        Some(with_causes(format!("{error:#}"), error.source()))
    }
}

impl<E: Display + Deref<Target: StdError>> Explain<E> for Boxed {
    fn explain(error: &E) -> Option<String> {
        Some(with_causes(format!("{error:#}"), (**error).source()))
    }
}

impl<T> Explain<T> for Opaque {
    fn explain(_: &T) -> Option<String> {
        None
    }
}

impl<T, E, Way: Explain<E>> Explain<Result<T, E>> for Failed<Way> {
    fn explain(value: &Result<T, E>) -> Option<String> {
        Way::explain(value.as_ref().err()?)
    }
}

impl<T, E, F, Outer: Explain<F>, Inner: Explain<E>> Explain<Result<Result<T, E>, F>> for FailedTwice<Outer, Inner> {
    fn explain(value: &Result<Result<T, E>, F>) -> Option<String> {
        match value {
            Ok(inner) => Failed::<Inner>::explain(inner),
            Err(error) => Outer::explain(error),
        }
    }
}

/// With one impl only, the compiler would take a type that it doesn't know after an error for a `Result`, and say more.
impl<Way> Explain<()> for Failed<Way> {
    fn explain((): &()) -> Option<String> {
        None
    }
}

/// Has `helve_causes` if the way suits `T`, and leads on to the next way.
pub struct Causes<T, Way>(PhantomData<fn(&T, Way)>);

impl<T, Way: Explain<T>> Causes<T, Way> {
    pub fn helve_causes(&self) -> ExplainFn<T> {
        Way::explain
    }
}

macro_rules! tried_in_order {
    ($way:ty, $next:ty $(, $rest:ty)* $(,)?) => {
        impl<T> Deref for Causes<T, $way> {
            type Target = Causes<T, $next>;

            fn deref(&self) -> &Self::Target {
                &Causes(PhantomData)
            }
        }

        tried_in_order!($next $(, $rest)*);
    };
    ($last:ty) => {};
}

tried_in_order! {
    FailedTwice<Direct, Direct>,
    FailedTwice<Boxed, Direct>,
    FailedTwice<Opaque, Direct>,
    FailedTwice<Direct, Boxed>,
    FailedTwice<Boxed, Boxed>,
    FailedTwice<Opaque, Boxed>,
    Failed<Direct>,
    Failed<Boxed>,
    Opaque,
}

/// The shape of a tool's result rules some ways out, and each that is tried takes time to compile.
pub trait FirstWay {
    type Way;
}

impl FirstWay for TwiceFallible {
    type Way = FailedTwice<Direct, Direct>;
}

impl FirstWay for Fallible {
    type Way = Failed<Direct>;
}

impl FirstWay for Text {
    type Way = Failed<Direct>;
}

impl FirstWay for Plain {
    type Way = Opaque;
}

pub fn probe_causes<T, Shape: FirstWay>(_: &T, _: &Shape) -> Causes<T, Shape::Way> {
    Causes(PhantomData)
}

pub fn probe_future_causes<T, Shape: FirstWay>(_: &BoxFuture<'_, T>, _: &Shape) -> Causes<T, Shape::Way> {
    Causes(PhantomData)
}

/// For a member that is no tool, whose `Result` holds no other.
pub fn probe_member_causes<T>(_: &T) -> Causes<T, Failed<Direct>> {
    Causes(PhantomData)
}

pub fn finish_with_causes<T, Shape>(
    value: T,
    explain: ExplainFn<T>,
    shape: Shape,
    finish: fn(T, Shape) -> Outcome,
) -> Outcome {
    match explain(&value) {
        Some(text) => Ok(Output::error(text)),
        None => finish(value, shape),
    }
}

pub fn finish_future_with_causes<'a, T: 'a, Shape: Send + 'a>(
    future: BoxFuture<'a, T>,
    explain: ExplainFn<T>,
    shape: Shape,
    finish: fn(T, Shape) -> Outcome,
) -> ToolFuture<'a> {
    Box::pin(async move { finish_with_causes(future.await, explain, shape, finish) })
}

pub fn settle_with_causes<T, Wanted>(
    value: T,
    explain: ExplainFn<T>,
    settle: fn(T) -> Result<Wanted>,
) -> Result<Wanted> {
    match explain(&value) {
        Some(text) => Err(Error::msg(text)),
        None => settle(value),
    }
}
