use std::sync::OnceLock;

use serde_json::Value;

use super::{Label, Port, PortType, Signature, ToolDefinition};
use crate::{Args, Output, Result};

/// The code that a table's rows share. `P` is what tells one row from another.
///
/// ```
/// use helve::{Contribution, Engine, Port, PortType, Preset};
///
/// type Edit = fn(&str) -> String;
///
/// const CASE: Engine<Edit> = Engine::new("text", |edit, inputs| Ok(edit(inputs.text("text")).into()));
/// const TEXT: Port = Port::required("text", PortType::Text, "The text to change.");
///
/// static TABLE: &[Preset<Edit>] = &[
///     CASE.preset("upper", "Upper case", "Makes text upper case.", str::to_uppercase, &[TEXT], PortType::Text),
///     CASE.preset("lower", "Lower case", "Makes text lower case.", str::to_lowercase, &[TEXT], PortType::Text),
/// ];
///
/// let contribution = Contribution::new().presets(TABLE);
/// ```
#[derive(Debug)]
pub struct Engine<P> {
    group: &'static str,
    run: fn(&P, Inputs<'_>) -> Result<Value>,
}

/// One row of a table of tools. Presets are read-only, concurrent, and run on the blocking pool.
///
/// An [`Engine`] makes them, and has an example.
#[derive(Debug)]
pub struct Preset<P> {
    id: &'static str,
    label: &'static str,
    description: &'static str,
    engine: Engine<P>,
    preset: P,
    inputs: &'static [Port<'static>],
    output: PortType,
}

impl<P> Engine<P> {
    /// An engine whose presets are listed under this group.
    pub const fn new(group: &'static str, run: fn(&P, Inputs<'_>) -> Result<Value>) -> Self {
        Self { group, run }
    }

    /// A row for this engine.
    pub const fn preset(
        self,
        id: &'static str,
        label: &'static str,
        description: &'static str,
        preset: P,
        inputs: &'static [Port<'static>],
        output: PortType,
    ) -> Preset<P> {
        Preset { id, label, description, engine: self, preset, inputs, output }
    }
}

impl<P: Sync> Preset<P> {
    /// The row as an ordinary tool.
    pub fn to_tool(&'static self) -> ToolDefinition {
        let signature = Signature {
            input: OnceLock::from(Port::schema_of_all(self.inputs)),
            output: OnceLock::from(Some(self.output.schema())),
            ..Signature::default()
        };
        let mut tool = ToolDefinition::built(self.id.into(), self.description.into(), signature, |invocation| {
            let value = (self.engine.run)(&self.preset, Inputs(invocation.args()));
            Box::pin(std::future::ready(Ok(value.map_or_else(Output::error, |value| Output::json(&value)))))
        });
        tool.blocking = true;
        tool.with_title(self.label)
            .with_label(Label::new(self.label))
            .with_group(self.engine.group)
            .with_read_only(true)
            .with_concurrent(true)
    }
}

/// A preset's arguments, already validated against its ports.
#[derive(Clone, Copy, Debug)]
pub struct Inputs<'a>(&'a Args);

impl<'a> Inputs<'a> {
    /// The value of a port, or null if it was left out.
    #[inline]
    pub fn value(self, port: &str) -> &'a Value {
        self.0.get(port).unwrap_or(&Value::Null)
    }

    /// The value of a text port, or empty text if it was left out.
    #[inline]
    pub fn text(self, port: &str) -> &'a str {
        self.value(port).as_str().unwrap_or_default()
    }

    /// The value of a number port.
    #[inline]
    pub fn number(self, port: &str) -> Option<f64> {
        self.value(port).as_f64()
    }

    /// The value of a boolean port, or false if it was left out.
    #[inline]
    pub fn flag(self, port: &str) -> bool {
        self.value(port) == true
    }
}
