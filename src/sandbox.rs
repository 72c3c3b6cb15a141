//! A small top-down game that uses the AI as any game would, with bots that play it.
//!
//! The arena draws it, and the lab and the tests run it. Its ground is XY and its unit is a metre.

mod bot;
pub(crate) mod checkpoint;
mod ground;
mod headless;
pub(crate) mod player;
mod rules;
mod scenario;
mod score;
mod setup;

use bevy::prelude::*;

pub use bot::Bot;
pub use checkpoint::Checkpoint;
pub use headless::{Headless, Stepping};
pub use player::{
    Controls, Player, PlayerRules,
    loadout::{Loadout, Upgrade, Weapon},
};
pub use rules::{combat::Bullet, goals::Goal};
pub use scenario::{
    BaseSetup, Chain, InScenario, NpcSetup, Prop, Scenario, Shade, SquadSetup, ZoneSetup,
    actions::{Act, TimedAction},
    bot_kind::BotKind,
};
pub use score::{Score, beats::Beats};
pub use setup::Start;

#[cfg(feature = "sandbox")]
pub(crate) use ground::{Ground, middle_of};

use crate::sim::DirectorSystems;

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
            rules::actions::perform,
            bot::play,
            rules::movement::walk,
            rules::stealth::act,
            rules::combat::fire,
        );
        let consequences = (
            rules::swarm::answer,
            rules::combat::launch,
            rules::combat::fly,
            rules::wounds::deal,
            rules::wounds::thaw,
            rules::combat::clear_away,
            rules::movement::recover,
            rules::goals::collect,
            score::end_streak,
            score::guards::sightings,
            score::guards::coverage,
            score::beats::measure,
        );
        app.init_resource::<Score>()
            .init_resource::<rules::combat::Blows>()
            .init_resource::<player::loadout::Triggers>()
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

/// The sandbox as a testbed for the lab. Its variants are each [`Weapon`] and each [`Upgrade`],
/// and its metrics are from the player's side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sandbox;
