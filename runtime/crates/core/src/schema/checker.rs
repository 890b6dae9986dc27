//! A compiled schema, and all that is asked of it.

use std::sync::OnceLock;

use helve::__private::{BadArgument, Examiner, Given, Piece, TryRead};
use helve::ToolDefinition;
use serde_json::Value;

use super::explain::{self, InvalidArguments, Problem};
use super::hazards::Hazards;
use super::node::Node;
use super::parameters::Parameters;
use super::place::Place;
use super::validator::{Draft, MalformedSchema, SchemaId, Validator, Verdict};
use super::{coerce, literal, typed};
use crate::Limits;

/// Each round of renaming shows the fields of those that were renamed.
const MOST_NESTED_ALIASES: usize = 16;

/// Why no value can be held to a schema.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SchemaError {
    #[error(transparent)]
    Malformed(#[from] MalformedSchema),
    /// The mistakes in a tool's declaration that kept its schema from being derived.
    #[error("{}", .0.join("; "))]
    Declaration(Vec<String>),
}

/// A compiled schema.
pub struct Checker {
    validator: Validator,
    parameters: OnceLock<Option<Parameters>>,
    hazards: Hazards,
}

impl Checker {
    /// Compiles a schema. A reference to another document is an error, and is never fetched.
    pub fn new(schema: &Value) -> Result<Self, SchemaError> {
        let declared = schema["$schema"].as_str().unwrap_or_default();
        let (likeliest, others): (Draft, &[Draft]) = match declared {
            _ if declared.contains("draft-04") => (Draft::V4, &[Draft::V7]),
            _ if declared.contains("draft-0") => (Draft::V7, &[Draft::V4]),
            _ if declared.contains("2019-09") => (Draft::V2019, &[]),
            // Many MCP servers write an older draft without saying so.
            _ => (Draft::V2020, &[Draft::V7, Draft::V4]),
        };
        let compile = |draft: Draft| {
            let mut schema = schema.clone();
            if let Some(root) = schema.as_object_mut() {
                root.shift_remove("$schema");
            }
            Validator::new(schema, draft)
        };
        let validator =
            compile(likeliest).or_else(|fault| others.iter().find_map(|draft| compile(*draft).ok()).ok_or(fault))?;
        Ok(Self { validator, parameters: OnceLock::new(), hazards: Hazards::default() })
    }

    /// The checker of a tool's arguments, compiled once and shared by all clones of the tool.
    pub fn of(tool: &ToolDefinition) -> Result<&Self, &SchemaError> {
        let compiled = tool.__compiled().get_or_init(|| {
            Box::new(match tool.__faults() {
                [] if tool.__params().is_empty() => Self::new(&tool.__enforced_schema()),
                [] => {
                    let schema = tool.__enforced_schema();
                    let hazards = Hazards::of(&schema);
                    let examiner = Examiner { examine, is_always_needed: hazards.may_drop_fields };
                    tool.__examiner().get_or_init(|| examiner);
                    Self::new(&schema).map(|checker| Self { hazards, ..checker })
                }
                faults => Err(SchemaError::Declaration(faults.to_vec())),
            })
        });
        let compiled: &Result<Self, SchemaError> = compiled.downcast_ref().expect("only this function fills the cell");
        compiled.as_ref()
    }

    /// The arguments of this checker's tool, if the text is valid and within the limits just as it is.
    pub fn read_exact(&self, tool: &ToolDefinition, text: &str, limits: &Limits) -> Option<Given> {
        let parameters = self.parameters.get_or_init(|| {
            Parameters::new(tool.__named_params().filter(|_| !self.hazards.hides_aliases)?, &self.root())
        });
        parameters.as_ref()?.read(text, &self.validator, limits).map(Given::ByParameter)
    }

    /// Rewrites what has one reading only, and says whether the arguments are now valid.
    ///
    /// Arguments that need no rewriting are only read, and only once.
    pub fn coerce(&self, args: &mut Value) -> bool {
        if self.validator.judge(SchemaId::ROOT, args) == Verdict::Fits {
            return true;
        }
        coerce::coerce(&self.root(), args);
        self.fits(args)
    }

    /// [`coerce`](Self::coerce) for the arguments of this checker's tool, whose types may know other names too.
    pub fn coerce_for(&self, tool: &ToolDefinition, args: &mut Value) -> bool {
        let mut is_valid = self.coerce(args);
        for _ in 0..MOST_NESTED_ALIASES {
            if (is_valid && !self.hazards.hides_aliases) || !typed::rename_aliases(tool, self.root(), args) {
                break;
            }
            is_valid = self.coerce(args);
        }
        is_valid
    }

    /// Gives back the digits that an `i128` or a `u128` lost when this text was parsed.
    pub fn restore_wide_integers(&self, args: &mut Value, text: &str) {
        if self.hazards.has_wide_integers {
            literal::restore_wide_integers(&Place::of([self.root()]), args, text);
        }
    }

    /// Leaves out each optional field that is `null`, which is how a strict dialect says that it is absent.
    pub fn drop_optional_nulls(&self, args: &mut Value) {
        coerce::drop_optional_nulls(&Place::of([self.root()]), args);
    }

    /// Whether a value is valid as it is.
    pub fn fits(&self, value: &Value) -> bool {
        self.validator.judge(SchemaId::ROOT, value) != Verdict::Refused
    }

    /// Checks arguments. The error tells a model all that it has to change.
    pub fn validate(&self, args: &Value) -> Result<(), InvalidArguments> {
        if self.fits(args) { Ok(()) } else { Err(explain::for_a_model(&self.root(), args)) }
    }

    /// What is wrong with a value, without quoting any of it.
    pub fn problems(&self, value: &Value) -> Vec<Problem> {
        if self.fits(value) { Vec::new() } else { explain::problems(&self.root(), value) }
    }

    pub(super) fn root(&self) -> Node<'_> {
        Node::root(&self.validator)
    }
}

fn examine<'de>(
    tool: &ToolDefinition,
    index: usize,
    given: &Piece<'de>,
    try_read: &mut TryRead<'_, 'de>,
) -> Result<Piece<'de>, BadArgument> {
    match Checker::of(tool) {
        Ok(checker) => typed::examine(checker.root(), tool, index, given, try_read),
        Err(_) => Ok(given.clone()),
    }
}
