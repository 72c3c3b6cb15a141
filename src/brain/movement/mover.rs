//! The last pass of a tick: writes each NPC's desired motion, and applies it to the transform of a kinematic one.

use bevy::{ecs::query::QueryData, math::Affine3A, prelude::*};

use super::steering::{
    SteeringResults,
    motion::{Motion, Steered},
    target::{MoveCommand, MoveState},
};
use crate::actor::{ActorIndex, Figure, IndexRow, Pose, ThinkRate, Turning};
use crate::brain::{Brain, BrainTuning, DesiredMotion, Mover, Route, Travel};
use crate::settings::Live;
use crate::sim::{Axes, Clock, Hierarchy, Point, parallel};
use crate::space::{AreaCosts, Hull, Layout, Layouts, NearWalls};

/// The tangent of the least angle that an NPC turns by.
const MIN_TURN: f32 = 1e-4;
/// `MIN_TURN` for a coasting NPC: about 2 degrees.
const MIN_TURN_COASTING: f32 = 0.035;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Moved {
    entity: Entity,
    row: &'static IndexRow,
    rate: &'static mut ThinkRate,
    store: &'static mut Motion,
    walls: &'static mut NearWalls,
    transform: &'static mut Transform,
    pose: &'static mut Pose,
    motion: &'static mut DesiredMotion,
    figure: &'static Figure,
    mover: &'static Mover,
    route: &'static mut Route,
    costs: Option<&'static AreaCosts>,
}

type Children<'w, 's> = Query<'w, 's, Moved, (With<Brain>, With<ChildOf>)>;
type Roots<'w, 's> = Query<'w, 's, Moved, (With<Brain>, Without<ChildOf>)>;

/// Counts changes to the walls, for each NPC's [`NearWalls`].
#[derive(Default)]
pub(crate) struct WallVersion {
    last: Layout,
    number: u32,
}

struct MoveContext<'a> {
    layouts: &'a Layouts<'a>,
    actors: &'a ActorIndex,
    results: &'a SteeringResults,
    axes: Axes,
    dt: f32,
    wall_margin: f32,
    /// `None` unless the level is [plain](Layout::is_plain).
    wall_version: Option<u32>,
}

pub(crate) fn move_npcs(
    mut transforms: ParamSet<(Hierarchy, Children, Roots)>,
    children: Query<(Entity, &ChildOf), With<Brain>>,
    (layouts, clock, tuning): (Layouts, Res<Clock>, Res<Live<BrainTuning>>),
    (actors, results): (Res<ActorIndex>, Res<SteeringResults>),
    mut version: Local<WallVersion>,
) {
    let layout = &*layouts.usual;
    if !layout.shares_walls_with(&version.last) {
        (version.last, version.number) = (layout.clone(), version.number.wrapping_add(1));
    }
    if results.is_everyone_dormant() {
        return;
    }
    let context = MoveContext {
        layouts: &layouts,
        actors: &actors,
        results: &results,
        axes: layout.axes,
        dt: clock.dt(),
        wall_margin: tuning.steering.wall_margin,
        wall_version: layout.is_plain().then_some(version.number),
    };
    let helper = transforms.p0();
    let space = |parent: &ChildOf| helper.space(parent.parent()).affine();
    let spaces = Vec::from_iter(children.iter().map(|(npc, parent)| (npc, space(parent))));
    let mut children = transforms.p1();
    for (npc, space) in &spaces {
        if let Ok(mut npc) = children.get_mut(*npc) {
            npc.advance(Some(space), &context);
        }
    }
    parallel::for_each(&mut transforms.p2(), |mut npc| npc.advance(None, &context));
}

impl MovedItem<'_, '_> {
    /// `space` is its parent's world transform, if it has a parent.
    #[inline(always)]
    fn advance(&mut self, space: Option<&Affine3A>, context: &MoveContext) {
        let slot = context.actors.slot(self.entity, *self.row);
        let steered = slot.and_then(|slot| context.results.of(slot));
        if self.rate.is_dormant() && steered.is_none() {
            return;
        }
        let (target, axes) = (&self.store.target, &context.axes);
        let Some(at) = self.pose.at else {
            *self.rate = target.think_rate;
            return;
        };
        let (facing, end) = match target.command {
            MoveCommand::Held => self.follow_desired_motion(at, context),
            _ => self.follow_steering(at, steered, context),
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
                let (_, rotation, _) = space.to_scale_rotation_translation();
                rotation.inverse() * turn * rotation
            });
            if local.is_finite() {
                self.transform.rotation = (local * self.transform.rotation).normalize();
            }
        }
    }

    /// Writes its desired motion and its next think rate, and gives its new facing and position.
    #[inline(always)]
    fn follow_steering(
        &mut self,
        at: Point,
        steered: Option<&Steered>,
        context: &MoveContext,
    ) -> (Vec2, Point) {
        let (store, axes) = (self.store.bypass_change_detection(), &context.axes);
        steered.inspect(|steered| store.apply(steered));
        let (target, has_thought) = (&store.target, *self.rate == ThinkRate::EveryTick);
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
            target.is_reached(at.ground) | (target.thinks_while_free & !store.is_hemmed_in);
        let crowded_out = steered.is_some_and(|steered| steered.crowded_out);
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
        let is_still =
            || store.velocity == Vec2::ZERO && facing.abs_diff_eq(self.pose.facing, 1e-3);
        *self.rate.bypass_change_detection() = match target.think_rate {
            _ if must_think => ThinkRate::EveryTick,
            ThinkRate::Asleep if !is_still() => ThinkRate::Regular,
            rate => rate,
        };

        let velocity = store.velocity + axes.ground(push);
        let step = match *self.mover {
            Mover::Kinematic => Point::new(velocity * context.dt, target.rise * context.dt),
            _ => Point::default(),
        };
        (facing, self.walk(at, step, steered.is_some(), context))
    }

    /// Where a step ends. It also notes the nearest wall, for steering to keep clear of.
    #[inline(always)]
    fn walk(&mut self, at: Point, step: Point, has_steered: bool, context: &MoveContext) -> Point {
        let store = self.store.bypass_change_detection();
        let (hull, is_moving) = (
            store.target.hull,
            store.target.has_heading() || step != default(),
        );
        let (layout, reach) = (
            context.layouts.of(self.costs),
            hull.radius + context.wall_margin,
        );
        let short = hull.radius * 0.4;
        let version = context.wall_version.filter(|_| hull.hover.is_none());
        let (end, wall) = match version {
            _ if !is_moving => return at,
            Some(version) if step.ground.length_squared() < short * short => {
                let walls = self.walls.bypass_change_detection();
                let mut wall_near = |at| layout.cached_wall_near((at, reach), walls, version);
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
        (store.wall, store.wall_gap) = wall.map_or((Vec2::ZERO, context.wall_margin), |wall| {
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
        self.store.apply(&default());
        *self.rate = self.store.target.think_rate;
        let (hull, is_on_a_link) = (
            self.store.target.hull,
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
