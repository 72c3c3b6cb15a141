//! Whether one spot leads to another, with no search for the way.
//!
//! A room is a part of a tile that is all of a piece. Two floods go from room to room, each toward the
//! other's start. They soon meet, or the one in the smaller enclosure runs out.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use super::{
    Ends, NavMesh,
    tile_set::{PolygonId, Spot},
};
use crate::space::{
    level::area_costs::FORBIDDEN,
    nav::access::{Access, Way},
};

/// An enclosure with fewer rooms than this is as quick to flood again.
const WORTH_KEEPING: usize = 16;
const MOST_KEPT: usize = 8;

/// The last few large sets of rooms that a flood could not leave. They change no answer.
#[derive(Debug, Default)]
pub(crate) struct Enclosures(Mutex<Vec<(Access, HashSet<PolygonId>)>>);

impl Enclosures {
    fn all(&self) -> MutexGuard<'_, Vec<(Access, HashSet<PolygonId>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Flood {
    access: Access,
    toward: Vec2,
    /// Each room by its first polygon.
    rooms: HashSet<PolygonId>,
    /// Distances are not negative, so their bits sort as they do.
    open: BinaryHeap<Reverse<(u32, PolygonId)>>,
}

impl Flood {
    fn new(from: Spot, to: Spot, access: Access) -> Self {
        Self {
            access,
            toward: to.at,
            rooms: default(),
            open: [Reverse((0, from.polygon))].into(),
        }
    }

    /// Enters one more room, if any is left.
    fn advance(&mut self, mesh: &NavMesh) -> Option<PolygonId> {
        let rooms = std::iter::from_fn(|| self.open.pop())
            .filter_map(|Reverse((_, polygon))| mesh.room(polygon));
        let room = rooms.into_iter().find(|&room| self.rooms.insert(room))?;
        for exit in mesh.graph(room.tile)?.exits_of(room.index) {
            let is_barred = exit
                .gate
                .as_ref()
                .is_some_and(|gate| self.access.way(gate) == Way::Barred);
            if !is_barred && mesh.rate(exit.to, &self.access) != FORBIDDEN {
                let distance = exit.middle().at.distance_squared(self.toward);
                self.open.push(Reverse((distance.to_bits(), exit.to)));
            }
        }
        Some(room)
    }
}

impl NavMesh {
    pub(crate) fn room(&self, polygon: PolygonId) -> Option<PolygonId> {
        let index = *self
            .graph(polygon.tile)?
            .rooms
            .get(polygon.index as usize)?;
        Some(PolygonId { index, ..polygon })
    }

    pub(crate) fn connects(&self, Ends { start, goal }: Ends, access: &Access) -> bool {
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
        let is_shut_in = |(known, rooms): &(Access, HashSet<_>)| {
            let mut ways = floods.iter().zip([(first, last), (last, first)]);
            ways.any(|(flood, (from, to))| {
                *known == flood.access && rooms.contains(&from) && !rooms.contains(&to)
            })
        };
        if self.enclosures.all().iter().any(is_shut_in) {
            return false;
        }
        for turn in [0, 1].into_iter().cycle() {
            match floods[turn].advance(self) {
                Some(room)
                    if room == [last, first][turn] || floods[1 - turn].rooms.contains(&room) =>
                {
                    return true;
                }
                Some(_) => {}
                None => {
                    let Flood { access, rooms, .. } = &mut floods[turn];
                    if rooms.len() >= WORTH_KEEPING {
                        let mut kept = self.enclosures.all();
                        kept.truncate(MOST_KEPT - 1);
                        kept.insert(0, (access.clone(), std::mem::take(rooms)));
                    }
                    break;
                }
            }
        }
        false
    }
}
