//! The open and closed lists of a best-first search over portals, which A* and flow fields share.

use std::{cmp::Reverse, collections::BinaryHeap};

use bevy::prelude::*;

use super::{funnel_state::FunnelState, per_tile::PerTile};
use crate::space::nav::access::Access;
use crate::space::nav::mesh::portal::{Portal, PortalId};
use crate::space::nav::mesh::{NavMesh, tile_set::PolygonId};

/// An index into a list. The default is past the end of any list, and stands for none.
#[derive(Clone, Copy)]
pub(crate) struct ListIndex(u32);

impl Default for ListIndex {
    fn default() -> Self {
        Self(u32::MAX)
    }
}

impl ListIndex {
    /// Appends an item, and gives its index.
    #[inline]
    pub fn push<T>(list: &mut Vec<T>, item: T) -> Self {
        list.push(item);
        Self(list.len() as u32 - 1)
    }

    #[inline]
    pub fn get<T>(self, list: &[T]) -> Option<&T> {
        list.get(self.0 as usize)
    }
}

/// The best way found so far through one portal.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub portal: PortalId,
    pub funnel: FunnelState,
    /// The [`Expansion::parent`] that it was reached from.
    pub parent: ListIndex,
    cost: f32,
    is_expanded: bool,
}

/// A polygon that a search has entered.
pub(crate) struct Expansion {
    pub polygon: PolygonId,
    /// The polygons not to go back to: the one before, and the search's first.
    pub behind: [PolygonId; 2],
    pub funnel: FunnelState,
    pub parent: ListIndex,
}

#[derive(Clone, Default)]
pub(crate) struct Frontier {
    /// Only the portals that have been reached, in that order.
    pub nodes: Vec<Node>,
    by_portal: PerTile<ListIndex>,
    /// A min-heap of [`heap_key`]s.
    open: BinaryHeap<Reverse<u128>>,
}

/// One integer that sorts by cost and then by portal, so that the heap compares without branches.
/// Non-negative floats sort in the same order as their bits.
#[inline]
fn heap_key(cost: f32, portal: PortalId, node: ListIndex) -> u128 {
    let [x, y] = portal.tile.map(|part| u32::from(part as u16 ^ 0x8000));
    let words = [cost.to_bits(), x << 16 | y, portal.index, node.0];
    (words.into_iter()).fold(0, |key, word| key << 32 | u128::from(word))
}

impl Frontier {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.by_portal.clear();
        self.open.clear();
    }

    /// The cost of the next entry of the open list.
    #[inline]
    pub fn least_cost(&self) -> Option<f32> {
        let Reverse(key) = self.open.peek()?;
        Some(f32::from_bits((key >> 96) as u32))
    }

    /// Takes the next entry off the open list, and closes its node. `None` if that was closed already.
    #[inline]
    pub fn pop(&mut self) -> Option<(ListIndex, Node)> {
        let index = self.open.pop()?.0 as u32;
        let node = &mut self.nodes[index as usize];
        let was_expanded = std::mem::replace(&mut node.is_expanded, true);
        (!was_expanded).then_some((ListIndex(index), *node))
    }

    /// Relaxes the portals that lead out of a polygon. `cost` ranks the funnel beyond a portal, and is
    /// also given the cost per metre there.
    #[inline]
    pub fn relax(
        &mut self,
        (mesh, access): (&NavMesh, &Access),
        from: Expansion,
        goal: Option<Vec2>,
        cost: impl Fn(&FunnelState, &Portal, f32) -> f32,
    ) {
        let tile = from.polygon.tile;
        let Some(graph) = mesh.graph(tile) else {
            return;
        };
        let places = self.by_portal.block(tile, graph.portals.len());
        for index in graph.portals_of(from.polygon.index) {
            let (portal, place) = (&graph.portals[index], &mut places[index]);
            let known = self.nodes.get_mut(place.0 as usize);
            if portal.to == from.behind[0]
                || portal.to == from.behind[1]
                || known.as_ref().is_some_and(|known| known.is_expanded)
            {
                continue;
            }
            let rate = mesh.rate(portal.to, access);
            let Some(funnel) = from.funnel.passing(portal, rate, goal, access) else {
                continue;
            };
            let index = index as u32;
            let node = Node {
                portal: PortalId { tile, index },
                cost: cost(&funnel, portal, rate),
                parent: from.parent,
                is_expanded: false,
                funnel,
            };
            match known {
                Some(known) if node.cost < known.cost => *known = node,
                Some(_) => continue,
                None => *place = ListIndex::push(&mut self.nodes, node),
            }
            (self.open).push(Reverse(heap_key(node.cost, node.portal, *place)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heap_keys_sort_by_cost_and_then_by_portal() {
        let sorted = [
            (0.5, [7, 7], 9),
            (2.0, [-3, 5], 4),
            (2.0, [0, -1], 8),
            (2.0, [0, 2], 0),
            (2.0, [0, 2], 1),
        ];
        let key =
            |(cost, tile, index)| heap_key(cost, PortalId { tile, index }, ListIndex(9 - index));
        assert!(sorted.map(key).is_sorted());
    }
}
