//! A spatial hash of the level's shapes, in chunks of 16 m. An edit re-indexes only the chunks that it touches.
//!
//! A chunk's contents and their order depend only on the current shapes, not on the history of edits.

use std::{cmp::Ordering, collections::BTreeMap, sync::Arc};

use bevy::prelude::*;

use super::{
    cells::Cells,
    sparse_grid::{SparseGrid, keys_in},
};

/// The side of a chunk, in metres.
pub(crate) const CHUNK_SIDE: f32 = 16.0;
/// A shape is also in the chunks that are within this many metres of it, which allows for rounding.
const OVERLAP: f32 = 0.05;
/// A shape that would be in more chunks than this is kept in one list for the whole level.
const MAX_COVERED: i32 = 256;
/// The chunk key of the list of oversized shapes.
pub(crate) const LARGE: IVec2 = IVec2::splat(i16::MAX as i32);

/// A shape that can be stored in chunks.
pub(crate) trait Shape: Sized {
    /// The acceleration structure for queries within one chunk.
    type Index: std::fmt::Debug;

    fn bounds(&self) -> Rect;
    /// A hash of its contents.
    fn digest(&self) -> u64;
    fn index(shapes: &[Arc<Self>], area: Rect) -> Self::Index;
}

#[derive(Debug)]
pub(crate) struct Chunk<T: Shape> {
    /// In the order of their digests.
    pub shapes: Vec<Arc<T>>,
    pub index: T::Index,
}

/// The shapes to remove from a set, and those to add.
#[derive(Debug)]
pub(crate) struct Edit<T> {
    pub removed: Vec<Arc<T>>,
    pub added: Vec<Arc<T>>,
}

impl<T> Default for Edit<T> {
    fn default() -> Self {
        Self {
            removed: Vec::new(),
            added: Vec::new(),
        }
    }
}

impl<T: Shape> Edit<T> {
    /// Adds the removals and additions that turn `old` into `new`. Both must be sorted by digest.
    pub fn add_difference(&mut self, old: &[Arc<T>], new: &[Arc<T>]) {
        let [mut old, mut new] = [old, new].map(|shapes| shapes.iter().peekable());
        while let Some((before, after)) = old.peek().zip(new.peek()) {
            match before.digest().cmp(&after.digest()) {
                Ordering::Less => self.removed.extend(old.next().cloned()),
                Ordering::Greater => self.added.extend(new.next().cloned()),
                Ordering::Equal => _ = (old.next(), new.next()),
            }
        }
        self.removed.extend(old.cloned());
        self.added.extend(new.cloned());
    }

    /// The same edit, sorted, without the shapes that are both removed and added.
    pub fn net(mut self) -> Self {
        self.removed.sort_by_key(|shape| shape.digest());
        self.added.sort_by_key(|shape| shape.digest());
        let mut net = Self::default();
        net.add_difference(&self.removed, &self.added);
        net
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    pub fn shapes(&self) -> impl Iterator<Item = &T> {
        self.removed.iter().chain(&self.added).map(Arc::as_ref)
    }

    /// Updates `before`, a count of the shapes that pass `test`, for this edit.
    pub fn recount(&self, before: usize, test: impl Fn(&T) -> bool) -> usize {
        let count = |shapes: &[Arc<T>]| shapes.iter().filter(|shape| test(shape)).count();
        before + count(&self.added) - count(&self.removed)
    }
}

#[derive(Debug)]
pub(crate) struct Chunks<T: Shape> {
    grid: SparseGrid<Chunk<T>>,
    large: Option<Arc<Chunk<T>>>,
    /// The bounding rectangle of the keys of all non-empty chunks.
    keys: Option<IRect>,
    pub len: usize,
}

impl<T: Shape> Default for Chunks<T> {
    fn default() -> Self {
        Self {
            grid: default(),
            large: None,
            keys: None,
            len: 0,
        }
    }
}

/// The chunks that an area touches.
#[inline]
fn keys_of(area: Rect) -> IRect {
    // Shift to positive values, where a cast rounds down and is much faster than `floor`.
    const SHIFT: f32 = 8192.0;
    let key = |at: Vec2| {
        let shifted = (at / CHUNK_SIDE + SHIFT).max(Vec2::ZERO);
        shifted.min(Vec2::splat(SHIFT * 2.0)).as_ivec2() - SHIFT as i32
    };
    IRect {
        min: key(area.min),
        max: key(area.max),
    }
}

fn area_of(keys: IRect) -> Rect {
    Rect {
        min: keys.min.as_vec2() * CHUNK_SIDE,
        max: (keys.max + 1).as_vec2() * CHUNK_SIDE,
    }
}

/// The chunks that a shape is in.
fn keys_holding(shape: &impl Shape) -> IRect {
    let keys = keys_of(shape.bounds().inflate(OVERLAP));
    if (keys.size() + 1).element_product() > MAX_COVERED {
        IRect::from_corners(LARGE, LARGE)
    } else {
        keys
    }
}

/// Whether two areas meet, if only along an edge.
#[inline]
pub(crate) fn touches(a: Rect, b: Rect) -> bool {
    a.min.cmple(b.max).all() && b.min.cmple(a.max).all()
}

impl<T: Shape> Chunks<T> {
    /// A copy with `edit` applied. The edit must be [net](Edit::net).
    pub fn edited(&self, edit: &Edit<T>) -> Self {
        let mut parts: BTreeMap<[i32; 2], Edit<T>> = BTreeMap::new();
        for (shapes, is_added) in [(&edit.removed, false), (&edit.added, true)] {
            for shape in shapes {
                for key in keys_in(keys_holding(&**shape)) {
                    let Edit { removed, added } = parts.entry(key.into()).or_default();
                    if is_added { added } else { removed }.push(shape.clone());
                }
            }
        }
        let (mut grid, mut large) = (self.grid.clone(), self.large.clone());
        for (key, part) in parts {
            let (key, mut rest) = (IVec2::from(key), Edit::default());
            rest.add_difference(&part.removed, self.shapes_at(key));
            let mut shapes = rest.added;
            shapes.extend(part.added);
            shapes.sort_by_key(|shape| shape.digest());
            let all = shapes.iter().map(|shape| shape.bounds());
            let chunk = all.reduce(|a, b| a.union(b)).map(|all| {
                let area = match key {
                    LARGE => all,
                    _ => area_of(IRect::from_corners(key, key)),
                };
                let index = T::index(&shapes, area.inflate(OVERLAP));
                Arc::new(Chunk { shapes, index })
            });
            match key {
                LARGE => large = chunk,
                _ => grid.set(key, chunk),
            }
        }
        let keys = grid.iter().map(|(key, _)| IRect::from_corners(key, key));
        Self {
            keys: keys.reduce(|a, b| a.union(b)),
            len: edit.recount(self.len, |_| true),
            grid,
            large,
        }
    }

