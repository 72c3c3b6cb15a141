//! The level: obstacles, tiles and meshes, areas, doors and links, sight lines, paths,
//! and the places that mean something.

mod agent;
mod area;
mod area_costs;
mod barriers;
mod bvh;
mod cells;
mod chunk_cache;
mod chunks;
mod deck;
#[cfg(feature = "navmesh")]
mod disjoint_sets;
mod door;
mod floors;
#[cfg(feature = "sandbox")]
mod ground;
mod lattice;
mod layout;
mod layouts;
mod level;
mod level_mesh;
mod link;
mod movement;
#[cfg(feature = "navmesh")]
mod navmesh;
mod neighbours;
mod obstacle;
mod passages;
mod paths;
mod place;
mod placed_mesh;
mod player_sight;
mod positions;
mod record;
mod revisions;
mod scatter;
mod shadows;
#[cfg(feature = "recast")]
mod shells;
mod sides;
mod sight;
mod solid;
mod sparse_grid;
mod stands;
mod survey;
mod tags;
mod terrain;
mod tiles;
mod triangles;
mod walls;
mod zone;

use bevy::prelude::*;

pub use area::Area;
pub use area_costs::{AreaCosts, DefaultAreaCosts};
pub use door::{Door, DoorState};
pub use floors::FloorTuning;
pub use layout::Layout;
pub use level::LevelBounds;
pub use level_mesh::LevelMesh;
pub use link::{LinkKind, LinkKinds, NavLink};
#[cfg(feature = "navmesh")]
pub use navmesh::{BakedNavMesh, BakedNavMeshError};
pub use obstacle::{Blocks, Obstacle};
pub use paths::{NoPath, Path, PathRequest, PathRequests, PathStep, PathTicket};
pub use place::{Place, PlaceKind};
pub(crate) use player_sight::{PlayerSight, SightAnswers};
pub use positions::{Candidate, PositionQuery, Reservations, Spot};
pub use sight::{SightLine, SightLines};
pub use tags::Tags;
pub use tiles::TileGrid;
pub use zone::{Zone, ZoneOf, Zones};

pub(crate) use agent::{Agent, ExpectedAgents, JumpLimits};
pub(crate) use deck::Deck;
#[cfg(feature = "sandbox")]
pub(crate) use ground::{Ground, middle_of};
pub(crate) use layouts::Layouts;
pub(crate) use movement::{Hull, STOREY};
#[cfg(feature = "navmesh")]
pub(crate) use navmesh::{PathService, register_loader};
pub(crate) use neighbours::{NeighbourGrid, Slot, at_most};
pub(crate) use paths::Shunned;
pub(crate) use scatter::Scatter;
pub(crate) use solid::clip;
pub(crate) use survey::{Flood, Survey};
use walls::Walls;

use crate::sim::{Live, RequiredAppExt, settings};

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
        .add_plugins(player_sight::plugin)
        .keep_requirements(|| Door::new(1.0))
        .keep_requirements(|| NavLink::new(LinkKind::Jump, Vec3::ZERO))
        .keep_requirements(|| Place::new(PlaceKind::Post))
        .keep_requirements(Zone::default)
        .init_resource::<ExpectedAgents>()
        .register_type::<(Place, Zone, ZoneOf, Zones)>()
        .register_type::<Tags>()
        .add_plugins((paths::plugin, level::plugin));
}
