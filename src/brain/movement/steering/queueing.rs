//! Arrival queueing: an NPC stops behind friends who have stopped, for as long as they are in its way.

use bevy::{platform::collections::HashMap, prelude::*};

use super::{
    crowd::Crowd,
    gather::Body,
    target::{MoveState, SteeringTarget},
};
use crate::actor::{ActorIndex, Faction};
use crate::space::{LANES, STOREY};

/// The cell size of the grid in which stopped NPCs are counted by goal, in metres.
const CELL_SIZE: f32 = 4.0;
/// The cosine of the widest angle off an NPC's goal direction at which a friend blocks it.
const STOP_COSINE: f32 = 0.35;
/// `STOP_COSINE` for an NPC that is already queueing. The angle is wider (hysteresis), so that a crowd comes to rest.
const STAY_STOPPED_COSINE: f32 = 0.2;
/// A crowd of `n` fills a circle of about this many times `sqrt(n)` spacings. NPCs press on until they are in it.
const SPREAD: f32 = 0.45;
/// `SPREAD` for one that has been stuck, as walls may leave no room for a circle, or that has stopped already.
const MAX_SPREAD: f32 = 1.3;

/// A friend this many metres off is in the way, however little personal space either likes.
const CONTACT_GAP: f32 = 0.12;

/// The number of stopped NPCs, keyed by the grid cell of their goal.
struct Queues(HashMap<IVec2, u32>);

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
    pub fn is_near_its_goal(&self, at: Vec2, target: &SteeringTarget, space: f32) -> bool {
        let goal = target.goal;
        let first = (goal / CELL_SIZE - 0.5).floor().as_ivec2();
        let cells = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];
        let stopped_in = |step: &IVec2| self.0.get(&(first + *step));
        let count: u32 = cells.iter().filter_map(stopped_in).sum();
        let spacing = target.hull.radius * 2.0 + space;
        let spread = match target.is_delayed || target.state == MoveState::Queueing {
            true => MAX_SPREAD,
            false => SPREAD,
        };
        at.distance(goal) <= spacing * (spread * (count as f32).sqrt() + 2.0)
    }
}

/// Visits the neighbours who stand close ahead of an NPC that is near its goal. Those that have stopped may hold it up.
#[inline]
pub(super) fn for_each_in_the_way(
    crowd: &Crowd,
    (slot, target): (usize, &SteeringTarget),
    near: &[[u32; LANES]],
    mut visit: impl FnMut(usize),
) {
    if !matches!(target.state, MoveState::Arriving | MoveState::Queueing) {
        return;
    }
    let (me, own) = (&crowd.motions[slot], crowd.grid.points()[slot]);
    for slot in near.as_flattened().iter().map(|&slot| slot as usize) {
        let (other, point) = (&crowd.motions[slot], crowd.grid.points()[slot]);
        let [own_side, side] = [me, other].map(|row| Faction(row.faction as u8));
        // Only its own space counts, or a large friend's would stop it where it has room to pass.
        let space = me.space.max(CONTACT_GAP / 0.7);
        let closeness = 1.0 - (own.xy().distance(point.xy()) - own.w - point.w) / space;
        if closeness > 0.0
            && (own.z - point.z).abs() < STOREY
            && !crowd.alliances.are_hostile(own_side, side)
            && target.is_behind(own.xy(), point.xy(), closeness)
        {
            visit(slot);
        }
    }
}

/// Marks the NPCs that stopped friends hold up near their goal. The pairs of one slot are together.
pub(super) fn mark_the_crowded_out(
    npcs: &mut Query<Body>,
    in_the_way: &[(usize, usize)],
    actors: &ActorIndex,
) {
    let (points, mut queues) = (actors.grid().points(), None);
    for pairs in in_the_way.chunk_by(|a, b| a.0 == b.0) {
        let (slot, body) = (pairs[0].0, |slot| npcs.get(actors.entity_in(slot)?).ok());
        let Some(npc) = body(slot) else {
            continue;
        };
        let (entity, target) = (npc.entity, &npc.state.target);
        let holds_up = |&(_, slot): &(_, usize)| {
            body(slot)
                .is_some_and(|other| target.is_held_up_by(&other.state.target, points[slot].xy()))
        };
        let count = || Queues::count(npcs.iter().map(|npc| &npc.state.target));
        if pairs.iter().any(holds_up)
            && (queues.get_or_insert_with(count)).is_near_its_goal(
                points[slot].xy(),
                target,
                npc.motion.space,
            )
            && let Ok(mut npc) = npcs.get_mut(entity)
        {
            npc.state.is_crowded_out = true;
        }
    }
}

impl SteeringTarget {
    fn has_stopped(&self) -> bool {
        matches!(
            self.state,
            MoveState::Standing | MoveState::Resting | MoveState::Queueing
        )
    }

    /// Whether a friend is between this NPC and its goal. `closeness` is how far it is into personal space, from 0 to 1.
    fn is_behind(&self, at: Vec2, there: Vec2, closeness: f32) -> bool {
        let cosine = || {
            (self.goal - at)
                .normalize_or_zero()
                .dot((there - at).normalize_or_zero())
        };
        there.distance_squared(self.goal) < at.distance_squared(self.goal)
            && match self.state {
                MoveState::Queueing => cosine() > STAY_STOPPED_COSINE,
                _ => closeness > 0.3 && cosine() > STOP_COSINE,
            }
    }

    /// Whether a friend who is in its way blocks this NPC from its goal.
    fn is_held_up_by(&self, other: &Self, there: Vec2) -> bool {
        let touching = self.hull.radius + other.hull.radius;
        let came_here =
            other.state != MoveState::Standing && other.goal.distance(self.goal) < touching;
        match self.state {
            MoveState::Queueing => other.state != MoveState::Down,
            _ => other.has_stopped() && (came_here || there.distance(self.goal) < touching),
        }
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
            let (me, there) = (target(MoveState::Arriving), Vec2::X * x);
            me.is_behind(Vec2::X * 3.0, there, 1.0) && me.is_held_up_by(&target(state), there)
        };
        assert!(holds_up(2.0, MoveState::Resting));
        assert!(!holds_up(2.0, MoveState::Going));
        assert!(!holds_up(4.0, MoveState::Resting));
    }

    #[test]
    fn a_queue_reaches_further_from_its_goal_as_more_stop_there() {
        for (stopped, is_delayed, is_near) in [
            (1, true, false),
            (9, true, true),
            (9, false, false),
            (50, false, true),
        ] {
            let me = SteeringTarget {
                is_delayed,
                ..target(MoveState::Arriving)
            };
            let queues = Queues::count(vec![target(MoveState::Resting); stopped].iter());
            assert_eq!(queues.is_near_its_goal(Vec2::X * 5.0, &me, 0.0), is_near);
        }
    }
}
