//! From the next corner of a path to a velocity and a facing, clear of walls and friends.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::{
    Approach, AttackPhase, Attacking, BrainTuning, DesiredMotion, Dodging, Effects, Locomotion,
    Route, Travel, approach::Quirks, combat::Readiness, intend::Conduct, route::Course,
};
use crate::actor::{Alliances, Condition, Faction, Figure, Modifiers, Pose};
use crate::pacing::Challenge;
use crate::sim::{Clock, Live, Point, RunSeed, StableId, settings};
use crate::space::{Hull, Layout, NeighbourGrid, STOREY};

/// The most neighbours that are taken from one cell of the grid.
const NEIGHBOURS_PER_CELL: usize = 8;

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

/// What an NPC's friends can tell about it at a glance.
#[derive(Clone, Copy)]
struct Friend {
    id: StableId,
    at: Point,
    velocity: Vec2,
    radius: f32,
    space: f32,
    faction: Faction,
    going: bool,
    rest: Option<Vec2>,
}

#[derive(Default)]
pub(super) struct Crowd {
    friends: Vec<Friend>,
    grid: NeighbourGrid,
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

/// What the neighbours of one NPC add up to.
#[derive(Default)]
struct Jostle {
    /// A share of its speed.
    steer: Vec2,
    /// Metres of overlap.
    overlap: Vec2,
    /// Friends that have arrived stand between it and its goal.
    crowded_out: bool,
}

fn jostle<'a>(
    me: &Friend,
    heading: Vec2,
    goal: Vec2,
    others: impl Iterator<Item = &'a Friend>,
    tuning: &SteeringTuning,
) -> Jostle {
    let mut sum = Jostle::default();
    for other in others {
        let apart = me.at.ground - other.at.ground;
        let (distance, touching) = (apart.length(), me.radius + other.radius);
        let space = me.space.max(other.space).max(0.01);
        if distance >= touching + space {
            continue;
        }
        let away = if distance > 1e-4 {
            apart / distance
        } else {
            // Two on one point part along a line that only their ids decide.
            let line = Vec2::from_angle((me.id.get() ^ other.id.get()) as u16 as f32 * 2.399);
            if me.id < other.id { line } else { -line }
        };
        sum.overlap += away * (touching - distance).max(0.0);
        if heading == Vec2::ZERO {
            continue;
        }
        let closeness = ((touching + space - distance) / space).min(1.0);
        let ahead = (-away.dot(heading)).max(0.0);
        // Pushes from behind count for less, so that a queue does not shove its own head.
        sum.steer += away * closeness * tuning.friend_push * 0.3_f32.lerp(1.0, ahead);
        let oncoming = 1.0 - other.velocity.normalize_or_zero().dot(heading).max(0.0);
        // Dead ahead, both keep to the same hand and so pass each other.
        let hand = if heading.perp_dot(away) > 0.15 {
            1.0
        } else {
            -1.0
        };
        sum.steer += heading.perp() * hand * closeness.sqrt() * ahead * oncoming * tuning.veer;

        let gap = other.at.ground.distance(goal);
        let came_here = other
            .rest
            .is_some_and(|rest| rest.distance(goal) < touching);
        sum.crowded_out |= !other.going
            && closeness > 0.3
            && gap < me.at.ground.distance(goal)
            && (came_here || gap < touching);
    }
    sum
}

