//! The deserializer. Each method does what serde_json's does with the same JSON.

use std::borrow::Cow;

use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error, Expected, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use serde_json::{Number, Value};

use super::misfit::Misfit;
use super::piece::{Entries, Items, Piece, Shape, Source, Text};
use super::trace::{self, ComplaintKind};

/// The newtype by which serde_json's `RawValue` asks for its text.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

#[derive(Clone, Copy)]
pub struct Reader<'s, 'de>(Source<'s, 'de>);

impl<'s, 'de> Reader<'s, 'de> {
    #[inline]
    pub fn of(piece: &'s Piece<'de>) -> Self {
        Self(Source::of(piece))
    }

    fn wrong_type(self, expected: &dyn Expected) -> Misfit {
        match self.0.shape() {
            Shape::Key(_) => Misfit::new(ComplaintKind::ImpossibleKey, format_args!("a key is text, not {expected}")),
            shape => Misfit::invalid_type(shape.unexpected(), expected),
        }
    }

    /// A key spells a number or a flag as JSON does.
    fn spelt<T: DeserializeOwned>(text: Text<'s, 'de>, expected: &dyn Expected) -> Result<T, Misfit> {
        let text = text.as_str();
        serde_json::from_str(text).map_err(|_| Misfit::invalid_value(Unexpected::Str(text), expected))
    }

    #[inline]
    fn number(self, expected: &dyn Expected) -> Result<Cow<'s, Number>, Misfit> {
        match self.0.shape() {
            Shape::Number(number) => Ok(Cow::Borrowed(number)),
            Shape::Key(text) => Self::spelt(text, expected).map(Cow::Owned),
            _ => Err(self.wrong_type(expected)),
        }
    }

    fn variant(self) -> Result<Variant<'s, 'de>, Misfit> {
        match self.0.shape() {
            Shape::Text(_) | Shape::Key(_) => Ok(Variant { name: self, content: None }),
            Shape::Object(mut entries) => match (entries.next(), entries.left()) {
                (Some((name, content)), 0) => Ok(Variant { name: Self(name), content: Some(Self(content)) }),
                _ => Err(Misfit::custom("expected exactly one field, which names the variant")),
            },
            _ => Err(self.wrong_type(&"string or map")),
        }
    }

    #[inline]
    fn raw_value(self) -> Result<Piece<'de>, Misfit> {
        let json: Value = serde::Deserialize::deserialize(self)?;
        Ok(Piece::Object(vec![(RAW_VALUE.into(), Piece::Text(json.to_string().into()))]))
    }
}

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            (&*self.number(&visitor)?).$method(visitor).map_err(Misfit::of_json)
        }
    )*};
}

/// Beyond 64 bits a JSON value has no exact number, so the runtime passes the digits as text.
macro_rules! wide_integers {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            match self.0.shape() {
                Shape::Number(number) => number.$method(visitor).map_err(Misfit::of_json),
                Shape::Text(digits) | Shape::Key(digits) => {
                    let integer = Self::spelt(digits, &visitor)?;
                    visitor.$visit(integer)
                }
                _ => Err(self.wrong_type(&visitor)),
            }
        }
    )*};
}

