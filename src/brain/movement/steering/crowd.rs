//! The motion store as steering reads it: every actor's row, in the order of the spatial index's cells.

use bevy::{math::BVec4A, prelude::*};

use super::{
    SteeringTuning,
    motion::{Motion, NeighbourLanes, SteeringState},
};
use crate::actor::{ActorIndex, Alliances, Faction};
use crate::space::{LANES, Layout, STOREY, SpatialGrid};

/// An NPC that steers on this tick.
pub(super) struct Turn<'a> {
    pub motion: &'a mut Motion,
    pub state: &'a mut SteeringState,
    pub slot: u32,
    /// The steps until it steers again.
    pub steps: u8,
    pub has_thought: bool,
    /// Whether its avoidance is due, if it has any.
    pub looks_ahead: bool,
}

/// The lists are by slot of the grid.
pub(super) struct Crowd<'a> {
    pub grid: &'a SpatialGrid,
    /// A copy from before anyone steered on this tick.
    pub motions: &'a [Motion],
    /// (slot, neighbour), sorted, for each neighbour that the slot's own search misses.
    pub extra_pairs: Vec<(u32, u32)>,
    pub alliances: &'a Alliances,
    pub tuning: &'a SteeringTuning,
    pub dt: f32,
}

impl Crowd<'_> {
    /// How far off an NPC searches for neighbours.
    #[inline]
    pub fn search_range(&self, slot: usize) -> f32 {
        let reach = self.grid.points()[slot].w * 2.0 + self.motions[slot].space;
        // A hair over a cell would double the cells that are searched.
        if reach > self.grid.cell() + 1e-3 {
            reach
        } else {
            self.grid.cell()
        }
    }

    /// Lists large actors and protagonists for those near them, so that the grid's cells can stay small.
    pub fn find_extra_pairs(&mut self, actors: &ActorIndex, layout: &Layout) {
        let (grid, mut pairs) = (self.grid, Vec::new());
        let points = grid.points();
        for large in actors.large() {
            let at = points[large].xy();
            grid.for_each_within(at, self.search_range(large), |slot| {
                let range = self.search_range(slot);
                if points[slot].xy().distance_squared(at) >= range * range {
                    pairs.push((slot as u32, large as u32));
                }
            });
        }
        let players = (grid.first_unsorted()..).zip(actors.protagonists());
        for (own, player) in players.filter(|(_, player)| player.condition.is_standing()) {
            let range = player.radius + actors.largest_radius() + grid.cell();
            grid.for_each_within(player.at.ground, range, |slot| {
                let npc = &actors.all()[grid.item(slot)];
                // An enemy counts only when the NPC feels it, or steering would give it away.
                let is_felt = || npc.touches(player, 0.0, layout);
                if !self.alliances.are_hostile(npc.faction, player.faction) || is_felt() {
                    pairs.push((slot as u32, own as u32));
                }
            });
        }
        pairs.sort_unstable();
        self.extra_pairs = pairs;
    }

    #[inline(always)]
    pub fn lanes(&self, own: Vec4, [a, b, c, d]: [u32; LANES]) -> NeighbourLanes {
        let (points, motions) = (
            self.grid.points(),
            &self.motions[..self.grid.points().len()],
        );
        let [a, b, c, d] = [a as usize, b as usize, c as usize, d as usize];
        let points = [points[a], points[b], points[c], points[d]];
        NeighbourLanes::new(
            own,
            points,
            [&motions[a], &motions[b], &motions[c], &motions[d]],
        )
    }

    /// Which neighbours are on the NPC's floor, and which are its friends.
    #[inline(always)]
    pub fn classify(&self, faction: f32, others: &NeighbourLanes) -> (BVec4A, BVec4A) {
        let friends = match self.alliances.is_empty() {
            true => others.faction.cmpeq(Vec4::splat(faction)),
            false => self.allies(faction, others.faction),
        };
        (others.rise.abs().cmplt(Vec4::splat(STOREY)), friends)
    }

    #[inline(never)]
    fn allies(&self, own: f32, others: Vec4) -> BVec4A {
        let own = Faction(own as u8);
        let is_friend = |other: f32| !self.alliances.are_hostile(own, Faction(other as u8));
        BVec4A::from_array(others.to_array().map(is_friend))
    }
}
