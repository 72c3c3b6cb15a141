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
    Controls, Player, PlayerRules, Teammate,
    loadout::{Loadout, Upgrade, Weapon},
};
pub use rules::{goals::Goal, items::Item};
pub use scenario::{
    AreaSetup, BaseSetup, BotRoute, Chain, InScenario, LampSetup, NpcSetup, ObjectSetup,
    PlaceSetup, Prop, Scenario, Shade, SquadSetup, ZoneSetup,
    actions::{Act, TimedAction},
    bot_kind::BotKind,
};
pub use score::{Score, beats::Beats};
pub use setup::Start;

#[cfg(feature = "lab")]
pub(crate) use {
    ground::{WalkableArea, cell_centre},
    headless::use_one_thread,
};

use crate::sim::DirectorSystems;

/// The parts of the sandbox's tick.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SandboxSystems {
    /// Contains `Players`, then the AI's systems, then `Consequences`.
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
        use rules::{actions, combat, damage, goals, items, movement, spawns, stealth};
        let players = (
            actions::run_timed_actions,
            bot::play,
            movement::move_players,
            stealth::stealth_actions,
            combat::fire,
        );
        let consequences = (
            spawns::handle_spawn_requests,
            combat::launch_npc_attacks,
            combat::move_bullets,
            combat::explode,
            damage::apply_hits,
            damage::end_slowdowns,
            combat::remove_expired,
            movement::heal_and_respawn,
            goals::collect,
            goals::reach_exit,
            items::restock,
            items::pick_up,
            items::use_medkits,
            score::end_streak,
            score::guards::track_sightings,
            score::guards::track_coverage,
            score::beats::measure,
        );
        let tick = (Players, DirectorSystems::All, Consequences).chain();
        let has_started = All.run_if(resource_exists::<Scenario>);
        app.add_plugins(checkpoint::roll_back_the_game)
            .init_resource::<Score>()
            .init_resource::<combat::HitQueue>()
            .init_resource::<player::loadout::TriggerCounts>()
            .configure_sets(FixedUpdate, (tick.in_set(All), has_started))
            .add_systems(FixedUpdate, players.chain().in_set(Players))
            .add_systems(FixedUpdate, consequences.chain().in_set(Consequences));
    }
}

/// The sandbox as a testbed for the lab. Its variants are each [`Weapon`] and each [`Upgrade`],
/// and its metrics are from the player's side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sandbox;
