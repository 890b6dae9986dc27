//! Keywords of our own in the schema that arguments are held to. No model or client sees them.

/// The field also takes `null`. It isn't among its types, so that errors don't offer it.
pub const TAKES_NULL: &str = "x-helve-null";

/// The `format` that schemars gave a number, such as `uint32`.
pub const WIDTH: &str = "x-helve-width";

/// serde may take a value that fits here, and yet pass over some of its fields.
pub const LOOSE: &str = "x-helve-loose";

/// The name under `$defs` of a flattened enum's own schema, of which the root has only the fields.
pub fn flattened(parameter: usize) -> String {
    format!("{FLATTENED}{parameter}")
}

/// How such a name starts.
pub const FLATTENED: &str = "x-helve-flattened-";
