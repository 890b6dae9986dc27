//! Shapes that compile, and that serde or a tool's root can't have.

use std::collections::BTreeMap;

use helve::prelude::*;
use serde::{Deserialize, Deserializer};

use crate::enums::Colour;
use crate::shape::{Around, derived};
use crate::structs::Wide;

derived! {
    #[serde(tag = "kind")]
    enum TaggedNumber { Nothing, Radius(f64) }

    #[serde(tag = "kind")]
    enum TaggedText { Nothing, Name(String) }

    #[serde(tag = "kind")]
    enum TaggedList { Many(Vec<u8>) }

    #[serde(untagged)]
    enum UntaggedKeys { Counts { counts: BTreeMap<u32, u8> } }

    struct Misdescribed { #[serde(deserialize_with = "from_text")] port: u16 }
    struct NoDefault { #[serde(deserialize_with = "Option::deserialize")] due: Option<String> }
}

fn from_text<'de, D: Deserializer<'de>>(given: D) -> Result<u16, D::Error> {
    String::deserialize(given)?.parse().map_err(serde::de::Error::custom)
}

#[extension(name = "unworkable")]
struct Unworkable;

macro_rules! tools {
    ($($name:ident($($attribute:meta)? => $type:ty);)*) => {
        #[extension]
        impl Unworkable {
            $(
                /// Takes it.
                #[tool]
                fn $name(&self, $(#[$attribute])? value: $type) -> String {
                    format!("{value:?}")
                }
            )*

            /// Returns it.
            #[tool]
            fn tagged_result(&self) -> TaggedNumber {
                TaggedNumber::Radius(1.0)
            }
        }
    };
}

tools! {
    tagged_number(=> TaggedNumber);
    tagged_text(=> Vec<TaggedText>);
    tagged_list(=> TaggedList);
    flattened_tagged_number(arg(flatten) => TaggedNumber);
    wide_in_flatten(=> Around<Wide>);
    wide_in_optional_flatten(=> Around<Option<Wide>>);
    keys_in_flatten(=> Around<BTreeMap<u32, String>>);
    keys_in_untagged(=> UntaggedKeys);
    pair_keys(=> BTreeMap<(u8, u8), String>);
    misdescribed(=> Misdescribed);
    no_default(=> NoDefault);
    flattened_number(arg(flatten) => u8);
    flattened_list(arg(flatten) => Vec<u8>);
    flattened_unit_variants(arg(flatten) => Colour);
}
