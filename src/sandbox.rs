//! A small top-down game that uses the AI as any game would, with bots that play it.
//!
//! The arena draws it, and the lab and the tests run it. Its ground is XY and its unit is a metre.

mod actions;
mod beats;
mod bot;
mod checkpoint;
mod combat;
mod goals;
mod headless;
mod loadout;
mod player;
mod relocate;
#[cfg(feature = "lab")]
mod save_file;
mod scenario;
mod score;
mod setup;
mod stealth;
mod swarm;
#[cfg(feature = "lab")]
mod testbed;
mod watch;
mod wounds;

use bevy::prelude::*;

pub use actions::{Act, TimedAction};
pub use beats::Beats;
pub use bot::{Bot, BotKind};
pub use checkpoint::Checkpoint;
pub use combat::Bullet;
pub use goals::Goal;
pub use headless::{Headless, Stepping};
pub use loadout::{Loadout, Upgrade, Weapon};
pub use player::{Controls, Player, PlayerRules};
pub use scenario::{BaseSetup, Chain, NpcSetup, Prop, Scenario, Shade, SquadSetup, ZoneSetup};
pub use score::Score;
pub use setup::{InScenario, Start};

#[cfg(feature = "lab")]
pub use testbed::Sandbox;

use crate::sim::DirectorSystems;
use crate::space::Ground;

/// The parts of the sandbox's tick.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SandboxSystems {
    /// Holds the other two, and the AI between them.
    All,
    /// Bots choose, and players move and act. Write [`Controls`] before this.
    Players,
    /// Shots fly, damage is done, and goals and spawns are dealt with.
    Consequences,
}

/// Adds the sandbox's rules. It needs `DirectorPlugin::xy()`, and does nothing until a [`Start`].
#[derive(Clone, Copy, Debug, Default)]
pub struct SandboxPlugin;

impl Plugin for SandboxPlugin {
    fn build(&self, app: &mut App) {
        use SandboxSystems::{All, Consequences, Players};
        let players = (
            actions::perform,
            bot::play,
            player::walk,
            stealth::act,
            combat::fire,
        );
        let consequences = (
            swarm::answer,
            combat::launch,
            combat::fly,
            wounds::deal,
            wounds::thaw,
            combat::clear_away,
            player::recover,
            goals::collect,
            score::end_streak,
            watch::sightings,
            watch::coverage,
            beats::measure,
        );
        app.init_resource::<Score>()
            .init_resource::<combat::Blows>()
            .init_resource::<loadout::Triggers>()
            .configure_sets(
                FixedUpdate,
                (
                    (Players, DirectorSystems::All, Consequences)
                        .chain()
                        .in_set(All),
                    All.run_if(resource_exists::<Scenario>),
                ),
            )
            .add_systems(FixedUpdate, players.chain().in_set(Players))
            .add_systems(FixedUpdate, consequences.chain().in_set(Consequences));
    }
}
