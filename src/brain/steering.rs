//! From the next corner of a path to a velocity and a facing, clear of walls and friends.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    Approach, AttackPhase, Attacking, BrainTuning, DesiredMotion, Dodging, Effects, Locomotion,
    Route, Travel,
    approach::Quirks,
    combat::Readiness,
    crowd::{Crowd, Friend, Walking},
    intend::Conduct,
    route::Course,
};
use crate::actor::{Alliances, Condition, Faction, Figure, Modifiers, Pose};
use crate::pacing::Challenge;
use crate::sim::{Axes, Clock, Live, Point, RunSeed, StableId, settings, spread};
use crate::space::{Hull, Layout};

/// How many metres must be clear, with the goal still in a line, for an NPC to veer.
const VEER_ROOM: f32 = 1.5;

settings! {
    /// How NPCs keep clear of walls and of each other. Strengths are shares of their own speed.
    pub struct SteeringTuning {
        /// How far beyond its radius an NPC feels a wall, in metres.
        wall_margin: f32 = 0.2, [0, 5];
        /// How hard a wall that it touches pushes.
        wall_push: f32 = 0.35, [0, 2];
        /// How hard a friend that it touches pushes.
        friend_push: f32 = 0.8, [0, 5];
        /// How hard it veers around a friend that is in its way.
        veer: f32 = 0.7, [0, 5];
        /// How fast overlapping NPCs part, in metres per second for each metre of overlap.
        parting: f32 = 8.0, [0, 60];
        /// How fast knock-back dies away, in metres per second per second.
        push_drag: f32 = 18.0, [0.1, 10_000];
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Walker {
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

fn turn_toward(facing: Vec2, toward: Vec2, most: f32) -> Vec2 {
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

impl WalkerReadOnlyItem<'_, '_> {
    fn glance(&self, axes: &Axes) -> Option<Friend> {
        Some(Friend {
            id: *self.id,
            at: self.pose.at.filter(|_| self.condition.is_standing())?,
            velocity: axes.ground(self.motion.velocity),
            radius: self.figure.radius,
            space: self.locomotion.personal_space,
            faction: *self.faction,
            going: matches!(self.route.travel(), Travel::Going | Travel::Planning),
            rest: self.route.rest,
        })
    }
}

/// What all NPCs steer by.
#[derive(SystemParam)]
pub(super) struct Helm<'w> {
    layout: Res<'w, Layout>,
    alliances: Res<'w, Alliances>,
    challenge: Res<'w, Challenge>,
    clock: Res<'w, Clock>,
    seed: Res<'w, RunSeed>,
    tuning: Res<'w, Live<BrainTuning>>,
}

pub(super) fn steer(mut npcs: Query<Walker>, helm: Helm, mut crowd: Local<Crowd>) {
    crowd.gather(npcs.iter().filter_map(|npc| npc.glance(&helm.layout.axes)));
    spread::each(&mut npcs, |mut npc| {
        let is_free = npc.condition.can_act() && npc.route.travel() != Travel::Crossing;
        let motion = match npc.pose.at.filter(|_| is_free) {
            Some(at) => helm.motion(&mut npc, at, &crowd),
            None => DesiredMotion {
                facing: npc.pose.facing(&helm.layout.axes),
                push: npc.motion.push,
                ..default()
            },
        };
        npc.motion.set_if_neq(motion);
    });
}

impl Helm<'_> {
    fn motion(&self, npc: &mut WalkerItem, at: Point, crowd: &Crowd) -> DesiredMotion {
        let (layout, tuning) = (&*self.layout, &self.tuning.steering);
        let (axes, dt, legs) = (layout.axes, self.clock.dt(), npc.locomotion);
        let (dash, hull) = (self.dash(npc), legs.hull(npc.figure));
        let is_free =
            npc.attacking.swing().is_none() && dash.is_none() && npc.conduct.staring.is_none();
        let go = npc.conduct.intent.go.filter(|_| is_free);
        let haste = npc.modifiers.speed
            * npc.effects.speed
            * self.challenge.speed
            * (1.0 + npc.approach.speed_trim * npc.quirks.trim);
        let effort = go.map_or(0.0, |go| legs.speed(go.gait) * go.pace) * haste;
        let next = (effort > 0.0)
            .then(|| npc.route.next(at, hull, layout))
            .flatten();
        let (speed, rise) = next.map_or((effort, 0.0), |(corner, _)| {
            climb(at, corner, effort, (npc.route.course, hull), layout, dt)
        });
        let heading = go.zip(next).map_or(Vec2::ZERO, |(go, next)| {
            self.heading(at, next, go.veer, hull)
        });

        let me = Walking {
            id: *npc.id,
            at,
            radius: hull.radius,
            space: legs.personal_space,
            faction: *npc.faction,
            heading,
            goal: npc.route.goal(),
        };
        let jostle = crowd.jostle(&me, &self.alliances, tuning);
        let mut wanted = Vec2::ZERO;
        if jostle.crowded_out && npc.route.is_nearly_there() {
            npc.route.arrive(at.ground);
        } else if let Some((_, left)) = next {
            let way = match self.clock.reached(npc.route.sidestep) {
                true => heading + jostle.steer + self.off_the_wall(at, heading, left, hull),
                false => self
                    .seed
                    .stream(me.id, "sidestep", npc.route.sidestep)
                    .direction(),
            };
            let braking = (legs.acceleration * left).sqrt().min(left / dt);
            wanted = way.clamp_length_max(1.0) * speed.min(braking);
            if npc.motion.push == Vec3::ZERO {
                npc.route
                    .strive(at, effort, &self.clock, &self.tuning.route);
            } else {
                npc.route.excuse();
            }
        }
        let top_speed = legs.run.max(legs.walk) * haste;
        // Under a centimetre of overlap is let be, so that a crowd comes to rest.
        if jostle.overlap.length() > 0.01 {
            let parting = jostle.overlap * tuning.parting.min(0.5 / dt);
            wanted =
                (wanted + parting).clamp_length_max(if next.is_some() { speed } else { top_speed });
        }
        // A dash starts and stops at once.
        let carried = axes
            .ground(npc.motion.velocity)
            .clamp_length_max(top_speed.max(speed));
        let velocity = match dash {
            Some(dash) if dash != Vec2::ZERO => dash * npc.modifiers.speed.min(1.0),
            _ => carried.move_towards(wanted, legs.acceleration * dt),
        };
        DesiredMotion {
            velocity: axes.position(Point::new(velocity, if legs.flies { rise } else { 0.0 })),
            push: npc.motion.push,
            facing: axes.lift(self.facing(npc, at.ground, heading)),
            rise,
        }
    }

    /// The velocity of a dodge or a lunge.
    fn dash(&self, npc: &WalkerItem) -> Option<Vec2> {
        // A lunge that the game's animation draws out goes no further for it.
        let lunges = npc.attacking.swing().is_some_and(|it| {
            it.phase == AttackPhase::Strike && it.progress(self.clock.tick()) < 1.0
        });
        let lunge = || (lunges && npc.locomotion.can_move()).then(|| npc.readiness.lunge);
        npc.dodging
            .velocity()
            .map(|it| self.layout.axes.ground(it))
            .or_else(lunge)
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

    /// Only across its way, so that a doorway does not hold it back.
    fn off_the_wall(&self, at: Point, heading: Vec2, left: f32, hull: Hull) -> Vec2 {
        let tuning = &self.tuning.steering;
        let margin = tuning.wall_margin.min(left - hull.radius);
        let wall = (margin > 0.0).then(|| self.layout.wall_near(at, hull.radius + margin, hull));
        wall.flatten().map_or(Vec2::ZERO, |wall| {
            let closeness = ((hull.radius + margin - at.ground.distance(wall)) / margin).min(1.0);
            (at.ground - wall)
                .normalize_or_zero()
                .reject_from_normalized(heading)
                * closeness
                * tuning.wall_push
        })
    }

    fn facing(&self, npc: &WalkerItem, at: Vec2, heading: Vec2) -> Vec2 {
        let face = npc.conduct.staring.or(npc.conduct.intent.face);
        let toward = match npc.attacking.swing().map(|swing| swing.phase) {
            Some(AttackPhase::WindUp) => npc.readiness.aim.ground - at,
            Some(AttackPhase::Strike) => Vec2::ZERO,
            _ => face.map_or(heading, |face| self.layout.axes.ground(face) - at),
        };
        let most = npc.locomotion.turn_rate.to_radians()
            * npc.conduct.turning.unwrap_or(1.0)
            * self.clock.dt();
        turn_toward(npc.pose.facing, toward, most)
    }
}
