//! The last pass of a tick: writes each NPC's desired motion, and applies it to the transform of a kinematic one.

use std::mem::take;

use bevy::{ecs::query::QueryData, math::Affine3A, prelude::*};

use super::glide::Glide;
use super::steering::{
    motion::{Motion, SteeringState},
    target::{MoveCommand, MoveState, WaypointKind},
};
use crate::actor::{Cadences, Detail, Figure, Pose, ThinkRate, Turning};
use crate::brain::{Brain, BrainTuning, DesiredMotion, Mover, RootMotion, Route, Travel};
use crate::settings::Live;
use crate::sim::{Axes, Clock, EvenDisabled, Hierarchy, Point, StableId, parallel};
use crate::space::{AreaCosts, Hull, Layout, Layouts, NearWalls};

/// The tangent of the least angle that an NPC turns by.
const MIN_TURN: f32 = 1e-4;
/// `MIN_TURN` for a coasting NPC: about 2 degrees.
const MIN_TURN_COASTING: f32 = 0.035;
/// The longest step that is tested only where it ends, in radii. It cannot take a body's middle into a wall.
const MAX_CACHED_STEP: f32 = 0.8;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Moved {
    id: &'static StableId,
    detail: &'static Detail,
    rate: &'static mut ThinkRate,
    glide: &'static mut Glide,
    store: &'static mut Motion,
    steering: &'static mut SteeringState,
    walls: &'static mut NearWalls,
    transform: &'static mut Transform,
    pose: &'static mut Pose,
    motion: &'static mut DesiredMotion,
    figure: &'static Figure,
    mover: &'static Mover,
    route: &'static mut Route,
    costs: Option<&'static AreaCosts>,
    root: Option<&'static RootMotion>,
}

type Children<'w, 's> = Query<'w, 's, Moved, (With<Brain>, With<ChildOf>)>;
type Roots<'w, 's> = Query<'w, 's, Moved, (With<Brain>, Without<ChildOf>)>;

struct MoveContext<'a> {
    layouts: &'a Layouts<'a>,
    steering: Cadences,
    axes: Axes,
    dt: f32,
    wall_margin: f32,
    /// Whether the level is [plain](Layout::is_plain), so that walls can be cached.
    is_plain: bool,
}

/// Tells each NPC's cache of walls where the level has changed.
pub(crate) fn forget_changed_walls(
    mut caches: Query<&mut NearWalls, EvenDisabled>,
    layout: Res<Layout>,
    mut last: Local<Option<Layout>>,
) {
    /// With more changes than this, it is quicker to forget every wall.
    const MOST_TESTED: usize = 32;
    if !layout.is_plain() {
        *last = None;
        return;
    }
    let changed = last
        .replace(layout.clone())
        .and_then(|old| layout.obstacles_changed_since(&old));
    let changed = changed
        .as_deref()
        .filter(|areas| areas.len() <= MOST_TESTED);
    if changed != Some(&[]) {
        caches
            .iter_mut()
            .for_each(|mut cache| cache.forget_near(changed));
    }
}

pub(crate) fn move_npcs(
    mut transforms: ParamSet<(Hierarchy, Children, Roots)>,
    children: Query<(Entity, &ChildOf), With<Brain>>,
    (layouts, clock, tuning): (Layouts, Res<Clock>, Res<Live<BrainTuning>>),
) {
    let layout = &*layouts.usual;
    let context = MoveContext {
        layouts: &layouts,
        steering: Cadences::of_every_step(&clock),
        axes: layout.axes,
        dt: clock.dt(),
        wall_margin: tuning.steering.wall_margin,
        is_plain: layout.is_plain(),
    };
    let helper = transforms.p0();
    let space = |parent: &ChildOf| helper.space(parent.parent()).affine();
    let spaces = Vec::from_iter(children.iter().map(|(npc, parent)| (npc, space(parent))));
    let mut children = transforms.p1();
    for (npc, space) in &spaces {
        if let Ok(mut npc) = children.get_mut(*npc)
            && !npc.rate.is_dormant()
        {
            npc.advance(Some(space), &context);
        }
    }
    let needs_a_full_step = |npc: &mut MovedItem| {
        let (glide, rate) = (
            npc.glide.bypass_change_detection(),
            npc.rate.bypass_change_detection(),
        );
        !rate.is_dormant() && !glide.advance(&mut npc.transform, rate)
    };
    parallel::for_each_if(&mut transforms.p2(), needs_a_full_step, |mut npc| {
        npc.advance(None, &context)
    });
}

