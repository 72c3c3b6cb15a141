//! A reflectable copy-on-write pointer, so that many NPCs share one value.

use std::{
    any::Any,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use bevy::prelude::*;
use bevy::reflect::{
    ApplyError, FromType, GetTypeRegistration, ReflectCloneError, ReflectFromPtr, ReflectMut,
    ReflectOwned, ReflectRef, Reflectable, TypeInfo, TypeRegistration, TypeRegistry, Typed,
    UnnamedField,
    tuple_struct::{TupleStruct, TupleStructFieldIter, TupleStructInfo, tuple_struct_partial_eq},
    utility::GenericTypeInfoCell,
};
use serde::{Deserialize, Serialize};

/// Clones share their storage until one is written to. In an `Option` it keeps rarely used data out of
/// every NPC's table row.
///
/// Bevy reflects an `Arc` as opaque and a `Box` not at all. This reflects as a struct of one field.
#[derive(TypePath, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(transparent)]
pub(crate) struct Shared<T>(Arc<T>);

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}

impl<T: Reflectable + Clone> TupleStruct for Shared<T> {
    fn field(&self, index: usize) -> Option<&dyn PartialReflect> {
        (index == 0).then(|| T::as_partial_reflect(self))
    }

    fn field_mut(&mut self, index: usize) -> Option<&mut dyn PartialReflect> {
        (index == 0).then(|| T::as_partial_reflect_mut(self))
    }

    fn field_len(&self) -> usize {
        1
    }

    fn iter_fields(&self) -> TupleStructFieldIter<'_> {
        TupleStructFieldIter::new(self)
    }
}

impl<T: Reflectable + Clone> PartialReflect for Shared<T> {
    fn get_represented_type_info(&self) -> Option<&'static TypeInfo> {
        Some(Self::type_info())
    }

    fn into_partial_reflect(self: Box<Self>) -> Box<dyn PartialReflect> {
        self
    }

    fn as_partial_reflect(&self) -> &dyn PartialReflect {
        self
    }

    fn as_partial_reflect_mut(&mut self) -> &mut dyn PartialReflect {
        self
    }

    fn try_into_reflect(self: Box<Self>) -> Result<Box<dyn Reflect>, Box<dyn PartialReflect>> {
        Ok(self)
    }

    fn try_as_reflect(&self) -> Option<&dyn Reflect> {
        Some(self)
    }

    fn try_as_reflect_mut(&mut self) -> Option<&mut dyn Reflect> {
        Some(self)
    }

    fn try_apply(&mut self, value: &dyn PartialReflect) -> Result<(), ApplyError> {
        let inner = value.reflect_ref().as_tuple_struct()?.field(0);
        inner.map_or(Ok(()), |inner| T::try_apply(self, inner))
    }

    fn reflect_ref(&self) -> ReflectRef<'_> {
        ReflectRef::TupleStruct(self)
    }

    fn reflect_mut(&mut self) -> ReflectMut<'_> {
        ReflectMut::TupleStruct(self)
    }

    fn reflect_owned(self: Box<Self>) -> ReflectOwned {
        ReflectOwned::TupleStruct(self)
    }

    fn reflect_clone(&self) -> Result<Box<dyn Reflect>, ReflectCloneError> {
        Ok(Box::new(self.clone()))
    }

    fn reflect_partial_eq(&self, value: &dyn PartialReflect) -> Option<bool> {
        tuple_struct_partial_eq(self, value)
    }
}

impl<T: Reflectable + Clone> Reflect for Shared<T> {
    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn into_reflect(self: Box<Self>) -> Box<dyn Reflect> {
        self
    }

    fn as_reflect(&self) -> &dyn Reflect {
        self
    }

    fn as_reflect_mut(&mut self) -> &mut dyn Reflect {
        self
    }

    fn set(&mut self, value: Box<dyn Reflect>) -> Result<(), Box<dyn Reflect>> {
        *self = value.take()?;
        Ok(())
    }
}

impl<T: Reflectable + FromReflect + Clone> FromReflect for Shared<T> {
    fn from_reflect(value: &dyn PartialReflect) -> Option<Self> {
        if let Some(same) = value.try_downcast_ref::<Self>() {
            return Some(same.clone());
        }
        T::from_reflect(value.reflect_ref().as_tuple_struct().ok()?.field(0)?).map(Self::from)
    }
}

impl<T: Reflectable + Clone> Typed for Shared<T> {
    fn type_info() -> &'static TypeInfo {
        static CELL: GenericTypeInfoCell = GenericTypeInfoCell::new();
        CELL.get_or_insert::<Self, _>(|| {
            TypeInfo::TupleStruct(TupleStructInfo::new::<Self>(&[UnnamedField::new::<T>(0)]))
        })
    }
}

impl<T: Reflectable + FromReflect + Clone> GetTypeRegistration for Shared<T> {
    fn get_type_registration() -> TypeRegistration {
        let mut registration = TypeRegistration::of::<Self>();
        registration.insert::<ReflectFromPtr>(FromType::<Self>::from_type());
        registration.insert::<ReflectFromReflect>(FromType::<Self>::from_type());
        registration
    }

    fn register_type_dependencies(registry: &mut TypeRegistry) {
        registry.register::<T>();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_by_reflection_leaves_the_other_clones_as_they_were() {
        let first = Shared::from(vec![1_u32, 2]);
        let mut second = first.clone();
        assert!(Arc::ptr_eq(&first.0, &second.0));
        *second.path_mut::<u32>(".0[1]").unwrap() = 7;
        assert_eq!((&first[..], &second[..]), (&[1, 2][..], &[1, 7][..]));
        assert_eq!(Shared::from_reflect(&*second.to_dynamic()), Some(second));
    }
}
