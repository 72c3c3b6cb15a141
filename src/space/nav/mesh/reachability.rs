//! Reachability without A*: a bidirectional flood fill over regions.
//!
//! A region is a connected part of one tile. Two floods spread from region to region, each toward the
//! other's start, until they meet or the flood on the smaller island runs out of regions.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{cmp::Reverse, collections::BinaryHeap};

use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use super::tile_set::{MeshPoint, PolygonId};
use super::{Endpoints, NavMesh};
use crate::space::level::area_costs::FORBIDDEN;
use crate::space::nav::access::{Access, Traversal};

/// An island with fewer regions than this is as quick to flood again as to look up.
const MIN_CACHED_REGIONS: usize = 16;
const MAX_CACHED_ISLANDS: usize = 8;

/// The last few large islands: sets of regions that a flood could not leave. The cache never affects results.
#[derive(Debug, Default)]
pub(crate) struct IslandCache(Mutex<Vec<(Access, HashSet<PolygonId>)>>);

impl IslandCache {
    fn all(&self) -> MutexGuard<'_, Vec<(Access, HashSet<PolygonId>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Flood {
    access: Access,
    toward: Vec2,
    /// Each visited region, by its first polygon.
    regions: HashSet<PolygonId>,
    /// A min-heap keyed by distance. Non-negative floats sort in the same order as their bits.
    open: BinaryHeap<Reverse<(u32, PolygonId)>>,
}

impl Flood {
    fn new(from: MeshPoint, to: MeshPoint, access: Access) -> Self {
        Self {
            access,
            toward: to.at,
            regions: default(),
            open: [Reverse((0, from.polygon))].into(),
        }
    }

    /// Enters one more region, if any is left.
    fn advance(&mut self, mesh: &NavMesh) -> Option<PolygonId> {
        let open = std::iter::from_fn(|| self.open.pop());
        let mut reached = open.filter_map(|Reverse((_, polygon))| mesh.room(polygon));
        let region = reached.find(|&region| self.regions.insert(region))?;
        for exit in mesh.graph(region.tile)?.exits_of(region.index) {
            let gate = exit.gate.as_deref();
            let is_blocked =
                gate.is_some_and(|gate| self.access.traversal(gate) == Traversal::Blocked);
            if !is_blocked && mesh.rate(exit.to, &self.access) != FORBIDDEN {
                let distance = exit.middle().at.distance_squared(self.toward);
                self.open.push(Reverse((distance.to_bits(), exit.to)));
            }
        }
        Some(region)
    }
}

impl NavMesh {
    /// The region that a polygon is in, named by its first polygon.
    pub fn room(&self, polygon: PolygonId) -> Option<PolygonId> {
        let graph = self.graph(polygon.tile)?;
        let index = *graph.regions.get(polygon.index as usize)?;
        Some(PolygonId { index, ..polygon })
    }

    pub fn connects(&self, Endpoints { start, goal }: Endpoints, access: &Access) -> bool {
        let [Some(first), Some(last)] = [start, goal].map(|spot| self.room(spot.polygon)) else {
            return false;
        };
        if first == last {
            return true;
        }
        let mut floods = [
            Flood::new(start, goal, access.clone()),
            Flood::new(goal, start, access.backward()),
        ];
        let is_cut_off = |(known, regions): &(Access, HashSet<_>)| {
            let mut ways = floods.iter().zip([(first, last), (last, first)]);
            ways.any(|(flood, (from, to))| {
                *known == flood.access && regions.contains(&from) && !regions.contains(&to)
            })
        };
        if self.islands.all().iter().any(is_cut_off) {
            return false;
        }
        let mut turn = 0;
        while let Some(region) = floods[turn].advance(self) {
            if region == [last, first][turn] || floods[1 - turn].regions.contains(&region) {
                return true;
            }
            turn = 1 - turn;
        }
        let Flood {
            access, regions, ..
        } = &mut floods[turn];
        if regions.len() >= MIN_CACHED_REGIONS {
            let mut kept = self.islands.all();
            kept.truncate(MAX_CACHED_ISLANDS - 1);
            kept.insert(0, (access.clone(), std::mem::take(regions)));
        }
        false
    }
}