impl MovedItem<'_, '_> {
    /// `space` is its parent's world transform, if it has a parent.
    #[inline(always)]
    fn advance(&mut self, space: Option<&Affine3A>, context: &MoveContext) {
        let (target, axes) = (&self.steering.target, &context.axes);
        let Some(at) = self.pose.at else {
            *self.rate = target.think_rate;
            return;
        };
        let (facing, end) = match target.command {
            MoveCommand::Held => self.follow_desired_motion(at, context),
            _ => self.follow_steering(at, context),
        };
        let turns = facing != Vec2::ZERO && facing != self.pose.facing;
        if end != at && *self.mover != Mover::Game {
            let moved = axes.position(Point::new(end.ground - at.ground, end.height - at.height));
            let local = space.map_or(moved, |space| space.inverse().transform_vector3(moved));
            if local.is_finite() {
                self.transform.translation += local;
            }
        }
        if turns && self.figure.turning == Turning::Apart {
            self.pose.facing = facing;
        } else if turns && *self.mover != Mover::Game {
            let turn = axes.turn(self.pose.facing, facing);
            let local = space.map_or(turn, |space| {
                let (scale, rotation, _) = space.to_scale_rotation_translation();
                let [x, y, z, w] = (rotation.inverse() * turn * rotation).to_array();
                // A mirrored space has its mirror on X, and turns the other way about the other axes.
                let mirror = scale.x.signum();
                Quat::from_xyzw(x, y * mirror, z * mirror, w)
            });
            if local.is_finite() {
                self.transform.rotation = (local * self.transform.rotation).normalize();
            }
        }
        if *self.detail != Detail::High && space.is_none() && self.root.is_none() {
            self.start_glide(end, facing, context);
        }
    }

    /// Plans its steps from `at` until it next steers, unless it has more to do than go straight on.
    #[inline(always)]
    fn start_glide(&mut self, at: Point, facing: Vec2, context: &MoveContext) {
        let (store, target) = (&*self.store, &self.steering.target);
        let is_steady = match *self.rate {
            ThinkRate::Regular | ThinkRate::ByDetail => true,
            // A corner can wait until the glide ends.
            ThinkRate::EveryTick => {
                target.think_rate != ThinkRate::EveryTick
                    && target.has_heading()
                    && target.leg == WaypointKind::Corner
            }
            ThinkRate::Asleep | ThinkRate::Down => false,
        };
        let is_turning =
            target.facing(at.ground, (facing, store.heading), MIN_TURN_COASTING) != facing;
        let is_in_a_wall = store.wall_gap < -0.01;
        if !is_steady
            || target.thinks_while_free
            || is_turning
            || is_in_a_wall
            || *self.mover != Mover::Kinematic
        {
            return;
        }
        let step = store.velocity * context.dt;
        let ticks = context.steering.steps_until_turn(*self.id, *self.detail) - 1;
        let ticks = target.ticks_to_glide(at.ground, step, ticks);
        if ticks == 0 {
            return;
        }
        let (whole, mut end) = (step * f32::from(ticks), at);
        let strides = 1 + u8::from(whole.length() >= target.hull.radius * MAX_CACHED_STEP);
        for _ in 0..strides {
            let stride = Point::new(whole / f32::from(strides), 0.0);
            end = self.walk(end, stride, true, context);
        }
        let moved = Point::new(end.ground - at.ground, end.height - at.height);
        *self.glide.bypass_change_detection() = Glide {
            from: self.transform.translation,
            step: context.axes.position(moved) / f32::from(ticks),
            ticks,
            then_thinks: *self.rate == ThinkRate::EveryTick
                || self.steering.target.is_reached(end.ground),
        };
        if *self.rate == ThinkRate::EveryTick {
            *self.rate = ThinkRate::Regular;
        }
    }

    /// Writes its desired motion and its next think rate, and gives its new facing and position.
    #[inline(always)]
    fn follow_steering(&mut self, at: Point, context: &MoveContext) -> (Vec2, Point) {
        let (store, steering, axes) = (
            &*self.store,
            self.steering.bypass_change_detection(),
            &context.axes,
        );
        let (has_steered, crowded_out) = (
            take(&mut steering.has_steered),
            take(&mut steering.is_crowded_out),
        );
        let (target, has_thought) = (&steering.target, *self.rate == ThinkRate::EveryTick);
        let slack = if has_thought {
            MIN_TURN
        } else {
            MIN_TURN_COASTING
        };
        let facing = target.facing(at.ground, (self.pose.facing, store.heading), slack);
        let flies_up = target.hull.hover.map_or(0.0, |_| target.rise);
        let push = self.motion.push;
        self.motion.set_if_neq(DesiredMotion {
            velocity: axes.position(Point::new(store.velocity, flies_up)),
            push,
            facing: axes.lift(facing),
            rise: target.rise,
        });

        let mut must_think =
            target.is_reached(at.ground) | (target.thinks_while_free & !steering.is_hemmed_in);
        if has_thought {
            match (target.state, crowded_out) {
                (MoveState::Arriving, true) => {
                    self.route.arrive(at.ground);
                    (self.route.is_queueing, must_think) = (true, true);
                }
                (MoveState::Queueing, false) => {
                    self.route.replan();
                    must_think = true;
                }
                _ => {}
            }
        }
        let is_still = || {
            has_steered
                && store.velocity == Vec2::ZERO
                && self.root.is_none()
                && facing.abs_diff_eq(self.pose.facing, 1e-3)
        };
        *self.rate.bypass_change_detection() = match target.think_rate {
            _ if must_think => ThinkRate::EveryTick,
            ThinkRate::Asleep if !is_still() => ThinkRate::Regular,
            rate => rate,
        };

        let own = self.root.map_or(store.velocity, |root| {
            // The last step ends on the goal, so that a fast animation does not circle it.
            let is_ending = target.has_heading() && target.leg == WaypointKind::End;
            let most = if is_ending {
                target.toward.distance(at.ground) / context.dt
            } else {
                f32::MAX
            };
            store.velocity.normalize_or(facing) * root.metres(axes).min(most)
        });
        let velocity = own + axes.ground(push);
        let step = match *self.mover {
            Mover::Kinematic => Point::new(velocity * context.dt, target.rise * context.dt),
            _ => Point::default(),
        };
        (facing, self.walk(at, step, has_steered, context))
    }

