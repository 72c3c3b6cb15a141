//! What Bevy's world serialization needs beyond `register_type`.
//!
//! A `BTreeMap` registers neither its keys nor its values. A type that holds one registers those
//! itself, or reflects `Serialize` and `Deserialize`, so that it is written whole.

use std::collections::BTreeSet;

use bevy::ecs::entity::{ComponentCloneCtx, SourceComponent};
use bevy::prelude::*;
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
