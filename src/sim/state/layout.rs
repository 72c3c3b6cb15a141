//! Format tracing: finds a type's serialized layout by deserializing dummy values until every variant has
//! been seen. Tests compare it with a golden file.

use std::collections::BTreeSet;

use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, IntoDeserializer,
    VariantAccess, Visitor,
    value::{Error, MapDeserializer, SeqDeserializer},
};

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Unvisited,
    /// A number, a list, a tuple or the like, by its name.
    Plain(&'static str),
    Struct(&'static str),
    Enum(&'static str),
}

/// A type, with its fields, variants or items.
#[derive(Default)]
pub(crate) struct SerializedLayout {
    kind: Kind,
    children: Vec<(&'static str, SerializedLayout)>,
}

impl SerializedLayout {
    pub fn of<T: DeserializeOwned>() -> Self {
        let mut layout = Self::default();
        while !layout.is_complete() {
            if let Err(fault) = T::deserialize(&mut layout) {
                panic!("{} has no layout: {fault}", std::any::type_name::<T>());
            }
        }
        layout
    }

    /// Returns the type's name, and adds a line to `definitions` for each struct and enum within it.
    pub fn describe(&self, definitions: &mut BTreeSet<String>) -> String {
        let children = self.children.iter().map(|(name, child)| {
            let child = child.describe(definitions);
            match (*name, child.as_str()) {
                ("", _) => child,
                (name, "unit") => name.to_owned(),
                (name, _) => format!("{name}: {child}"),
            }
        });
        let children = Vec::from_iter(children).join(", ");
        let (keyword, name) = match self.kind {
            Kind::Unvisited => unreachable!(),
            Kind::Plain(name) if children.is_empty() => return name.to_owned(),
            Kind::Plain(name) => return format!("{name}({children})"),
            Kind::Struct(name) => ("struct", name),
            Kind::Enum(name) => ("enum", name),
        };
        definitions.insert(format!("{keyword} {name} {{ {children} }}"));
        name.to_owned()
    }

    fn is_complete(&self) -> bool {
        self.kind != Kind::Unvisited && self.children.iter().all(|(_, child)| child.is_complete())
    }

    fn visit(&mut self, kind: Kind, names: &[&'static str]) -> Vec<&mut Self> {
        if self.kind == Kind::Unvisited {
            self.kind = kind;
            self.children = names.iter().map(|&name| (name, Self::default())).collect();
        }
        self.children.iter_mut().map(|(_, child)| child).collect()
    }

    fn sequence<'de, V: Visitor<'de>>(
        &mut self,
        kind: Kind,
        names: &[&'static str],
        visitor: V,
    ) -> Visited<'de, V> {
        visitor.visit_seq(SeqDeserializer::new(self.visit(kind, names).into_iter()))
    }
}

type Visited<'de, V> = Result<<V as Visitor<'de>>::Value, Error>;
type Names = &'static [&'static str];

macro_rules! primitives {
    ($($method:ident: $name:literal, $visit:ident($($value:expr)?);)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
            self.visit(Kind::Plain($name), &[]);
            visitor.$visit($($value)?)
        })*
    };
}

impl<'de> Deserializer<'de> for &mut SerializedLayout {
    type Error = Error;

    primitives! {
        deserialize_bool: "bool", visit_bool(true);
        deserialize_u8: "u8", visit_u8(1);
        deserialize_u16: "u16", visit_u16(1);
        deserialize_u32: "u32", visit_u32(1);
        deserialize_u64: "u64", visit_u64(1);
        deserialize_i16: "i16", visit_i16(1);
        deserialize_i32: "i32", visit_i32(1);
        deserialize_i64: "i64", visit_i64(1);
        deserialize_f32: "f32", visit_f32(1.0);
        deserialize_f64: "f64", visit_f64(1.0);
        deserialize_byte_buf: "bytes", visit_bytes(&[]);
        deserialize_unit: "unit", visit_unit();
    }

    serde::forward_to_deserialize_any! {
        i8 char str bytes unit_struct identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Visited<'de, V> {
        Err(Error::custom("it holds a type that is not traced"))
    }

    /// Returns a unique string each time, because a type may reject duplicate names.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        self.visit(Kind::Plain("text"), &[]);
        visitor.visit_string(format!("{:p}", std::ptr::from_mut(self)))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        visitor.visit_some(self.visit(Kind::Plain("option"), &[""]).remove(0))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Visited<'de, V> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        self.sequence(Kind::Plain("list"), &[""], visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Visited<'de, V> {
        self.sequence(Kind::Plain(""), &vec![""; length], visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        length: usize,
        visitor: V,
    ) -> Visited<'de, V> {
        self.sequence(Kind::Struct(name), &vec![""; length], visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        let mut both = self.visit(Kind::Plain("map"), &["", ""]).into_iter();
        let entry = both.next().zip(both.next());
        visitor.visit_map(MapDeserializer::new(entry.into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Visited<'de, V> {
        self.sequence(Kind::Struct(name), fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Visited<'de, V> {
        self.visit(Kind::Enum(name), variants);
        visitor.visit_enum(self)
    }
}

impl<'de> IntoDeserializer<'de> for &mut SerializedLayout {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> EnumAccess<'de> for &mut SerializedLayout {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        let mut variants = self.children.iter();
        let unseen = variants.position(|(_, variant)| !variant.is_complete());
        let (name, variant) = &mut self.children[unseen.unwrap_or(0)];
        Ok((seed.deserialize(name.into_deserializer())?, variant))
    }
}

impl<'de> VariantAccess<'de> for &mut SerializedLayout {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        serde::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Visited<'de, V> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Visited<'de, V> {
        self.sequence(Kind::Plain(""), fields, visitor)
    }
}
