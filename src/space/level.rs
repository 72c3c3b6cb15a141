//! Keeps the layout up with the game's obstacles, tiles, meshes, doors and links.

use std::sync::Arc;

use bevy::ecs::{entity::EntityHashMap, query::QueryData, system::RunSystemOnce};
use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Blocks, Door, Layout, LevelMesh, NavLink, Obstacle, SpaceTuning, TileGrid, Walls,
    passages::{Gates, Passage, read_gates},
    record::WallsRecord,
    solid::Solid,
    triangles::{Triangle, Triangles},
};
use crate::sim::{Axes, Live, Point, StableId, StateAppExt, Step, StepAppExt, check};

/// The edge of the level: a rectangle on the ground axes, in the game's units. NPCs stay inside it.
///
/// Without it the [`TileGrid`]s are the bounds, and with none of those the ground has no end.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
pub struct LevelBounds(pub Rect);

impl LevelBounds {
    fn metres(&self, axes: &Axes) -> Option<Rect> {
        let [min, max] = [self.0.min, self.0.max].map(|at| at / axes.units_per_metre());
        let area = Rect::from_corners(min, max);
        let usable = [min, max].iter().all(|&at| Point::new(at, 0.0).is_usable());
        if !usable || area.is_empty() {
            error_once!("`LevelBounds` is ignored: {:?} is not an area", self.0);
            return None;
        }
        Some(area)
    }
}

/// What an entity adds to the level.
#[derive(Default, PartialEq)]
struct Shape {
    solids: Vec<Solid>,
    covers: Option<Rect>,
    triangles: Vec<Triangle>,
    passage: Option<Passage>,
}

/// What an entity was last turned into, so that only changes cost anything.
struct Piece {
    placed: Affine3A,
    /// Which of the parts it had.
    parts: [bool; 5],
    shape: Result<Shape, &'static str>,
}

#[derive(Resource, Default)]
struct Pieces {
    by_entity: EntityHashMap<Piece>,
    bounds: Option<Rect>,
    /// The layout came from a save, and may not be what these add up to.
    is_out_of_step: bool,
}

#[derive(QueryData)]
struct Parts {
    entity: Entity,
    id: Option<Ref<'static, StableId>>,
    obstacle: Option<Ref<'static, Obstacle>>,
    grid: Option<Ref<'static, TileGrid>>,
    mesh: Option<Ref<'static, LevelMesh>>,
    door: Option<Ref<'static, Door>>,
    link: Option<Ref<'static, NavLink>>,
}

type HasShape = Or<(
    With<Obstacle>,
    With<TileGrid>,
    With<LevelMesh>,
    With<Door>,
    With<NavLink>,
)>;

impl PartsItem<'_, '_> {
    /// For each part that it has, whether that was edited.
    fn edits(&self) -> [Option<bool>; 5] {
        let is_renamed = self.id.as_ref().is_some_and(Ref::is_changed);
        [
            self.obstacle.as_ref().map(Ref::is_changed),
            self.grid.as_ref().map(Ref::is_changed),
            self.mesh.as_ref().map(Ref::is_changed),
            self.door.as_ref().map(|it| it.is_changed() || is_renamed),
            self.link.as_ref().map(|it| it.is_changed() || is_renamed),
        ]
    }

    fn shape(&self, placed: Affine3A, axes: &Axes) -> Result<Shape, &'static str> {
        let (mut shape, id) = (
            Shape::default(),
            self.id.as_deref().copied().unwrap_or_default(),
        );
        if let Some(grid) = &self.grid {
            let (covers, solids) = grid.solids(placed, axes)?;
            (shape.covers, shape.solids) = (Some(covers), solids);
        }
        if let Some(obstacle) = self
            .obstacle
            .as_ref()
            .filter(|it| it.blocks != Blocks::Nothing)
        {
            shape.solids.push(obstacle.solid(placed, axes)?);
        }
        if let Some(mesh) = self.mesh.as_ref().filter(|it| it.blocks != Blocks::Nothing) {
            shape.triangles = mesh.placed(placed, axes)?;
        }
        match (&self.door, &self.link) {
            (Some(_), Some(_)) => return Err("it is both a `Door` and a `NavLink`"),
            (Some(door), None) => {
                let (leaf, doorway) = door.shape(id, placed, axes)?;
                shape.solids.push(leaf);
                shape.passage = doorway;
            }
            (None, Some(link)) => shape.passage = Some(link.passage(id, placed, axes)?),
            (None, None) => {}
        }
        Ok(shape)
    }
}

