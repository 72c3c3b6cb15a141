//! The level: obstacles, tiles and meshes, areas, doors and links, sight lines, paths,
//! and tactical positions.

mod flow;
mod geometry;
mod index;
mod lamp;
mod layout;
mod level;
mod nav;
pub(crate) mod nav_service;
mod sight;
mod sync;
mod tactical;
mod walls;

use bevy::prelude::*;

pub use geometry::solid::Blocks;
pub use lamp::{Lamp, LampState};
pub use layout::Layout;
pub use level::{
    area::Area,
    area_costs::{AreaCosts, DefaultAreaCosts},
    area_rules::{AreaRule, AreaRules},
    bounds::LevelBounds,
    door::{Door, DoorState},
    extent::LevelExtent,
    link::{LinkKind, LinkKinds, NavLink},
    mesh::LevelMesh,
    obstacle::Obstacle,
    tags::Tags,
    tiles::TileGrid,
};
#[cfg(feature = "navmesh")]
pub use nav::bake::library::{BakedNavMesh, BakedNavMeshError};
pub use nav::{
    floors::FloorTuning,
    paths::{NoPath, Path, PathRequest, PathRequests, PathStep, PathTicket},
};
pub use sight::{SightLine, SightLines};
pub use tactical::{
    place::{Place, PlaceKind},
    positions::{Candidate, PositionQuery, Reservations, Spot},
    zone::{Zone, ZoneOf, Zones},
};

pub(crate) use flow::{Distances, FlowMap, GroundKey, Patch, upkeep::FlowBakes};
pub(crate) use geometry::solid::clip;
pub(crate) use index::{
    grid::{LANES, Neighbours, SpatialGrid},
    nearest::NearestIndex,
};
pub(crate) use layout::{
    by_costs::Layouts,
    movement::{Hull, STOREY},
    moving_platform::MovingPlatform,
    sound::SoundField,
};
pub(crate) use nav::{
    agent::{Agent, ExpectedAgents, JumpLimits},
    paths::AvoidedLinks,
};
#[cfg(feature = "navmesh")]
pub(crate) use nav_service::queue::PathService;
pub(crate) use sight::players::{PlayerSight, SightAnswers};
pub(crate) use tactical::terrain_grid::TerrainGrid;
pub(crate) use walls::near_walls::NearWalls;

use crate::settings::{Live, settings};
use crate::sim::RequiredAppExt;

/// The most ticks that a change to the level takes to reach paths, once its rebuild has begun.
pub(crate) const SLOWEST_REBUILD: u32 = 32;

settings! {
    /// How much work on paths a tick may do. Budgets count steps, not time, so that runs replay.
    pub struct SpaceTuning {
        /// Steps of path search per tick, shared by all NPCs.
        path_steps: u32 = 2000, [10, 1_000_000];
        /// Navmesh tiles that a tick allows for after the level changes. More bring a large change to paths sooner.
        rebuilt_tiles: u32 = 2, [1, 4096];
        /// How far a start or a goal may lie from walkable ground and still get a path, in metres.
        snap_distance: f32 = 2.0, [0.0, 16.0, "m"];
        /// What counts as walkable in 3D.
        floors: FloorTuning = default();
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Live<SpaceTuning>>()
        .add_plugins(sight::players::plugin)
        .keep_requirements(|| Door::new(1.0))
        .keep_requirements(|| NavLink::new(LinkKind::Jump, Vec3::ZERO))
        .keep_requirements(|| Place::new(PlaceKind::Post))
        .keep_requirements(Zone::default)
        .keep_requirements(Lamp::default)
        .keep_resource::<AreaRules>()
        .register_type::<(Lamp, AreaRules)>()
        .init_resource::<ExpectedAgents>()
        .register_type::<(Place, Zone, ZoneOf, Zones)>()
        .register_type::<Tags>()
        .add_plugins((nav_service::plugin, sync::plugin, flow::upkeep::plugin));
}
