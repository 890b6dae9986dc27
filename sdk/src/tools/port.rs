use serde_json::{Value, json};

use crate::schema;

/// What flows through a [`Port`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PortType {
    /// A string.
    Text,
    /// An object or an array.
    Json,
    /// A number.
    Number,
    /// True or false.
    Boolean,
    /// Bytes, as a Base64 string.
    Binary,
    /// Any value.
    Any,
}

named!(PortType { Text = "text", Json = "json", Number = "number", Boolean = "boolean", Binary = "binary", Any = "any" });

impl PortType {
    /// Whether an output of this type may be joined to an input of that one.
    #[inline]
    pub fn connects_to(self, input: Self) -> bool {
        use PortType::{Any, Boolean, Json, Number, Text};
        self == input || matches!((self, input), (Any, _) | (_, Any) | (Json | Number | Boolean, Text) | (Text, Number))
    }

    #[inline]
    pub(super) fn of(schema: &Value) -> Self {
        let mut types = schema::types(schema).into_iter().filter(|name| *name != "null").map(|name| match name {
            "string" if schema["contentEncoding"] == "base64" => Self::Binary,
            "string" => Self::Text,
            "integer" | "number" => Self::Number,
            "boolean" => Self::Boolean,
            _ => Self::Json,
        });
        let first = types.next().unwrap_or(Self::Any);
        if types.all(|other| other == first) { first } else { Self::Any }
    }

    /// The JSON Schema of a value of this type.
    #[inline]
    pub fn schema(self) -> Value {
        match self {
            Self::Text => json!({ "type": "string" }),
            Self::Number => json!({ "type": "number" }),
            Self::Boolean => json!({ "type": "boolean" }),
            Self::Binary => json!({ "type": "string", "contentEncoding": "base64" }),
            Self::Json => schema::any_of(&["object", "array"]).into(),
            Self::Any => schema::any_of(schema::JSON_TYPES).into(),
        }
    }
}

/// One input of a tool.
///
/// A [preset](crate::Preset) lists its own, and any other tool's follow from its schema.
///
/// ```
/// use helve::{Port, PortType};
///
/// const WIDTH: Port = Port::optional("width", PortType::Number, "The most characters on a line.");
/// ```
// It owns nothing, because Rust can't keep a list that needs dropping inside a table's row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port<'a> {
    name: &'a str,
    kind: PortType,
    description: &'a str,
    is_required: bool,
}

impl<'a> Port<'a> {
    /// An input that must be given.
    pub const fn required(name: &'a str, kind: PortType, description: &'a str) -> Self {
        Self { name, kind, description, is_required: true }
    }

    /// An input that may be left out.
    pub const fn optional(name: &'a str, kind: PortType, description: &'a str) -> Self {
        Self { name, kind, description, is_required: false }
    }

    properties! {
        /// The parameter's name.
        text name;
        /// Its type.
        copy kind: PortType;
        /// What it is for.
        text description;
        /// Whether it must be given.
        copy is_required: bool;
    }

    #[inline]
    pub(super) fn all_of(schema: &'a Value) -> Vec<Self> {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let ports = properties.map(|(name, property)| Self {
            name,
            kind: PortType::of(property),
            description: property["description"].as_str().unwrap_or_default(),
            is_required: schema::is_required(schema, name),
        });
        ports.collect()
    }

    #[inline]
    pub(super) fn schema_of_all(ports: &[Self]) -> schema::Input {
        let mut root = schema::Root::default();
        for port in ports {
            let mut property = port.kind.schema();
            property["description"] = port.description().into();
            root.add(port.name(), property, port.is_required);
        }
        root.finish()
    }
}
