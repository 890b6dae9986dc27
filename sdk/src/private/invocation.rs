//! One call of a tool, from which generated code takes its arguments.

use std::any::Any;
use std::cell::Cell;
use std::sync::{Arc, LazyLock, OnceLock};

use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::Value;

use super::{FieldError, ParamSpec, Shared, ToolFn};
use crate::tools::Body;
use crate::{Args, BoxFuture, Call, Output, ToolDefinition};

/// An argument that passed validation but that its Rust type refuses.
#[derive(Debug)]
pub struct BadArgument(pub String);

pub type Outcome = Result<Output, BadArgument>;
pub type ToolFuture<'a> = BoxFuture<'a, Outcome>;
pub type Started<'a> = Result<ToolFuture<'a>, BadArgument>;

/// A call's arguments.
pub enum Given {
    /// One for each of the tool's parameters. Most calls never need the object, which costs more than all the rest.
    ByParameter(Vec<Option<Value>>),
    Object(Box<Value>),
}

pub struct Invocation {
    pub tool: Arc<ToolDefinition>,
    args: Given,
    pub call: Call,
    kept: Kept,
}

/// A list that grows behind a shared reference, and owns what borrowed parameters point at.
#[derive(Default)]
struct Kept(OnceLock<Box<(Box<dyn Any + Send + Sync>, Kept)>>);

impl Invocation {
    #[inline]
    pub fn new(tool: Arc<ToolDefinition>, args: Given, call: Call) -> Self {
        Self { tool, args, call, kept: Kept::default() }
    }

    #[inline]
    pub fn run(&self) -> ToolFuture<'_> {
        match &self.tool.body {
            Body::Linked(ToolFn::Blocking(run), _) => Box::pin(async move { run(self) }),
            Body::Linked(ToolFn::Async(start), _) => start(self).unwrap_or_else(|bad| Box::pin(async { Err(bad) })),
            Body::Built(run) => run(self),
        }
    }

    pub fn instance(&self) -> &Shared {
        match &self.tool.body {
            Body::Linked(_, instance) => instance,
            Body::Built(_) => unreachable!("only generated code asks for an instance"),
        }
    }

    /// The arguments as a JSON object, which is how they are kept from then on.
    pub fn object(&mut self) -> &mut Value {
        if let Given::ByParameter(values) = &mut self.args {
            let given = self.tool.signature.params.iter().zip(values);
            let object = given.filter_map(|(param, value)| Some((param.name, value.take()?))).collect();
            self.args = Given::Object(Box::new(object));
        }
        match &mut self.args {
            Given::Object(object) => object,
            Given::ByParameter(_) => unreachable!("they have just become an object"),
        }
    }

    /// For a tool that takes its arguments whole, and so never has them by parameter.
    pub(crate) fn args(&self) -> &Args {
        static NONE: LazyLock<Args> = LazyLock::new(Args::new);
        match &self.args {
            Given::Object(object) => object.as_object().unwrap_or_else(|| &NONE),
            Given::ByParameter(_) => unreachable!("the tool has no list of parameters"),
        }
    }

    pub(super) fn keep<T: Any + Send + Sync>(&self, value: T) -> &T {
        let kept = self.keep_boxed(Box::new(value));
        kept.downcast_ref().unwrap_or_else(|| unreachable!("arguments are taken one at a time"))
    }

    fn keep_boxed(&self, value: Box<dyn Any + Send + Sync>) -> &(dyn Any + Send + Sync) {
        let mut end = &self.kept;
        while let Some(next) = end.0.get() {
            end = &next.1;
        }
        &*end.0.get_or_init(|| Box::new((value, Kept::default()))).0
    }

    /// The JSON for a parameter: what was given, else its default, else null.
    fn value(&self, index: usize, param: &ParamSpec) -> &Value {
        let given = match &self.args {
            Given::ByParameter(values) => values[index].as_ref(),
            Given::Object(object) => object.get(param.name),
        };
        match (given, param.default) {
            (Some(given), _) => given,
            (None, Some(default)) => self.keep(default()),
            (None, None) => &Value::Null,
        }
    }

    /// The arguments that no named parameter takes.
    fn rest(&self) -> &Args {
        let params = &self.tool.signature.params;
        let named =
            |name: &str| params.iter().any(|param| !param.flatten && param.kind.schema.is_some() && param.name == name);
        let mut rest = self.args().clone();
        rest.retain(|name, _| !named(name));
        self.keep(rest)
    }

    pub(crate) fn decode<'a, T: Deserialize<'a>>(&'a self, index: usize) -> Result<T, BadArgument> {
        let param = &self.tool.signature.params[index];
        if param.flatten {
            return self.decode_rest(param);
        }
        T::deserialize(self.value(index, param)).map_err(|error| bad(param.name, &error))
    }

    /// Stays with `&Value` as the deserializer, so that each parameter type is compiled only once.
    fn decode_rest<'a, T: Deserialize<'a>>(&'a self, param: &ParamSpec) -> Result<T, BadArgument> {
        let rest = self.rest();
        if rest.is_empty()
            && let Ok(nothing) = T::deserialize(&Value::Null)
        {
            return Ok(nothing);
        }
        let attempt =
            |fields: Args| T::deserialize(self.keep(Value::Object(fields))).map_err(|error| error.to_string());
        attempt(rest.clone()).map_err(|message| blame(rest, param, &message, &|fields| attempt(fields).err()))
    }
}

fn bad(name: &str, error: &dyn std::fmt::Display) -> BadArgument {
    BadArgument(format!("`{name}`: {error}"))
}

/// Finds the field of a flattened type that causes an error: the one without which the error changes.
fn blame(rest: &Args, param: &ParamSpec, message: &str, fail: &dyn Fn(Args) -> Option<String>) -> BadArgument {
    /// Each try copies the arguments, so a flattened map with many keys isn't searched to its end.
    const MOST_TRIES: usize = 32;
    if message.starts_with("missing field") {
        return BadArgument(message.to_owned());
    }
    let culprit = rest.keys().take(MOST_TRIES).find(|key| {
        let mut without = rest.clone();
        without.retain(|name, _| name != *key);
        fail(without).as_deref() != Some(message)
    });
    bad(culprit.map_or(param.name, String::as_str), &message)
}

/// Decodes a struct from its fields, noting which one was being read when it failed.
pub(crate) fn decode_fields<'a, T: Deserialize<'a>>(fields: &'a Args) -> Result<T, FieldError> {
    let current: Cell<Option<&str>> = Cell::new(None);
    let entries = fields.iter().map(|(key, value)| {
        current.set(Some(key));
        (key.as_str(), value)
    });
    let ended = std::iter::from_fn(|| {
        current.set(None);
        None
    });
    T::deserialize(MapDeserializer::<_, serde_json::Error>::new(entries.chain(ended)))
        .map_err(|error| FieldError { key: current.get().map(String::from), message: error.to_string() })
}
