//! The game itself, which needs no window.

pub mod alarm;
pub mod doors;
pub mod gun;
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
        gun::fire,
        gun::fly,
        intruder::suffer,
    )
        .chain();
    app.init_resource::<alarm::Alarm>()
        .add_message::<gun::Hit>()
        .insert_resource(ManualCrossings::All)
        .add_systems(
            Startup,
            (level::build, household::build, gun::build).chain(),
        )
        .add_systems(
            FixedUpdate,
            (
                before.before(DirectorSystems::All),
                after.after(DirectorSystems::All),
            ),
        );
}
