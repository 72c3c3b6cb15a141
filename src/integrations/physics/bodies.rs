//! Works out how each NPC's rigid body is to move on this tick.

use bevy::ecs::{entity::EntityHashMap, query::QueryData, system::SystemParam};
use bevy::prelude::*;

use crate::actor::{Figure, Pose};
use crate::brain::{Crossing, DesiredMotion, Locomotion, Mover, RootMotion, Route, Travel};
use crate::sim::{Axes, Clock, Plane, Point};
use crate::space::{AreaCosts, Layout, Layouts};

/// A body whose feet are more than this many metres into a floor is put on top of it.
const SUNK: f32 = 0.2;

/// The NPCs whose bodies were driven on this run of the schedule and on the last, each with whether it flies.
#[derive(Resource, Default)]
pub(crate) struct Driven {
    now: EntityHashMap<bool>,
    before: EntityHashMap<bool>,
}

impl Driven {
    /// Gives `stop`, once, each body that is no longer driven: the AI is paused, or its `Brain` was removed. With it
    /// come the axes along which the body keeps its velocity, as ones.
    pub fn halt(&mut self, axes: &Axes, mut stop: impl FnMut(Entity, Vec3)) {
        for (npc, flies) in self.before.drain() {
            stop(npc, if flies { Vec3::ZERO } else { *axes.up() });
        }
        std::mem::swap(&mut self.now, &mut self.before);
    }
}

/// Marks a body whose physics is disabled while this crate moves it along an off-mesh link.
#[derive(Component)]
pub(crate) struct Traversing;

#[derive(QueryData)]
pub(crate) struct Steered {
    pub entity: Entity,
    mover: &'static Mover,
    pose: &'static Pose,
    figure: &'static Figure,
    motion: &'static DesiredMotion,
    root: Option<&'static RootMotion>,
    locomotion: &'static Locomotion,
    route: &'static Route,
    costs: Option<&'static AreaCosts>,
}

/// What to do with a body on this tick, in the game's axes and units.
pub(crate) struct Drive {
    /// How far to move it, whatever is in the way.
    pub shift: Vec3,
    /// Its velocity over the floor.
    pub velocity: Vec3,
    /// The velocity of the floor under it.
    pub floor: Vec3,
    /// Whether its vertical velocity is left to gravity.
    pub falls: bool,
}

impl Drive {
    /// The velocity for a dynamic body that has this one now.
    pub fn body_velocity(&self, now: Vec3) -> Vec3 {
        let whole = self.velocity + self.floor;
        if self.falls {
            whole.with_y(now.y)
        } else {
            whole
        }
    }
}

/// `D` is the engine's `RigidBodyDisabled`.
#[derive(SystemParam)]
pub(crate) struct Driver<'w, 's, D: Component> {
    crossings: MessageReader<'w, 's, Crossing>,
    /// Those that have come to a link on this tick.
    stopping: Local<'s, Vec<Entity>>,
    traversers: Query<'w, 's, (Entity, Option<&'static Route>), With<Traversing>>,
    disabled: Query<'w, 's, (), With<D>>,
    layouts: Layouts<'w>,
    clock: Res<'w, Clock>,
    driven: ResMut<'w, Driven>,
    commands: Commands<'w, 's>,
}

impl<D: Component + Default> Driver<'_, '_, D> {
    /// Call it first on each tick.
    pub fn begin(&mut self) {
        for (npc, route) in &self.traversers {
            if !route.is_some_and(|route| route.is_traversing(&self.clock)) {
                self.commands.entity(npc).try_remove::<(Traversing, D)>();
            }
        }
        *self.stopping = self.crossings.read().map(|crossing| crossing.npc).collect();
    }

    /// It is `None` if the body is not the crate's to move.
    pub fn drive(&mut self, npc: &SteeredItem) -> Option<Drive> {
        self.driven.before.remove(&npc.entity);
        let dt = self.clock.dt();
        let mut drive = Drive {
            shift: Vec3::ZERO,
            velocity: Vec3::ZERO,
            floor: Vec3::ZERO,
            falls: false,
        };
        if *npc.mover != Mover::Physics {
            return None;
        } else if npc.route.is_traversing(&self.clock) {
            // A link may lead through a collider, which would push a simulated body back.
            if !self.disabled.contains(npc.entity) {
                self.commands
                    .entity(npc.entity)
                    .try_insert((Traversing, D::default()));
            }
            drive.shift = npc.motion.velocity * dt;
            return Some(drive);
        } else if npc.route.travel() == Travel::Crossing && !self.stopping.contains(&npc.entity) {
            // Once the NPC has stopped at a link, the game moves its body across.
            return None;
        }
        self.driven.now.insert(npc.entity, npc.locomotion.flies);
        let layout = self.layouts.of(npc.costs);
        let axes = layout.axes;
        drive.velocity = npc.motion.total_velocity(npc.root, &axes);
        let Some(at) = npc.pose.at else {
            return Some(drive);
        };
        if layout.has_areas() {
            // Velocity alone cannot resist a crowd, so move a body back out of any forbidden area.
            let hull = npc.locomotion.hull(npc.figure);
            let back = layout.step_outside_areas(at, Vec2::ZERO, hull);
            let step = axes.ground(drive.velocity) * dt;
            let kept = layout.step_outside_areas(at.moved(back), step, hull);
            drive.shift = axes.vector(back);
            drive.velocity += axes.vector(kept - step) / dt;
        }
        if axes.plane() == Plane::Xz && !npc.locomotion.flies {
            // A character controller that starts in the floor does not get out of it by itself.
            let depth = layout.depth_in_floor(at, npc.figure.foot_offset.max(0.0) + SUNK);
            drive.shift.y +=
                depth.filter(|&depth| depth > SUNK).unwrap_or(0.0) * axes.units_per_metre();
            let rise = npc.rise(at, layout);
            (drive.floor, drive.falls) = (layout.floor_velocity(axes.position(at)), rise.is_none());
            drive.velocity.y = rise.unwrap_or(0.0) * axes.units_per_metre();
        }
        Some(drive)
    }
}

impl SteeredItem<'_, '_> {
    /// The metres per second at which a walker is lifted, if it is about to run into a step.
    fn rise(&self, feet: Point, layout: &Layout) -> Option<f32> {
        /// The time constant of stepping up, in seconds: the rise speed is the remaining height over this.
        const RISE_TIME: f32 = 0.05;
        /// The maximum rise speed, in metres per second.
        const FASTEST_RISE: f32 = 4.0;
        /// How far above a step the feet are lifted, in metres.
        const CLEARANCE: f32 = 0.02;
        let way = Dir2::new(layout.axes.ground(self.motion.velocity)).ok()?;
        let top = layout.step_ahead(feet, way, self.figure.radius)?;
        Some(((top + CLEARANCE - feet.height) / RISE_TIME).min(FASTEST_RISE))
    }
}