fn track(
    shapes: Query<Parts, HasShape>,
    transforms: TransformHelper,
    bounds: Option<Res<LevelBounds>>,
    (axes, tuning): (Res<Axes>, Res<Live<SpaceTuning>>),
    mut pieces: ResMut<Pieces>,
    mut layout: ResMut<Layout>,
) {
    if layout.tuning != **tuning {
        layout.tuning = **tuning;
    }
    let mut changed = std::mem::take(&mut pieces.is_out_of_step);
    let mut remeshed = changed;
    let mut note = |piece: &Piece| {
        changed = true;
        remeshed |= piece
            .shape
            .as_ref()
            .is_ok_and(|it| !it.triangles.is_empty());
    };
    pieces
        .by_entity
        .extract_if(|&entity, _| !shapes.contains(entity))
        .for_each(|(_, piece)| note(&piece));
    for parts in &shapes {
        let placed = transforms
            .compute_global_transform(parts.entity)
            .unwrap_or_default()
            .affine();
        let (last, edits) = (pieces.by_entity.get(&parts.entity), parts.edits());
        let has = edits.map(|it| it.is_some());
        // By bits, so that a transform that is not a number does not count as moving for ever.
        let bits = |at: &Affine3A| at.to_cols_array().map(f32::to_bits);
        if !edits.contains(&Some(true))
            && last.is_some_and(|last| last.parts == has && bits(&last.placed) == bits(&placed))
        {
            continue;
        }
        let piece = Piece {
            placed,
            parts: has,
            shape: parts.shape(placed, &axes),
        };
        if last.is_none_or(|last| last.shape != piece.shape) {
            if let Err(cause) = piece.shape {
                error!("{} is left out of the level: {cause}", parts.entity);
            }
            last.into_iter().chain([&piece]).for_each(&mut note);
        }
        pieces.by_entity.insert(parts.entity, piece);
    }
    let given = bounds.and_then(|bounds| bounds.metres(&axes));
    if changed || given != pieces.bounds {
        pieces.bounds = given;
        let all = || pieces.by_entity.values().flat_map(|piece| &piece.shape);
        let grids = all()
            .filter_map(|shape| shape.covers)
            .reduce(|a, b| a.union(b));
        let solids = all().flat_map(|shape| &shape.solids).cloned().collect();
        let triangles = match remeshed {
            true => Arc::new(Triangles::new(
                all().flat_map(|shape| &shape.triangles).copied().collect(),
            )),
            false => layout.walls.triangles.clone(),
        };
        let passages = all().filter_map(|shape| shape.passage).collect();
        let walls = Walls::new(solids, given.or(grids), triangles, passages);
        if !walls.has_the_shape_of(&layout.walls) {
            layout.walls = Arc::new(walls);
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    walls: WallsRecord,
    gates: Arc<Gates>,
    tuning: SpaceTuning,
    revision: u32,
}

fn take(world: &World) -> Record {
    let Layout {
        walls,
        gates,
        tuning,
        revision,
        ..
    } = world.resource::<Layout>().clone();
    Record {
        walls: WallsRecord::new(&walls, &walls),
        gates,
        tuning,
        revision,
    }
}

fn put(saved: Option<Record>, world: &mut World) {
    // A save holds none of the level's triangles, and a new world has yet to be read.
    if let Err(fault) = world.run_system_once(track) {
        error!("the level cannot be read: {fault}");
    }
    let Some(saved) = saved else {
        if let Err(fault) = world.run_system_once(read_gates) {
            error!("the level's doors cannot be read: {fault}");
        }
        world.resource_mut::<Layout>().revision = 0;
        return;
    };
    world.resource_mut::<Pieces>().is_out_of_step = true;
    let mut layout = world.resource_mut::<Layout>();
    let walls = saved.walls.walls(&layout.walls);
    // Keeping them keeps their navmesh.
    if !walls.has_the_shape_of(&layout.walls) {
        layout.walls = Arc::new(walls);
    }
    (layout.gates, layout.revision) = (saved.gates, saved.revision);
    if check(&saved.tuning).is_ok() {
        layout.tuning = saved.tuning;
    }
}

fn start_afresh(world: &mut World) {
    let axes = *world.resource::<Axes>();
    world.insert_resource(Layout { axes, ..default() });
    world.insert_resource(Pieces::default());
}

pub(super) fn plugin(app: &mut App) {
    start_afresh(app.world_mut());
    app.register_type::<Obstacle>()
        .register_type::<TileGrid>()
        .register_type::<(LevelBounds, LevelMesh, Door, NavLink)>()
        .run_state::<Layout>(start_afresh)
        .exact_state::<Layout, _>("level", take, put);
    #[cfg(not(feature = "navmesh"))]
    app.add_step(Step::Level, (track, read_gates));
    #[cfg(feature = "navmesh")]
    app.add_plugins(super::navmesh::plugin)
        .add_step(Step::Level, (track, read_gates, super::navmesh::rebuild));
}
