//! A bounding volume hierarchy over items that are known by their index.

use bevy::math::bounding::{Aabb3d, BoundingVolume};
use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

/// The most items in a leaf.
const LEAF_SIZE: usize = 6;

#[derive(Clone, Debug)]
struct Node {
    bounds: Aabb3d,
    /// For a leaf, the index of its first item. Otherwise that of the second child; the first is the next node.
    first: u32,
    /// The number of items in a leaf, or 0 for an inner node.
    count: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Bvh {
    nodes: Vec<Node>,
    items: Vec<u32>,
}

/// The box around some points.
pub(crate) fn box_around(points: impl IntoIterator<Item = Vec3>) -> Aabb3d {
    let empty = Aabb3d {
        min: Vec3A::MAX,
        max: Vec3A::MIN,
    };
    points.into_iter().fold(empty, |all, at| Aabb3d {
        min: all.min.min(at.into()),
        max: all.max.max(at.into()),
    })
}

/// A segment, ready to be tested against boxes.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    from: Vec3A,
    inverse: Vec3A,
}

impl Segment {
    pub fn new(from: Vec3A, ray: Vec3A) -> Self {
        const HUGE: f32 = 1e20;
        Self {
            from,
            inverse: ray.recip().min(Vec3A::splat(HUGE)).max(Vec3A::splat(-HUGE)),
        }
    }

    /// Slab test: whether the segment enters `bounds` within the fraction `before` of its length.
    #[inline]
    pub fn enters(&self, bounds: &Aabb3d, before: f32) -> bool {
        let slack = (bounds.min.abs() + bounds.max.abs() + 1.0) * 1e-5;
        let low = (bounds.min - slack - self.from) * self.inverse;
        let high = (bounds.max + slack - self.from) * self.inverse;
        low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(before.min(1.0))
    }
}

impl Bvh {
    pub fn new(boxes: &[Aabb3d]) -> Self {
        let (mut nodes, mut items) = (Vec::new(), Vec::from_iter(0..boxes.len() as u32));
        if !items.is_empty() {
            split(boxes, &mut items, 0, &mut nodes);
        }
        Self { nodes, items }
    }

    /// Calls `each` for the items of every leaf whose box, and whose ancestors' boxes, pass `test`.
    #[inline]
    pub fn visit(&self, test: impl Fn(&Aabb3d) -> bool, mut each: impl FnMut(usize)) {
        let mut open: SmallVec<[u32; 32]> = smallvec![0];
        while let Some(index) = open.pop() {
            let node = self.nodes.get(index as usize);
            match node.filter(|node| test(&node.bounds)) {
                Some(node) if node.count == 0 => open.extend([node.first, index + 1]),
                Some(&Node { first, count, .. }) => {
                    for &item in &self.items[first as usize..(first + count) as usize] {
                        each(item as usize);
                    }
                }
                None => {}
            }
        }
    }
}

/// Median split along the longest axis. Adds the nodes for `items`, which start at `offset` in the whole list.
fn split(boxes: &[Aabb3d], items: &mut [u32], offset: usize, nodes: &mut Vec<Node>) {
    let item_boxes = items.iter().map(|&item| &boxes[item as usize]);
    let index = nodes.len();
    nodes.push(Node {
        bounds: item_boxes
            .clone()
            .fold(box_around([]), |all, bounds| all.merge(bounds)),
        first: offset as u32,
        count: items.len() as u32,
    });
    if items.len() <= LEAF_SIZE {
        return;
    }
    let centres = box_around(item_boxes.map(|bounds| bounds.center().into()));
    let (axis, half) = ((centres.max - centres.min).max_position(), items.len() / 2);
    let centre = |item: &u32| boxes[*item as usize].center()[axis];
    items.select_nth_unstable_by(half, |a, b| centre(a).total_cmp(&centre(b)).then(a.cmp(b)));
    let (low, high) = items.split_at_mut(half);
    split(boxes, low, offset, nodes);
    (nodes[index].first, nodes[index].count) = (nodes.len() as u32, 0);
    split(boxes, high, offset + half, nodes);
}
