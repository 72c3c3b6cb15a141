//! Arrival queueing: an NPC stops behind friends who have stopped, for as long as they are in its way.

use bevy::{platform::collections::HashMap, prelude::*};

use super::{
    crowd::Crowd,
    motion::Motion,
    target::{MoveState, SteeringTarget},
};
use crate::actor::Faction;
use crate::space::{LANES, STOREY};

/// The cell size of the grid in which stopped NPCs are counted by goal, in metres.
const CELL_SIZE: f32 = 4.0;
/// The cosine of the widest angle off an NPC's goal direction at which a friend blocks it.
const STOP_COSINE: f32 = 0.35;
/// `STOP_COSINE` for an NPC that is already queueing. The angle is wider (hysteresis), so that a crowd comes to rest.
const STAY_STOPPED_COSINE: f32 = 0.2;
/// A crowd of `n` reaches at most this many times `sqrt(n)` spacings from its goal. A full circle reaches half as far.
const MAX_SPREAD: f32 = 1.3;

/// A friend this many metres off is in the way, however little personal space either likes.
const CONTACT_GAP: f32 = 0.12;

/// The number of stopped NPCs, keyed by the grid cell of their goal.
pub(super) struct Queues(HashMap<IVec2, u32>);

impl Queues {
    pub fn count<'a>(targets: impl Iterator<Item = &'a SteeringTarget>) -> Self {
        let mut counts = HashMap::default();
        let cell = |target: &SteeringTarget| (target.goal / CELL_SIZE).floor().as_ivec2();
        let mut stopped = targets
            .filter(|target| target.has_stopped())
            .map(cell)
            .peekable();
        while let Some(cell) = stopped.next() {
            let run = std::iter::from_fn(|| stopped.next_if_eq(&cell)).count();
            *counts.entry(cell).or_default() += run as u32 + 1;
        }
        Self(counts)
    }

    /// Whether an NPC is within the radius that the crowd already stopped at its goal could fill.
    pub fn is_near_its_goal(&self, at: Vec2, motion: &Motion) -> bool {
        let goal = motion.target.goal;
        let first = (goal / CELL_SIZE - 0.5).floor().as_ivec2();
        let cells = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];
        let stopped_in = |step: &IVec2| self.0.get(&(first + *step));
        let count: u32 = cells.iter().filter_map(stopped_in).sum();
        let spacing = motion.target.hull.radius * 2.0 + motion.space;
        at.distance(goal) <= spacing * (MAX_SPREAD * (count as f32).sqrt() + 2.0)
    }
}

/// Whether one of an NPC's neighbours is a friend that blocks it from its goal.
#[inline]
pub(super) fn is_held_up(crowd: &Crowd, slot: usize, near: &[[u32; LANES]]) -> bool {
    let (me, points) = (crowd.motions[slot], crowd.grid.points());
    let holds_up = |&other: &u32| {
        let (own, point, other) = (
            points[slot],
            points[other as usize],
            crowd.motions[other as usize],
        );
        let [own_side, side] = [me, other].map(|row| Faction(row.faction as u8));
        let space = me.space.max(other.space).max(CONTACT_GAP / 0.7);
        let closeness = 1.0 - (own.xy().distance(point.xy()) - own.w - point.w) / space;
        closeness > 0.0
            && other.target.state != MoveState::Down
            && (own.z - point.z).abs() < STOREY
            && !crowd.alliances.are_hostile(own_side, side)
            && (me.target).is_held_up_by(own.xy(), (&other.target, point.xy()), closeness)
    };
    matches!(me.target.state, MoveState::Arriving | MoveState::Queueing)
        && near.as_flattened().iter().any(holds_up)
}

impl SteeringTarget {
    fn has_stopped(&self) -> bool {
        matches!(
            self.state,
            MoveState::Standing | MoveState::Resting | MoveState::Queueing
        )
    }

    /// Whether `other` blocks this NPC from its goal. `closeness` is how far it is into personal space, from 0 to 1.
    fn is_held_up_by(&self, at: Vec2, (other, there): (&Self, Vec2), closeness: f32) -> bool {
        let gap = there.distance(self.goal);
        if gap >= at.distance(self.goal) {
            return false;
        }
        let cosine = || {
            (self.goal - at)
                .normalize_or_zero()
                .dot((there - at).normalize_or_zero())
        };
        if self.state == MoveState::Queueing {
            return cosine() > STAY_STOPPED_COSINE;
        }
        let touching = self.hull.radius + other.hull.radius;
        let came_here =
            other.state != MoveState::Standing && other.goal.distance(self.goal) < touching;
        closeness > 0.3
            && other.has_stopped()
            && (came_here || gap < touching)
            && cosine() > STOP_COSINE
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::Hull;

    /// A target whose goal is the origin.
    fn target(state: MoveState) -> SteeringTarget {
        SteeringTarget {
            hull: Hull::walker(0.5),
            state,
            ..default()
        }
    }

    #[test]
    fn only_a_stopped_friend_nearer_the_goal_holds_an_npc_up() {
        let holds_up = |x: f32, state| {
            let other = (&target(state), Vec2::X * x);
            target(MoveState::Arriving).is_held_up_by(Vec2::X * 3.0, other, 1.0)
        };
        assert!(holds_up(2.0, MoveState::Resting));
        assert!(!holds_up(2.0, MoveState::Going));
        assert!(!holds_up(4.0, MoveState::Resting));
    }

    #[test]
    fn a_queue_reaches_further_from_its_goal_as_more_stop_there() {
        let me = Motion {
            target: target(MoveState::Arriving),
            ..default()
        };
        for (stopped, is_near) in [(1, false), (9, true)] {
            let queues = Queues::count(vec![target(MoveState::Resting); stopped].iter());
            assert_eq!(queues.is_near_its_goal(Vec2::X * 5.0, &me), is_near);
        }
    }
}
