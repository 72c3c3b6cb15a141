//! A top-down game that shows the AI at work: `cargo run --example arena --features arena`.
//!
//! Name a scenario to start with another: `arena`, `stealth`, `night`, `horde`, `campaign`, `roster`, or the path of a
//! RON file. The workbench saves to `assets/tuning/mine.ron`, which is laid over each scenario.

mod actors;
mod camera;
mod cones;
mod effects;
mod hud;
mod input;
mod labels;
mod level;
mod pulse;
mod session;
mod wardrobe;
mod windowless;

use std::process::ExitCode;

use bevy::prelude::*;
use bevy_ai_director::{
    debug::{Layers, Workbench, WorkbenchPlugin},
    prelude::*,
    sandbox::{Player, SandboxPlugin, Teammate},
};

use session::Session;

/// Picks out the player that the keyboard controls.
type IsYou = (With<Player>, Without<Teammate>);

fn main() -> ExitCode {
    let session = match Session::load(std::env::args_os().nth(1)) {
        Ok(session) => session,
        Err(cause) => {
            eprintln!("error: {cause}");
            return ExitCode::FAILURE;
        }
    };
    if !windowless::has_display() {
        windowless::play(&session);
        return ExitCode::SUCCESS;
    }
    let window = WindowPlugin {
        primary_window: Some(Window {
            title: "bevy_ai_director arena".to_owned(),
            ..default()
        }),
        ..default()
    };
    // The arena fills its cones and searches, and so draws them itself.
    let mut layers = Layers::default();
    (layers.cones, layers.search) = (false, false);
    let exit = App::new()
        .add_plugins((
            DefaultPlugins.set(window),
            DirectorPlugin::xy(),
            SandboxPlugin,
        ))
        .add_plugins(WorkbenchPlugin::default().saving_to(session::tuning_file()))
        .insert_resource(layers)
        .insert_resource(Workbench::Closed)
        .insert_resource(session)
        .add_plugins((
            session::plugin,
            input::plugin,
            camera::plugin,
            level::plugin,
        ))
        .add_plugins((
            wardrobe::plugin,
            actors::plugin,
            cones::plugin,
            effects::plugin,
            labels::plugin,
            hud::plugin,
            pulse::plugin,
        ))
        .run();
    if exit.is_success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
