//! The level: obstacles, tiles and meshes, doors and links, sight lines, paths,
//! and the places that mean something.

mod barriers;
mod cells;
mod door;
mod floors;
#[cfg(feature = "sandbox")]
mod ground;
mod lattice;
mod layout;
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
mod positions;
mod record;
mod scatter;
mod shadows;
mod sight;
mod solid;
mod stands;
mod survey;
mod tags;
mod terrain;
mod tiles;
mod triangles;
mod walls;
mod zone;

use bevy::prelude::*;

pub use door::{Door, DoorState};
pub use floors::FloorTuning;
pub use layout::Layout;
pub use level::LevelBounds;
pub use level_mesh::LevelMesh;
pub use link::{LinkKind, LinkKinds, NavLink};
pub use obstacle::{Blocks, Obstacle};
pub use paths::{NoPath, Path, PathRequest, PathRequests, PathStep, PathTicket};
pub use place::{Place, PlaceKind};
pub use positions::{Candidate, PositionQuery, Reservations, Spot};
pub use sight::{SightLine, SightLines};
pub use tags::Tags;
pub use tiles::TileGrid;
pub use zone::{Zone, ZoneOf, Zones};

#[cfg(feature = "sandbox")]
pub(crate) use ground::{Ground, middle_of};
pub(crate) use movement::{Hull, STOREY};
#[cfg(feature = "navmesh")]
pub(crate) use navmesh::PathService;
pub(crate) use neighbours::{NeighbourGrid, Slot, at_most};
pub(crate) use paths::Shunned;
pub(crate) use scatter::Scatter;
pub(crate) use survey::{Flood, Survey};
use walls::Walls;

use crate::sim::{Live, settings};

settings! {
    /// How much work on paths a tick may do. Budgets count steps, not time, so that runs replay.
    pub struct SpaceTuning {
        /// Steps of path search per tick, shared by all NPCs.
        path_steps: u32 = 2000, [10, 1_000_000];
        /// Navmesh tiles rebuilt per tick after the level changes.
        rebuilt_tiles: u32 = 2, [1, 4096];
        /// How far a start or a goal may lie from walkable ground and still get a path, in metres.
        snap_distance: f32 = 2.0, [0.0, 16.0, "m"];
        /// What counts as walkable in 3D.
        floors: FloorTuning = default();
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Live<SpaceTuning>>()
        .init_resource::<SightLines>()
        .register_type::<(Place, Zone, ZoneOf, Zones)>()
        .register_type::<Tags>()
        .add_plugins((paths::plugin, level::plugin));
}
