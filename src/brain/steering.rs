//! From the next corner of a path to a velocity and a facing, clear of walls and friends.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;
use bevy::utils::Parallel;

use super::{
    Approach, AttackPhase, Attacking, BrainTuning, DesiredMotion, Destination, Dodging, Effects,
    Locomotion, Route, Travel,
    approach::Quirks,
    combat::Readiness,
    crowd::{Body, Crowd, Gist},
    cruise::{Cruise, Cruiser, coasts},
    intend::Conduct,
    route::Course,
    tokens::Turn,
    wish::{Aim, Drive, Wish},
};
use crate::actor::{Alliances, Coasting, Condition, Faction, Figure, Modifiers, Pose};
use crate::pacing::Challenge;
use crate::sim::{Clock, Live, Point, RunSeed, StableId, settings, spread};
use crate::space::{Hull, Layout};

/// How many metres must be clear, with the goal still in a line, for an NPC to veer.
const VEER_ROOM: f32 = 1.5;
/// How near a corner an NPC tries to cut it, beyond its radius, in metres.
pub(super) const AT_THE_CORNER: f32 = 0.6;
/// The same for one in a crowd, each time that it thinks.
const LOOK_AHEAD: f32 = 8.0;

settings! {
    /// How NPCs keep clear of walls and of each other. Strengths are shares of their own speed.
    pub struct SteeringTuning {
        /// How far beyond its radius an NPC feels a wall, in metres.
        wall_margin: f32 = 0.2, [0, 5, "m"];
        /// How hard a wall that it touches pushes.
        wall_push: f32 = 0.35, [0, 2];
        /// How hard a friend that it touches pushes.
        friend_push: f32 = 0.8, [0, 5];
        /// How hard it veers around a friend that is in its way.
        veer: f32 = 0.7, [0, 5];
        /// How fast overlapping NPCs part, in metres per second for each metre of overlap.
        parting: f32 = 8.0, [0, 60, "m/s"];
        /// How fast knock-back dies away, in metres per second per second.
        push_drag: f32 = 18.0, [0.1, 10_000, "m/s²"];
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Walker {
    entity: Entity,
    coasting: &'static Coasting,
    cruise: &'static mut Cruise,
    turn: &'static Turn,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    faction: &'static Faction,
    condition: &'static Condition,
    modifiers: &'static Modifiers,
    locomotion: &'static Locomotion,
    approach: &'static Approach,
    dodging: &'static Dodging,
    effects: &'static Effects,
    quirks: &'static Quirks,
    conduct: &'static Conduct,
    attacking: &'static Attacking,
    readiness: &'static Readiness,
    route: &'static mut Route,
    motion: &'static mut DesiredMotion,
}

pub(super) fn turn_toward(facing: Vec2, toward: Vec2, most: f32) -> Vec2 {
    let (sine, cosine) = (facing.perp_dot(toward), facing.dot(toward));
    if sine.abs() < cosine * 0.99e-4 {
        return facing;
    }
    let angle = ops::atan2(sine, cosine);
    if angle.abs() < 1e-4 || toward.length_squared() < 1e-6 {
        return facing;
    }
    Vec2::from_angle(angle.clamp(-most, most))
        .rotate(facing)
        .normalize_or(facing)
}

/// The speed along the ground and the speed upward that take an NPC toward a corner.
fn climb(
    at: Point,
    corner: Point,
    speed: f32,
    (course, hull): (Course, Hull),
    layout: &Layout,
    dt: f32,
) -> (f32, f32) {
    let (gap, rise) = (at.ground.distance(corner.ground), corner.height - at.height);
    let at_most = |speed: f32, metres: f32| (metres / dt).clamp(-speed, speed);
    match course {
        Course::Airborne if rise != 0.0 => {
            let share = speed / at.distance(corner);
            (gap * share, at_most(rise.abs() * share, rise))
        }
        _ if layout.has_floors() => {
            let floor = hull.hover.and_then(|_| layout.floor_under(at, hull.radius));
            (
                speed,
                floor.map_or(0.0, |floor| at_most(speed, floor.height - at.height)),
            )
        }
        Course::Graded => (speed, at_most(speed * rise.abs() / gap.max(1e-3), rise)),
        _ => (speed, 0.0),
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    wishes: Vec<Wish>,
    buffers: Parallel<Vec<Wish>>,
    crowd: Crowd,
}

/// What all NPCs steer by.
#[derive(SystemParam)]
pub(super) struct Helm<'w> {
    pub layout: Res<'w, Layout>,
    alliances: Res<'w, Alliances>,
    challenge: Res<'w, Challenge>,
    pub clock: Res<'w, Clock>,
    seed: Res<'w, RunSeed>,
    tuning: Res<'w, Live<BrainTuning>>,
}

type Steered<'a> = (&'a mut DesiredMotion, &'a mut Coasting, &'a mut Route);

pub(super) fn steer(
    mut npcs: ParamSet<(Query<Cruiser>, Query<Walker>, Query<Steered>)>,
    helm: Helm,
    mut scratch: Local<Scratch>,
) {
    let Scratch {
        wishes,
        buffers,
        crowd,
    } = &mut *scratch;
    let (axes, tuning, clock) = (helm.layout.axes, &helm.tuning.steering, &helm.clock);
    wishes.clear();
    spread::gather(
        &mut npcs.p0(),
        (wishes, buffers),
        |npc| npc.coasting.0,
        |mut npc| npc.wish(&helm),
    );
    spread::gather(
        &mut npcs.p1(),
        (wishes, buffers),
        |npc| !npc.coasting.0,
        |mut npc| helm.wish(&mut npc),
    );
    let thoughts = clock
        .is_crowded
        .then(|| clock.next().every(helm.tuning.coasting.interval));
    let (mut npcs, parting) = (npcs.p2(), tuning.parting.min(0.5 / clock.dt()));
    for (wish, jostle) in
        wishes
            .iter()
            .zip(crowd.jostle(wishes, |it| &it.body, &helm.alliances, tuning))
    {
        let (Some(drive), Ok((mut motion, mut coasting, mut route))) =
            (&wish.drive, npcs.get_mut(wish.entity))
        else {
            continue;
        };
        if jostle.crowded_out && drive.is_nearly_there {
            route.arrive(wish.body.at.ground);
        }
        let velocity = drive.velocity(wish.body.heading, &jostle, parting);
        coasting.0 = coasts(drive, wish.body.id, thoughts);
        motion.set_if_neq(DesiredMotion {
            velocity: axes.position(Point::new(
                velocity,
                if drive.flies { drive.rise } else { 0.0 },
            )),
            push: motion.push,
            facing: axes.lift(drive.facing),
            rise: drive.rise,
            room: drive.room,
        });
    }
}

impl Helm<'_> {
    /// One that is not on its feet has none.
    #[inline]
    fn wish(&self, npc: &mut WalkerItem) -> Option<Wish> {
        let (axes, travel) = (self.layout.axes, npc.route.travel());
        let is_free =
            npc.condition.can_act() && travel != Travel::Crossing && npc.pose.at.is_some();
        if !is_free {
            let still = DesiredMotion {
                facing: npc.pose.facing(&axes),
                push: npc.motion.push,
                ..default()
            };
            npc.motion.set_if_neq(still);
        }
        let (gist, goal) = match npc.route.rest {
            _ if matches!(travel, Travel::Going | Travel::Planning) => {
                (Gist::Going, npc.route.goal())
            }
            Some(rest) => (Gist::Resting, rest),
            None => (Gist::Standing, npc.route.goal()),
        };
        let mut body = Body {
            id: *npc.id,
            at: npc.pose.at.filter(|_| npc.condition.is_standing())?,
            velocity: axes.ground(npc.motion.velocity),
            radius: npc.figure.radius,
            space: npc.locomotion.personal_space,
            faction: *npc.faction,
            heading: Vec2::ZERO,
            gist,
            goal,
        };
        let drive = is_free.then(|| self.drive(npc, &mut body));
        Some(Wish {
            entity: npc.entity,
            body,
            drive,
        })
    }

    /// It also gives the body its heading.
    #[inline]
    fn drive(&self, npc: &mut WalkerItem, body: &mut Body) -> Drive {
        let (layout, dt, legs, at) = (&*self.layout, self.clock.dt(), npc.locomotion, body.at);
        let coasted = std::mem::take(&mut npc.cruise.elapsed);
        let (dash, hull) = (self.dash(npc), legs.hull(npc.figure));
        let is_free =
            npc.attacking.swing().is_none() && dash.is_none() && npc.conduct.staring.is_none();
        let go = npc.conduct.intent.go.filter(|_| is_free);
        let haste = npc.modifiers.speed
            * npc.effects.speed
            * self.challenge.speed
            * (1.0 + npc.approach.speed_trim * npc.quirks.trim);
        let effort = go.map_or(0.0, |go| legs.speed(go.gait) * go.pace) * haste;
        // A crowd that had to touch each corner would pass it in single file.
        let looks_ahead = self.clock.is_crowded
            && self
                .clock
                .every(self.tuning.coasting.interval)
                .is_due(body.id);
        let cut_from = hull.radius
            + if looks_ahead {
                LOOK_AHEAD
            } else {
                AT_THE_CORNER
            };
        let next = (effort > 0.0)
            .then(|| npc.route.next(at, hull, cut_from, layout))
            .flatten();
        let (speed, rise) = next.map_or((effort, 0.0), |(corner, _)| {
            climb(at, corner, effort, (npc.route.course, hull), layout, dt)
        });
        let (is_nearly_there, mut aim, mut room) = (npc.route.is_nearly_there(), Aim::Stand, 0.0);
        if let Some((go, (corner, left))) = go.zip(next) {
            body.heading = self.heading(at, (corner, left), go.veer, hull);
            let speed = speed.min((legs.acceleration * left).sqrt().min(left / dt));
            let off_the_wall;
            (off_the_wall, room) = self.off_the_wall(at, body.heading, left, hull);
            aim = match self.clock.reached(npc.route.sidestep) {
                true => Aim::Go(speed, off_the_wall),
                false => Aim::Sidestep(
                    self.seed
                        .stream(body.id, "sidestep", npc.route.sidestep)
                        .direction()
                        .clamp_length_max(1.0)
                        * speed,
                ),
            };
            if npc.motion.push == Vec3::ZERO {
                npc.route
                    .strive(at, (effort, coasted + dt), &self.clock, &self.tuning.route);
            } else {
                npc.route.excuse();
            }
        }
        let only_walks = |go: Destination| {
            go.veer == 0.0
                && npc.conduct.intent.face.is_none()
                && *npc.turn == Turn::None
                && !legs.flies
                && rise == 0.0
        };
        let may_coast = self.clock.is_crowded
            && matches!(aim, Aim::Go(..))
            && go.is_some_and(only_walks)
            && npc.route.is_far(at, self.tuning.coasting.beyond);
        if let Some((corner, _)) = next.filter(|_| may_coast) {
            *npc.cruise = Cruise {
                corner: corner.ground,
                speed,
                radius: body.radius,
                space: body.space,
                agility: legs.acceleration * dt,
                turn: self.most_turn(npc),
                elapsed: 0.0,
            };
        }
        let top_speed = legs.run.max(legs.walk) * haste;
        Drive {
            aim: dash
                .filter(|&it| it != Vec2::ZERO)
                .map_or(aim, |it| Aim::Dash(it * npc.modifiers.speed.min(1.0))),
            limit: if next.is_some() { speed } else { top_speed },
            carried: body.velocity.clamp_length_max(top_speed.max(speed)),
            agility: legs.acceleration * dt,
            facing: self.facing(npc, at.ground, body.heading),
            flies: legs.flies,
            rise,
            room,
            is_nearly_there,
            may_coast: may_coast && npc.cruise.is_open(at.ground),
        }
    }

    /// The velocity of a dodge or a lunge.
    fn dash(&self, npc: &WalkerItem) -> Option<Vec2> {
        // A lunge that the game's animation draws out goes no further for it.
        let lunges = npc.attacking.swing().is_some_and(|it| {
            it.phase == AttackPhase::Strike && it.progress(self.clock.tick()) < 1.0
        });
        let lunge = (lunges && npc.locomotion.can_move()).then_some(npc.readiness.lunge);
        npc.dodging
            .velocity()
            .map(|it| self.layout.axes.ground(it))
            .or(lunge)
    }

    /// The way to a corner, or on the last leg that way turned by `veer` where there is room.
    fn heading(&self, at: Point, (corner, left): (Point, f32), veer: f32, hull: Hull) -> Vec2 {
        let straight = (corner.ground - at.ground).normalize_or_zero();
        if veer == 0.0 || !left.is_finite() {
            return straight;
        }
        let veered = Vec2::from_angle(veer).rotate(straight);
        let (layout, ahead) = (&self.layout, at.moved(veered * VEER_ROOM));
        let has_room = layout.is_lane_clear(at, ahead, hull, hull.radius)
            && !layout.is_inside(ahead, hull)
            && layout.is_lane_clear(ahead, corner, hull, hull.radius);
        if has_room { veered } else { straight }
    }

    /// A push that is only across its way, so that a doorway does not hold it back; and the room that
    /// it is known to have.
    #[inline]
    pub fn off_the_wall(&self, at: Point, heading: Vec2, left: f32, hull: Hull) -> (Vec2, f32) {
        let tuning = &self.tuning.steering;
        let margin = tuning.wall_margin.min(left - hull.radius);
        if margin <= 0.0 {
            return default();
        }
        let Some(wall) = self.layout.wall_near(at, hull.radius + margin, hull) else {
            return (Vec2::ZERO, margin);
        };
        let closeness = ((hull.radius + margin - at.ground.distance(wall)) / margin).min(1.0);
        let away = (at.ground - wall)
            .normalize_or_zero()
            .reject_from_normalized(heading);
        (
            away * closeness * tuning.wall_push,
            at.ground.distance(wall) - hull.radius,
        )
    }

    fn facing(&self, npc: &WalkerItem, at: Vec2, heading: Vec2) -> Vec2 {
        let face = npc.conduct.staring.or(npc.conduct.intent.face);
        let toward = match npc.attacking.swing().map(|swing| swing.phase) {
            Some(AttackPhase::WindUp) => npc.readiness.aim.ground - at,
            Some(AttackPhase::Strike) => Vec2::ZERO,
            _ => face.map_or(heading, |face| self.layout.axes.ground(face) - at),
        };
        turn_toward(npc.pose.facing, toward, self.most_turn(npc))
    }

    /// In radians per tick.
    fn most_turn(&self, npc: &WalkerItem) -> f32 {
        npc.locomotion.turn_rate.to_radians() * npc.conduct.turning.unwrap_or(1.0) * self.clock.dt()
    }
}
