//! Where each actor is in the world, read from its transform once a tick.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::figure::{Figure, Turning};
use crate::sim::{Axes, Clock, Hierarchy, Point, parallel};

/// Anything faster than this many metres per second was teleported.
const TELEPORT_SPEED: f32 = 100.0;

/// Seconds over which velocity is smoothed, because many games move by frames and not by ticks.
const SMOOTHING: f32 = 0.08;

/// An actor's position, velocity and facing in world space. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::pose"]
pub struct Pose {
    /// Its feet. It is `None` before its first tick, and while its transform is unusable.
    pub(crate) at: Option<Point>,
    pub(crate) velocity: Vec2,
    pub(crate) facing: Vec2,
}

impl Pose {
    /// The pose before an actor's first tick. The ground direction `facing` is kept only with `Turning::Apart`.
    pub(crate) fn facing_along(facing: Vec2) -> Self {
        Self {
            facing,
            ..default()
        }
    }

    /// Where its feet are, from its first tick on.
    pub fn position(&self, axes: &Axes) -> Option<Vec3> {
        self.at.map(|at| axes.position(at))
    }

    /// How it has been moving, in the game's units per second.
    pub fn velocity(&self, axes: &Axes) -> Vec3 {
        axes.vector(self.velocity)
    }

    /// The way it faces: a unit vector along the ground, or zero while that is not known.
    pub fn facing(&self, axes: &Axes) -> Vec3 {
        axes.lift(self.facing)
    }
}

pub(crate) fn read_transforms(
    mut actors: Query<(Entity, &mut Pose, &Figure, &Transform, Has<ChildOf>)>,
    transforms: Hierarchy,
    axes: Res<Axes>,
    clock: Res<Clock>,
) {
    let smoothing = (clock.dt() / SMOOTHING).min(1.0);
    parallel::for_each(
        &mut actors,
        |(entity, mut pose, figure, local, is_child)| {
            let global = is_child.then(|| transforms.placement(entity)).flatten();
            let world = global.map_or(*local, |global| global.compute_transform());
            let at = axes.point(world.translation).raised(-figure.foot_offset);
            if !at.is_usable() {
                warn_once!(
                    "{entity} is ignored while its position is not a number, or over 100 km out"
                );
                *pose = Pose::default();
                return;
            }
            let moved = pose.at.map(|last| (at.ground - last.ground) / clock.dt());
            pose.velocity = moved
                .filter(|moved| moved.length_squared() < TELEPORT_SPEED * TELEPORT_SPEED)
                .map(|moved| pose.velocity.lerp(moved, smoothing))
                // Snaps to zero, because endless decay gives subnormal floats, which are slow.
                .filter(|velocity| velocity.length_squared() > 1e-8)
                .unwrap_or_default();
            if figure.turning == Turning::WithTransform || pose.facing == Vec2::ZERO {
                let turned = figure.facing(world.rotation, &axes);
                pose.facing = turned.unwrap_or_else(|| pose.facing.normalize_or(Vec2::X));
            }
            pose.at = Some(at);
        },
    );
}
