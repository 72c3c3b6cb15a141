//! The player's weapon and upgrades, and the shots that they add up to.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::PlayerRules;

/// Declares an enum that a file, the lab and the arena all name in snake case.
macro_rules! named {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $case:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $case,)*
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$case,)*];

            /// Its name in a file and in the lab.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $text,)*
                }
            }
        }
    };
}

named! {
    /// What the player shoots with. Each scales the shot of the [`PlayerRules`], and each level above
    /// the first adds 8% damage and 2% rate of fire.
    Weapon {
        /// The base shot, unscaled.
        Pistol = "pistol",
        /// A short fan of five pellets, and one more every fifth level.
        Shotgun = "shotgun",
        /// A slow, heavy shot that goes through two enemies, and one more every fifth level.
        Railgun = "railgun",
        /// A shell that bursts over 1.5 m, and 0.25 m more every fifth level.
        Launcher = "launcher",
        /// A quiet, fast spray of weak darts.
        Needler = "needler",
    }
}

named! {
    /// An upgrade for the player. Upgrades stack: each grant applies the effect again.
    Upgrade {
        /// Shots do 25% more damage.
        Damage = "damage",
        /// The weapon fires 20% faster.
        RapidFire = "rapid_fire",
        /// The weapon fires one more projectile.
        Multishot = "multishot",
        /// Shots go through one more enemy.
        Pierce = "pierce",
        /// Shots have 20% more chance to do double damage.
        Critical = "critical",
        /// The player takes 15% less damage. Grants stack multiplicatively.
        Armour = "armour",
        /// A kill heals 3 health.
        Vampire = "vampire",
        /// An enemy that hurts the player takes as much itself.
        Thorns = "thorns",
        /// A hit slows its victim's movement and attacks by a quarter, for two seconds.
        Frost = "frost",
    }
}

/// The name of each weapon, and then of each upgrade.
#[cfg(feature = "lab")]
pub(crate) fn variant_names() -> impl Iterator<Item = &'static str> {
    let weapons = Weapon::ALL.iter().map(|weapon| weapon.name());
    weapons.chain(Upgrade::ALL.iter().map(|upgrade| upgrade.name()))
}

/// What a player carries.
#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Loadout {
    /// The weapon in hand.
    pub weapon: Weapon,
    /// Its level, from 1.
    pub level: u32,
    /// How many times each upgrade has been granted.
    pub upgrades: BTreeMap<Upgrade, u32>,
}

impl Default for Loadout {
    fn default() -> Self {
        Self {
            weapon: Weapon::Pistol,
            level: 1,
            upgrades: default(),
        }
    }
}

/// One pull of the trigger. Lengths are in metres and times in seconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Volley {
    pub projectiles: u32,
    /// The angle between two projectiles, in degrees.
    pub fan: f32,
    pub interval: f32,
    pub noise: f32,
    pub speed: f32,
    pub flight: f32,
    pub damage: f32,
    pub pierces: u32,
    pub blast: f32,
}

/// Seconds for which a shot flies, unless its weapon's range is short.
pub(crate) const FLIGHT_TIME: f32 = 2.4;

impl Loadout {
    /// Weapon levels and upgrade counts are capped at this.
    const MAX_COUNT: u32 = 100;

    /// Adds `times` grants of an upgrade.
    pub fn grant(&mut self, upgrade: Upgrade, times: u32) {
        let count = self.upgrades.entry(upgrade).or_default();
        *count = count.saturating_add(times);
    }

    pub(crate) fn count(&self, upgrade: Upgrade) -> u32 {
        let count = self.upgrades.get(&upgrade);
        count.map_or(0, |&count| count.min(Self::MAX_COUNT))
    }

    /// The multiplier left after each grant of `upgrade` removes the fraction `share`.
    pub(crate) fn left_after(&self, upgrade: Upgrade, share: f32) -> f32 {
        (0..self.count(upgrade)).fold(1.0, |left, _| left * (1.0 - share))
    }

    pub(crate) fn volley(&self, rules: &PlayerRules) -> Volley {
        let level = self.level.clamp(1, Self::MAX_COUNT);
        let steps = level / 5;
        let scaled = |damage: f32, interval: f32, speed: f32| Volley {
            projectiles: 1,
            fan: 6.0,
            interval: rules.shot_interval * interval,
            noise: rules.shot_noise,
            speed: rules.shot_speed * speed,
            flight: FLIGHT_TIME,
            damage: rules.shot_damage * damage,
            pierces: 0,
            blast: 0.0,
        };
        let mut volley = match self.weapon {
            Weapon::Pistol => scaled(1.0, 1.0, 1.0),
            Weapon::Shotgun => Volley {
                projectiles: 5 + steps,
                flight: 0.3,
                ..scaled(0.8, 3.5, 1.0)
            },
            Weapon::Railgun => Volley {
                pierces: 2 + steps,
                ..scaled(3.5, 5.0, 3.0)
            },
            Weapon::Launcher => Volley {
                blast: 1.5 + 0.25 * steps as f32,
                ..scaled(1.8, 6.0, 0.6)
            },
            Weapon::Needler => Volley {
                noise: rules.shot_noise * 0.3,
                ..scaled(0.35, 0.4, 1.3)
            },
        };
        let bonus = |upgrade, each: f32| 1.0 + each * self.count(upgrade) as f32;
        volley.damage *= (1.0 + 0.08 * (level - 1) as f32) * bonus(Upgrade::Damage, 0.25);
        volley.interval /= (1.0 + 0.02 * (level - 1) as f32) * bonus(Upgrade::RapidFire, 0.2);
        volley.projectiles += self.count(Upgrade::Multishot);
        volley.pierces += self.count(Upgrade::Pierce);
        volley
    }
}

/// How many times each weapon and upgrade has really had its effect, by name.
#[derive(Resource, Clone, Default)]
pub(crate) struct TriggerCounts(pub BTreeMap<&'static str, u32>);

impl TriggerCounts {
    pub fn count(&mut self, name: &'static str) {
        *self.0.entry(name).or_default() += 1;
    }

    /// Counts an upgrade, if the loadout has it.
    pub fn note(&mut self, loadout: &Loadout, upgrade: Upgrade) {
        if loadout.count(upgrade) > 0 {
            self.count(upgrade.name());
        }
    }
}
