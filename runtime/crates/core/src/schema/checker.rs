use std::sync::OnceLock;

use helve::__private::Given;
use helve::ToolDefinition;
use jsonschema::{Draft, ValidationError, Validator, ValidatorMap};
use serde_json::Value;

use super::coerce::{self, has_whole_float};
use super::explain::{self, Problem};
use super::node::Node;
use super::parameters::Parameters;
use crate::Limits;
use crate::text::shortened;

/// A compiled schema.
pub struct Checker {
    schema: Value,
    draft: Draft,
    whole: Validator,
    /// A validator for each subschema. A listing doesn't need them.
    parts: OnceLock<Option<ValidatorMap>>,
    parameters: OnceLock<Option<Parameters>>,
}

impl Checker {
    /// Compiles a schema. A reference to another document is an error, and is never fetched.
    pub fn new(schema: &Value) -> Result<Self, String> {
        let mut schema = schema.clone();
        let declared = schema.as_object_mut().and_then(|root| root.shift_remove("$schema"));
        let declared = declared.as_ref().and_then(Value::as_str).unwrap_or_default();
        let drafts: &[Draft] = match declared {
            _ if declared.contains("draft-04") => &[Draft::Draft4, Draft::Draft7],
            _ if declared.contains("draft-0") => &[Draft::Draft7, Draft::Draft4],
            _ if declared.contains("2019-09") => &[Draft::Draft201909],
            // Many MCP servers write an older draft without saying so.
            _ => &[Draft::Draft202012, Draft::Draft7, Draft::Draft4],
        };
        let mut fault = None;
        for &draft in drafts {
            match jsonschema::options().with_draft(draft).offline().build(&schema) {
                Ok(whole) => {
                    return Ok(Self { schema, draft, whole, parts: OnceLock::new(), parameters: OnceLock::new() });
                }
                Err(error) => fault = fault.or_else(|| Some(unusable(&error))),
            }
        }
        Err(fault.unwrap_or_default())
    }

    /// The checker of a tool's arguments, compiled once and shared by all clones of the tool.
    pub fn of(tool: &ToolDefinition) -> Result<&Self, &str> {
        let compiled = tool.__compiled().get_or_init(|| {
            Box::new(match tool.__faults() {
                [] => Self::new(&tool.__enforced_schema()),
                faults => Err(faults.join("; ")),
            })
        });
        let compiled: &Result<Self, String> = compiled.downcast_ref().expect("only this function fills the cell");
        compiled.as_ref().map_err(String::as_str)
    }

    /// The arguments of this checker's tool, if the text is valid and within the limits just as it is.
    pub fn read_exact(&self, tool: &ToolDefinition, text: &str, limits: &Limits) -> Option<Given> {
        let parameters = self.parameters.get_or_init(|| Parameters::new(tool.__named_params()?, &self.root()));
        parameters.as_ref()?.read(text, limits).map(Given::ByParameter)
    }

    /// Rewrites what has one reading only, and says whether the arguments are now valid.
    pub fn coerce(&self, args: &mut Value) -> bool {
        if !has_whole_float(args) && self.whole.is_valid(args) {
            return true;
        }
        coerce::coerce(&self.root(), args);
        self.whole.is_valid(args)
    }

    /// Checks arguments. The error tells a model all that it has to change.
    pub fn validate(&self, args: &Value) -> Result<(), String> {
        if self.whole.is_valid(args) { Ok(()) } else { Err(explain::for_a_model(&self.root(), args)) }
    }

    /// What is wrong with a value, without quoting any of it.
    pub fn problems(&self, value: &Value) -> Vec<Problem> {
        if self.whole.is_valid(value) { Vec::new() } else { explain::problems(&self.root(), value) }
    }

    pub(super) fn root(&self) -> Node<'_> {
        let compile = || jsonschema::options().with_draft(self.draft).offline().build_map(&self.schema).ok();
        Node::root(&self.schema, self.parts.get_or_init(compile).as_ref())
    }
}

fn unusable(error: &ValidationError<'_>) -> String {
    let place = match error.instance_path().as_str() {
        "" => String::new(),
        pointer => format!(" at `{}`", shortened(pointer, 200)),
    };
    format!("its schema is not valid{place}: {}", shortened(&error.to_string(), 300))
}
