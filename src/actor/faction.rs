//! Factions, and the alliances that decide which are hostile.

use std::collections::BTreeSet;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// An actor's side. Different factions are hostile unless [`Alliances`] says otherwise.
#[derive(
    Component,
    Reflect,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
)]
#[reflect(Component)]
pub struct Faction(pub u8);

impl Faction {
    /// The default for a protagonist.
    pub const PLAYERS: Self = Self(0);
    /// The default for every other actor.
    pub const ENEMIES: Self = Self(1);
}

impl Default for Faction {
    fn default() -> Self {
        Self::ENEMIES
    }
}

/// The pairs of factions that leave each other alone.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Resource)]
pub struct Alliances(BTreeSet<(Faction, Faction)>);

impl Alliances {
    /// Makes peace between two factions.
    pub fn ally(&mut self, a: Faction, b: Faction) {
        self.0.insert((a.min(b), a.max(b)));
    }

    /// Makes two factions hostile again.
    pub fn dissolve(&mut self, a: Faction, b: Faction) {
        self.0.remove(&(a.min(b), a.max(b)));
    }

    /// Whether every faction fights every other.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether two factions fight.
    #[inline]
    pub fn are_hostile(&self, a: Faction, b: Faction) -> bool {
        a != b && !self.0.contains(&(a.min(b), a.max(b)))
    }
}
