//! Updates an NPC's steering target from its intent, path, attack and dodge.

use std::f32::consts::PI;

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    motion::{Motion, SteeringState},
    target::{Avoids, FacingTarget, MoveCommand, MoveState, SteeringTarget, WaypointKind},
};
use crate::actor::{ActorIndex, Condition, DueList, Faction, Figure, Modifiers, Pose, ThinkRate};
use crate::brain::{
    Approach, AttackPhase, Attacking, Brain, BrainTuning, DesiredMotion, Dodging, Effects,
    Fallback, Locomotion, RootMotion, Route, Travel, Ways,
    attack::{cooldowns::AttackCooldowns, token::AttackToken},
    combat::dodge::DodgeReflex,
    route::HeightMode,
    tasks::{approach::ApproachVariation, progress::OrderProgress},
};
use crate::knowledge::{Contacts, Radio};
use crate::orders::{Duty, Task};
use crate::pacing::{Challenge, PacingTuning};
use crate::perception::IncomingShot;
use crate::settings::Live;
use crate::sim::{Cadence, Clock, Point, RunSeed, StableId};
use crate::space::{AreaCosts, Hull, Layout, Layouts};

/// The clear metres that an NPC needs ahead to veer. The goal must also be in a clear line from there.
const VEER_ROOM: f32 = 1.5;
/// How near a corner an NPC tries to cut it, beyond its radius, in metres.
const CORNER_CUT_RANGE: f32 = 0.6;
/// `CORNER_CUT_RANGE` for an NPC in a crowd, on the ticks when it is due to think.
const CROWD_CORNER_CUT_RANGE: f32 = 8.0;

/// How many times as long an NPC that is hemmed in by a crowd waits before it gives up.
const PATIENCE_IN_A_QUEUE: f32 = 4.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Walker {
    rate: &'static mut ThinkRate,
    store: &'static mut Motion,
    steering: &'static mut SteeringState,
    brain: &'static Brain,
    faction: &'static Faction,
    duty: &'static Duty,
    contacts: &'static Contacts,
    radio: &'static Radio,
    incoming: &'static IncomingShot,
    ways: Option<&'static Ways>,
    token: &'static AttackToken,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    condition: &'static Condition,
    modifiers: &'static Modifiers,
    locomotion: &'static Locomotion,
    costs: Option<&'static AreaCosts>,
    root: Option<&'static RootMotion>,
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
    pacing: Res<'w, Live<PacingTuning>>,
}

pub(crate) fn update_steering_target(
    mut npcs: Query<Walker>,
    (context, due): (SteeringContext, Res<DueList>),
) {
    let think_cadence = context.tuning.coasting.think_cadence(&context.clock);
    due.par_for_each(&mut npcs, |mut npc| {
        let target = context.target_of(&mut npc, think_cadence);
        let (space, faction) = (npc.locomotion.personal_space, npc.faction.0.into());
        let (store, steering) = (&mut *npc.store, &mut *npc.steering);
        // A dormant NPC that has found nothing to do stays so.
        if (target, space, faction) != (steering.target, store.space, store.faction)
            || !npc.rate.is_dormant()
        {
            *npc.rate = ThinkRate::EveryTick;
        }
        (steering.target, store.space, store.faction) = (target, space, faction);
        store.velocity = context.layouts.usual.axes.ground(npc.motion.velocity);
    });
}

impl WalkerItem<'_, '_> {
    /// Whether any of the passes over [busy](DueList::for_each_busy) NPCs has work to do for it, or its call does.
    fn has_a_timer(&self) -> bool {
        *self.token != AttackToken::None
            || self.cooldowns.is_running()
            || self.effects.until.is_some()
            || (self.progress.overruled.is_some() && self.condition.can_act())
            || (self.radio.call.is_some() && self.condition.can_act())
            || self.incoming.0.is_some()
            || self.route.links.is_ahead()
            || self.duty.order().is_some_and(|order| order.lasts.is_some())
    }

    fn is_jostled_on_patrol(&self) -> bool {
        let task = self.duty.order().map(|order| &order.task);
        (self.steering.is_hemmed_in || self.steering.parting != Vec2::ZERO)
            && matches!(task, Some(Task::Patrol { .. }))
    }

