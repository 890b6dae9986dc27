//! A serializer that writes nothing, and stops at the first NaN or infinity.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};

#[derive(Debug)]
pub(super) enum Found {
    NotFinite {
        path: String,
        number: f64,
    },
    /// The value's own `Serialize` failed, which it didn't when it was written.
    Nothing,
}

type Searched = Result<(), Found>;

impl Found {
    fn under(mut self, step: fmt::Arguments<'_>) -> Self {
        if let Self::NotFinite { path, .. } = &mut self {
            path.insert_str(0, &step.to_string());
        }
        self
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Found {}

impl ser::Error for Found {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Nothing
    }
}

/// It is also the state of the list or object that it is in.
#[derive(Default)]
pub(super) struct Search {
    variant: Option<&'static str>,
    items: usize,
    key: String,
}

impl Search {
    #[inline]
    fn blame(&self, found: Found, step: fmt::Arguments<'_>) -> Found {
        let found = found.under(step);
        match self.variant {
            Some(variant) => found.under(format_args!(".{variant}")),
            None => found,
        }
    }

    fn item<T: Serialize + ?Sized>(&mut self, item: &T) -> Searched {
        self.items += 1;
        item.serialize(Self::default()).map_err(|found| self.blame(found, format_args!("[{}]", self.items - 1)))
    }

    fn field<T: Serialize + ?Sized>(&self, name: &str, field: &T) -> Searched {
        field.serialize(Self::default()).map_err(|found| self.blame(found, format_args!(".{name}")))
    }
}

macro_rules! passed {
    ($($method:ident($($type:ty),*))*) => {$(
        #[inline]
        fn $method(self, $(_: $type),*) -> Searched {
            Ok(())
        }
    )*};
}

macro_rules! entered {
    ($($method:ident($($type:ty),*))*) => {$(
        #[inline]
        fn $method(self, $(_: $type),*) -> Result<Self, Found> {
            Ok(self)
        }
    )*};
}

impl Serializer for Search {
    type Ok = ();
    type Error = Found;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    passed! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(&'static str)
        serialize_unit_variant(&'static str, u32, &'static str)
    }

    entered! {
        serialize_seq(Option<usize>) serialize_tuple(usize) serialize_tuple_struct(&'static str, usize)
        serialize_map(Option<usize>) serialize_struct(&'static str, usize)
    }

    #[inline]
    fn serialize_f32(self, number: f32) -> Searched {
        self.serialize_f64(number.into())
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Searched {
        if number.is_finite() { Ok(()) } else { Err(Found::NotFinite { path: String::new(), number }) }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Searched {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Searched {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Searched {
        self.field(variant, value)
    }

    #[inline]
    fn serialize_tuple_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Result<Self, Found> {
        Ok(Self { variant: Some(variant), ..self })
    }

    #[inline]
    fn serialize_struct_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Result<Self, Found> {
        Ok(Self { variant: Some(variant), ..self })
    }
}

macro_rules! compound {
    ($($kind:ident::$method:ident($($name:ident)?) => $search:ident;)*) => {$(
        impl ser::$kind for Search {
            type Ok = ();
            type Error = Found;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Searched {
                self.$search($($name,)? value)
            }

            passed!(end());
        }
    )*};
}

compound! {
    SerializeSeq::serialize_element() => item;
    SerializeTuple::serialize_element() => item;
    SerializeTupleStruct::serialize_field() => item;
    SerializeTupleVariant::serialize_field() => item;
    SerializeStruct::serialize_field(name) => field;
    SerializeStructVariant::serialize_field(name) => field;
}

impl ser::SerializeMap for Search {
    type Ok = ();
    type Error = Found;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Searched {
        self.key = serde_json::to_string(key).unwrap_or_default();
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Searched {
        self.field(self.key.trim_matches('"'), value)
    }

    passed!(end());
}
