//! The versions of JSON Schema.

/// From the oldest to the newest. Draft 6 is read as draft 7, which only adds to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draft {
    V4,
    V7,
    V2019,
    V2020,
}

impl Draft {
    /// The draft whose meta-schema has this address.
    pub(super) fn at(address: &str) -> Option<Self> {
        let address = address.strip_prefix("https://").or_else(|| address.strip_prefix("http://"))?;
        match address.trim_end_matches('#').strip_prefix("json-schema.org/")? {
            "draft-04/schema" => Some(Self::V4),
            "draft-06/schema" | "draft-07/schema" => Some(Self::V7),
            "draft/2019-09/schema" => Some(Self::V2019),
            "draft/2020-12/schema" => Some(Self::V2020),
            _ => None,
        }
    }

    /// The keyword that gives a schema its address.
    pub(super) fn id_keyword(self) -> &'static str {
        if self == Self::V4 { "id" } else { "$id" }
    }

    /// Whether the keywords beside a `$ref` are ignored.
    pub(super) fn reference_stands_alone(self) -> bool {
        self <= Self::V7
    }
}
