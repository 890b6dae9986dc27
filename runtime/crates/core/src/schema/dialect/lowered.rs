//! The steps from a tool's schema to the one that is sent.

use helve::model::Dialect;
use serde_json::Value;

use super::{normal, root, strict, subset};

/// A schema in one [`Dialect`].
#[derive(Clone, Debug)]
pub struct Lowered {
    pub schema: Value,
    pub strict: bool,
    pub notes: Vec<String>,
}

impl Lowered {
    /// The schema to send.
    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// Whether it is sent in strict mode.
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    /// What moved into a description, and why strict mode couldn't be used.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// Rewrites a tool's input schema for one target. What the target can't express moves into descriptions.
pub fn lower(schema: &Value, dialect: Dialect) -> Lowered {
    let mut notes = Vec::new();
    if dialect == Dialect::Mcp {
        return Lowered { schema: schema.clone(), strict: false, notes };
    }
    let mut schema = normal::normalise(schema);
    root::flatten(&mut schema, &mut notes);
    let obstacles = if dialect == Dialect::OpenAiStrict { strict::obstacles(&schema) } else { Vec::new() };
    let strict = dialect == Dialect::OpenAiStrict && obstacles.is_empty();
    notes.extend(obstacles.iter().map(|obstacle| format!("not strict, because {obstacle}")));
    match dialect {
        Dialect::Gemini => subset::gemini(&mut schema, &mut notes),
        Dialect::LlamaCpp => subset::llama_cpp(&mut schema, &mut notes),
        _ if strict => strict::tighten(&mut schema, &mut notes),
        _ => {}
    }
    Lowered { schema, strict, notes }
}
