//! A squad's current tactic and roles, as its last plan describes them.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::StableId;

/// A member's role in its squad. The heuristic assigns roles by speed and firepower.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A fast member. It roams, investigates, attacks by surprise and acts as bait.
    Scout,
    /// Stays near a scout.
    Handler,
    /// A slow or heavily armed shooter. It holds a small area with a good field of fire, and with no post
    /// moves up when the fight is out of its reach.
    Anchor,
    /// Patrols, and goes wherever it is needed.
    Trooper,
    /// Cannot move, such as a camera or a turret.
    Sentinel,
}

/// What a squad as a whole is doing.
#[derive(
    Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tactic {
    /// Manning posts and patrolling.
    #[default]
    Routine,
    /// Carrying out an objective.
    Errand,
    /// Defending an area without leaving it.
    Hold,
    /// Everyone goes for the enemy.
    Assault,
    /// Some shoot from the front while others go round.
    PinAndFlank,
    /// Waiting out of sight for an enemy that is coming.
    Ambush,
    /// A scout attacks, and runs back to where the others wait.
    Bait,
    /// Closing in over ground that the enemy cannot see.
    Advance,
    /// Breaking off to cover.
    FallBack,
    /// Gathering out of sight before going in.
    Regroup,
    /// Looking for an enemy that was lost.
    Search,
}

/// A squad's current tactic and roles. The crate copies it from each plan, and writes only on change.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SquadStatus {
    /// What it is doing.
    pub tactic: Tactic,
    /// Each member's role.
    pub roles: BTreeMap<StableId, Role>,
    /// In a search: where the enemy may be, as the middles of 1 m cells with the chance of each.
    pub belief: Vec<(Vec3, f32)>,
}
