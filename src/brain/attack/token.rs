//! The attack token that an NPC holds or waits for. `combat::tokens` grants it.

use bevy::prelude::*;

use crate::sim::{StableId, Tick};

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
pub(crate) struct TokenClaim {
    pub target: StableId,
    pub attack: u32,
    pub since: Tick,
}

#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub(crate) enum AttackToken {
    #[default]
    None,
    Waiting(TokenClaim),
    Granted(TokenClaim),
    /// Its attack has begun.
    Taken(TokenClaim),
}
