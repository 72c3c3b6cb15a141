//! A k-d tree for the nearest zone or unit, from which points can be taken and put back.

use bevy::prelude::*;

use crate::sim::Point;

/// The most points in a leaf.
const LEAF_SIZE: usize = 8;

#[cfg(test)]
thread_local! {
    /// How many distances this thread's trees have measured.
    pub(super) static MEASURED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

struct Entry {
    at: Point,
    reach: f32,
    item: usize,
    is_taken: bool,
}

/// The bounds of a range of entries. The children of node `n` are `2n + 1` and `2n + 2`, with half each.
#[derive(Clone, Copy, Default)]
struct Node {
    min: Vec3,
    max: Vec3,
    reach: f32,
    least_item: usize,
    /// How many of its entries are not taken.
    left: usize,
}

/// A search result. Results sort by distance, and then by item.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Nearest {
    /// The bits of the distance in metres, which sort as it does.
    pub distance: u32,
    pub item: usize,
    slot: usize,
}

pub(super) struct PointTree {
    entries: Vec<Entry>,
    nodes: Vec<Node>,
}

fn measure(a: Point, b: Point) -> f32 {
    #[cfg(test)]
    MEASURED.set(MEASURED.get() + 1);
    a.distance(b)
}

impl PointTree {
    /// Each point has a reach in metres, beyond which it is not found, and an item that it stands for.
    pub fn new(points: impl Iterator<Item = (Point, f32, usize)>) -> Self {
        let mut entries = Vec::from_iter(points.map(|(at, reach, item)| Entry {
            at,
            reach,
            item,
            is_taken: false,
        }));
        let leaves = entries.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut nodes = vec![Node::default(); leaves * 2 - 1];
        split(&mut entries, 0, &mut nodes);
        Self { entries, nodes }
    }

    /// The nearest point that reaches `from`, and is not taken.
    pub fn nearest(&self, from: Point) -> Option<Nearest> {
        let mut best = None;
        self.search(0, (0, self.entries.len()), from, &mut best);
        best
    }

    /// Leaves a point out of later searches, or puts it back.
    pub fn set_taken(&mut self, point: Nearest, is_taken: bool) {
        if std::mem::replace(&mut self.entries[point.slot].is_taken, is_taken) == is_taken {
            return;
        }
        let (mut node, mut start, mut end) = (0, 0, self.entries.len());
        loop {
            let left = &mut self.nodes[node].left;
            *left = if is_taken { *left - 1 } else { *left + 1 };
            let middle = usize::midpoint(start, end);
            (node, start, end) = match point.slot < middle {
                _ if end - start <= LEAF_SIZE => return,
                true => (node * 2 + 1, start, middle),
                false => (node * 2 + 2, middle, end),
            };
        }
    }

    /// Branch and bound, with the nearer child first.
    fn search(
        &self,
        node: usize,
        (start, end): (usize, usize),
        from: Point,
        best: &mut Option<Nearest>,
    ) {
        if end - start <= LEAF_SIZE {
            for (slot, entry) in (start..).zip(&self.entries[start..end]) {
                let distance = measure(entry.at, from);
                let found = Nearest {
                    distance: distance.to_bits(),
                    item: entry.item,
                    slot,
                };
                if distance <= entry.reach
                    && !entry.is_taken
                    && best.is_none_or(|best| found < best)
                {
                    *best = Some(found);
                }
            }
            return;
        }
        let middle = usize::midpoint(start, end);
        let child = |index: usize, range| {
            let Node { min, max, .. } = self.nodes[index];
            let corner = Vec3::from(from).max(min).min(max);
            (
                measure(Point::new(corner.xz(), corner.y), from),
                index,
                range,
            )
        };
        let (low, high) = (
            child(node * 2 + 1, (start, middle)),
            child(node * 2 + 2, (middle, end)),
        );
        for (bound, index, range) in if low.0 <= high.0 {
            [low, high]
        } else {
            [high, low]
        } {
            let node = &self.nodes[index];
            let may_beat =
                |best: Nearest| (bound.to_bits(), node.least_item) < (best.distance, best.item);
            if node.left > 0 && bound <= node.reach && best.is_none_or(may_beat) {
                self.search(index, range, from, best);
            }
        }
    }
}

/// Median split along the longest axis.
fn split(entries: &mut [Entry], index: usize, nodes: &mut [Node]) {
    let empty = Node {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
        reach: 0.0,
        least_item: usize::MAX,
        left: entries.len(),
    };
    let node = entries.iter().fold(empty, |node, entry| Node {
        min: node.min.min(entry.at.into()),
        max: node.max.max(entry.at.into()),
        reach: node.reach.max(entry.reach),
        least_item: node.least_item.min(entry.item),
        ..node
    });
    nodes[index] = node;
    if entries.len() > LEAF_SIZE {
        let (axis, half) = ((node.max - node.min).max_position(), entries.len() / 2);
        let along = |entry: &Entry| Vec3::from(entry.at)[axis];
        entries.select_nth_unstable_by(half, |a, b| {
            along(a).total_cmp(&along(b)).then(a.item.cmp(&b.item))
        });
        let (low, high) = entries.split_at_mut(half);
        split(low, index * 2 + 1, nodes);
        split(high, index * 2 + 2, nodes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_in_reach_are_taken_nearest_first_and_ties_go_to_the_lowest_item() {
        let point = |item: usize| {
            let ground = Vec2::new((item * 37 % 21) as f32, (item * 53 % 19) as f32);
            (
                Point::new(ground, (item % 2) as f32),
                (item % 17) as f32,
                item,
            )
        };
        for count in [0, 1, 8, 9, 17, 1000] {
            let mut tree = PointTree::new((0..count).map(point));
            for from in [Vec2::splat(9.0), Vec2::new(-5.5, 3.0), Vec2::NAN] {
                let from = Point::new(from, 0.0);
                let distance = |&item: &usize| point(item).0.distance(from);
                let mut expected =
                    Vec::from_iter((0..count).filter(|item| distance(item) <= point(*item).1));
                expected.sort_by_key(|item| distance(item).to_bits());
                let mut taken = Vec::new();
                while let Some(nearest) = tree.nearest(from) {
                    tree.set_taken(nearest, true);
                    taken.push(nearest);
                }
                assert!(taken.iter().map(|nearest| nearest.item).eq(expected));
                for nearest in taken {
                    tree.set_taken(nearest, false);
                }
            }
        }
    }
}