    #[inline]
    pub fn get(&self, key: IVec2) -> Option<&Chunk<T>> {
        match key {
            LARGE => self.large.as_deref(),
            _ => self.grid.get(key).map(Arc::as_ref),
        }
    }

    pub fn shapes_at(&self, key: IVec2) -> &[Arc<T>] {
        self.get(key).map_or(&[], |chunk| &chunk.shapes)
    }

    /// The area of each chunk that holds a shape, and of each large shape, in no particular order.
    #[cfg(feature = "navmesh")]
    pub fn covered(&self) -> impl Iterator<Item = Rect> {
        let squares = self.grid.iter();
        let squares = squares.map(|(key, _)| area_of(IRect::from_corners(key, key)));
        squares.chain(self.shapes_at(LARGE).iter().map(|shape| shape.bounds()))
    }

    /// How many chunks hold any shape.
    #[cfg(feature = "navmesh")]
    pub fn count(&self) -> usize {
        self.grid.iter().count()
    }

    /// An area that holds every shape.
    pub fn extent(&self) -> Option<Rect> {
        let large = self.shapes_at(LARGE).iter().map(|shape| shape.bounds());
        let areas = large.chain(self.keys.map(area_of));
        areas.reduce(|a, b| a.union(b))
    }

    /// Gives `each` the chunks that may hold a shape which touches an area.
    #[inline]
    pub fn each_near<'a>(&'a self, area: Rect, mut each: impl FnMut(IVec2, &'a Chunk<T>)) {
        if let Some(large) = &self.large {
            each(LARGE, large);
        }
        let Some(all) = self.keys else {
            return;
        };
        let keys = keys_of(area);
        for y in keys.min.y.max(all.min.y)..keys.max.y.min(all.max.y) + 1 {
            for x in keys.min.x.max(all.min.x)..keys.max.x.min(all.max.x) + 1 {
                if let Some(chunk) = self.grid.get(IVec2::new(x, y)) {
                    each(IVec2::new(x, y), chunk);
                }
            }
        }
    }

    /// The shapes whose bounds touch an area, sorted by digest, without duplicates.
    pub fn touching(&self, area: Rect) -> Vec<&T> {
        let mut found: Vec<&T> = Vec::new();
        self.each_near(area, |_, chunk| {
            let shapes = chunk.shapes.iter().map(Arc::as_ref);
            found.extend(shapes.filter(|shape| touches(shape.bounds(), area)));
        });
        found.sort_by_key(|shape| shape.digest());
        found.dedup_by_key(|shape| shape.digest());
        found
    }

    /// Every shape, in the order of their digests.
    pub fn all(&self) -> Vec<Arc<T>> {
        Self::default().difference(self).added
    }

    /// The edit that turns `self` into `new`.
    pub fn difference(&self, new: &Self) -> Edit<T> {
        let mut edit = Edit::default();
        for key in self.grid.differences(&new.grid).into_iter().chain([LARGE]) {
            let mut part = Edit::default();
            part.add_difference(self.shapes_at(key), new.shapes_at(key));
            let Edit { removed, added } = part;
            // A shape may span several chunks, so count it only in the first.
            let is_first = |shape: &Arc<T>| keys_holding(&**shape).min == key;
            edit.removed.extend(removed.into_iter().filter(is_first));
            edit.added.extend(added.into_iter().filter(is_first));
        }
        edit.net()
    }

    /// Walks the chunks along a segment, nearest first, until the first hit is certain. `nearer` is
    /// given a chunk and the nearest hit so far, as a fraction of the segment, and returns that or a nearer hit.
    #[inline]
    pub fn first_hit(
        &self,
        from: Vec2,
        to: Vec2,
        nearer: impl Fn(IVec2, &Chunk<T>, f32) -> f32,
    ) -> Option<f32> {
        let visit = |key, hit| self.get(key).map_or(hit, |chunk| nearer(key, chunk, hit));
        let mut hit = visit(LARGE, f32::INFINITY);
        let crossed = keys_of(Rect::from_corners(from, to));
        if crossed.min == crossed.max {
            hit = visit(crossed.min, hit);
        } else if let Some(keys) = self.keys {
            let cells = Cells {
                area: area_of(keys),
                size: CHUNK_SIDE,
                count: keys.size() + 1,
            };
            let found = cells.first_hit(from, to, |cell, own| visit(keys.min + cell, own.min(hit)));
            hit = found.unwrap_or(hit);
        }
        hit.is_finite().then_some(hit)
    }
}
