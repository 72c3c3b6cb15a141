//! From where an NPC is heading to a velocity and a facing, clear of walls and friends.

mod body;
mod crowd;
mod queueing;
mod separation;
pub(crate) mod target;
pub(crate) mod update_target;
mod wall_avoidance;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use crate::actor::{Alliances, Coasting, Faction, Pose};
use crate::brain::{BrainTuning, DesiredMotion, Route};
use crate::settings::{Live, settings};
use crate::sim::{Axes, Clock, Point, StableId, parallel};
use crate::space::Layout;
use body::{MoveState, Separation, SteeringBody};
use crowd::Crowd;
use target::{MoveCommand, SteeringTarget};

/// The tangent of the least angle that an NPC turns by.
const LEAST_TURN: f32 = 1e-4;
/// The same for one that coasts: about 2 degrees.
const LEAST_TURN_COASTING: f32 = 0.035;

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
    cruise: &'static mut SteeringTarget,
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
    let reach = take_seats(&mut npcs, &mut crowd.bodies, &layout.axes);
    let (thoughts, tuning) = (tuning.coasting.thoughts(&clock.next()), &tuning.steering);
    crowd.jostle(reach, (layout, &alliances), tuning);
    let (crowd, parting) = (&*crowd, tuning.parting.min(0.5 / dt));
    parallel::for_each(&mut npcs, |mut npc| {
        let jostle = crowd.jostle_of(npc.cruise.seat);
        let holds = jostle.is_some_and(|it| npc.steer(it, layout.axes, parting));
        let coasts = holds && thoughts.is_some_and(|it| !it.is_due(*npc.id));
        Coasting::set(&mut npc.coasting, coasts);
    });
}

/// Lists every NPC's body, and gives the furthest apart that any two mind each other.
fn take_seats(npcs: &mut Query<Steered>, bodies: &mut Vec<SteeringBody>, axes: &Axes) -> f32 {
    bodies.clear();
    let mut reach = 0.0_f32;
    npcs.iter_mut().for_each(|mut npc| {
        npc.cruise.bypass_change_detection().seat = bodies.len() as u32;
        let body = npc.body(axes);
        reach = reach.max(body.reach());
        bodies.push(body);
    });
    reach
}

/// `clamp_length_max` with no branch, since in a crowd that one cannot be predicted.
#[inline]
fn at_most(length: f32, vector: Vec2) -> Vec2 {
    let share = length / vector.length();
    vector * if share < 1.0 { share } else { 1.0 }
}

impl SteeredItem<'_, '_> {
    #[inline]
    fn body(&self, axes: &Axes) -> SteeringBody {
        let (cruise, at) = (&*self.cruise, self.pose.at.unwrap_or_default());
        SteeringBody {
            id: *self.id,
            at,
            velocity: axes.flatten(self.motion.velocity),
            hull: cruise.hull,
            space: cruise.space,
            faction: *self.faction,
            gist: match cruise.gist {
                _ if self.pose.at.is_none() => MoveState::Down,
                MoveState::Arriving if self.coasting.0 => MoveState::Going,
                MoveState::Queueing if self.coasting.0 => MoveState::Resting,
                gist => gist,
            },
            leg: cruise.has_heading().then_some(cruise.leg),
            toward: cruise.toward,
            goal: cruise.goal,
        }
    }

    /// Writes its motion, and says whether its cruise will do for the next tick too.
    #[inline]
    fn steer(&mut self, jostle: &Separation, axes: Axes, parting: f32) -> bool {
        let (cruise, heading) = (&*self.cruise, jostle.heading);
        let Some(at) = self.pose.at.filter(|_| cruise.aim != MoveCommand::Held) else {
            return false;
        };
        let wanted = match cruise.aim {
            _ if jostle.crowded_out => Vec2::ZERO,
            MoveCommand::Go(speed) => at_most(1.0, heading + jostle.steer) * speed,
            MoveCommand::Sidestep(velocity) => velocity,
            _ => Vec2::ZERO,
        };
        // Under a centimetre of overlap is let be, so that a crowd comes to rest.
        let parting = parting * f32::from(jostle.overlap.length_squared() > 1e-4);
        let wanted = at_most(cruise.limit, wanted + jostle.overlap * parting);
        let velocity = match cruise.aim {
            MoveCommand::Dash(velocity) => velocity,
            _ => {
                let velocity = axes.ground(self.motion.velocity);
                velocity + at_most(cruise.agility, wanted - velocity)
            }
        };
        let slack = match self.coasting.0 {
            true => LEAST_TURN_COASTING,
            false => LEAST_TURN,
        };
        let rise = cruise.hull.hover.map_or(0.0, |_| cruise.rise);
        let motion = DesiredMotion {
            velocity: axes.position(Point::new(velocity, rise)),
            push: self.motion.push,
            facing: axes.lift(cruise.facing(at.ground, (self.pose.facing, heading), slack)),
            rise: cruise.rise,
            room: jostle.room,
        };
        self.motion.set_if_neq(motion);
        match (cruise.gist, jostle.crowded_out) {
            (MoveState::Arriving, true) => {
                self.route.arrive(at.ground);
                self.route.is_queueing = true;
                false
            }
            (MoveState::Queueing, false) if !self.coasting.0 => {
                self.route.start_over();
                false
            }
            _ => cruise.holds_at(at.ground, jostle),
        }
    }
}
