//! Tile layers as obstacles and areas. They are merged in chunks, so a changed tile costs only its own chunk.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::prelude::*;

use super::{names::normalised, palette::EditorObject};
use crate::space::{Area, Blocks, Obstacle};

/// The side of a chunk, in cells.
const CHUNK_SIDE: i32 = 16;

/// What a tile, or a part of one, is to an NPC.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Surface {
    /// Something that blocks.
    Wall(Blocks),
    /// The [`Area`] with this name.
    Area(String),
}

impl Surface {
    /// What a tile or a layer is, if its class is `AiWall` or `AiArea`.
    pub fn of(object: &EditorObject) -> Result<Option<Self>, String> {
        if object.is("AiWall") {
            Ok(Some(Self::Wall(
                object.field("blocks")?.unwrap_or_default(),
            )))
        } else if object.is("AiArea") {
            let name: String = object.field("name")?.ok_or("its `name` is blank")?;
            Ok(Some(Self::Area(normalised(&name))))
        } else {
            Ok(None)
        }
    }
}

/// What the names of tiles and of their layers mean. Case and a final `s` do not count. Change it before a level loads.
///
/// | Name | Is |
/// |---|---|
/// | `wall`, `solid`, `collision`, `collider` | a wall |
/// | `fence`, `pit`, `window` | in the way, but seen through |
/// | `bush`, `smoke` | walked through, but not seen through |
/// | `floor`, `ladder`, `stair` | nothing, even in a layer of walls |
/// | `water`, `swamp`, `lava` | the area of that name |
/// | `area_road` | the area `road` |
#[derive(Resource, Clone, Debug)]
pub struct TileNames(BTreeMap<String, Surface>);

impl Default for TileNames {
    fn default() -> Self {
        let walls: [(&[&str], _); 4] = [
            (
                &["wall", "solid", "collision", "collider"],
                Blocks::MovementAndSight,
            ),
            (&["fence", "pit", "window"], Blocks::Movement),
            (&["bush", "bushes", "smoke"], Blocks::Sight),
            (&["floor", "ladder", "stair"], Blocks::Nothing),
        ];
        let walls = walls.into_iter().flat_map(|(names, blocks)| {
            names.iter().map(move |&name| (name, Surface::Wall(blocks)))
        });
        let areas = ["water", "swamp", "lava"].map(|name| (name, Surface::Area(name.to_owned())));
        walls
            .chain(areas)
            .fold(Self(default()), |all, (name, surface)| {
                all.with(name, surface)
            })
    }
}

impl TileNames {
    /// Gives a name a meaning, in place of any that it had.
    pub fn with(mut self, name: &str, surface: Surface) -> Self {
        self.0
            .insert(normalised(name).trim_end_matches('s').to_owned(), surface);
        self
    }

    /// What a name means.
    pub fn get(&self, name: &str) -> Option<Surface> {
        let name = normalised(name);
        let area = || {
            name.strip_prefix("area_")
                .map(|area| Surface::Area(area.to_owned()))
        };
        self.0
            .get(name.trim_end_matches('s'))
            .cloned()
            .or_else(area)
    }
}

/// The parts of one kind of tile, each a polygon. Clones share their storage.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TileShape(Arc<[(Surface, Vec<Vec2>)]>);

impl TileShape {
    /// A shape of these parts.
    pub fn new(parts: impl IntoIterator<Item = (Surface, Vec<Vec2>)>) -> Self {
        let parts = parts.into_iter();
        Self(
            parts
                .filter(|(surface, _)| *surface != Surface::Wall(Blocks::Nothing))
                .collect(),
        )
    }
}

#[derive(Default)]
struct Chunk {
    cells: BTreeMap<[i32; 2], (TileShape, Vec2)>,
    entities: BTreeMap<Surface, Entity>,
}

