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
    /// From a model in strict mode, which has to write `null` for each field that it leaves out.
    Strict(Cow<'a, str>),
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

impl<'a> Arguments<'a> {
    #[doc(hidden)]
    pub fn __of_strict_model(text: &'a str) -> Self {
        Self(if text.contains("null") { Form::Strict(text.into()) } else { Form::Text(text.into()) })
    }

    #[doc(hidden)]
    pub fn __into_owned(self) -> Arguments<'static> {
        Arguments(match self.0 {
            Form::Text(text) => Form::Text(text.into_owned().into()),
            Form::Strict(text) => Form::Strict(text.into_owned().into()),
            Form::Parsed(value) => Form::Parsed(value),
        })
    }

    /// The arguments as an object, neither coerced nor validated.
    #[doc(hidden)]
    pub fn __parse(self, limits: &Limits) -> Result<Value, UnreadableArguments> {
        match self.0 {
            Form::Text(text) | Form::Strict(text) => parse_arguments(&text, limits),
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
        let mut object = Box::new(self.__read_as_object(checker, limits)?);
        let is_valid = checker.coerce_for(tool, &mut object);
        Ok(Read { args: Given::Object(object), is_valid })
    }

    /// The arguments as an object with all that their text means to a tool.
    #[doc(hidden)]
    pub fn __read_as_object(self, checker: &Checker, limits: &Limits) -> Result<Value, UnreadableArguments> {
        let (Form::Text(text) | Form::Strict(text)) = &self.0 else { return self.__parse(limits) };
        let mut object = parse_arguments(text, limits)?;
        checker.restore_wide_integers(&mut object, text);
        if matches!(self.0, Form::Strict(_)) {
            checker.drop_optional_nulls(&mut object);
        }
        Ok(object)
    }
}
