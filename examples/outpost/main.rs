//! A 3D game on Avian that does not use the sandbox: `cargo run --example outpost --features outpost`.
//!
//! Steal the plans from the upper office, by the shadows, in a disguise, or by force with your partner's help.
//! A guard who notices you, an open door or a knocked-out comrade runs to the alarm panel, and the cook runs to a guard.

mod game;
mod hud;
mod input;
mod looks;
mod scenery;

use avian3d::PhysicsPlugins;
use bevy::prelude::*;
use bevy_ai_director::{
    avian::Avian3dPlugin,
    debug::{Workbench, WorkbenchPlugin},
    prelude::*,
};

fn main() -> AppExit {
    if cfg!(all(unix, not(target_os = "macos")))
        && std::env::var_os("DISPLAY").is_none_or(|display| display.is_empty())
    {
        eprintln!("error: the outpost needs a display");
        return AppExit::error();
    }
    let window = Window {
        title: "bevy_ai_director outpost".to_owned(),
        ..default()
    };
    App::new()
        .add_plugins(DefaultPlugins.set(WindowPlugin {
            primary_window: Some(window),
            ..default()
        }))
        .add_plugins((
            PhysicsPlugins::default(),
            DirectorPlugin::default(),
            Avian3dPlugin::default(),
            WorkbenchPlugin::default(),
        ))
        .insert_resource(Workbench::Closed)
        .add_plugins((
            game::plugin,
            input::plugin,
            looks::plugin,
            scenery::plugin,
            hud::plugin,
        ))
        .run()
}
