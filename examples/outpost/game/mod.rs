//! The game itself, which needs no window.

pub mod alarm;
pub mod doors;
pub mod household;
pub mod intruder;
pub mod ladders;
pub mod level;
pub mod tricks;

use bevy::prelude::*;
use bevy_ai_director::{brain::ManualCrossings, prelude::*};

pub fn plugin(app: &mut App) {
    let before = (
        intruder::walk,
        tricks::play,
        intruder::act,
        intruder::come_to,
    )
        .chain();
    let after = (
        doors::let_guards_through,
        doors::swing,
        ladders::mount,
        ladders::climb,
        alarm::ring,
        alarm::wake_the_fallen,
        intruder::suffer,
    )
        .chain();
    app.init_resource::<alarm::Alarm>()
        .insert_resource(ManualCrossings::All)
        .add_systems(Startup, (level::build, household::build).chain())
        .add_systems(
            FixedUpdate,
            (
                before.before(DirectorSystems::All),
                after.after(DirectorSystems::All),
            ),
        );
}
