//! Where each actor is in the world, read from its transform once a tick.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bevy::ecs::{entity_disabling::Disabled, query::QueryData, system::SystemChangeTick};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::figure::{Figure, Turning};
use crate::actor::{Protagonist, ThinkRate};
use crate::sim::{Axes, Clock, EvenDisabled, Hierarchy, Point, parallel};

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

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Placed {
    entity: Entity,
    pose: &'static mut Pose,
    figure: Ref<'static, Figure>,
    transform: Ref<'static, Transform>,
    rate: Option<&'static mut ThinkRate>,
    is_child: Has<ChildOf>,
    is_protagonist: Has<Protagonist>,
}

/// Updates each pose, and returns whether that of anyone but a protagonist may have changed.
pub(crate) fn read_transforms(
    mut actors: Query<Placed>,
    transforms: Hierarchy,
    (axes, clock): (Res<Axes>, Res<Clock>),
    ticks: SystemChangeTick,
) -> bool {
    let last_run = ticks.last_run();
    let (has_changed, is_crowded) = (AtomicBool::new(false), clock.is_crowded());
    let step = (clock.dt().recip(), (clock.dt() / SMOOTHING).min(1.0));
    let may_have_moved = move |actor: &mut PlacedItem| {
        actor.transform.is_changed()
            || !is_crowded
            || actor.is_child
            // One that has stopped is read until its smoothed velocity has died away.
            || actor.pose.last_changed() == last_run
            || actor.pose.is_changed()
            || actor.figure.is_changed()
    };
    parallel::for_each_if(&mut actors, may_have_moved, |mut actor| {
        let is_edited = actor.pose.is_changed() || actor.figure.is_changed();
        let global = actor.is_child.then(|| transforms.placement(actor.entity));
        let global = global.flatten().map(|global| global.compute_transform());
        let world = global.as_ref().unwrap_or(&actor.transform);
        let pose = actor.pose.next(world, &actor.figure, &axes, step);
        if pose.at.is_none() {
            let entity = actor.entity;
            warn_once!(
                "{entity} is ignored while its position is not a number, or over 100 km out"
            );
        }
        let is_displaced = (pose.at, pose.facing) != (actor.pose.at, actor.pose.facing);
        let has_moved = actor.pose.set_if_neq(pose);
        if let Some(rate) = &mut actor.rate
            && **rate == ThinkRate::Asleep
            && is_displaced
        {
            **rate = ThinkRate::EveryTick;
        }
        // Read first, so that the threads do not fight over the flag's cache line.
        if !has_changed.load(Relaxed) && (has_moved || is_edited) && !actor.is_protagonist {
            has_changed.store(true, Relaxed);
        }
    });
    has_changed.into_inner()
}

/// Has a re-enabled actor read again, because change detection missed any move while it was disabled.
pub(crate) fn read_on_enable(
    enabled: On<Remove, Disabled>,
    mut poses: Query<&mut Pose, EvenDisabled>,
) {
    if let Ok(mut pose) = poses.get_mut(enabled.entity) {
        pose.set_changed();
    }
}

impl Pose {
    /// The pose one tick on, with the transform `world`.
    #[inline]
    fn next(
        &self,
        world: &Transform,
        figure: &Figure,
        axes: &Axes,
        (ticks_per_second, smoothing): (f32, f32),
    ) -> Self {
        let at = axes.point(world.translation).raised(-figure.foot_offset);
        if !at.is_usable() {
            return default();
        }
        let moved = self
            .at
            .map(|last| (at.ground - last.ground) * ticks_per_second);
        let velocity = moved
            .filter(|moved| moved.length_squared() < TELEPORT_SPEED * TELEPORT_SPEED)
            .map(|moved| self.velocity.lerp(moved, smoothing))
            // Snaps to zero, because endless decay gives subnormal floats, which are slow.
            .filter(|velocity| velocity.length_squared() > 1e-8);
        let mut facing = self.facing;
        if figure.turning == Turning::WithTransform || facing == Vec2::ZERO {
            let turned = figure.facing(world.rotation, axes);
            facing = turned.unwrap_or(if facing == Vec2::ZERO {
                Vec2::X
            } else {
                facing
            });
        }
        Self {
            at: Some(at),
            velocity: velocity.unwrap_or_default(),
            facing,
        }
    }
}