    /// How seldom it may think, with no player near.
    fn slowest_think_rate(&self) -> ThinkRate {
        let is_idle = match self.duty.order() {
            Some(order) => {
                matches!(order.task, Task::Hold { scan: None, .. })
                    && self.route.travel() == Travel::Arrived
                    && self.ways.is_none_or(|ways| ways.of(order.kind()).is_none())
            }
            None => self.brain.fallback == Fallback::KeepOrder,
        };
        match self.has_a_timer() {
            true => ThinkRate::Regular,
            false if is_idle && self.contacts.all().is_empty() => ThinkRate::Asleep,
            false => ThinkRate::ByDetail,
        }
    }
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
            is_delayed: npc.route.links.delays().setbacks >= 2,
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
            let is_settled =
                still.push == Vec3::ZERO && npc.pose.at.is_some() && !npc.has_a_timer();
            if is_down && think_cadence.is_some() && is_settled {
                target.think_rate = ThinkRate::Down;
            }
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
            if let [.., after, _] = npc.route.corners[..] {
                let normal = (after.ground - corner.ground).perp().normalize_or_zero();
                target.exit = normal * normal.dot(corner.ground - at.ground).signum();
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
                let was_moving = npc.steering.target.has_heading();
                let mut seconds = if was_moving { coasted } else { dt };
                let mut tuning = self.tuning.route;
                match (npc.steering.is_hemmed_in, clock.is_crowded()) {
                    (true, true) => seconds /= PATIENCE_IN_A_QUEUE,
                    // One on patrol gives up first, and so makes way for those who have somewhere to be.
                    (_, false) if npc.is_jostled_on_patrol() => tuning.tries = tuning.tries.min(1),
                    (true, false) => tuning.tries *= PATIENCE_IN_A_QUEUE as u32,
                    (false, _) => {}
                }
                let speed = npc
                    .root
                    .map_or(wanted_speed, |root| root.metres(&layout.axes));
                npc.route
                    .track_progress(at, (speed, seconds), clock, &tuning);
            } else {
                npc.route.reset_progress();
            }
        }
        if next.is_none()
            && locomotion.can_move()
            && let Some(way_out) = layout.way_out_of_a_wall(at, npc.figure.eye_height, hull)
        {
            (target.toward, target.leg) = (way_out, WaypointKind::End);
            target.command = MoveCommand::Go(top_speed);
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
        let to_player = self.believed_distance_to_player(npc, at);
        if target.has_heading() {
            target.avoids = self.avoids(at, to_player);
        }
        target.presses_on = target.state == MoveState::Arriving
            && npc.steering.is_hemmed_in
            && npc.progress.intent.attack.is_none();
        // One that has just stopped thinks once more, so that its order goes on at once.
        let has_just_stopped = npc.steering.target.has_heading() && !target.has_heading();
        if think_cadence.is_some() && is_steady && !has_just_stopped {
            (target.think_rate, target.thinks_while_free) = match (npc.token, to_player) {
                (AttackToken::Granted(_) | AttackToken::Taken(_), Some(_)) => default(),
                (AttackToken::Waiting(_), Some(_)) => (ThinkRate::Regular, true),
                (_, Some(metres)) if metres <= self.tuning.coasting.beyond => {
                    (ThinkRate::Regular, true)
                }
                _ if !clock.reached(npc.route.sidestep()) => (ThinkRate::Regular, false),
                _ => (npc.slowest_think_rate(), false),
            };
        }
    }

    /// Metres to where it is going or looking, if it is after a player.
    fn believed_distance_to_player(&self, npc: &WalkerItem, at: Point) -> Option<f32> {
        let (intent, axes) = (&npc.progress.intent, self.layouts.usual.axes);
        let enemy = npc.progress.ordered().attack.or(intent.attack)?;
        let there = intent.face.or(intent.go.map(|go| go.to));
        let metres = there.map_or(f32::MAX, |there| axes.ground(there).distance(at.ground));
        self.actors.is_protagonist(enemy).then_some(metres)
    }

    /// `believed` is its distance to a player that it is after. The true distance to a player counts only with detail levels.
    fn avoids(&self, at: Point, believed: Option<f32>) -> Avoids {
        /// The greatest `avoid_within`, which stands for any distance.
        const EVERYWHERE: f32 = 100_000.0;
        let (within, players) = (
            self.tuning.steering.avoid_within,
            self.actors.protagonists(),
        );
        let is_near = || players.iter().any(|player| player.at.distance(at) < within);
        if within <= 0.0 {
            Avoids::Never
        } else if !self.clock.is_crowded()
            || players.is_empty()
            || believed.unwrap_or(EVERYWHERE).min(EVERYWHERE) <= within
            || (self.pacing.detail.enabled && is_near())
        {
            Avoids::Always
        } else if believed.is_some() {
            // Those who are after a player all go one way.
            Avoids::Never
        } else {
            Avoids::InTraffic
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
