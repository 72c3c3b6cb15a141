//! Up-to-date world transforms, computed from the hierarchy even under disabled ancestors.

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::EvenDisabled;

/// `GlobalTransform` is stale between the ticks of a frame and wrong on an entity's first tick, and Bevy's
/// `TransformHelper` fails under a disabled ancestor.
#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    pub transforms: Query<'w, 's, &'static Transform, EvenDisabled>,
    pub parents: Query<'w, 's, &'static ChildOf, EvenDisabled>,
    pub children: Query<'w, 's, &'static Children, EvenDisabled>,
}

impl Hierarchy<'_, '_> {
    /// The transforms of an entity's ancestors, the nearest first.
    pub fn above(&self, entity: Entity) -> impl Iterator<Item = (Entity, Transform)> {
        let ancestors = self.parents.iter_ancestors(entity);
        ancestors.map(|node| (node, self.own(node)))
    }

    /// An entity's local transform, or the identity.
    pub fn own(&self, entity: Entity) -> Transform {
        self.transforms.get(entity).copied().unwrap_or_default()
    }

    /// Where an entity is in the world, if it has a transform.
    pub fn placement(&self, entity: Entity) -> Option<GlobalTransform> {
        let local = *self.transforms.get(entity).ok()?;
        Some(self.global(entity, local).into())
    }

    /// The space that an entity's children are in.
    pub fn space(&self, parent: Entity) -> GlobalTransform {
        self.global(parent, self.own(parent)).into()
    }

    /// An entity's world transform, given its local one.
    pub fn global(&self, entity: Entity, own: Transform) -> Affine3A {
        let outward = |inner: Affine3A, (_, outer): (_, Transform)| outer.compute_affine() * inner;
        self.above(entity).fold(own.compute_affine(), outward)
    }
}
