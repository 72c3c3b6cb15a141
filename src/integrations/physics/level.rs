//! Keeps a `LevelMesh` or an `Obstacle` in step with each collider that is part of the level.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Translucent, owners::Owners};
use crate::actor::Actor;
use crate::sim::{Axes, Hierarchy};
use crate::space::Blocks;

/// Marks a collider whose `LevelMesh` or `Obstacle` the plugin made, and may remove.
#[derive(Component, Clone, Copy)]
pub(crate) struct DerivedPart {
    /// From the collider's scaled shape, which is never mirrored, to its entity's own space.
    pub to_local: Mat3,
    /// The signs of the scale that the engine gives the shape. It mirrors each part of a compound in that part's own space.
    pub mirror: Vec3,
    /// The extent of the finite shape that stands in for a half-space, in the game's units.
    pub reach: f32,
    pub units_per_metre: f32,
    blocks: Blocks,
}

/// An engine's collider component.
pub(crate) trait EngineCollider: Component {
    /// `LevelMesh` in 3D, and `Obstacle` in 2D.
    type Part: Component;

    /// The part of a transform that the engine reads.
    fn linear(matrix: Mat3) -> Mat3;
    fn is_half_space(&self) -> bool;
    /// The size of the box round its scaled shape.
    fn size(&self) -> Vec3;
    /// Its shape at a scale that is above zero.
    fn part(&self, scale: Vec3, derived: &DerivedPart, blocks: Blocks) -> Self::Part;
}

/// How the body of a collider moves. One with no body is fixed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BodyKind {
    Fixed,
    Kinematic,
    Dynamic,
}

/// What an engine says of one collider that is neither a sensor nor disabled.
pub(crate) struct ColliderState<S> {
    pub body: BodyKind,
    /// Whether an NPC's body would run into it, and it is on the plugin's `ground` layers.
    pub is_ground: bool,
    pub is_on_sight_layers: bool,
    /// The rotation that the engine gives it, once that is known. It counts only if the collider is mirrored.
    pub rotation: Option<Quat>,
    /// From the scale of its world transform to the scale that the engine gives its shape.
    pub scale: S,
}

type Shape<C> = (
    Ref<'static, C>,
    Ref<'static, Transform>,
    Option<&'static DerivedPart>,
    Has<<C as EngineCollider>::Part>,
    Has<Translucent>,
);
type IsAThing<C> = Or<(With<C>, With<Actor>)>;

#[derive(SystemParam)]
pub(crate) struct LevelParts<'w, 's, C: EngineCollider> {
    shapes: Query<'w, 's, Shape<C>>,
    removed: Query<'w, 's, Entity, (With<DerivedPart>, Without<C>)>,
    things: Query<'w, 's, &'static GlobalTransform, IsAThing<C>>,
    owners: Owners<'w, 's>,
    hierarchy: Hierarchy<'w, 's>,
    axes: Res<'w, Axes>,
    commands: Commands<'w, 's>,
}

impl<C: EngineCollider> LevelParts<'_, '_, C> {
    /// Removes the parts of entities that no longer have a collider.
    pub fn remove_orphans(&mut self) {
        for entity in &self.removed {
            self.commands
                .entity(entity)
                .try_remove::<(C::Part, DerivedPart)>();
        }
    }

    /// Brings a collider's part up to date. `state` is `None` for one that stops nothing.
    pub fn update(
        &mut self,
        entity: Entity,
        state: Option<ColliderState<impl FnOnce(Vec3) -> Vec3>>,
    ) {
        let Ok((collider, transform, old, has_part, is_translucent)) = self.shapes.get(entity)
        else {
            return;
        };
        // A part that the game added itself is left alone.
        if has_part && old.is_none() {
            return;
        }
        let state = state.filter(|state| self.is_fixture(entity, &collider, state.body));
        let blocks = state.as_ref().and_then(|state| {
            match (state.is_ground, state.is_on_sight_layers && !is_translucent) {
                (true, true) => Some(Blocks::MovementAndSight),
                (true, false) => Some(Blocks::Movement),
                (false, true) => Some(Blocks::Sight),
                (false, false) => None,
            }
        });
        let Some((state, blocks)) = state.zip(blocks) else {
            if old.is_some() {
                self.commands
                    .entity(entity)
                    .try_remove::<(C::Part, DerivedPart)>();
            }
            return;
        };
        let old = old.filter(|old| has_part && old.blocks == blocks && !collider.is_changed());
        let mut scales = self.hierarchy.transforms.iter_many(self.owners.of(entity));
        let is_mirrored = scales
            .any(|own| (C::linear(Mat3::from_diagonal(own.scale)) * Vec3::ONE).min_element() < 0.0);
        if old.is_some() && !transform.is_changed() && !is_mirrored && !collider.is_half_space() {
            return;
        }
        let global = self.hierarchy.space(entity);
        let matrix = C::linear(global.affine().matrix3.into());
        let (scale, rotation, _) = Mat4::from_mat3(matrix).to_scale_rotation_translation();
        let (scale, rotation) = (
            (state.scale)(scale),
            state.rotation.filter(|_| is_mirrored).unwrap_or(rotation),
        );
        let derived = DerivedPart {
            to_local: matrix.inverse()
                * Mat3::from_quat(rotation)
                * Mat3::from_diagonal(scale.signum()),
            mirror: scale.signum(),
            reach: if collider.is_half_space() {
                self.reach(global.translation())
            } else {
                0.0
            },
            units_per_metre: self.axes.units_per_metre(),
            blocks,
        };
        let is_the_same = |old: &DerivedPart| {
            old.reach >= derived.reach
                && old.mirror == derived.mirror
                && (old.to_local.inverse() * derived.to_local).abs_diff_eq(Mat3::IDENTITY, 1e-3)
        };
        if !old.is_some_and(is_the_same) && derived.to_local.is_finite() {
            // The engine itself scales a new collider only after this tick.
            let part = collider.part(scale.abs(), &derived, blocks);
            self.commands.entity(entity).try_insert((part, derived));
        }
    }

    fn is_fixture(&self, entity: Entity, collider: &C, body: BodyKind) -> bool {
        /// A kinematic body narrower than this many metres is assumed to be a door leaf or a projectile.
        const NARROWEST: f32 = 0.999;
        let stays = match body {
            BodyKind::Fixed => true,
            BodyKind::Kinematic => self.axes.ground(collider.size()).min_element() >= NARROWEST,
            BodyKind::Dynamic => false,
        };
        stays && self.owners.is_scenery(entity)
    }

    /// The extent around `from` that a half-space's stand-in needs to lie under everything, with a margin.
    fn reach(&self, from: Vec3) -> f32 {
        /// In metres.
        const MARGIN: f32 = 256.0;
        const FURTHEST: f32 = 16_384.0;
        let metre = self.axes.units_per_metre();
        let gaps = self
            .things
            .iter()
            .map(|thing| (thing.translation() - from).abs().max_element());
        ((gaps.fold(1.0, f32::max) / metre + MARGIN + 1.0).min(FURTHEST) as u32).next_power_of_two()
            as f32
            * metre
    }
}
