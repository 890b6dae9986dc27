//! One call of a tool, from which generated code takes its arguments.

use std::any::Any;
use std::cell::Cell;
use std::sync::{Arc, LazyLock, OnceLock};

use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::Value;

use super::{FieldError, ParamSpec, Shared, ToolFn};
use crate::reading::{Misfit, Piece, Reader, complaints_made};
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

/// Has a parameter's type read a piece, and says whether it took it.
pub type TryRead<'r, 'de> = dyn FnMut(&Piece<'de>) -> Result<(), Misfit> + 'r;

/// Gives the piece that the parameter of this index is to be read from, or says why the call is refused.
pub type Examine =
    for<'de> fn(&ToolDefinition, usize, &Piece<'de>, &mut TryRead<'_, 'de>) -> Result<Piece<'de>, BadArgument>;

/// The runtime's closer look at an argument that its type complained of, or may have read only in part.
#[derive(Clone, Copy)]
pub struct Examiner {
    pub examine: Examine,
    /// The tool has a type that can pass over a field with no complaint.
    pub is_always_needed: bool,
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

    pub(crate) fn keep<T: Any + Send + Sync>(&self, value: T) -> &T {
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

    /// The arguments that belong to a flattened parameter.
    fn flattened(&self, index: usize) -> Piece<'_> {
        let mut entries = Vec::new();
        for (name, value) in self.args() {
            if self.tool.__is_flattened_into(index, name) {
                entries.push((name.into(), Piece::Given(value)));
            }
        }
        Piece::Object(entries)
    }

    /// All but the one line that names the type is in [`read`](Self::read), which is compiled once.
    pub(crate) fn decode<'a, T: Deserialize<'a>>(&'a self, index: usize) -> Result<T, BadArgument> {
        let mut latest = None;
        self.read(index, &mut |piece| {
            latest = Some(T::deserialize(Reader::of(piece))?);
            Ok(())
        })?;
        Ok(latest.unwrap_or_else(|| unreachable!("it has been read")))
    }

    /// After a success, the piece that was read last is the argument.
    fn read<'a>(&'a self, index: usize, try_read: &mut TryRead<'_, 'a>) -> Result<(), BadArgument> {
        let param = &self.tool.signature.params[index];
        let given = if param.flatten { self.flattened(index) } else { Piece::Given(self.value(index, param)) };
        // An optional flattened parameter is `None` if none of its fields is there.
        let is_empty = |piece: &Piece<'_>| param.flatten && matches!(piece, Piece::Object(all) if all.is_empty());
        if is_empty(&given) && try_read(&Piece::Null).is_ok() {
            return Ok(());
        }
        let refused = |misfit: Misfit| BadArgument(format!("`{}`: {misfit}", param.name));
        // A filter reads by the tool that it was written for, which a transform may have replaced.
        let Some(examiner) = self.tool.signature.examiner.get() else { return try_read(&given).map_err(refused) };
        let before = complaints_made();
        if try_read(&given).is_ok() && complaints_made() == before && !examiner.is_always_needed {
            return Ok(());
        }
        let mut try_read = |piece: &Piece<'a>| {
            if is_empty(piece) && try_read(&Piece::Null).is_ok() { Ok(()) } else { try_read(piece) }
        };
        let accepted = (examiner.examine)(&self.tool, index, &given, &mut try_read)?;
        try_read(&accepted).map_err(refused)
    }
}

/// Decodes a struct from its fields, noting which one was being read when it failed.
pub(super) fn decode_fields<'a, T: Deserialize<'a>>(fields: &'a Args) -> Result<T, FieldError> {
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
