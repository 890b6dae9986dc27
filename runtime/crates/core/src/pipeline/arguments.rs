use std::borrow::Cow;

use helve::__private::Given;
use helve::ToolDefinition;
use serde_json::Value;

use crate::Limits;
use crate::schema::{Checker, UnreadableArguments, accept_arguments, parse_arguments};

/// A call's arguments: JSON text, as a `&str` or `String`, or a parsed [`Value`].
#[derive(Clone, Debug)]
pub struct Arguments<'a>(Form<'a>);

#[derive(Clone, Debug)]
enum Form<'a> {
    Text(Cow<'a, str>),
    Parsed(Box<Value>),
}

pub(super) struct Read {
    pub(super) args: Given,
    pub(super) is_valid: bool,
}

impl<'a> From<&'a str> for Arguments<'a> {
    fn from(text: &'a str) -> Self {
        Self(Form::Text(text.into()))
    }
}

impl From<String> for Arguments<'_> {
    fn from(text: String) -> Self {
        Self(Form::Text(text.into()))
    }
}

impl From<Value> for Arguments<'_> {
    fn from(value: Value) -> Self {
        Self(Form::Parsed(Box::new(value)))
    }
}

impl Arguments<'_> {
    #[doc(hidden)]
    pub fn __into_owned(self) -> Arguments<'static> {
        Arguments(match self.0 {
            Form::Text(text) => Form::Text(text.into_owned().into()),
            Form::Parsed(value) => Form::Parsed(value),
        })
    }

    /// The arguments as an object, neither coerced nor validated.
    #[doc(hidden)]
    pub fn __parse(self, limits: &Limits) -> Result<Value, UnreadableArguments> {
        match self.0 {
            Form::Text(text) => parse_arguments(&text, limits),
            Form::Parsed(value) => accept_arguments(*value, limits),
        }
    }

    /// The arguments coerced for a tool.
    pub(super) fn read(
        self,
        tool: &ToolDefinition,
        checker: &Checker,
        limits: &Limits,
    ) -> Result<Read, UnreadableArguments> {
        if let Form::Text(text) = &self.0
            && let Some(exact) = checker.read_exact(tool, text, limits)
        {
            return Ok(Read { args: exact, is_valid: true });
        }
        let mut object = Box::new(self.__parse(limits)?);
        let is_valid = checker.coerce(&mut object);
        Ok(Read { args: Given::Object(object), is_valid })
    }
}
