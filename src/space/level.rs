//! Keeps the layout up with the game's obstacles and tiles.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Blocks, Layout, Obstacle, SpaceTuning, TileGrid, Walls, solid::Solid};
use crate::sim::{Axes, Live, Point, RunState, StateAppExt, Step, StepAppExt};

/// The edge of the level: a rectangle on the ground axes, in the game's units. NPCs stay inside it.
///
/// Without it the [`TileGrid`]s are the bounds, and with none of those the ground has no end.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
pub struct LevelBounds(pub Rect);

/// What an obstacle or a grid was last turned into, so that only changes cost anything.
struct Piece {
    placed: Affine3A,
    solids: Vec<Solid>,
    covers: Option<Rect>,
}

#[derive(Resource, Default)]
struct Pieces {
    by_entity: EntityHashMap<Piece>,
    bounds: Option<Rect>,
}

type Shapes<'a> = (Entity, Option<Ref<'a, Obstacle>>, Option<Ref<'a, TileGrid>>);

type HasShape = Or<(With<Obstacle>, With<TileGrid>)>;

fn track(
    shapes: Query<Shapes, HasShape>,
    transforms: TransformHelper,
    bounds: Option<Res<LevelBounds>>,
    (axes, tuning): (Res<Axes>, Res<Live<SpaceTuning>>),
    mut pieces: ResMut<Pieces>,
    mut layout: ResMut<Layout>,
) {
    if layout.tuning != **tuning {
        layout.tuning = **tuning;
    }
    let known = pieces.by_entity.len();
    pieces
        .by_entity
        .retain(|&entity, _| shapes.contains(entity));
    let mut changed = pieces.by_entity.len() != known;

    for (entity, obstacle, grid) in &shapes {
        let placed = transforms.compute_global_transform(entity);
        let placed = placed.unwrap_or_default().affine();
        let edited = obstacle.as_ref().is_some_and(Ref::is_changed)
            || grid.as_ref().is_some_and(Ref::is_changed);
        let last = pieces.by_entity.get(&entity);
        // By bits, so that a transform that is not a number does not count as moving for ever.
        let bits = |at: &Affine3A| at.to_cols_array().map(f32::to_bits);
        if !edited && last.is_some_and(|last| bits(&last.placed) == bits(&placed)) {
            continue;
        }
        let shape = shape_of(obstacle.as_deref(), grid.as_deref(), placed, &axes);
        let (solids, covers) = shape.unwrap_or_else(|cause| {
            if last.is_none_or(|last| !last.solids.is_empty()) {
                error!("the obstacle or tile grid {entity} is ignored: {cause}");
            }
            default()
        });
        changed |= last.is_none_or(|last| last.solids != solids || last.covers != covers);
        let piece = Piece {
            placed,
            solids,
            covers,
        };
        pieces.by_entity.insert(entity, piece);
    }

    let given = bounds.and_then(|bounds| {
        let [min, max] = [bounds.0.min, bounds.0.max].map(|at| at / axes.units_per_metre());
        let area = Rect::from_corners(min, max);
        let usable = [min, max].iter().all(|&at| Point::new(at, 0.0).is_usable());
        if !usable || area.is_empty() {
            error_once!("`LevelBounds` is ignored: {:?} is not an area", bounds.0);
            return None;
        }
        Some(area)
    });
    if changed || given != pieces.bounds {
        pieces.bounds = given;
        let all = || pieces.by_entity.values();
        let grids = all()
            .filter_map(|piece| piece.covers)
            .reduce(|a, b| a.union(b));
        let solids = all().flat_map(|piece| &piece.solids).cloned().collect();
        layout.walls = Arc::new(Walls::new(solids, given.or(grids)));
    }
}

fn shape_of(
    obstacle: Option<&Obstacle>,
    grid: Option<&TileGrid>,
    placed: Affine3A,
    axes: &Axes,
) -> Result<(Vec<Solid>, Option<Rect>), &'static str> {
    let tiles = grid.map(|grid| grid.solids(placed, axes)).transpose()?;
    let (covers, solids) = tiles.unzip();
    let mut solids = solids.unwrap_or_default();
    if let Some(obstacle) = obstacle.filter(|obstacle| obstacle.blocks != Blocks::Nothing) {
        solids.push(obstacle.solid(placed, axes)?);
    }
    Ok((solids, covers))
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
        .register_type::<LevelBounds>()
        .run_state(
            |world, bytes| {
                let layout = world.resource::<Layout>();
                RunState::write(&(&*layout.walls, layout.revision), bytes);
            },
            start_afresh,
        );
    #[cfg(not(feature = "navmesh"))]
    app.add_step(Step::Level, track);
    #[cfg(feature = "navmesh")]
    app.add_plugins(super::navmesh::plugin)
        .add_step(Step::Level, (track, super::navmesh::rebuild));
}
