//! From an NPC's intent and path to the numbers that it steers by.

use std::f32::consts::PI;

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    body::{MoveState, WaypointKind},
    target::{FacingTarget, MoveCommand, SteeringTarget, ThinkRate},
};
use crate::actor::{ActorIndex, Awake, Coasting, Condition, Figure, Modifiers, Pose};
use crate::brain::{
    Approach, AttackPhase, Attacking, BrainTuning, DesiredMotion, Dodging, Effects, Locomotion,
    Route, Travel,
    attack::{cooldowns::AttackCooldowns, token::AttackToken},
    combat::dodge::DodgeReflex,
    route::Course,
    tasks::{approach::ApproachVariation, progress::OrderProgress},
};
use crate::pacing::Challenge;
use crate::settings::Live;
use crate::sim::{Cadence, Clock, Point, RunSeed, StableId, parallel};
use crate::space::{AreaCosts, Hull, Layout, Layouts};

/// How many metres must be clear, with the goal still in a line, for an NPC to veer.
const VEER_ROOM: f32 = 1.5;
/// How near a corner an NPC tries to cut it, beyond its radius, in metres.
const AT_THE_CORNER: f32 = 0.6;
/// The same for one in a crowd, each time that it thinks.
const LOOK_AHEAD: f32 = 8.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Walker {
    coasting: &'static Coasting,
    cruise: &'static mut SteeringTarget,
    turn: &'static AttackToken,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    condition: &'static Condition,
    modifiers: &'static Modifiers,
    locomotion: &'static Locomotion,
    costs: Option<&'static AreaCosts>,
    approach: &'static Approach,
    reflex: &'static DodgeReflex,
    dodging: &'static Dodging,
    effects: &'static Effects,
    quirks: &'static ApproachVariation,
    conduct: &'static OrderProgress,
    attacking: &'static Attacking,
    readiness: &'static AttackCooldowns,
    route: &'static mut Route,
    motion: &'static mut DesiredMotion,
}

/// What all NPCs plot by.
#[derive(SystemParam)]
pub(crate) struct SteeringContext<'w> {
    layouts: Layouts<'w>,
    census: Res<'w, ActorIndex>,
    challenge: Res<'w, Challenge>,
    clock: Res<'w, Clock>,
    seed: Res<'w, RunSeed>,
    tuning: Res<'w, Live<BrainTuning>>,
}

