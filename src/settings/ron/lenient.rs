//! A serde adapter that reads `Wave((budget: 5))` as well as `Wave(budget: 5)`, and the same for `Some`.
//!
//! RON accepts only one spelling, chosen by `UNWRAP_VARIANT_NEWTYPES`. With that on, `deserialize_any` takes both,
//! so this adapter calls it for a variant's payload.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess,
    VariantAccess, Visitor, value::MapDeserializer,
};

/// What kind of value is being read.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Other,
    /// The one value of a variant or of a `Some`.
    Payload,
    /// A string. Invalid UTF-8 is an error here, because it would silently change a name.
    Text,
}

/// Wraps an implementor of any serde deserialization trait, and recursively wraps each value that it passes on.
pub(super) struct Lenient<T>(T, Context);

impl<T> Lenient<T> {
    pub fn new(inner: T) -> Self {
        Self(inner, Context::Other)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Lenient<S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Lenient(input, self.1))
    }
}

macro_rules! forward_reads {
    ($context:ident: $($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.0.$method($($argument,)* Lenient(visitor, Context::$context))
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Lenient<D> {
    type Error = D::Error;

    forward_reads!(Text: deserialize_str() deserialize_string());
    forward_reads!(Other:
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_bytes() deserialize_byte_buf() deserialize_option() deserialize_unit()
        deserialize_seq() deserialize_map() deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: &'static str) deserialize_enum(name: &'static str, variants: Names)
    );

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        match self.1 {
            Context::Payload => self.0.deserialize_any(Lenient(visitor, Context::Payload)),
            _ => self
                .0
                .deserialize_struct(name, fields, Lenient::new(visitor)),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        match (self.1, length) {
            (Context::Payload, 2..) => self.deserialize_any(visitor),
            _ => self.0.deserialize_tuple(length, Lenient::new(visitor)),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        match (self.1, length) {
            (Context::Payload, 2..) => self.deserialize_any(visitor),
            _ => self
                .0
                .deserialize_tuple_struct(name, length, Lenient::new(visitor)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        if !matches!((self.1, name), (Context::Payload, "Dir2" | "Dir3")) {
            return self
                .0
                .deserialize_newtype_struct(name, Lenient::new(visitor));
        }
        // A direction has a pair of brackets of its own around those of its vector.
        let mut value = ron::Value::deserialize(self.0)?;
        if let ron::Value::Seq(parts) = &mut value
            && parts.len() == 1
        {
            value = parts.remove(0);
        }
        visitor
            .visit_newtype_struct(value)
            .map_err(D::Error::custom)
    }
}

macro_rules! forward_visits {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<V::Value, E> {
            self.0.$method(value)
        }
    )*};
}

macro_rules! check_and_forward_text {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: Error>(self, text: $type) -> Result<V::Value, E> {
            if self.1 == Context::Text && text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(E::custom(format!("{text:?} is not UTF-8; save the file as UTF-8")));
            }
            self.0.$method(text)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Lenient<V> {
    type Value = V::Value;

    forward_visits!(
        visit_bool(bool) visit_char(char) visit_f32(f32) visit_f64(f64)
        visit_i8(i8) visit_i16(i16) visit_i32(i32) visit_i64(i64) visit_i128(i128)
        visit_u8(u8) visit_u16(u16) visit_u32(u32) visit_u64(u64) visit_u128(u128)
        visit_bytes(&[u8]) visit_borrowed_bytes(&'de [u8]) visit_byte_buf(Vec<u8>)
    );
    check_and_forward_text!(visit_str(&str) visit_borrowed_str(&'de str) visit_string(String));

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.0.visit_none()
    }

    fn visit_unit<E: Error>(self) -> Result<V::Value, E> {
        match self.1 {
            // A struct that names no field.
            Context::Payload => self
                .0
                .visit_map(MapDeserializer::new(std::iter::empty::<((), ())>())),
            _ => self.0.visit_unit(),
        }
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<V::Value, D::Error> {
        self.0.visit_some(Lenient(input, Context::Payload))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, input: D) -> Result<V::Value, D::Error> {
        self.0.visit_newtype_struct(Lenient::new(input))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<V::Value, A::Error> {
        self.0.visit_seq(Lenient::new(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.0.visit_map(Lenient::new(map))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, variant: A) -> Result<V::Value, A::Error> {
        self.0.visit_enum(Lenient::new(variant))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Lenient<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(Lenient::new(seed))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Lenient<A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(Lenient::new(seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(Lenient::new(seed))
    }
}

impl<'de, A: EnumAccess<'de>> EnumAccess<'de> for Lenient<A> {
    type Error = A::Error;
    type Variant = Lenient<A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let (name, variant) = self.0.variant_seed(seed)?;
        Ok((name, Lenient::new(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Lenient<A> {
    type Error = A::Error;

    forward_reads!(Other: tuple_variant(length: usize) struct_variant(fields: Names));

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(Lenient(seed, Context::Payload))
    }
}
