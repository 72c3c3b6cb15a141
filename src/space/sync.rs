//! Syncs the `Layout` with the game's obstacles, tiles, meshes, areas, doors and links, and saves it.

mod piece;
mod platforms;
mod tracking;

use std::sync::Arc;

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Area, AreaCosts, DefaultAreaCosts, Door, DoorState, Layout, LevelBounds, LevelExtent,
    LevelMesh, NavLink, Obstacle, SpaceTuning, TileGrid,
    layout::{
        by_costs::{LayoutsByCosts, build_layouts_by_costs, read_default_costs},
        revisions::Revisions,
    },
    level::passages::PassageStates,
    walls::record::WallsRecord,
};
use crate::settings::check;
use crate::sim::state::copies::ResourceCopy;
use crate::sim::{Axes, RequiredAppExt, StableId, StateAppExt, Step, StepAppExt};
use platforms::PlatformRecord;
use tracking::{LevelTracker, track_level};

#[derive(Serialize, Deserialize)]
struct LevelRecord {
    walls: WallsRecord,
    gates: Arc<PassageStates>,
    tuning: SpaceTuning,
    costs: AreaCosts,
    revisions: Revisions,
    platforms: Vec<PlatformRecord>,
}

fn save_level(world: &World) -> LevelRecord {
    let layout = world.resource::<Layout>();
    LevelRecord {
        walls: WallsRecord::new(&layout.walls, &layout.walls.only_meshes()),
        gates: layout.gates.clone(),
        tuning: layout.tuning,
        costs: layout.costs.clone(),
        revisions: layout.revisions.clone(),
        platforms: layout.platforms.iter().map(PlatformRecord::of).collect(),
    }
}

fn load_level(saved: Option<LevelRecord>, world: &mut World) {
    // A save holds none of the level's meshes, and a new world has not been scanned yet, so read the level first.
    if let Err(fault) = world.run_system_once(track_level) {
        error!("the level cannot be read: {fault}");
    }
    world.resource_mut::<LevelTracker>().moved.clear();
    let Some(saved) = saved else {
        let doors = world.run_system_once(read_passage_states);
        if let Err(fault) = doors.and(world.run_system_once(read_default_costs)) {
            error!("the level's doors and areas cannot be read: {fault}");
        }
        let mut layout = world.resource_mut::<Layout>();
        (layout.revisions, layout.platforms) = default();
        return;
    };
    let platforms = platforms::restore(saved.platforms, world);
    let mut layout = world.resource_mut::<Layout>();
    let walls = saved.walls.walls(&layout.walls.only_meshes());
    // Apply only the difference, so that unchanged shapes keep their navmesh tiles.
    layout.walls = layout.walls.edited(layout.walls.difference(&walls));
    (layout.gates, layout.revisions) = (saved.gates, saved.revisions);
    (layout.costs, layout.platforms) = (saved.costs, platforms);
    if check(&saved.tuning).is_ok() {
        layout.tuning = saved.tuning;
    }
}

fn reset_level(world: &mut World) {
    let layout = Layout {
        axes: *world.resource::<Axes>(),
        costs: DefaultAreaCosts::default().0,
        ..default()
    };
    world.insert_resource(LevelTracker::starting_from(layout.walls.clone()));
    world.insert_resource(layout);
}

fn read_passage_states(
    doors: Query<(&StableId, &Door)>,
    links: Query<(&StableId, &NavLink), Without<Door>>,
    mut layout: ResMut<Layout>,
) {
    let links = links.iter().map(|(&id, link)| match link.enabled {
        true => (id, DoorState::Closed),
        false => (id, DoorState::Locked),
    });
    let doors = doors.iter().map(|(&id, door)| (id, door.state));
    let states = doors.chain(links);
    let old = &layout.gates;
    if states.clone().count() != old.0.len()
        || states.clone().any(|(id, state)| old.get(id) != Some(state))
    {
        layout.gates = Arc::new(PassageStates(states.collect()));
        layout.revisions.change_all();
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.keep_resource_with::<Layout>(reset_level)
        .keep_resource::<DefaultAreaCosts>()
        .init_resource::<LayoutsByCosts>()
        .register_type::<(Obstacle, TileGrid, Area, AreaCosts, DefaultAreaCosts)>()
        .register_type::<(LevelBounds, LevelExtent, LevelMesh, Door, NavLink)>()
        .register_state::<Layout>(
            reset_level,
            ResourceCopy::mapped_by(platforms::map_entities),
        )
        .copy_with::<LevelTracker>(ResourceCopy::mapped_by(LevelTracker::map_entities))
        .register_exact_state::<Layout, _>("level", save_level, load_level)
        .add_plugins(tracking::plugin);
    let read = (track_level, read_passage_states, read_default_costs).chain();
    #[cfg(feature = "navmesh")]
    let read = {
        app.add_plugins(super::nav_service::navmesh_plugin);
        (read, super::nav_service::systems()).chain()
    };
    app.add_step(
        Step::Level,
        (read, platforms::update_platforms, build_layouts_by_costs),
    );
}
