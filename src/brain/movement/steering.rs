//! Steering: blends an NPC's heading with separation and wall avoidance into a velocity and a facing.

mod body;
mod crowd;
mod queueing;
mod separation;
pub(crate) mod target;
pub(crate) mod update_target;
mod wall_avoidance;

use bevy::{ecs::query::QueryData, prelude::*};

use crate::actor::{Alliances, Coasting, Faction, Pose};
use crate::brain::{BrainTuning, DesiredMotion, Route};
use crate::settings::{Live, settings};
use crate::sim::{Axes, Clock, Point, StableId, parallel};
use crate::space::Layout;
use body::{MoveState, Separation, SteeringBody};
use crowd::Crowd;
use target::{MoveCommand, SteeringTarget};

/// The tangent of the least angle that an NPC turns by.
const MIN_TURN: f32 = 1e-4;
/// `MIN_TURN` for a coasting NPC: about 2 degrees.
const MIN_TURN_COASTING: f32 = 0.035;

settings! {
    /// How NPCs keep clear of walls and of each other. Strengths are shares of their own speed.
    pub struct SteeringTuning {
        /// How far beyond its radius an NPC avoids a wall, in metres.
        wall_margin: f32 = 0.2, [0, 5, "m"];
        /// How hard a wall that it touches pushes.
        wall_push: f32 = 0.35, [0, 2];
        /// How hard a friend that it touches pushes.
        friend_push: f32 = 0.8, [0, 5];
        /// How hard it veers around a friend that is in its way.
        veer: f32 = 0.7, [0, 5];
        /// How much of its speed one that is hemmed in gives up for each metre that it overlaps a friend
        /// ahead. Without it a crowd crushes its own front.
        yielding: f32 = 20.0, [0, 1000, "per m"];
        /// How fast overlapping NPCs part, in metres per second for each metre of overlap.
        parting: f32 = 8.0, [0, 60, "m/s"];
        /// How fast knock-back dies away, in metres per second per second.
        push_drag: f32 = 18.0, [0.1, 10_000, "m/s²"];
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Steered {
    id: &'static StableId,
    pose: &'static Pose,
    faction: &'static Faction,
    target: &'static mut SteeringTarget,
    coasting: &'static mut Coasting,
    motion: &'static mut DesiredMotion,
    route: &'static mut Route,
}

pub(crate) fn steer(
    mut npcs: Query<Steered>,
    (layout, alliances): (Res<Layout>, Res<Alliances>),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    mut crowd: Local<Crowd>,
) {
    let (layout, dt) = (&*layout, clock.dt());
    let reach = collect_bodies(&mut npcs, &mut crowd.bodies, &layout.axes);
    let (think_cadence, tuning) = (
        tuning.coasting.think_cadence(&clock.next()),
        &tuning.steering,
    );
    crowd.compute_separation(reach, (layout, &alliances), tuning);
    let (crowd, parting) = (&*crowd, tuning.parting.min(0.5 / dt));
    parallel::for_each(&mut npcs, |mut npc| {
        let separation = crowd.separation_of(npc.target.body_index);
        let is_valid =
            separation.is_some_and(|separation| npc.steer(separation, layout.axes, parting));
        let coasts = is_valid && think_cadence.is_some_and(|cadence| !cadence.is_due(*npc.id));
        Coasting::set(&mut npc.coasting, coasts);
    });
}

/// Collects every NPC's body, and returns the greatest distance at which any two affect each other.
fn collect_bodies(npcs: &mut Query<Steered>, bodies: &mut Vec<SteeringBody>, axes: &Axes) -> f32 {
    bodies.clear();
    let mut reach = 0.0_f32;
    npcs.iter_mut().for_each(|mut npc| {
        npc.target.bypass_change_detection().body_index = bodies.len() as u32;
        let body = npc.body(axes);
        reach = reach.max(body.reach());
        bodies.push(body);
    });
    reach
}

/// Branchless `clamp_length_max`, because in a crowd its branch is unpredictable.
#[inline]
fn clamp_length(length: f32, vector: Vec2) -> Vec2 {
    let share = length / vector.length();
    vector * if share < 1.0 { share } else { 1.0 }
}

impl SteeredItem<'_, '_> {
    #[inline]
    fn body(&self, axes: &Axes) -> SteeringBody {
        let (target, at) = (&*self.target, self.pose.at.unwrap_or_default());
        SteeringBody {
            id: *self.id,
            at,
            velocity: axes.flatten(self.motion.velocity),
            hull: target.hull,
            space: target.space,
            faction: *self.faction,
            state: match target.state {
                _ if self.pose.at.is_none() => MoveState::Down,
                MoveState::Arriving if self.coasting.0 => MoveState::Going,
                MoveState::Queueing if self.coasting.0 => MoveState::Resting,
                state => state,
            },
            leg: target.has_heading().then_some(target.leg),
            toward: target.toward,
            goal: target.goal,
        }
    }

    /// Writes the NPC's desired motion, and returns whether its steering target is still valid for the next tick.
    #[inline]
    fn steer(&mut self, separation: &Separation, axes: Axes, parting: f32) -> bool {
        let (target, heading) = (&*self.target, separation.heading);
        let Some(at) = self.pose.at.filter(|_| target.command != MoveCommand::Held) else {
            return false;
        };
        let wanted = match target.command {
            _ if separation.crowded_out => Vec2::ZERO,
            MoveCommand::Go(speed) => clamp_length(1.0, heading + separation.steer) * speed,
            MoveCommand::Sidestep(velocity) => velocity,
            _ => Vec2::ZERO,
        };
        // Under a centimetre of overlap is ignored, so that a crowd comes to rest.
        let parting = parting * f32::from(separation.overlap.length_squared() > 1e-4);
        let wanted = clamp_length(target.max_speed, wanted + separation.overlap * parting);
        let velocity = match target.command {
            MoveCommand::Dash(velocity) => velocity,
            _ => {
                let velocity = axes.ground(self.motion.velocity);
                velocity + clamp_length(target.max_velocity_change, wanted - velocity)
            }
        };
        let slack = match self.coasting.0 {
            true => MIN_TURN_COASTING,
            false => MIN_TURN,
        };
        let rise = target.hull.hover.map_or(0.0, |_| target.rise);
        let motion = DesiredMotion {
            velocity: axes.position(Point::new(velocity, rise)),
            push: self.motion.push,
            facing: axes.lift(target.facing(at.ground, (self.pose.facing, heading), slack)),
            rise: target.rise,
            room: separation.room,
        };
        self.motion.set_if_neq(motion);
        match (target.state, separation.crowded_out) {
            (MoveState::Arriving, true) => {
                self.route.arrive(at.ground);
                self.route.is_queueing = true;
                false
            }
            (MoveState::Queueing, false) if !self.coasting.0 => {
                self.route.replan();
                false
            }
            _ => target.is_valid_at(at.ground, separation),
        }
    }
}
