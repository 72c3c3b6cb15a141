//! Reading settings over existing ones, so that a file names only what it changes.

use std::fmt;

use bevy::reflect::{
    PartialReflect, ReflectMut,
    structs::{Struct, StructInfo},
};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

use crate::settings::Bounds;

/// Deserializes into a group of settings. Ranges are checked as each number is read, so that the
/// error carries its line.
pub(crate) struct Overlay<'a>(pub &'a mut dyn PartialReflect);

impl<'de> DeserializeSeed<'de> for Overlay<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        if let Some(real) = self.0.try_downcast_mut::<f32>() {
            *real = f32::deserialize(input)?;
        } else if let Some(count) = self.0.try_downcast_mut::<u32>() {
            *count = u32::deserialize(input)?;
        } else if let Some(switch) = self.0.try_downcast_mut::<bool>() {
            *switch = bool::deserialize(input)?;
        } else if let ReflectMut::Struct(group) = self.0.reflect_mut()
            && let Some(info) = group.get_represented_struct_info()
        {
            let name = info.type_path_table().short_path();
            input.deserialize_struct(
                name,
                info.field_names(),
                Fields {
                    group,
                    info,
                    beside: None,
                },
            )?;
        } else {
            return Err(D::Error::custom("this setting cannot be read from a file"));
        }
        Ok(())
    }
}

/// An [`Overlay`] on a group that takes one more field, by this name, into another group.
pub(crate) struct OverlayWithExtra<'a>(pub &'a mut dyn Struct, pub &'static str, pub Overlay<'a>);

impl<'de> DeserializeSeed<'de> for OverlayWithExtra<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        let Self(group, name, other) = self;
        let info = group
            .get_represented_struct_info()
            .ok_or_else(|| D::Error::custom("these are not settings"))?;
        let fields = Fields {
            group,
            info,
            beside: Some((name, other)),
        };
        input.deserialize_struct(
            info.type_path_table().short_path(),
            info.field_names(),
            fields,
        )
    }
}

struct Fields<'a> {
    group: &'a mut dyn Struct,
    info: &'static StructInfo,
    beside: Option<(&'static str, Overlay<'a>)>,
}

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("settings in round brackets")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let mut seen = Vec::new();
        while let Some(name) = map.next_key_seed(FieldName)? {
            if seen.contains(&name) {
                return Err(A::Error::custom(format!("`{name}` is there twice")));
            }
            seen.push(name.clone());
            if let Some((_, other)) = self.beside.take_if(|it| it.0 == name) {
                map.next_value_seed(other)?;
                continue;
            }
            let Some((info, field)) = self.info.field(&name).zip(self.group.field_mut(&name))
            else {
                return Err(A::Error::unknown_field(&name, self.info.field_names()));
            };
            map.next_value_seed(Overlay(field))?;
            if let Some(bounds) = info.get_attribute::<Bounds>() {
                bounds.enforce(&name, field).map_err(A::Error::custom)?;
            }
        }
        Ok(())
    }
}

/// Reads the name of a field.
pub(crate) struct FieldName;

impl<'de> DeserializeSeed<'de> for FieldName {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<String, D::Error> {
        input.deserialize_any(self)
    }
}

impl Visitor<'_> for FieldName {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the name of a setting")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<String, E> {
        Ok(name.to_owned())
    }
}