fn turn_toward(facing: Vec2, toward: Vec2, most: f32) -> Vec2 {
    let angle = ops::atan2(facing.perp_dot(toward), facing.dot(toward));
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

pub(super) fn steer(
    mut npcs: Query<Walker>,
    (layout, alliances, challenge): (Res<Layout>, Res<Alliances>, Res<Challenge>),
    (clock, seed, tuning): (Res<Clock>, Res<RunSeed>, Res<Live<BrainTuning>>),
    mut crowd: Local<Crowd>,
) {
    let (axes, dt) = (layout.axes, clock.dt());
    let Crowd { friends, grid } = &mut *crowd;
    let glance = |npc: &WalkerReadOnlyItem| {
        Some(Friend {
            id: *npc.id,
            at: npc.pose.at.filter(|_| npc.condition.is_standing())?,
            velocity: axes.ground(npc.motion.velocity),
            radius: npc.figure.radius,
            space: npc.locomotion.personal_space,
            faction: *npc.faction,
            going: matches!(npc.route.travel(), Travel::Going | Travel::Planning),
            rest: npc.route.rest,
        })
    };
    friends.clear();
    friends.extend(npcs.iter().filter_map(|npc| glance(&npc)));
    friends.sort_unstable_by_key(|friend| friend.id);
    let reach = friends
        .iter()
        .map(|f| f.radius * 2.0 + f.space)
        .fold(0.0, f32::max);
    grid.rebuild(
        reach,
        friends.iter().map(|friend| friend.at.ground).zip(0..),
    );

    for mut npc in &mut npcs {
        let index = friends.binary_search_by_key(npc.id, |friend| friend.id);
        let Some(me) = index
            .ok()
            .filter(|_| npc.condition.can_act() && npc.route.travel() != Travel::Crossing)
            .map(|i| &friends[i])
        else {
            npc.motion.set_if_neq(DesiredMotion {
                facing: npc.pose.facing(&axes),
                push: npc.motion.push,
                ..default()
            });
            continue;
        };
        let (at, intent, swing) = (me.at.ground, npc.conduct.intent, npc.attacking.swing());
        // A lunge that the game's animation draws out goes no further for it.
        let lunges = swing
            .is_some_and(|it| it.phase == AttackPhase::Strike && it.progress(clock.tick()) < 1.0);
        let lunge = (lunges && npc.locomotion.can_move()).then_some(npc.readiness.lunge);
        let dash = npc.dodging.velocity().map(|it| axes.ground(it)).or(lunge);
        let gait = intent
            .go
            .filter(|_| swing.is_none() && dash.is_none() && npc.conduct.staring.is_none());
        let haste = npc.modifiers.speed
            * npc.effects.speed
            * challenge.speed
            * (1.0 + npc.approach.speed_trim * npc.quirks.trim);
        let speed = gait.map_or(0.0, |go| npc.locomotion.speed(go.gait) * go.pace) * haste;
        let hull = npc.locomotion.hull(npc.figure);
        let next = (speed > 0.0)
            .then(|| npc.route.next(me.at, hull, &layout))
            .flatten();
        let effort = speed;
        let (speed, rise) = next.map_or((speed, 0.0), |(corner, _)| {
            climb(me.at, corner, speed, (npc.route.course, hull), &layout, dt)
        });
        let mut heading = next.map_or(Vec2::ZERO, |(corner, _)| {
            (corner.ground - at).normalize_or_zero()
        });
        if let Some((go, (goal, _))) = gait
            .zip(next)
            .filter(|(go, (_, left))| go.veer != 0.0 && left.is_finite())
        {
            let veered = Vec2::from_angle(go.veer).rotate(heading);
            let ahead = me.at.moved(veered * VEER_ROOM);
            if layout.is_lane_clear(me.at, ahead, hull, me.radius)
                && !layout.is_inside(ahead, hull)
                && layout.is_lane_clear(ahead, goal, hull, me.radius)
            {
                heading = veered;
            }
        }

        let others = grid
            .around(at, NEIGHBOURS_PER_CELL)
            .map(|index| &friends[index as usize]);
        let others = others.filter(|other| {
            other.id != me.id
                && (other.at.height - me.at.height).abs() < STOREY
                && !alliances.are_hostile(me.faction, other.faction)
        });
        let jostle = jostle(me, heading, npc.route.goal(), others, &tuning.steering);
        let mut wanted = Vec2::ZERO;
        if jostle.crowded_out && npc.route.is_nearly_there() {
            npc.route.arrive(at);
        } else if let Some((_, left)) = next {
            let mut way = heading + jostle.steer;
            let margin = tuning.steering.wall_margin.min(left - me.radius);
            if margin > 0.0
                && let Some(wall) = layout.wall_near(me.at, me.radius + margin, hull)
            {
                let closeness = ((me.radius + margin - at.distance(wall)) / margin).min(1.0);
                let away = (at - wall).normalize_or_zero();
                // Only across its way, so that a doorway does not hold it back.
                way += away.reject_from_normalized(heading) * closeness * tuning.steering.wall_push;
            }
            if !clock.reached(npc.route.sidestep) {
                way = seed
                    .stream(me.id, "sidestep", npc.route.sidestep)
                    .direction();
            }
            let braking = (npc.locomotion.acceleration * left).sqrt().min(left / dt);
            wanted = way.clamp_length_max(1.0) * speed.min(braking);
            if npc.motion.push == Vec3::ZERO {
                npc.route.strive(me.at, effort, &clock, &tuning.route);
            } else {
                npc.route.excuse();
            }
        }
        let top_speed = npc.locomotion.run.max(npc.locomotion.walk) * haste;
        let parting = jostle.overlap * tuning.steering.parting.min(0.5 / dt);
        // Under a centimetre of overlap is let be, so that a crowd comes to rest.
        if jostle.overlap.length() > 0.01 {
            wanted =
                (wanted + parting).clamp_length_max(if next.is_some() { speed } else { top_speed });
        }
        // A dash starts and stops at once.
        let carried = me.velocity.clamp_length_max(top_speed.max(speed));
        let velocity = match dash {
            Some(dash) if dash != Vec2::ZERO => dash * npc.modifiers.speed.min(1.0),
            _ => carried.move_towards(wanted, npc.locomotion.acceleration * dt),
        };

        let face = npc
            .conduct
            .staring
            .or(intent.face)
            .map(|face| axes.ground(face) - at);
        let toward = match swing.map(|swing| swing.phase) {
            Some(AttackPhase::WindUp) => npc.readiness.aim.ground - at,
            Some(AttackPhase::Strike) => Vec2::ZERO,
            _ => face.unwrap_or(heading),
        };
        let most = npc.locomotion.turn_rate.to_radians() * npc.conduct.turning.unwrap_or(1.0) * dt;
        npc.motion.set_if_neq(DesiredMotion {
            velocity: axes.position(Point::new(
                velocity,
                if npc.locomotion.flies { rise } else { 0.0 },
            )),
            push: npc.motion.push,
            rise,
            facing: axes.lift(turn_toward(npc.pose.facing, toward, most)),
        });
    }
}
