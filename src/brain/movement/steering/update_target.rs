//! Updates an NPC's steering target from its intent, path, attack and dodge.

use std::f32::consts::PI;

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    body::{MoveState, WaypointKind},
    target::{FacingTarget, MoveCommand, SteeringTarget, ThinkRate},
};
use crate::actor::{ActorIndex, Coasting, Condition, Figure, Modifiers, NeedsUpdate, Pose};
use crate::brain::{
    Approach, AttackPhase, Attacking, BrainTuning, DesiredMotion, Dodging, Effects, Locomotion,
    Route, Travel,
    attack::{cooldowns::AttackCooldowns, token::AttackToken},
    combat::dodge::DodgeReflex,
    route::HeightMode,
    tasks::{approach::ApproachVariation, progress::OrderProgress},
};
use crate::pacing::Challenge;
use crate::settings::Live;
use crate::sim::{Cadence, Clock, Point, RunSeed, StableId, parallel};
use crate::space::{AreaCosts, Hull, Layout, Layouts};

/// The clear metres that an NPC needs ahead to veer. The goal must also be in a clear line from there.
const VEER_ROOM: f32 = 1.5;
/// How near a corner an NPC tries to cut it, beyond its radius, in metres.
const CORNER_CUT_RANGE: f32 = 0.6;
/// `CORNER_CUT_RANGE` for an NPC in a crowd, on the ticks when it is due to think.
const CROWD_CORNER_CUT_RANGE: f32 = 8.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Walker {
    coasting: &'static Coasting,
    target: &'static mut SteeringTarget,
    token: &'static AttackToken,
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
    variation: &'static ApproachVariation,
    progress: &'static OrderProgress,
    attacking: &'static Attacking,
    cooldowns: &'static AttackCooldowns,
    route: &'static mut Route,
    motion: &'static mut DesiredMotion,
}

/// The resources that every steering target is computed from.
#[derive(SystemParam)]
pub(crate) struct SteeringContext<'w> {
    layouts: Layouts<'w>,
    actors: Res<'w, ActorIndex>,
    challenge: Res<'w, Challenge>,
    clock: Res<'w, Clock>,
    seed: Res<'w, RunSeed>,
    tuning: Res<'w, Live<BrainTuning>>,
}

pub(crate) fn update_steering_target(
    mut npcs: Query<Walker, NeedsUpdate>,
    context: SteeringContext,
) {
    let think_cadence = context.tuning.coasting.think_cadence(&context.clock);
    let update = |mut npc: WalkerItem| *npc.target = context.target_of(&mut npc, think_cadence);
    parallel::for_each_if(&mut npcs, |npc| !npc.coasting.0, update);
}

/// The speed along the ground and the speed upward that take an NPC toward a corner.
fn climb(
    at: Point,
    corner: Point,
    speed: f32,
    (course, hull): (HeightMode, Hull),
    layout: &Layout,
    dt: f32,
) -> (f32, f32) {
    let (gap, rise) = (at.ground.distance(corner.ground), corner.height - at.height);
    let at_most = |speed: f32, metres: f32| (metres / dt).clamp(-speed, speed);
    match course {
        HeightMode::Airborne if rise != 0.0 => {
            let share = speed / at.distance(corner);
            (gap * share, at_most(rise.abs() * share, rise))
        }
        _ if layout.has_floors() => {
            let floor = hull.hover.and_then(|_| layout.floor_under(at, hull.radius));
            let rise = floor.map_or(0.0, |floor| at_most(speed, floor.height - at.height));
            (speed, rise)
        }
        HeightMode::Graded => (speed, at_most(speed * rise.abs() / gap.max(1e-3), rise)),
        _ => (speed, 0.0),
    }
}

