//! Reflection support that Bevy's world serialization needs beyond `register_type`.
//!
//! A `BTreeMap` registers neither its keys nor its values. A type that holds one registers those
//! itself, or reflects `Serialize` and `Deserialize`, so that it is written whole.

use std::{any::TypeId, collections::BTreeSet};

use bevy::ecs::{
    entity::{ComponentCloneCtx, SourceComponent},
    reflect::ReflectComponentFns,
};
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use serde::{Serialize, de::DeserializeOwned};

/// Reflection cannot look into a `BTreeSet`, so each kind that is a field needs serde in the registry.
pub(crate) fn register_set<T>(app: &mut App)
where
    T: Ord + Clone + TypePath + Serialize + DeserializeOwned + Send + Sync,
{
    app.register_type::<BTreeSet<T>>()
        .register_type_data::<BTreeSet<T>, ReflectSerialize>()
        .register_type_data::<BTreeSet<T>, ReflectDeserialize>();
}

/// Leaves a component out of an entity's clone. Bevy's `Ignore` would leave it out of a loaded world too.
pub(crate) fn not_cloned(_: &SourceComponent, _: &mut ComponentCloneCtx) {}

/// Makes a loaded value replace the existing one. Bevy patches in place, so a loaded list that is
/// shorter than the default would keep the default's tail.
pub(crate) fn replace_on_load<C>(app: &mut App)
where
    C: Component + FromReflect + TypePath + GetTypeRegistration,
{
    let mut functions = ReflectComponentFns::new::<C>();
    functions.apply_or_insert_mapped = |entity, value, _, _, _| match C::from_reflect(value) {
        Some(value) => _ = entity.insert(value),
        None => error!("a loaded `{}` is not whole", C::short_type_path()),
    };
    app.register_type::<C>();
    let mut registry = app.world().resource::<AppTypeRegistry>().write();
    if let Some(registration) = registry.get_mut(TypeId::of::<C>()) {
        registration.insert(ReflectComponent::new(functions));
    }
}