    /// Where a step ends. It also notes the nearest wall, for steering to keep clear of.
    #[inline(always)]
    fn walk(&mut self, at: Point, step: Point, has_steered: bool, context: &MoveContext) -> Point {
        let (store, steering) = (
            self.store.bypass_change_detection(),
            self.steering.bypass_change_detection(),
        );
        let (hull, is_moving) = (
            steering.target.hull,
            steering.target.has_heading() || step != default(),
        );
        let (layout, reach) = (
            context.layouts.of(self.costs),
            hull.radius + context.wall_margin,
        );
        let (short, longest) = (hull.radius * 0.4, hull.radius * MAX_CACHED_STEP);
        let (end, wall) = match context.is_plain && hull.hover.is_none() {
            _ if !is_moving => return at,
            true if step.ground.length_squared() < longest * longest => {
                let walls = self.walls.bypass_change_detection();
                let mut wall_near = |at| layout.cached_wall_near((at, reach), walls);
                let is_in = |at: Vec2, wall: Vec2| {
                    at.distance_squared(wall) < (hull.radius - 1e-3) * (hull.radius - 1e-3)
                };
                let mut end = at.ground + step.ground;
                let mut wall = wall_near(end);
                if let Some(hit) =
                    wall.filter(|&wall| step.ground != Vec2::ZERO && is_in(end, wall))
                {
                    // One short push cannot take it through another wall. Anything more needs the full test.
                    let pushed = hit + (end - hit).normalize_or_zero() * hull.radius;
                    let is_short = pushed.distance_squared(end) < short * short;
                    (end, wall) = (pushed, wall_near(pushed));
                    if !is_short || wall.is_some_and(|wall| is_in(end, wall)) {
                        end = layout.shift(at, step.ground, hull).ground;
                        wall = wall_near(end);
                    }
                }
                (Point::new(end, at.height + step.height), wall)
            }
            _ => {
                let end = shifted(at, step, hull, layout);
                if !has_steered {
                    return end;
                }
                (end, layout.wall_near(end, reach, hull))
            }
        };
        (steering.wall, store.wall_gap) = wall.map_or((Vec2::ZERO, context.wall_margin), |wall| {
            let distance = end.ground.distance(wall);
            (
                (wall - end.ground) / distance.max(1e-6),
                distance - hull.radius,
            )
        });
        end
    }

    /// For an NPC that does not steer: it is helpless, or is on a link.
    #[inline(never)]
    fn follow_desired_motion(&mut self, at: Point, context: &MoveContext) -> (Vec2, Point) {
        let (motion, layout) = (*self.motion, context.layouts.of(self.costs));
        (
            self.store.velocity,
            self.store.heading,
            self.store.keeping_right,
        ) = default();
        let target = self.steering.target;
        *self.steering = SteeringState {
            target,
            ..default()
        };
        *self.rate = self.steering.target.think_rate;
        let (hull, is_on_a_link) = (
            self.steering.target.hull,
            self.route.travel() == Travel::Crossing,
        );
        let may_land = is_on_a_link && motion.velocity == Vec3::ZERO;
        let landing = may_land.then(|| self.route.links.take_landing()).flatten();
        let velocity = context.axes.ground(motion.velocity + motion.push);
        let step = Point::new(velocity * context.dt, motion.rise * context.dt);
        let end = match landing {
            Some(landing) => layout.floor_under(landing, hull.radius).unwrap_or(landing),
            None if *self.mover != Mover::Kinematic => at,
            None if is_on_a_link => at.moved(step.ground).raised(step.height),
            None => shifted(at, step, hull, layout),
        };
        (context.axes.flatten(motion.facing), end)
    }
}

/// Where a step ends on any level.
#[inline(never)]
fn shifted(at: Point, step: Point, hull: Hull, layout: &Layout) -> Point {
    if step == default() {
        return at;
    }
    let end = layout.shift(at, step.ground, hull);
    match hull.hover {
        Some(_) => layout.lift(end, step.height, hull),
        None => end.raised(step.height),
    }
}
