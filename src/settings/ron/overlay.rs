//! Partial deserialization: reads a file over existing settings, so that it names only what it changes.

use std::fmt;

use bevy::reflect::{
    PartialReflect, ReflectMut,
    structs::{Struct, StructInfo},
};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor,
};

use super::FieldName;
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
            let (extra, skipped) = (None, None);
            GroupVisitor {
                group,
                info,
                extra,
                skipped,
            }
            .read(input)?;
        } else {
            return Err(D::Error::custom("this setting cannot be read from a file"));
        }
        Ok(())
    }
}

/// An [`Overlay`] that accepts two more fields.
pub(crate) struct OverlayWithExtra<'a> {
    pub group: &'a mut dyn Struct,
    /// The name of a field that is read into a second group.
    pub extra: (&'static str, Overlay<'a>),
    /// The name of one that is left to another reader.
    pub skipped: &'static str,
}

impl<'de> DeserializeSeed<'de> for OverlayWithExtra<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        let (group, extra, skipped) = (self.group, Some(self.extra), Some(self.skipped));
        let info = group
            .get_represented_struct_info()
            .ok_or_else(|| D::Error::custom("these are not settings"))?;
        GroupVisitor {
            group,
            info,
            extra,
            skipped,
        }
        .read(input)
    }
}

struct GroupVisitor<'a> {
    group: &'a mut dyn Struct,
    info: &'static StructInfo,
    extra: Option<(&'static str, Overlay<'a>)>,
    skipped: Option<&'static str>,
}

impl GroupVisitor<'_> {
    fn read<'de, D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        let name = self.info.type_path_table().short_path();
        input.deserialize_struct(name, self.info.field_names(), self)
    }
}

impl<'de> Visitor<'de> for GroupVisitor<'_> {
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
            if let Some((_, other)) = self.extra.take_if(|(key, _)| *key == name) {
                map.next_value_seed(other)?;
                continue;
            }
            if self.skipped == Some(&name) {
                map.next_value::<IgnoredAny>()?;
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
