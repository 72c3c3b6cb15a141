//! An immutable snapshot of the level's collision geometry, and ray casts through it.

pub(crate) mod barriers;
pub(crate) mod near_walls;
mod occluders;
pub(crate) mod record;
pub(crate) mod walkable_cells;

use std::{cell::Cell, sync::Arc};

use bevy::prelude::*;

use super::{
    Blocks,
    geometry::{
        chunks::{Chunks, Edit, Shape, touches},
        placed_mesh::PlacedMesh,
        sides::Side,
        solid::{Solid, nearest_on},
    },
    level::passages::{Passage, PassageStates},
};
use crate::sim::Point;
use occluders::OccluderCache;
use walkable_cells::WalkableCells;

/// Copy-on-write: an edit makes a new snapshot, which shares everything that the edit did not touch.
#[derive(Debug, Default)]
pub(crate) struct Walls {
    /// Obstacles, door leaves and areas.
    pub(super) solids: Arc<Chunks<Solid>>,
    pub(super) meshes: Arc<Chunks<PlacedMesh>>,
    /// The ground that NPCs keep to, if the level has an edge.
    pub(super) bounds: Option<Rect>,
    /// In the order of their ids.
    pub(super) passages: Arc<[Passage]>,
    /// How many solids are areas.
    areas: usize,
    /// How many meshes stop movement.
    floors: usize,
    pub(super) walkable: WalkableCells,
    occluders: Arc<OccluderCache>,
}

/// What turns one [`Walls`] into another.
#[derive(Default)]
pub(crate) struct WallsEdit {
    pub solids: Edit<Solid>,
    pub meshes: Edit<PlacedMesh>,
    pub bounds: Option<Rect>,
    /// The new passages, or `None` to keep the old ones.
    pub passages: Option<Vec<Passage>>,
}

impl Walls {
    /// A snapshot with `edit` applied, or the same `Arc` if the edit changes nothing.
    pub(super) fn edited(self: &Arc<Self>, edit: WallsEdit) -> Arc<Self> {
        fn apply<T: Shape>(old: &Arc<Chunks<T>>, edit: &Edit<T>) -> Arc<Chunks<T>> {
            if edit.is_empty() {
                old.clone()
            } else {
                Arc::new(old.edited(edit))
            }
        }
        let (solids, meshes, bounds) = (edit.solids.net(), edit.meshes.net(), edit.bounds);
        let mut passages = edit.passages;
        if let Some(passages) = &mut passages {
            passages.sort_by_key(Passage::id);
        }
        passages.take_if(|passages| **passages == *self.passages);
        if solids.is_empty() && meshes.is_empty() && passages.is_none() && bounds == self.bounds {
            return self.clone();
        }
        Arc::new(Self {
            solids: apply(&self.solids, &solids),
            meshes: apply(&self.meshes, &meshes),
            passages: passages.map_or_else(|| self.passages.clone(), Arc::from),
            areas: solids.recount(self.areas, |solid| solid.area.is_some()),
            floors: meshes.recount(self.floors, |mesh| mesh.blocks.movement()),
            walkable: if bounds == self.bounds {
                self.walkable.without(solids.shapes().map(Solid::bounds))
            } else {
                default()
            },
            occluders: self.occluders.clone(),
            bounds,
        })
    }

    /// A copy with only the meshes.
    pub(super) fn only_meshes(&self) -> Arc<Self> {
        Arc::new(Self {
            solids: default(),
            meshes: self.meshes.clone(),
            bounds: None,
            passages: default(),
            areas: 0,
            floors: self.floors,
            walkable: default(),
            occluders: self.occluders.clone(),
        })
    }

    /// The edit that turns `self` into `new`.
    pub(super) fn difference(&self, new: &Self) -> WallsEdit {
        WallsEdit {
            solids: self.solids.difference(&new.solids),
            meshes: self.meshes.difference(&new.meshes),
            bounds: new.bounds,
            passages: (self.passages != new.passages).then(|| new.passages.to_vec()),
        }
    }

    /// Whether the two have the same shapes and passages in an area.
    pub(super) fn is_the_same_in(&self, other: &Self, area: Rect) -> bool {
        if std::ptr::eq(self, other) {
            return true;
        }
        let edit = self.difference(other);
        let shapes = edit.solids.shapes().map(Solid::bounds);
        let mut changed = shapes.chain(edit.meshes.shapes().map(PlacedMesh::bounds));
        self.bounds == other.bounds
            && !changed.any(|bounds| touches(bounds, area))
            && self.passages_in(area).eq(other.passages_in(area))
    }

    /// The doors in an area, and the links that have an end in it.
    pub(super) fn passages_in(&self, area: Rect) -> impl Iterator<Item = &Passage> {
        let is_near = move |passage: &&Passage| passage.places().any(|place| touches(place, area));
        self.passages.iter().filter(is_near)
    }

    /// Whether any mesh stops movement.
    #[inline]
    pub(super) fn has_floors(&self) -> bool {
        self.floors > 0
    }

    #[inline]
    pub(super) fn has_areas(&self) -> bool {
        self.areas > 0
    }

    /// The fraction of the way along a sight line at which it is first blocked.
    pub(super) fn sight_hit(&self, from: Point, to: Point, states: &PassageStates) -> Option<f32> {
        let solid = self.first_hit(from.ground, to.ground, |solid, _, fraction| {
            blocks_sight(solid, from.height.lerp(to.height, fraction), states)
        });
        let mesh = self.meshes.hit(from, to, Blocks::sight);
        solid.into_iter().chain(mesh).reduce(f32::min)
    }