/// The shapes of a layer's tiles, on the ground of this entity's own space. Its children become their obstacles and areas.
#[derive(Component, Default)]
#[require(Transform)]
pub struct TileShapes {
    chunks: BTreeMap<[i32; 2], Chunk>,
    changed: BTreeSet<[i32; 2]>,
}

impl TileShapes {
    /// Gives a cell a shape, moved by `offset`.
    pub fn set(&mut self, cell: IVec2, shape: &TileShape, offset: Vec2) {
        if shape.0.is_empty() {
            return self.clear(cell);
        }
        let (key, tile) = (chunk_of(cell), (shape.clone(), offset));
        let cells = &mut self.chunks.entry(key).or_default().cells;
        if cells.insert(cell.into(), tile.clone()) != Some(tile) {
            self.changed.insert(key);
        }
    }

    /// Makes a cell empty.
    pub fn clear(&mut self, cell: IVec2) {
        let chunk = self.chunks.get_mut(&chunk_of(cell));
        if chunk.is_some_and(|chunk| chunk.cells.remove(&cell.to_array()).is_some()) {
            self.changed.insert(chunk_of(cell));
        }
    }
}

fn chunk_of(cell: IVec2) -> [i32; 2] {
    cell.div_euclid(IVec2::splat(CHUNK_SIDE)).into()
}

/// Greedy meshing: joins upright rectangles that share a whole side, first in rows and then in columns.
fn merged(outlines: impl Iterator<Item = Vec<Vec2>>) -> Vec<Vec<Vec2>> {
    let (mut rectangles, mut others) = (Vec::new(), Vec::new());
    let corners = |Rect { min, max }| vec![min, min.with_x(max.x), max, min.with_y(max.y)];
    for outline in outlines {
        let bounds = outline
            .iter()
            .fold(Rect::EMPTY, |all, &at| all.union_point(at));
        match outline.len() == 4
            && corners(bounds)
                .iter()
                .all(|corner| outline.contains(corner))
        {
            true => rectangles.push(bounds),
            false => others.push(outline),
        }
    }
    for (along, across) in [(0, 1), (1, 0)] {
        let band = |rect: &Rect| [rect.min[across], rect.max[across]].map(f32::to_bits);
        rectangles.sort_by(|a, b| {
            band(a)
                .cmp(&band(b))
                .then(a.min[along].total_cmp(&b.min[along]))
        });
        rectangles.dedup_by(|next, last| {
            let joins = band(next) == band(last) && next.min[along] <= last.max[along];
            if joins {
                *last = last.union(*next);
            }
            joins
        });
    }
    rectangles.into_iter().map(corners).chain(others).collect()
}

pub(super) fn rebuild_chunks(
    mut layers: Query<(Entity, &mut TileShapes), Changed<TileShapes>>,
    mut commands: Commands,
) {
    for (layer, mut shapes) in &mut layers {
        let TileShapes { chunks, changed } = shapes.bypass_change_detection();
        for key in std::mem::take(changed) {
            let Chunk { cells, entities } = chunks.entry(key).or_default();
            let mut outlines = BTreeMap::<&Surface, Vec<_>>::new();
            for (shape, offset) in cells.values() {
                for (surface, outline) in shape.0.iter() {
                    let moved = Vec::from_iter(outline.iter().map(|&at| at + *offset));
                    outlines.entry(surface).or_default().push(moved);
                }
            }
            for (_, gone) in entities.extract_if(.., |surface, _| !outlines.contains_key(surface)) {
                commands.entity(gone).try_despawn();
            }
            for (surface, outlines) in outlines {
                let entity = *entities
                    .entry(surface.clone())
                    .or_insert_with(|| commands.spawn(ChildOf(layer)).id());
                let (mut entity, outlines) =
                    (commands.entity(entity), merged(outlines.into_iter()));
                match surface {
                    Surface::Wall(blocks) => {
                        entity.try_insert(Obstacle::polygons(outlines).blocking(*blocks))
                    }
                    Surface::Area(name) => entity.try_insert(Area::polygons(name, outlines)),
                };
            }
        }
    }
}
