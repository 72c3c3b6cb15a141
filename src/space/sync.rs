//! Keeps the layout up with the game's obstacles, tiles, meshes, areas, doors and links.

mod moving;
mod piece;
mod tracking;

use std::sync::Arc;

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Area, AreaCosts, DefaultAreaCosts, Door, DoorState, Layout, LevelBounds, LevelMesh, NavLink,
    Obstacle, SpaceTuning, TileGrid,
    layout::{
        by_costs::{LayoutsByCosts, read_default_costs, specialise},
        revisions::Revisions,
    },
    level::passages::PassageStates,
    walls::record::WallsRecord,
};
use crate::settings::check;
use crate::sim::{Axes, RequiredAppExt, StableId, StateAppExt, Step, StepAppExt};
use moving::DeckRecord;
use tracking::{Tracked, track};

#[derive(Serialize, Deserialize)]
struct Record {
    walls: WallsRecord,
    gates: Arc<PassageStates>,
    tuning: SpaceTuning,
    costs: AreaCosts,
    revisions: Revisions,
    decks: Vec<DeckRecord>,
}

fn take(world: &World) -> Record {
    let layout = world.resource::<Layout>();
    Record {
        walls: WallsRecord::new(&layout.walls, &layout.walls.meshes_alone()),
        gates: layout.gates.clone(),
        tuning: layout.tuning,
        costs: layout.costs.clone(),
        revisions: layout.revisions.clone(),
        decks: layout.decks.iter().map(DeckRecord::of).collect(),
    }
}

fn put(saved: Option<Record>, world: &mut World) {
    // A save holds none of the level's meshes, and a new world has yet to be read.
    if let Err(fault) = world.run_system_once(track) {
        error!("the level cannot be read: {fault}");
    }
    world.resource_mut::<Tracked>().moved.clear();
    let Some(saved) = saved else {
        let doors = world.run_system_once(read_gates);
        if let Err(fault) = doors.and(world.run_system_once(read_default_costs)) {
            error!("the level's doors and areas cannot be read: {fault}");
        }
        let mut layout = world.resource_mut::<Layout>();
        (layout.revisions, layout.decks) = default();
        return;
    };
    let decks = moving::restore(saved.decks, world);
    let mut layout = world.resource_mut::<Layout>();
    let walls = saved.walls.walls(&layout.walls.meshes_alone());
    // Keeping what is the same keeps its navmesh.
    layout.walls = layout.walls.edited(layout.walls.difference(&walls));
    (layout.gates, layout.revisions) = (saved.gates, saved.revisions);
    (layout.costs, layout.decks) = (saved.costs, decks);
    if check(&saved.tuning).is_ok() {
        layout.tuning = saved.tuning;
    }
}

fn start_afresh(world: &mut World) {
    let axes = *world.resource::<Axes>();
    let layout = Layout {
        axes,
        costs: DefaultAreaCosts::default().0,
        ..default()
    };
    world.insert_resource(Tracked::starting_from(layout.walls.clone()));
    world.insert_resource(layout);
}

pub(super) fn read_gates(
    doors: Query<(&StableId, &Door)>,
    links: Query<(&StableId, &NavLink), Without<Door>>,
    mut layout: ResMut<Layout>,
) {
    let links = links.iter().map(|(&id, link)| {
        (
            id,
            if link.enabled {
                DoorState::Closed
            } else {
                DoorState::Locked
            },
        )
    });
    let states = doors
        .iter()
        .map(|(&id, door)| (id, door.state))
        .chain(links);
    let old = &layout.gates;
    if states.clone().count() != old.0.len()
        || states.clone().any(|(id, state)| old.get(id) != Some(state))
    {
        layout.gates = Arc::new(PassageStates(states.collect()));
        layout.revisions.change_all();
    }
}

pub(crate) fn plugin(app: &mut App) {
    let restore = |world: &mut World| {
        if !world.contains_resource::<Layout>() {
            start_afresh(world);
        }
    };
    app.keep_resource_with(restore)
        .keep_resource::<DefaultAreaCosts>()
        .init_resource::<LayoutsByCosts>()
        .register_type::<(Obstacle, TileGrid, Area, AreaCosts, DefaultAreaCosts)>()
        .register_type::<(LevelBounds, LevelMesh, Door, NavLink)>()
        .register_state::<Layout>(start_afresh)
        .register_exact_state::<Layout, _>("level", take, put)
        .add_plugins(tracking::plugin);
    let read = (track, read_gates, read_default_costs).chain();
    #[cfg(feature = "navmesh")]
    let read = {
        app.add_plugins(super::nav_service::navmesh_plugin);
        (read, super::nav_service::systems()).chain()
    };
    app.add_step(Step::Level, (read, moving::follow, specialise));
}