pub(crate) fn update_steering_target(mut npcs: Query<Walker, Awake>, chart: SteeringContext) {
    let thoughts = chart.tuning.coasting.thoughts(&chart.clock);
    parallel::for_each_if(
        &mut npcs,
        |npc| !npc.coasting.0,
        |mut npc| *npc.cruise = chart.target_of(&mut npc, thoughts),
    );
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

impl SteeringContext<'_> {
    fn target_of(&self, npc: &mut WalkerItem, thoughts: Option<Cadence>) -> SteeringTarget {
        let travel = npc.route.travel();
        let (gist, goal) = match npc.route.rest {
            _ if !npc.condition.is_standing() || npc.pose.at.is_none() => {
                (MoveState::Down, Vec2::ZERO)
            }
            _ if matches!(travel, Travel::Going | Travel::Planning) => {
                (MoveState::Going, npc.route.goal())
            }
            _ if npc.route.is_queueing => (MoveState::Queueing, npc.route.goal()),
            Some(rest) => (MoveState::Resting, rest),
            None => (MoveState::Standing, npc.route.goal()),
        };
        let mut cruise = SteeringTarget {
            gist,
            goal,
            hull: npc.locomotion.hull(npc.figure),
            space: npc.locomotion.personal_space,
            ..default()
        };
        let is_free = npc.condition.can_act() && travel != Travel::Crossing;
        if let Some(at) = npc.pose.at.filter(|_| is_free) {
            self.drive(npc, at, thoughts, &mut cruise);
        } else {
            let still = DesiredMotion {
                facing: npc.pose.facing(&self.layouts.usual.axes),
                push: npc.motion.push,
                ..default()
            };
            npc.motion.set_if_neq(still);
        }
        cruise
    }

    fn drive(
        &self,
        npc: &mut WalkerItem,
        at: Point,
        thoughts: Option<Cadence>,
        cruise: &mut SteeringTarget,
    ) {
        let (layout, clock, legs) = (self.layouts.of(npc.costs), &*self.clock, npc.locomotion);
        let (dash, hull, dt) = (self.dash(npc), legs.hull(npc.figure), clock.dt());
        let is_free =
            npc.attacking.swing().is_none() && dash.is_none() && npc.conduct.staring.is_none();
        let go = npc.conduct.intent.go.filter(|_| is_free);
        let haste = npc.modifiers.speed
            * npc.effects.speed
            * self.challenge.speed
            * (1.0 + npc.approach.speed_trim * npc.quirks.trim);
        let effort = go.map_or(0.0, |go| legs.speed(go.gait) * go.pace) * haste;
        // A crowd that had to touch each corner would pass it in single file.
        let cut_from = match thoughts.is_some_and(|it| it.is_due(*npc.id)) {
            true => hull.radius + LOOK_AHEAD,
            false => hull.radius + AT_THE_CORNER,
        };
        let next = (effort > 0.0)
            .then(|| {
                npc.route
                    .next(at, hull, (cut_from, go.map_or(0.0, |go| go.within)), layout)
            })
            .flatten();
        let (speed, rise) = next.map_or((effort, 0.0), |(corner, _)| {
            climb(at, corner, effort, (npc.route.course, hull), layout, dt)
        });
        let top_speed = legs.run.max(legs.walk) * haste;
        let turn = legs.turn_rate.to_radians() * npc.conduct.turning() * dt;
        (cruise.aim, cruise.gaze) = (MoveCommand::Stand, self.gaze(npc));
        cruise.rise = rise;
        (cruise.agility, cruise.turn) = (legs.acceleration * dt, Vec2::from_angle(turn.min(PI)));
        cruise.limit = if next.is_some() { speed } else { top_speed };
        let mut wake_within = hull.radius + AT_THE_CORNER;
        let coasted = clock.since(std::mem::replace(&mut npc.route.plotted, clock.tick()));
        if let Some((go, (corner, left))) = go.zip(next) {
            cruise.toward = Self::veered(at, (corner, left), go.veer, (hull, layout));
            if left.is_finite() {
                let braking = speed * speed / legs.acceleration;
                (cruise.leg, wake_within) =
                    (WaypointKind::End, wake_within.max(go.within.max(braking)));
            }
            if npc.route.is_nearly_there() && cruise.gist == MoveState::Going {
                cruise.gist = MoveState::Arriving;
            }
            let speed = speed.min((legs.acceleration * left).sqrt().min(left / dt));
            cruise.aim = match clock.reached(npc.route.sidestep()) {
                true => MoveCommand::Go(speed),
                // In a crowd that would crush those in front.
                false if npc.route.shoves() && !clock.is_crowded() => {
                    MoveCommand::Sidestep((corner.ground - at.ground).normalize_or_zero() * speed)
                }
                false => {
                    let mut random = self.seed.stream(*npc.id, "sidestep", npc.route.sidestep());
                    MoveCommand::Sidestep(random.direction().clamp_length_max(1.0) * speed)
                }
            };
            if npc.motion.push == Vec3::ZERO {
                let seconds = if npc.cruise.has_heading() {
                    coasted
                } else {
                    dt
                };
                npc.route
                    .track_progress(at, (effort, seconds), clock, &self.tuning.route);
            } else {
                npc.route.reset_progress();
            }
        }
        if let Some(velocity) = dash.filter(|&it| it != Vec2::ZERO) {
            cruise.aim = MoveCommand::Dash(velocity * npc.modifiers.speed.min(1.0));
        }
        // What is left of a dash is not carried on.
        let (carried, most) = (
            layout.axes.ground(npc.motion.velocity),
            top_speed.max(speed),
        );
        if carried.length_squared() > most * most {
            npc.motion.velocity = layout.axes.vector(carried.clamp_length_max(most));
        }
        let is_steady = !matches!(cruise.aim, MoveCommand::Dash(_))
            && npc.dodging.velocity().is_none()
            && !legs.flies
            && rise == 0.0
            && npc.motion.push == Vec3::ZERO
            && !matches!(npc.reflex, DodgeReflex::ReactingUntil(_));
        cruise.wake_within = wake_within + speed * dt;
        if thoughts.is_some() && is_steady {
            cruise.vigil = self.vigil(npc, at);
        }
    }

    fn vigil(&self, npc: &WalkerItem, at: Point) -> ThinkRate {
        let intent = &npc.conduct.intent;
        let is_near = |there: Vec3| {
            self.layouts.usual.axes.ground(there).distance(at.ground) <= self.tuning.coasting.beyond
        };
        let there = intent.face.or(intent.go.map(|go| go.to));
        let is_after_a_player = (npc.conduct.ordered().attack.or(intent.attack))
            .is_some_and(|it| self.census.is_protagonist(it));
        match npc.turn {
            _ if !is_after_a_player => ThinkRate::NowAndThen,
            AttackToken::Granted(_) | AttackToken::Taken(_) => ThinkRate::EveryTick,
            AttackToken::None if !there.is_some_and(is_near) => ThinkRate::NowAndThen,
            AttackToken::None | AttackToken::Waiting(_) => ThinkRate::UnlessHemmedIn,
        }
    }

    /// The velocity of a dodge or a lunge.
    fn dash(&self, npc: &WalkerItem) -> Option<Vec2> {
        // A lunge that the game's animation draws out goes no further for it.
        let lunges = npc.attacking.swing().is_some_and(|it| {
            it.phase == AttackPhase::Strike && it.progress(self.clock.tick()) < 1.0
        });
        let lunge = (lunges && npc.locomotion.can_move()).then(|| npc.readiness.lunge());
        npc.dodging
            .velocity()
            .map(|it| self.layouts.usual.axes.ground(it))
            .or(lunge)
    }

    /// A corner, or on the last leg that point swung round by `veer` where there is room.
    fn veered(
        at: Point,
        (corner, left): (Point, f32),
        veer: f32,
        (hull, layout): (Hull, &Layout),
    ) -> Vec2 {
        if veer == 0.0 || !left.is_finite() {
            return corner.ground;
        }
        let veered = Vec2::from_angle(veer).rotate(corner.ground - at.ground);
        let ahead = at.moved(veered.normalize_or_zero() * VEER_ROOM);
        let has_room = layout.is_lane_clear(at, ahead, hull, hull.radius)
            && !layout.is_inside(ahead, hull)
            && layout.is_lane_clear(ahead, corner, hull, hull.radius);
        if has_room {
            at.ground + veered
        } else {
            corner.ground
        }
    }

    fn gaze(&self, npc: &WalkerItem) -> FacingTarget {
        let face = npc.conduct.staring.or(npc.conduct.intent.face);
        match npc.attacking.swing().map(|swing| swing.phase) {
            Some(AttackPhase::WindUp) => FacingTarget::At(npc.readiness.aim().ground),
            Some(AttackPhase::Strike) => FacingTarget::Fixed,
            _ => face.map_or(FacingTarget::Ahead, |face| {
                FacingTarget::At(self.layouts.usual.axes.ground(face))
            }),
        }
    }
}
