//! The keyboard.

use bevy::prelude::*;
use bevy_ai_director::debug::{Layers, Workbench};

use crate::game::intruder::{Deed, Intruder};

/// What the HUD lists.
pub const KEYS: &str = "WASD creep · Shift run · E door, ladder, knock out · F clothes, lamp, alarm, locker · Space shove · N navmesh · Tab workbench";

fn read(
    keys: Res<ButtonInput<KeyCode>>,
    mut intruder: Single<&mut Intruder>,
    (mut layers, mut workbench): (ResMut<Layers>, ResMut<Workbench>),
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    intruder.movement = Vec2::new(
        axis(KeyCode::KeyA, KeyCode::KeyD),
        axis(KeyCode::KeyW, KeyCode::KeyS),
    );
    intruder.runs = keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::KeyE => intruder.deed = Some(Deed::Use),
            KeyCode::KeyF => intruder.deed = Some(Deed::Trick),
            KeyCode::Space => intruder.deed = Some(Deed::Shove),
            KeyCode::Tab => workbench.toggle(),
            KeyCode::KeyN => {
                (layers.navmesh, layers.paths) = (!layers.navmesh, !layers.navmesh);
                info!(
                    "the navmesh is {}",
                    if layers.navmesh { "shown" } else { "hidden" }
                );
            }
            _ => {}
        }
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, read);
}