macro_rules! same_as {
    ($($method:ident($($ignored:ty),*) => $other:ident;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value, Misfit> {
            self.$other(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_, 'de> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0.shape() {
            Shape::Null => visitor.visit_unit(),
            Shape::Flag(flag) => visitor.visit_bool(flag),
            Shape::Number(number) => number.deserialize_any(visitor).map_err(Misfit::of_json),
            Shape::Text(_) | Shape::Key(_) => self.deserialize_str(visitor),
            Shape::List(_) => self.deserialize_seq(visitor),
            Shape::Object(_) => self.deserialize_map(visitor),
            // Bytes that aren't UTF-8: serde can buffer them, and then neither text nor a `Value` takes them.
            Shape::Unreadable => visitor.visit_bytes(&[0xff]),
        }
    }

    numbers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f64);
    numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    wide_integers!(deserialize_i128 visit_i128 deserialize_u128 visit_u128);

    same_as! {
        deserialize_char() => deserialize_str;
        deserialize_string() => deserialize_str;
        deserialize_bytes() => deserialize_any;
        deserialize_byte_buf() => deserialize_any;
        deserialize_unit_struct(&'static str) => deserialize_unit;
        deserialize_tuple(usize) => deserialize_seq;
        deserialize_tuple_struct(&'static str, usize) => deserialize_seq;
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let number = self.number(&visitor)?;
        // From the digits, as rounding to 64 bits and then to 32 can end one step off.
        match number.to_string().parse::<f32>() {
            Ok(float) if float.is_finite() => visitor.visit_f32(float),
            _ => Err(Misfit::custom("number out of range")),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let flag = match self.0.shape() {
            Shape::Flag(flag) => flag,
            Shape::Key(text) => Self::spelt(text, &visitor)?,
            _ => return Err(self.wrong_type(&visitor)),
        };
        visitor.visit_bool(flag)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0.shape() {
            Shape::Text(Text::Lent(text)) | Shape::Key(Text::Lent(text)) => visitor.visit_borrowed_str(text),
            Shape::Text(Text::Passing(text)) | Shape::Key(Text::Passing(text)) => visitor.visit_str(text),
            _ => Err(self.wrong_type(&visitor)),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let read = self.deserialize_str(visitor)?;
        if trace::is_recording()
            && let Shape::Text(text) | Shape::Key(text) = self.0.shape()
        {
            trace::note_identifier(text.as_str(), std::any::type_name::<V::Value>(), &std::mem::discriminant(&read));
        }
        Ok(read)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if matches!(self.0.shape(), Shape::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if matches!(self.0.shape(), Shape::Null) { visitor.visit_unit() } else { Err(self.wrong_type(&visitor)) }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Misfit> {
        if name == RAW_VALUE {
            return Reader::of(&self.raw_value()?).deserialize_map(visitor);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let Shape::List(items) = self.0.shape() else { return Err(self.wrong_type(&visitor)) };
        let mut list = List { items, taken: 0 };
        let read = visitor.visit_seq(&mut list)?;
        all_taken(list.taken, list.items.left())?;
        Ok(read)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let Shape::Object(entries) = self.0.shape() else { return Err(self.wrong_type(&visitor)) };
        let mut object = Object { entries, taken: 0, value: None };
        let read = visitor.visit_map(&mut object)?;
        all_taken(object.taken, object.entries.left())?;
        Ok(read)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        if matches!(self.0.shape(), Shape::List(_)) {
            self.deserialize_seq(visitor)
        } else {
            self.deserialize_map(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_enum(self.variant()?)
    }
}

#[inline]
fn all_taken(taken: usize, left: usize) -> Result<(), Misfit> {
    if left == 0 { Ok(()) } else { Err(Misfit::invalid_length(taken + left, &"fewer")) }
}

struct List<'s, 'de> {
    items: Items<'s, 'de>,
    taken: usize,
}

impl<'de> SeqAccess<'de> for List<'_, 'de> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let Some(item) = self.items.next() else { return Ok(None) };
        self.taken += 1;
        match seed.deserialize(Reader(item)) {
            Ok(read) => Ok(Some(read)),
            Err(misfit) => Err(misfit.at(self.taken - 1)),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.left())
    }
}

struct Object<'s, 'de> {
    entries: Entries<'s, 'de>,
    taken: usize,
    /// That of the key which was read last.
    value: Option<Source<'s, 'de>>,
}

impl<'de> MapAccess<'de> for Object<'_, 'de> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.taken += 1;
        self.value = Some(value);
        match seed.deserialize(Reader(key)) {
            Ok(read) => Ok(Some(read)),
            Err(misfit) => Err(misfit.at_key(self.taken - 1)),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        let Some(value) = self.value.take() else { return Err(Misfit::custom("value is missing")) };
        match seed.deserialize(Reader(value)) {
            Ok(read) => Ok(read),
            Err(misfit) => Err(misfit.at(self.taken - 1)),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.entries.left())
    }
}

struct Variant<'s, 'de> {
    name: Reader<'s, 'de>,
    content: Option<Reader<'s, 'de>>,
}

impl<'s, 'de> Variant<'s, 'de> {
    fn content(self, expected: &dyn Expected) -> Result<Reader<'s, 'de>, Misfit> {
        self.content.ok_or_else(|| Misfit::invalid_type(Unexpected::UnitVariant, expected))
    }
}

fn inside_variant(misfit: Misfit) -> Misfit {
    misfit.at(0)
}

impl<'de> EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Misfit;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Misfit> {
        Ok((seed.deserialize(self.name)?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Misfit;

    fn unit_variant(self) -> Result<(), Misfit> {
        self.content.map_or(Ok(()), serde::Deserialize::deserialize).map_err(inside_variant)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Misfit> {
        seed.deserialize(self.content(&"newtype variant")?).map_err(inside_variant)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Misfit> {
        self.content(&"tuple variant")?.deserialize_seq(visitor).map_err(inside_variant)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [&'static str], visitor: V) -> Result<V::Value, Misfit> {
        self.content(&"struct variant")?.deserialize_map(visitor).map_err(inside_variant)
    }
}