    /// Whether a sight line is clear. It is traced from its far end, which many lines have in common.
    pub(super) fn sees(&self, eye: Point, point: Point, states: &PassageStates) -> bool {
        let (from, to) = (point.ground, eye.ground);
        let crossing = |side: &Side, solids: &[Arc<Solid>]| {
            let fraction = side.crossing(from, to)?;
            let height = point.height.lerp(eye.height, fraction);
            let solid = &solids[side.solid as usize];
            (blocks_sight(solid, height, states) && !solid.is_shut_on(from)).then_some(fraction)
        };
        // Reject a crossing that is off the side by rounding error, since the full trace might not find it.
        let is_surely_crossed = |(key, index): (IVec2, usize)| {
            let chunk = self.solids.get(key)?;
            let side = chunk.index.sides.all().get(index)?;
            let at = from.lerp(to, crossing(side, &chunk.shapes)?);
            Some(nearest_on(side.a, side.b, at).distance_squared(at) < 1e-6)
        };
        if self.solids.len > 0 {
            let occluder = self.occluders.on(from, to);
            if let Some(cached) = &occluder
                && is_surely_crossed(cached.guess()) == Some(true)
            {
                return false;
            }
            let blocker = Cell::new(None);
            self.solids.first_hit(from, to, |key, chunk, hit| {
                let sides = &chunk.index.sides;
                let found = chunk.index.cells.first_hit(from, to, |cell, _| {
                    let crosses =
                        |&index: &usize| crossing(&sides.all()[index], &chunk.shapes).is_some();
                    sides
                        .range_of(cell)
                        .find(crosses)
                        .map_or(f32::INFINITY, |index| {
                            blocker.set(Some((key, index)));
                            f32::MIN
                        })
                });
                found.unwrap_or(hit)
            });
            if let Some(side) = blocker.get() {
                occluder.inspect(|occluder| occluder.remember(side));
                return false;
            }
        }
        self.meshes.hit(eye, point, Blocks::sight).is_none()
    }

    /// The fraction of the way along a line at which it first crosses a side that `stops` it.
    pub(super) fn first_hit(
        &self,
        from: Vec2,
        to: Vec2,
        stops: impl Fn(&Solid, &Side, f32) -> bool,
    ) -> Option<f32> {
        self.solids.first_hit(from, to, |_, chunk, before| {
            let found = chunk.index.cells.first_hit(from, to, |cell, own| {
                let mut hit = own.min(before);
                for side in chunk.index.sides.get(cell) {
                    if let Some(fraction) = side.crossing(from, to)
                        && fraction < hit
                        && stops(&chunk.shapes[side.solid as usize], side, fraction)
                    {
                        hit = fraction;
                    }
                }
                hit
            });
            found.unwrap_or(before)
        })
    }

    /// The first solid that holds a point and passes a test.
    pub(super) fn solid_at(&self, at: Vec2, test: impl Fn(&Solid) -> bool) -> Option<&Solid> {
        let mut found = None;
        let area = Rect::from_corners(at, at);
        self.solids.each_near(area, |_, chunk| {
            let near = chunk.index.insides.get(chunk.index.cells.at(at)).iter();
            let mut near = near.map(|&index| &*chunk.shapes[index as usize]);
            found = found.or_else(|| near.find(|solid| test(solid) && solid.contains(at)));
        });
        found
    }
}

fn blocks_sight(solid: &Solid, height: f32, states: &PassageStates) -> bool {
    solid.blocks.sight() && solid.span.contains(height) && states.is_active(solid)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::{geometry::solid::Span, level::obstacle::corners};

    fn spot(index: u16) -> Vec2 {
        Vec2::new(
            f32::from(index % 101 * 37 % 101),
            f32::from(index % 89 * 53 % 89),
        )
    }

    pub(super) fn pillars(numbers: std::ops::Range<u16>) -> Vec<Arc<Solid>> {
        let pillar = |index: u16| {
            let area = Rect::from_center_size(spot(index * 7) + 0.31, Vec2::new(3.0, 1.5));
            Solid::new(corners(area), Span::ALL, default())
        };
        numbers.flat_map(pillar).map(Arc::new).collect()
    }

    pub(super) fn edited(
        walls: &Arc<Walls>,
        removed: Vec<Arc<Solid>>,
        added: Vec<Arc<Solid>>,
    ) -> Arc<Walls> {
        walls.edited(WallsEdit {
            solids: Edit { removed, added },
            ..default()
        })
    }

    #[test]
    fn a_remembered_wall_changes_no_answer() {
        let walls = edited(&default(), Vec::new(), pillars(0..40));
        let mut seen = 0;
        for index in 0..1200 {
            let [eye, point] = [spot(index), Vec2::splat(40.5 + f32::from(index % 7))]
                .map(|at| Point::new(at, 1.0));
            let is_clear = walls.sight_hit(eye, point, PassageStates::NONE).is_none();
            assert_eq!(
                [(); 2].map(|()| walls.sees(eye, point, PassageStates::NONE)),
                [is_clear; 2]
            );
            seen += usize::from(is_clear);
        }
        assert!((200..1000).contains(&seen), "{seen}");
    }

    #[test]
    fn walls_that_were_edited_equal_walls_that_were_made_at_once() {
        let first = edited(&default(), Vec::new(), pillars(0..30));
        let stepwise = edited(&first, pillars(0..10), pillars(30..40));
        let at_once = edited(&default(), Vec::new(), pillars(10..40));
        assert!(stepwise.difference(&at_once).solids.is_empty());
        let change = first.difference(&at_once).solids;
        assert_eq!((change.removed.len(), change.added.len()), (10, 10));
        let unchanged = edited(&first, pillars(0..5), pillars(0..5));
        assert!(Arc::ptr_eq(&first, &unchanged));
    }
}
