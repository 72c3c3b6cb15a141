//! What the arena does where it cannot open a window.

use bevy::prelude::*;
use bevy_ai_director::{
    prelude::*,
    sandbox::{Headless, SandboxSystems},
    sim::{Clock, Tick},
};

use crate::game::Session;

const SECONDS: f32 = 60.0;

pub fn has_display() -> bool {
    let needs_x11 = cfg!(all(unix, not(target_os = "macos")));
    !needs_x11 || std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty())
}

pub fn play(session: &Session) {
    let bot = session.fitting_bot();
    println!(
        "There is no display, so the {bot} bot plays {} for a minute.\n",
        session.name()
    );
    let mut game = Headless::new(session.start().played_by(bot), default());
    game.add_systems(FixedUpdate, narrate.after(SandboxSystems::All));
    game.run_for(SECONDS);
    let (score, world) = (game.score(), game.world());
    println!(
        "\nKills: {}. Deaths: {}. Files: {}.",
        score.kills, score.deaths, score.goals
    );
    let (heat, personality) = (world.resource::<Heat>(), world.resource::<Personality>());
    println!("Heat ended at {:.1} ({personality:?}).", heat.get());
}

fn narrate(
    mut alerts: MessageReader<AlertChanged>,
    names: Query<&Name, Without<Brain>>,
    clock: Res<Clock>,
) {
    for alert in alerts.read() {
        if let Ok(name) = names.get(alert.who) {
            println!(
                "{:5.1} s  {name}: {:?} ({})",
                clock.since(Tick(0)),
                alert.level,
                alert.reason
            );
        }
    }
}
