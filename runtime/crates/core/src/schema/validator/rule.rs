//! A schema in the form in which it is evaluated.

use serde_json::Value;

use super::draft::Draft;
use super::equality::Choices;
use super::number::Number;
use super::pattern::Pattern;

/// The position of a subschema among those of its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SchemaId(pub(super) usize);

impl SchemaId {
    /// The whole document.
    pub const ROOT: Self = Self(0);
}

/// The position of a resource: the document, or a part of it with an address of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ResourceId(pub(super) usize);

#[derive(Default)]
pub(super) struct Schema {
    /// `null` fits, whatever the rules say.
    pub(super) takes_null: bool,
    /// The rules that look at the value alone. They come first, as they are cheap.
    pub(super) assertions: Vec<Assertion>,
    pub(super) applicators: Vec<Applicator>,
    pub(super) unevaluated_items: Option<SchemaId>,
    pub(super) unevaluated_fields: Option<SchemaId>,
    /// Its resource, if that has dynamic anchors.
    pub(super) dynamic_scope: Option<ResourceId>,
}

impl Schema {
    /// Whether it only names types, as that of most parameters does, and the value plainly has one of them.
    pub(super) fn takes_by_type_alone(&self, value: &Value) -> bool {
        let [Assertion::Type(types)] = self.assertions[..] else { return false };
        let looks_inside =
            !self.applicators.is_empty() || self.unevaluated_items.is_some() || self.unevaluated_fields.is_some();
        let given = Types::of(value);
        !looks_inside && given != Types::WHOLE_FLOAT && types.includes(given)
    }
}

/// A rule for values of another type holds.
pub(super) enum Assertion {
    Never,
    Type(Types),
    Choices(Choices),
    AtLeast(Number),
    Above(Number),
    AtMost(Number),
    Below(Number),
    MultipleOf(Number),
    Characters(Bounds),
    Pattern(Pattern),
    ItemCount(Bounds),
    UniqueItems,
    FieldCount(Bounds),
    Required(Vec<String>),
    RequiredWith {
        field: String,
        required: Vec<String>,
    },
    /// A reference to a draft's meta-schema.
    IsSchema(Draft),
}

/// A rule that applies other schemas, to the value or to its parts.
pub(super) enum Applicator {
    Reference(SchemaId),
    DynamicReference { anchors: Vec<DynamicAnchor>, otherwise: SchemaId },
    AllOf(Vec<SchemaId>),
    AnyOf(Vec<SchemaId>),
    OneOf(Vec<SchemaId>),
    Not(SchemaId),
    If { condition: SchemaId, then: Option<SchemaId>, otherwise: Option<SchemaId> },
    WithField { field: String, schema: SchemaId },
    Fields(Fields),
    FieldNames(SchemaId),
    Items { positions: Vec<SchemaId>, rest: Option<SchemaId> },
    Contains(Contains),
}

#[derive(Clone, Copy)]
pub(super) struct DynamicAnchor {
    pub(super) resource: ResourceId,
    pub(super) schema: SchemaId,
}

/// `properties`, `patternProperties` and `additionalProperties`.
pub(super) struct Fields {
    pub(super) sorted_by_name: Vec<(String, SchemaId)>,
    pub(super) by_pattern: Vec<(Pattern, SchemaId)>,
    pub(super) others: Option<SchemaId>,
}

impl Fields {
    pub(super) fn named(&self, name: &str) -> Option<SchemaId> {
        let fields = &self.sorted_by_name;
        // Most names differ in length, which makes a short search by equality the faster one.
        if fields.len() <= 16 {
            return fields.iter().find(|(known, _)| known == name).map(|(_, schema)| *schema);
        }
        let (_, schema) = fields[fields.binary_search_by(|(known, _)| known.as_str().cmp(name)).ok()?];
        Some(schema)
    }
}

pub(super) struct Contains {
    pub(super) schema: SchemaId,
    pub(super) count: Bounds,
}

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) least: usize,
    pub(super) most: usize,
}

impl Bounds {
    pub(super) fn contains(self, count: usize) -> bool {
        self.least <= count && count <= self.most
    }
}

/// A set of the kinds of JSON value.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Types(u8);

impl Types {
    const NULL: Self = Self(1);
    const BOOLEAN: Self = Self(1 << 1);
    const STRING: Self = Self(1 << 2);
    const ARRAY: Self = Self(1 << 3);
    const OBJECT: Self = Self(1 << 4);
    const INTEGER: Self = Self(1 << 5);
    /// Such as `5.0`.
    pub(super) const WHOLE_FLOAT: Self = Self(1 << 6);
    pub(super) const FRACTION: Self = Self(1 << 7);

    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::NULL,
            "boolean" => Self::BOOLEAN,
            "string" => Self::STRING,
            "array" => Self::ARRAY,
            "object" => Self::OBJECT,
            "integer" => Self::INTEGER.with(Self::WHOLE_FLOAT),
            "number" => Self::INTEGER.with(Self::WHOLE_FLOAT).with(Self::FRACTION),
            _ => return None,
        })
    }

    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
            Value::Number(number) => match Number::of(number) {
                Number::Integer(_) => Self::INTEGER,
                Number::Float(float) if float.fract() == 0.0 => Self::WHOLE_FLOAT,
                Number::Float(_) => Self::FRACTION,
            },
        }
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(super) fn includes(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
