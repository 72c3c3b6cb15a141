//! The arena as an app, for a desktop window and for the showcase page alike.

mod art;
mod camera;
mod hud;
mod input;
mod session;
pub mod touch;

use std::time::Duration;

use bevy::prelude::*;
use bevy_ai_director::{
    debug::{Layers, Workbench, WorkbenchPlugin},
    prelude::*,
    sandbox::{Player, SandboxPlugin, Teammate},
};

pub use session::Session;

/// Picks out the player that the person controls.
pub type IsYou = (With<Player>, Without<Teammate>);

/// The most game time that one frame catches up on. A slow machine slows the game down, and still draws it.
const LONGEST_FRAME: Duration = Duration::from_millis(100);

pub fn app(window: Window, session: Session) -> App {
    let windows = WindowPlugin {
        primary_window: Some(window),
        ..default()
    };
    let workbench = match &session.tuning_file {
        Some(file) => WorkbenchPlugin::default().saving_to(file),
        None => WorkbenchPlugin::default(),
    };
    let mut layers = Layers::default();
    (layers.cones, layers.search, layers.beliefs) = (false, false, false);
    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins.set(windows),
        DirectorPlugin::xy(),
        SandboxPlugin,
        workbench,
    ))
    .insert_resource(Time::<Virtual>::from_max_delta(LONGEST_FRAME))
    .insert_resource(layers)
    .insert_resource(Workbench::Closed)
    .insert_resource(session)
    .add_plugins((session::plugin, input::plugin, touch::plugin))
    .add_plugins((camera::plugin, art::plugin, hud::plugin));
    app
}
