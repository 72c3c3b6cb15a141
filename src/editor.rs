//! What every level editor needs: markers that place NPCs, squads, routes and doors by name, and their palette.
//!
//! The packages under `extras/` turn the objects of Blender, TrenchBroom, LDtk and Tiled into these markers. A game
//! may spawn them too. Names are matched on each tick on which a marker has come or gone, so the order of loading is free.
//!
//! ```
//! # use bevy::prelude::*;
//! use bevy_ai_director::editor::{AiNpc, AiSquad, AiStop};
//! # let mut world = World::new();
//! world.spawn((AiNpc::new("guard").in_squad("gate").on_station("wall"), Transform::default()));
//! world.spawn(AiSquad::new("gate"));
//! world.spawn((AiStop::new("wall", 1), Transform::from_xyz(0.0, 0.0, 2.0)));
//! world.spawn((AiStop::new("wall", 2), Transform::from_xyz(9.0, 0.0, 2.0)));
//! ```

mod actors;
mod faults;
mod fields;
mod geometry;
mod ids;
mod markers;
mod names;
mod palette;
mod references;
mod shape;
mod stations;
mod tiles;

use bevy::prelude::*;

pub use faults::LevelFault;
pub use fields::{Field, FieldKind};
pub use geometry::{DoorOf, Doorway};
pub use ids::EditorId;
pub use markers::{
    AiArea, AiBase, AiDoor, AiFacing, AiLamp, AiNpc, AiObject, AiPlace, AiRoute, AiSpawnPoint,
    AiSquad, AiStop, AiWall, AiZone, Drawn,
};
pub use names::NameScope;
pub use palette::{Class, EditorObject, palette};
pub use shape::AiShape;
pub use tiles::{Surface, TileNames, TileShape, TileShapes};

pub(crate) use ids::placed_parents;

use crate::sim::{RequiredAppExt, Step, StepAppExt};

type IsMarker = Or<(
    ids::NeedsAnId,
    With<AiStop>,
    With<AiRoute>,
    With<AiShape>,
    With<TileShapes>,
    With<geometry::Unturned>,
)>;

/// Spares a game that uses no editor the cost of these systems.
fn has_markers(markers: Query<(), IsMarker>) -> bool {
    !markers.is_empty()
}

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<LevelFault>()
        .keep_resource::<TileNames>()
        .init_resource::<faults::Unmatched>()
        .register_type::<(AiNpc, AiSquad, AiBase, AiZone, AiStop, AiRoute)>()
        .register_type::<(AiSpawnPoint, AiPlace, AiDoor, AiArea, AiWall)>()
        .register_type::<(AiObject, AiLamp, AiFacing, AiShape, EditorId, NameScope)>()
        .add_step(
            Step::ReadMarkers,
            (
                (
                    ids::choose_ids,
                    actors::place_actors,
                    actors::place_fixtures,
                    actors::stand_npcs,
                    references::resolve_references,
                    geometry::place_geometry,
                    tiles::rebuild_chunks,
                )
                    .chain()
                    .run_if(has_markers),
                faults::report_unmatched,
            ),
        )
        .add_step(
            Step::CheckMarkers,
            (geometry::turn_doors, actors::report_stranded).run_if(has_markers),
        );
}
