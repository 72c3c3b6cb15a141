//! Patches by reflection: copies the fields that a file names, or that differ between two versions.

use std::marker::PhantomData;

use bevy::prelude::*;
use bevy::reflect::{ReflectMut, ReflectRef};
use ron::Value;

use super::parse_ron;
use crate::settings::file::{FileError, decode};

/// Which fields a RON file names, at every depth.
#[derive(Clone, Copy)]
pub(crate) struct NamedFields<'a>(pub &'a Value);

/// A file as untyped values, for [`NamedFields`].
pub(crate) fn parse_untyped(file: &[u8]) -> Result<Value, FileError> {
    parse_ron(&decode(file)?, PhantomData)
}

impl NamedFields<'_> {
    pub fn get(self, field: &str) -> Option<Self> {
        match self.0 {
            Value::Map(fields) => fields.get(&Value::from(field)).map(Self),
            _ => None,
        }
    }

    /// Copies the fields that are named, and leaves the rest. A list is copied whole.
    pub fn copy(self, from: &dyn PartialReflect, onto: &mut dyn PartialReflect) {
        match (self.0, from.reflect_ref(), onto.reflect_mut()) {
            (Value::Map(_) | Value::Unit, ReflectRef::Struct(from), ReflectMut::Struct(onto)) => {
                let info = from.get_represented_struct_info();
                for name in info.map_or(&[][..], |info| info.field_names()) {
                    if let (Some(named), Some(from), Some(onto)) =
                        (self.get(name), from.field(name), onto.field_mut(name))
                    {
                        named.copy(from, onto);
                    }
                }
            }
            _ => replace(from, onto),
        }
    }
}

/// Replaces `onto` whole. Reflection's own `apply` would keep the tail of a longer list.
fn replace(from: &dyn PartialReflect, onto: &mut dyn PartialReflect) {
    let copy = from.reflect_clone().ok().zip(onto.try_as_reflect_mut());
    if copy.is_none_or(|(copy, onto)| onto.set(copy).is_err()) {
        error!("a {} cannot be copied", from.reflect_short_type_path());
    }
}

type Field<'a> = Option<&'a dyn PartialReflect>;

/// Copies the settings that differ between an old and a new group, and leaves the rest.
pub(crate) fn apply_diff(
    old: &dyn PartialReflect,
    new: &dyn PartialReflect,
    onto: &mut dyn PartialReflect,
) {
    if old.reflect_partial_eq(new) == Some(true) {
        return;
    }
    let recurse = |old: Field, new: Field, onto: Option<&mut dyn PartialReflect>| {
        if let (Some(old), Some(new), Some(onto)) = (old, new, onto) {
            apply_diff(old, new, onto);
        }
    };
    match (old.reflect_ref(), new.reflect_ref(), onto.reflect_mut()) {
        (ReflectRef::Struct(old), ReflectRef::Struct(new), ReflectMut::Struct(onto)) => {
            for at in 0..new.field_len() {
                recurse(old.field_at(at), new.field_at(at), onto.field_at_mut(at));
            }
        }
        (
            ReflectRef::TupleStruct(old),
            ReflectRef::TupleStruct(new),
            ReflectMut::TupleStruct(onto),
        ) => {
            for at in 0..new.field_len() {
                recurse(old.field(at), new.field(at), onto.field_mut(at));
            }
        }
        (ReflectRef::List(old), ReflectRef::List(new), ReflectMut::List(onto))
            if old.len() == new.len() && new.len() == onto.len() =>
        {
            for at in 0..new.len() {
                recurse(old.get(at), new.get(at), onto.get_mut(at));
            }
        }
        _ => replace(new, onto),
    }
}

/// Copies the settings that differ between an old and a new group, wherever `onto` still has the old value.
pub(crate) fn inherit(
    old: &dyn PartialReflect,
    new: &dyn PartialReflect,
    onto: &mut dyn PartialReflect,
) {
    if old.reflect_partial_eq(onto) == Some(true) {
        replace(new, onto);
    } else if let (ReflectRef::Struct(old), ReflectRef::Struct(new), ReflectMut::Struct(onto)) =
        (old.reflect_ref(), new.reflect_ref(), onto.reflect_mut())
    {
        for at in 0..new.field_len() {
            if let (Some(old), Some(new), Some(onto)) =
                (old.field_at(at), new.field_at(at), onto.field_at_mut(at))
            {
                inherit(old, new, onto);
            }
        }
    }
}
