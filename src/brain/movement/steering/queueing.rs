//! Arrival queueing: an NPC stops behind friends who have stopped, for as long as they are in its way.

use bevy::{platform::collections::HashMap, prelude::*};

use super::body::{MoveState, SteeringBody};

/// The cell size of the grid in which stopped NPCs are counted by goal, in metres.
const CELL_SIZE: f32 = 4.0;
/// The cosine of the widest angle off an NPC's goal direction at which a friend blocks it.
const STOP_COSINE: f32 = 0.35;
/// `STOP_COSINE` for an NPC that is already queueing. The angle is wider (hysteresis), so that a crowd comes to rest.
const STAY_STOPPED_COSINE: f32 = 0.2;
/// A crowd of `n` reaches at most this many times `sqrt(n)` spacings from its goal. A full circle reaches half as far.
const MAX_SPREAD: f32 = 1.3;

/// The number of stopped NPCs, keyed by the grid cell of their goal.
#[derive(Default)]
pub(crate) struct Queues(HashMap<IVec2, u32>);

impl Queues {
    pub fn count(&mut self, bodies: &[SteeringBody]) {
        self.0.clear();
        let cell = |body: &SteeringBody| (body.goal / CELL_SIZE).floor().as_ivec2();
        let stopped = bodies.iter().filter(|body| body.has_stopped());
        let mut stopped = stopped.map(cell).peekable();
        while let Some(cell) = stopped.next() {
            let run = std::iter::from_fn(|| stopped.next_if_eq(&cell)).count();
            *self.0.entry(cell).or_default() += run as u32 + 1;
        }
    }

    /// Whether an NPC is within the radius that the crowd already stopped at its goal could fill.
    pub fn is_near_its_goal(&self, me: &SteeringBody) -> bool {
        let first = (me.goal / CELL_SIZE - 0.5).floor().as_ivec2();
        let cells = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];
        let stopped_in = |step: &IVec2| self.0.get(&(first + *step));
        let count: u32 = cells.iter().filter_map(stopped_in).sum();
        me.at.ground.distance(me.goal) <= me.reach() * (MAX_SPREAD * (count as f32).sqrt() + 2.0)
    }
}

impl SteeringBody {
    fn has_stopped(&self) -> bool {
        matches!(
            self.state,
            MoveState::Standing | MoveState::Resting | MoveState::Queueing
        )
    }

    /// Whether `other` blocks this NPC from its goal. `closeness` is how far it is into personal space, from 0 to 1.
    pub(crate) fn is_held_up_by(&self, other: &Self, closeness: f32) -> bool {
        let [ahead, aside] =
            [self.goal, other.at.ground].map(|at| (at - self.at.ground).normalize_or_zero());
        let gap = other.at.ground.distance(self.goal);
        let touching = self.hull.radius + other.hull.radius;
        if gap >= self.at.ground.distance(self.goal) {
            return false;
        }
        if self.state == MoveState::Queueing {
            return ahead.dot(aside) > STAY_STOPPED_COSINE;
        }
        let came_here =
            other.state != MoveState::Standing && other.goal.distance(self.goal) < touching;
        closeness > 0.3
            && other.has_stopped()
            && ahead.dot(aside) > STOP_COSINE
            && (came_here || gap < touching)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{sim::Point, space::Hull};

    /// A body whose goal is the origin.
    fn body(x: f32, state: MoveState) -> SteeringBody {
        SteeringBody {
            at: Point::new(Vec2::X * x, 0.0),
            hull: Hull::walker(0.5),
            state,
            ..default()
        }
    }

    #[test]
    fn only_a_stopped_friend_nearer_the_goal_holds_an_npc_up() {
        let me = body(3.0, MoveState::Arriving);
        assert!(me.is_held_up_by(&body(2.0, MoveState::Resting), 1.0));
        assert!(!me.is_held_up_by(&body(2.0, MoveState::Going), 1.0));
        assert!(!me.is_held_up_by(&body(4.0, MoveState::Resting), 1.0));
    }

    #[test]
    fn a_queue_reaches_further_from_its_goal_as_more_stop_there() {
        let (me, mut queues) = (body(5.0, MoveState::Arriving), Queues::default());
        for (stopped, is_near) in [(1, false), (9, true)] {
            queues.count(&vec![body(0.0, MoveState::Resting); stopped]);
            assert_eq!(queues.is_near_its_goal(&me), is_near);
        }
    }
}
