//! What the showcase page calls: the arena in a canvas, and the runs that are compared with native code.

#[path = "../../examples/arena"]
mod arena {
    pub mod game;
}
#[path = "../../examples/replay/runs.rs"]
mod runs;

use std::sync::{Mutex, PoisonError};

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, sandbox::Score, sim::Clock};
use serde_json::json;
use wasm_bindgen::prelude::wasm_bindgen;

use arena::game::{self, IsYou, Session, touch::TouchControls};

/// What [`status`] returns. The app belongs to the browser's event loop, so the page cannot ask it.
static STATUS: Mutex<Option<String>> = Mutex::new(None);

fn open(scenario: &str, seed: &str, size: Option<&str>) -> Result<Session, String> {
    let seed = (seed.parse()).map_err(|_| {
        format!(
            "The seed {seed:?} is not a whole number from 0 to {}.",
            u64::MAX
        )
    })?;
    let mut session = Session::new(seed)?;
    (session.choose(scenario)).map_err(|unknown| format!("The scenario {unknown}."))?;
    if let Some(size) = size {
        let sizes = Session::HORDE_SIZES;
        let fault = format!(
            "The size {size:?} is not a whole number from {} to {}.",
            sizes.start(),
            sizes.end()
        );
        session.horde_size = Some(
            size.parse()
                .ok()
                .filter(|size| sizes.contains(size))
                .ok_or(fault)?,
        );
    }
    Ok(session)
}

/// Starts the arena in the canvas `#game`, with the values of a link. It fails if one of them is wrong.
#[wasm_bindgen]
pub fn play(
    scenario: &str,
    seed: &str,
    size: Option<String>,
    is_touch_screen: bool,
) -> Result<(), String> {
    let window = Window {
        title: "bevy_ai_director showcase".to_owned(),
        canvas: Some("#game".to_owned()),
        fit_canvas_to_parent: true,
        ..default()
    };
    let mut app = game::app(window, open(scenario, seed, size.as_deref())?);
    app.world_mut().resource_mut::<TouchControls>().is_in_use = is_touch_screen;
    app.add_systems(Last, publish).run();
    Ok(())
}

fn publish(
    player: Single<&Transform, IsYou>,
    npcs: Query<&Condition, With<Brain>>,
    (session, plan): (Res<Session>, Res<SpawnPlan>),
    (score, clock): (Res<Score>, Res<Clock>),
) {
    let status = json!({
        "link": {
            "scenario": session.name(),
            // As text, because JavaScript's numbers cannot hold every seed.
            "seed": session.seed.to_string(),
            "size": plan.horde.as_ref().and(session.horde_size),
        },
        "tick": clock.tick().0,
        "player": [player.translation.x, player.translation.y],
        "npcs": npcs.iter().filter(|npc| npc.is_standing()).count(),
        "shots": score.shots,
        "is_noticed": score.spotted_at.is_some(),
    });
    *STATUS.lock().unwrap_or_else(PoisonError::into_inner) = Some(status.to_string());
}

/// The link's values and the state of play as JSON, once a frame has run.
#[wasm_bindgen]
pub fn status() -> Option<String> {
    STATUS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clone()
}

/// What the `replay` example prints for `hashes`.
#[wasm_bindgen]
pub fn hashes(file: &[u8], seed: u64, seconds: f32) -> Result<String, String> {
    runs::hashes(file, seed, seconds)
}

/// What the `replay` example prints for `time`.
#[wasm_bindgen]
pub fn time(file: &[u8], seed: u64, npcs: u32) -> Result<String, String> {
    runs::time(file, seed, npcs)
}
