//! The player: its components and settings.

pub(crate) mod loadout;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::prelude::*;
use crate::settings::settings;
use crate::sim::Tick;
use loadout::Loadout;

settings! {
    /// What the player can do. Lengths are in metres and times in seconds.
    pub struct PlayerRules {
        /// Its health when unhurt.
        health: f32 = 100.0, [1, 1e9];
        /// Health regained per second, once it has been left alone.
        healing: f32 = 8.0, [0, 1e9, "/s"];
        /// How long it must be left alone for that.
        heals_after: f32 = 4.0, [0, 3600, "s"];
        /// The health that a medkit gives back. One is used as soon as the player lacks that much.
        medkit: f32 = 50.0, [0, 1e9];
        /// How many medkits it can carry.
        most_medkits: u32 = 3, [1, 1000];
        /// How long it lies dead before it comes back.
        comes_back_after: f32 = 2.0, [0, 3600, "s"];
        /// Its speed, in metres per second.
        speed: f32 = 4.8, [0, 50, "m/s"];
        /// Its speed when it sneaks, which is silent.
        sneak_speed: f32 = 2.4, [0, 50, "m/s"];
        /// How visible it is when it sneaks.
        sneak_visibility: f32 = 0.6, [0, 1];
        /// How visible it is in a shade.
        shade_visibility: f32 = 0.35, [0, 1];
        /// The damage of one shot.
        shot_damage: f32 = 14.0, [0, 1e9];
        /// The time between shots.
        shot_interval: f32 = 13.0 / 64.0, [0.01, 60, "s"];
        /// The speed of a shot, in metres per second.
        shot_speed: f32 = 30.0, [1, 1000, "m/s"];
        /// How far a shot is heard.
        shot_noise: f32 = 22.0, [0, 1000, "m"];
        /// How near it must be to take an NPC down or to drag a body.
        reach: f32 = 1.6, [0, 100, "m"];
        /// How far it throws a decoy.
        decoy_range: f32 = 12.0, [0, 100, "m"];
        /// How far a decoy is heard.
        decoy_noise: f32 = 12.0, [0, 1000, "m"];
        /// The time between decoys.
        decoy_interval: f32 = 3.0, [0, 3600, "s"];
        /// The time without a kill that ends a streak.
        streak_lasts: f32 = 5.0, [0, 3600, "s"];
    }
}

/// The sandbox's protagonist.
#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[require(Protagonist, Controls, Loadout, PlayerView = PlayerView::AllRound)]
pub struct Player {
    /// Whether the player is invulnerable.
    pub god_mode: bool,
    /// How many medkits it carries.
    #[serde(default)]
    pub medkits: u32,
    pub(super) next_shot: Tick,
    /// The rounding error of the last shot interval, in seconds. It carries over, to keep the fire rate exact.
    pub(super) shot_lag: f32,
    pub(super) next_decoy: Tick,
    pub(super) hurt: Tick,
    #[entities]
    pub(super) dragging: Option<Entity>,
}

/// Marks every player but the first. A bot always plays it.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Teammate;

/// What a player is asking for. A person's input or a [`Bot`](crate::sandbox::Bot) writes it.
#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// The movement direction. A length of 1 is full speed.
    pub movement: Vec2,
    /// From the player to what it is aiming at, in metres.
    pub aim: Vec2,
    /// Move slowly and silently.
    pub sneak: bool,
    /// Shoot.
    pub fire: bool,
    /// Kill an NPC within reach that is not watching, silently.
    pub take_down: bool,
    /// Throw something noisy along the aim.
    pub decoy: bool,
    /// Drag a body that is within reach.
    pub drag: bool,
}

impl Controls {
    /// Moves and faces the same way.
    pub(super) fn moving(movement: Vec2) -> Self {
        Self {
            movement,
            aim: movement,
            ..default()
        }
    }
}