impl SteeringContext<'_> {
    fn target_of(&self, npc: &mut WalkerItem, think_cadence: Option<Cadence>) -> SteeringTarget {
        let travel = npc.route.travel();
        let goal = npc.route.goal.ground;
        let is_down = !npc.condition.is_standing() || npc.pose.at.is_none();
        let (state, goal) = match npc.route.rest {
            _ if is_down => (MoveState::Down, Vec2::ZERO),
            _ if matches!(travel, Travel::Going | Travel::Planning) => (MoveState::Going, goal),
            _ if npc.route.is_queueing => (MoveState::Queueing, goal),
            Some(rest) => (MoveState::Resting, rest),
            None => (MoveState::Standing, goal),
        };
        let mut target = SteeringTarget {
            state,
            goal,
            hull: npc.locomotion.hull(npc.figure),
            space: npc.locomotion.personal_space,
            ..default()
        };
        let is_free = npc.condition.can_act() && travel != Travel::Crossing;
        if let Some(at) = npc.pose.at.filter(|_| is_free) {
            self.plan_motion(npc, at, think_cadence, &mut target);
        } else {
            let still = DesiredMotion {
                facing: npc.pose.facing(&self.layouts.usual.axes),
                push: npc.motion.push,
                ..default()
            };
            npc.motion.set_if_neq(still);
        }
        target
    }

    fn plan_motion(
        &self,
        npc: &mut WalkerItem,
        at: Point,
        think_cadence: Option<Cadence>,
        target: &mut SteeringTarget,
    ) {
        let (layout, clock, locomotion) =
            (self.layouts.of(npc.costs), &*self.clock, npc.locomotion);
        let (dash, hull, dt) = (self.dash(npc), locomotion.hull(npc.figure), clock.dt());
        let is_free =
            npc.attacking.swing().is_none() && dash.is_none() && npc.progress.staring.is_none();
        let go = npc.progress.intent.go.filter(|_| is_free);
        let speed_factor = npc.modifiers.speed
            * npc.effects.speed
            * self.challenge.speed
            * (1.0 + npc.approach.speed_trim * npc.variation.trim);
        let wanted_speed = go.map_or(0.0, |go| locomotion.speed(go.gait) * go.pace) * speed_factor;
        // A crowd that had to touch each corner would pass it in single file.
        let cut_from = match think_cadence.is_some_and(|cadence| cadence.is_due(*npc.id)) {
            true => hull.radius + CROWD_CORNER_CUT_RANGE,
            false => hull.radius + CORNER_CUT_RANGE,
        };
        let radii = (cut_from, go.map_or(0.0, |go| go.within));
        let next = (wanted_speed > 0.0).then(|| npc.route.next_waypoint(at, hull, radii, layout));
        let next = next.flatten();
        let (speed, rise) = next.map_or((wanted_speed, 0.0), |(corner, _)| {
            let height_mode = (npc.route.course, hull);
            climb(at, corner, wanted_speed, height_mode, layout, dt)
        });
        let top_speed = locomotion.run.max(locomotion.walk) * speed_factor;
        let turn = locomotion.turn_rate.to_radians() * npc.progress.turning() * dt;
        (target.command, target.facing_target) = (MoveCommand::Stand, self.facing_target(npc));
        target.rise = rise;
        target.max_velocity_change = locomotion.acceleration * dt;
        target.max_turn = Vec2::from_angle(turn.min(PI));
        target.max_speed = if next.is_some() { speed } else { top_speed };
        let mut wake_within = hull.radius + CORNER_CUT_RANGE;
        let coasted = clock.since(std::mem::replace(&mut npc.route.plotted, clock.tick()));
        if let Some((go, (corner, left))) = go.zip(next) {
            target.toward = Self::veered(at, (corner, left), go.veer, (hull, layout));
            if left.is_finite() {
                let braking = speed * speed / locomotion.acceleration;
                (target.leg, wake_within) =
                    (WaypointKind::End, wake_within.max(go.within.max(braking)));
            }
            if npc.route.is_nearly_there() && target.state == MoveState::Going {
                target.state = MoveState::Arriving;
            }
            let speed = speed.min((locomotion.acceleration * left).sqrt().min(left / dt));
            target.command = match clock.reached(npc.route.sidestep()) {
                true => MoveCommand::Go(speed),
                // Shoving is off in a crowd, where it would crush the NPCs in front.
                false if npc.route.shoves() && !clock.is_crowded() => {
                    MoveCommand::Sidestep((corner.ground - at.ground).normalize_or_zero() * speed)
                }
                false => {
                    let mut random = self.seed.stream(*npc.id, "sidestep", npc.route.sidestep());
                    MoveCommand::Sidestep(random.direction().clamp_length_max(1.0) * speed)
                }
            };
            if npc.motion.push == Vec3::ZERO {
                let was_moving = npc.target.has_heading();
                let seconds = if was_moving { coasted } else { dt };
                npc.route
                    .track_progress(at, (wanted_speed, seconds), clock, &self.tuning.route);
            } else {
                npc.route.reset_progress();
            }
        }
        if let Some(velocity) = dash.filter(|&velocity| velocity != Vec2::ZERO) {
            target.command = MoveCommand::Dash(velocity * npc.modifiers.speed.min(1.0));
        }
        // Clamp to the normal top speed, so that a dash leaves no momentum.
        let carried = layout.axes.ground(npc.motion.velocity);
        let most = top_speed.max(speed);
        if carried.length_squared() > most * most {
            npc.motion.velocity = layout.axes.vector(carried.clamp_length_max(most));
        }
        let is_steady = !matches!(target.command, MoveCommand::Dash(_))
            && npc.dodging.velocity().is_none()
            && !locomotion.flies
            && rise == 0.0
            && npc.motion.push == Vec3::ZERO
            && !matches!(npc.reflex, DodgeReflex::ReactingUntil(_));
        target.wake_within = wake_within + speed * dt;
        if think_cadence.is_some() && is_steady {
            target.think_rate = self.think_rate(npc, at);
        }
    }

    fn think_rate(&self, npc: &WalkerItem, at: Point) -> ThinkRate {
        let intent = &npc.progress.intent;
        let (axes, beyond) = (self.layouts.usual.axes, self.tuning.coasting.beyond);
        let is_near = |there: Vec3| axes.ground(there).distance(at.ground) <= beyond;
        let there = intent.face.or(intent.go.map(|go| go.to));
        let is_after_a_player = (npc.progress.ordered().attack.or(intent.attack))
            .is_some_and(|enemy| self.actors.is_protagonist(enemy));
        match npc.token {
            _ if !is_after_a_player => ThinkRate::NowAndThen,
            AttackToken::Granted(_) | AttackToken::Taken(_) => ThinkRate::EveryTick,
            AttackToken::None if !there.is_some_and(is_near) => ThinkRate::NowAndThen,
            AttackToken::None | AttackToken::Waiting(_) => ThinkRate::UnlessHemmedIn,
        }
    }

    /// The velocity of a dodge or a lunge.
    fn dash(&self, npc: &WalkerItem) -> Option<Vec2> {
        // The lunge ends on time even if the game's animation prolongs the strike, so that it does not overshoot.
        let lunges = npc.attacking.swing().is_some_and(|swing| {
            swing.phase == AttackPhase::Strike && swing.progress(self.clock.tick()) < 1.0
        });
        let lunge = (lunges && npc.locomotion.can_move()).then(|| npc.cooldowns.lunge());
        let (dodge, axes) = (npc.dodging.velocity(), self.layouts.usual.axes);
        dodge.map(|velocity| axes.ground(velocity)).or(lunge)
    }

    /// The point to head for: the corner, rotated about the NPC by `veer` on the last leg if there is room.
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

    fn facing_target(&self, npc: &WalkerItem) -> FacingTarget {
        let face = npc.progress.staring.or(npc.progress.intent.face);
        match npc.attacking.swing().map(|swing| swing.phase) {
            Some(AttackPhase::WindUp) => FacingTarget::At(npc.cooldowns.aim().ground),
            Some(AttackPhase::Strike) => FacingTarget::Fixed,
            _ => face.map_or(FacingTarget::Ahead, |face| {
                FacingTarget::At(self.layouts.usual.axes.ground(face))
            }),
        }
    }
}
