//! Which functions `complete = …` can name. The marker types keep the blanket impls apart, and are inferred.

use std::any::Any;
use std::fmt::Display;
use std::future::ready;

use super::{Invocation, Shared, ToolFuture, this};
use crate::catalog::{Completing, Completions};
use crate::{Args, BoxFuture, Call, Error, Output, Result};

#[derive(Clone, Copy)]
pub struct CompletionSpec {
    pub parameter: &'static str,
    /// It names the author's function only once, so that a wrong one is one error.
    pub completer: for<'a> fn(Option<&'a Asked>) -> Completion<'a>,
}

pub struct Asked {
    instance: Shared,
    completing: Completing,
}

pub struct Completion<'a> {
    is_blocking: bool,
    /// `None` if nothing was asked.
    work: Option<ToolFuture<'a>>,
}

impl CompletionSpec {
    pub(super) fn alone(&self, instance: &Shared) -> Completions {
        let mut completions = Completions::default();
        self.add_to(&mut completions, instance);
        completions
    }

    pub(super) fn add_to(&self, completions: &mut Completions, instance: &Shared) {
        let (completer, instance) = (self.completer, instance.clone());
        completions.add(self.parameter.to_owned(), completer(None).is_blocking, move |invocation: &Invocation| {
            let asked = invocation.keep(Asked { instance: instance.clone(), completing: Completing::of(invocation) });
            completer(Some(asked)).work.unwrap_or_else(|| unreachable!("it was asked"))
        });
    }
}

pub trait CompletionParameter<'a> {
    const IS_TYPED_TEXT: bool = false;

    fn take(asked: &'a Completing) -> Self;
}

impl<'a> CompletionParameter<'a> for &'a str {
    const IS_TYPED_TEXT: bool = true;

    fn take(asked: &'a Completing) -> Self {
        asked.typed()
    }
}

impl<'a> CompletionParameter<'a> for String {
    const IS_TYPED_TEXT: bool = true;

    fn take(asked: &'a Completing) -> Self {
        asked.typed().to_owned()
    }
}

impl<'a> CompletionParameter<'a> for &'a Args {
    fn take(asked: &'a Completing) -> Self {
        asked.others()
    }
}

impl<'a> CompletionParameter<'a> for &'a Call {
    fn take(asked: &'a Completing) -> Self {
        asked.call()
    }
}

/// A list of suggestions, or a `Result` of one.
pub trait Suggestions {
    fn texts(self) -> Result<Vec<String>>;
}

impl<T: Display> Suggestions for &[T] {
    fn texts(self) -> Result<Vec<String>> {
        Ok(self.iter().map(T::to_string).collect())
    }
}

impl<T: Display> Suggestions for Vec<T> {
    fn texts(self) -> Result<Vec<String>> {
        self.as_slice().texts()
    }
}

impl<T: Display, const N: usize> Suggestions for [T; N] {
    fn texts(self) -> Result<Vec<String>> {
        self.as_slice().texts()
    }
}

impl<T: Suggestions, E: Display> Suggestions for Result<T, E> {
    fn texts(self) -> Result<Vec<String>> {
        self.map_err(Error::msg)?.texts()
    }
}

pub enum AtOnce {}
pub enum Awaited {}

pub trait Suggested<'a, When> {
    const IS_BLOCKING: bool;

    fn suggested(self) -> BoxFuture<'a, Result<Vec<String>>>;
}

impl<'a, T: Suggestions> Suggested<'a, AtOnce> for T {
    const IS_BLOCKING: bool = true;

    fn suggested(self) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(ready(self.texts()))
    }
}

impl<'a, F: Future<Output: Suggestions> + Send + 'a> Suggested<'a, Awaited> for F {
    const IS_BLOCKING: bool = false;

    fn suggested(self) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async move { self.await.texts() })
    }
}

#[diagnostic::on_unimplemented(
    message = "this function can't complete an argument",
    label = "write it as `fn(&self, typed: &str) -> Vec<String>`",
    note = "it may be `async`, return a `Result`, and also take `&Args` (the other arguments) and `&Call`"
)]
pub trait Completer<'a, Owner, Marker>: Sized + Send + 'a {
    const IS_BLOCKING: bool;
    const TAKES_TYPED_TEXT: bool;

    fn suggest(self, instance: &'a Shared, asked: &'a Completing) -> BoxFuture<'a, Result<Vec<String>>>;
}

pub enum Method {}
pub enum Function {}

macro_rules! completers {
    ($(($($parameter:ident),*))*) => {$(
        completers!(@one Method, instance, [&'a Owner,] [this(instance),] $($parameter)*);
        completers!(@one Function, _instance, [] [] $($parameter)*);
    )*};
    (@one $kind:ty, $instance:ident, [$($receiver:tt)*] [$($this:tt)*] $($parameter:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<'a, Owner: Any, F, R, When, $($parameter),*> Completer<'a, Owner, ($kind, When, $($parameter),*)> for F
        where
            F: FnOnce($($receiver)* $($parameter),*) -> R + Send + 'a,
            R: Suggested<'a, When>,
            $($parameter: CompletionParameter<'a>),*
        {
            const IS_BLOCKING: bool = R::IS_BLOCKING;
            const TAKES_TYPED_TEXT: bool = false $(|| $parameter::IS_TYPED_TEXT)*;

            fn suggest(self, $instance: &'a Shared, _asked: &'a Completing) -> BoxFuture<'a, Result<Vec<String>>> {
                self($($this)* $($parameter::take(_asked)),*).suggested()
            }
        }
    };
}

completers!(()(A)(A, B)(A, B, C));

/// A function that isn't told what was typed gives all its values, and those that start with it are kept.
pub fn complete<'a, Owner, Marker, F: Completer<'a, Owner, Marker>>(
    function: F,
    asked: Option<&'a Asked>,
) -> Completion<'a> {
    let work = asked.map(|Asked { instance, completing }| -> ToolFuture<'a> {
        let start = if F::TAKES_TYPED_TEXT { "" } else { completing.typed() };
        Box::pin(async move {
            let mut values = match function.suggest(instance, completing).await {
                Ok(values) => values,
                Err(error) => return Ok(Output::error(error)),
            };
            values.retain(|value| value.starts_with(start));
            Ok(Output::json(&values))
        })
    });
    Completion { is_blocking: F::IS_BLOCKING, work }
}
