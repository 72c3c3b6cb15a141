//! Markers, as a level editor places them.

mod geometry;
mod names;
mod placement;
mod saves;

use bevy_ai_director::{
    actor::{Pose, SquadOf, Station, Turning},
    editor::*,
    npc_type::NpcTypeName,
    space::{Door, DoorState, LevelExtent, LevelMesh, Tags},
};

use crate::harness::*;

fn game_with(plugin: DirectorPlugin) -> Game {
    Game::extended(plugin, record::<LevelFault>)
}

fn game() -> Game {
    game_with(DirectorPlugin::xy())
}

fn faults(game: &Game) -> Vec<String> {
    game.log::<LevelFault>()
        .iter()
        .map(ToString::to_string)
        .collect()
}

fn place(game: &mut Game, class: &str, fields: &[(&str, &str)], position: Vec3) -> Entity {
    let mut object = EditorObject::new(class, EditorId::new(format!("{class} {position}"), class));
    object.fields = fields
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect();
    let entity = game.spawn(Transform::from_translation(position));
    object.apply(game.world_mut().entity_mut(entity));
    entity
}

type Part = (
    &'static str,
    &'static [(&'static str, &'static str)],
    [f32; 2],
);

const PARTS: [Part; 5] = [
    (
        "AiNpc",
        &[("kind", "fox"), ("squad", "gate"), ("station", "wall")],
        [0.0, 0.0],
    ),
    ("AiSquad", &[("name", "gate"), ("base", "fort")], [1.0, 0.0]),
    ("AiBase", &[("name", "fort")], [2.0, 0.0]),
    ("AiStop", &[("station", "wall"), ("order", "2")], [9.0, 0.0]),
    (
        "AiStop",
        &[
            ("station", "wall"),
            ("order", "1"),
            ("wait", "3"),
            ("facing", "left"),
        ],
        [0.0, 4.0],
    ),
];

/// A floor of 20 by 20 m, with a crate of 1 m at (5, 5).
fn floored() -> Game {
    let mut game = game_with(DirectorPlugin::default());
    game.spawn((
        LevelMesh::cuboid(Vec3::new(20.0, 4.0, 20.0)),
        Transform::from_xyz(0.0, -2.0, 0.0),
    ));
    game.spawn((
        LevelMesh::cuboid(Vec3::ONE),
        Transform::from_xyz(5.0, 0.5, 5.0),
    ));
    game
}
