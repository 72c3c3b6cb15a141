//! Arrival in a crowd: an NPC stops behind friends who have stopped, for as long as they are in its way.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::body::{MoveState, SteeringBody};

/// Goals are counted in squares of this many metres.
const CELL: f32 = 4.0;
/// The cosine of the widest angle from the way to its goal at which a friend stops an NPC.
const STOPS: f32 = 0.35;
/// The same for keeping it stopped. It is wider, so that a crowd comes to rest.
const KEEPS: f32 = 0.2;
/// A crowd of `n` reaches at most this many times `sqrt(n)` spacings from its goal. A full circle reaches half as far.
const SPREAD: f32 = 1.3;

/// How many have stopped at each goal.
#[derive(Default)]
pub(crate) struct Queues(HashMap<IVec2, u32>);

impl Queues {
    pub fn count(&mut self, bodies: &[SteeringBody]) {
        self.0.clear();
        let cell = |body: &SteeringBody| (body.goal / CELL).floor().as_ivec2();
        let mut stopped = bodies
            .iter()
            .filter(|body| body.has_stopped())
            .map(cell)
            .peekable();
        while let Some(cell) = stopped.next() {
            let run = std::iter::from_fn(|| stopped.next_if_eq(&cell)).count();
            *self.0.entry(cell).or_default() += run as u32 + 1;
        }
    }

    /// Whether an NPC is no further from its goal than those who have stopped there could reach.
    pub fn is_near_its_goal(&self, me: &SteeringBody) -> bool {
        let first = (me.goal / CELL - 0.5).floor().as_ivec2();
        let cells = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];
        let count: u32 = cells
            .iter()
            .filter_map(|&step| self.0.get(&(first + step)))
            .sum();
        me.at.ground.distance(me.goal) <= me.reach() * (SPREAD * (count as f32).sqrt() + 2.0)
    }
}

impl SteeringBody {
    fn has_stopped(&self) -> bool {
        matches!(
            self.gist,
            MoveState::Standing | MoveState::Resting | MoveState::Queueing
        )
    }

    /// Whether a friend that is `closeness` of the way into its personal space keeps it from its goal.
    pub(crate) fn is_held_up_by(&self, other: &Self, closeness: f32) -> bool {
        let [ahead, aside] =
            [self.goal, other.at.ground].map(|at| (at - self.at.ground).normalize_or_zero());
        let (gap, touching) = (
            other.at.ground.distance(self.goal),
            self.hull.radius + other.hull.radius,
        );
        if gap >= self.at.ground.distance(self.goal) {
            return false;
        }
        if self.gist == MoveState::Queueing {
            return ahead.dot(aside) > KEEPS;
        }
        let came_here =
            other.gist != MoveState::Standing && other.goal.distance(self.goal) < touching;
        closeness > 0.3
            && other.has_stopped()
            && ahead.dot(aside) > STOPS
            && (came_here || gap < touching)
    }
}
