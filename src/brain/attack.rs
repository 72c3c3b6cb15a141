//! An NPC's attacks, their phases, and the messages that they send.

pub(crate) mod cooldowns;
pub(crate) mod reach;
pub(crate) mod token;

use std::{
    ops::{Deref, DerefMut},
    sync::LazyLock,
};

use bevy::{ecs::entity::MapEntities, prelude::*};
use serde::{Deserialize, Serialize};

use crate::settings::{InRange, settings};
use crate::sim::{Clock, Shared, Tick};
use cooldowns::AttackCooldowns;
use token::AttackToken;

/// How an [`Attack`] reaches its target.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttackKind {
    /// The crate tests for a hit, and announces a [`Strike`].
    Melee,
    /// The crate announces a [`Shot`], and the game makes the projectile.
    Ranged,
    /// The crate announces a [`Strike`] on an enemy that the NPC's body touches, at most once per `interval`.
    /// It has no phases and takes no token, and only its name, interval, damage and `enabled` count.
    Contact,
}

/// What moves an [`Attack`] from phase to phase.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// The attack's own `wind_up`, `strike` and `recovery` times.
    Clock,
    /// The game's animation, with [`DriveAttack::Advance`].
    Game,
}

/// Lets the game advance or cancel an NPC's current attack.
#[derive(Message, MapEntities, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DriveAttack {
    /// Ends the current phase now.
    Advance(#[entities] Entity),
    /// Ends the attack now, with no hit. Its cool-down still applies.
    Cancel(#[entities] Entity),
}

settings! {
    /// One way for an NPC to attack. Lengths are in metres and times in seconds.
    pub struct Attack: Clone {
        /// The game's name for it, which its messages repeat.
        name: String = "strike".to_owned();
        /// How it reaches its target.
        kind: AttackKind = AttackKind::Melee;
        /// The least distance at which it starts, centre to centre.
        min_range: f32 = 0.0, [0, 10_000, "m"];
        /// The greatest distance at which it starts.
        range: f32 = 1.5, [0.1, 10_000, "m"];
        /// The greatest distance at which a melee attack hits, where that is less than its range.
        hit_range: f32 = 10_000.0, [0, 10_000, "m"];
        /// How far a melee attack carries the NPC forward during the strike, at most.
        lunge: f32 = 0.3, [0, 100, "m"];
        /// The whole width of the arc in front that the target must be in, in degrees.
        arc: f32 = 100.0, [1, 360, "°"];
        /// How long it is telegraphed.
        wind_up: f32 = 0.4, [0, 60, "s"];
        /// How long it can hit for.
        strike: f32 = 0.12, [0, 60, "s"];
        /// How long the NPC then needs before it moves again.
        recovery: f32 = 0.35, [0, 60, "s"];
        /// The time from one start to the next, which the fire rate divides.
        interval: f32 = 1.4, [0.01, 600, "s"];
        /// The damage that it announces.
        damage: f32 = 10.0, [0, 1e9];
        /// The speed of a ranged attack's shot, in metres per second.
        shot_speed: f32 = 16.0, [0.1, 10_000, "m/s"];
        /// The share of the target's movement during a shot's flight that the aim allows for.
        lead: f32 = 0.5, [0, 1];
        /// How far a shot may stray to either side, in degrees.
        spread: f32 = 3.0, [0, 180, "°"];
        /// How many of its target's attack tokens it takes.
        tokens: f32 = 1.0, [0, 1000];
        /// Whether it may start. The game can switch it off, such as when a weapon is lost.
        enabled: bool = true;
        /// What moves it from phase to phase.
        timing: Timing = Timing::Clock;
    }
}

impl Attack {
    /// A blow at arm's length.
    pub fn melee() -> Self {
        Self::default()
    }

    /// A shot at up to 14 m.
    pub fn ranged() -> Self {
        Self {
            name: "shot".to_owned(),
            kind: AttackKind::Ranged,
            range: 14.0,
            arc: 20.0,
            wind_up: 0.35,
            strike: 0.05,
            recovery: 0.15,
            damage: 8.0,
            ..default()
        }
    }

    /// Damage by touch, twice a second.
    pub fn contact() -> Self {
        Self {
            name: "touch".to_owned(),
            kind: AttackKind::Contact,
            interval: 0.5,
            ..default()
        }
    }

    pub(super) fn can_start_at(&self, distance: f32) -> bool {
        (self.min_range..=self.range).contains(&distance)
    }
}

/// The attacks that an NPC has. It starts the first that is ready and in range.
///
/// The default is one [`Attack::melee`]. Clones share their storage until one is changed.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[require(Attacking, AttackCooldowns, AttackToken)]
#[serde(transparent)]
pub struct Attacks(Shared<Vec<Attack>>);

impl Deref for Attacks {
    type Target = Vec<Attack>;

    fn deref(&self) -> &Vec<Attack> {
        &self.0
    }
}

impl DerefMut for Attacks {
    fn deref_mut(&mut self) -> &mut Vec<Attack> {
        &mut self.0
    }
}

impl Default for Attacks {
    fn default() -> Self {
        static DEFAULT: LazyLock<Attacks> = LazyLock::new(|| Attacks::new([Attack::melee()]));
        DEFAULT.clone()
    }
}

impl InRange for Attacks {
    fn is_in_range(&self) -> bool {
        self.0.iter().all(Attack::is_in_range)
    }
}

impl Attacks {
    /// These attacks, best first. With none, the NPC only watches and reports.
    pub fn new(attacks: impl IntoIterator<Item = Attack>) -> Self {
        Self(Vec::from_iter(attacks).into())
    }

    /// The greatest range of any enabled attack, in metres, or zero if none is enabled.
    pub fn reach(&self) -> f32 {
        self.ranges().fold(0.0, f32::max)
    }

    /// The index of the attack with this name.
    pub fn named(&self, name: &str) -> Option<u32> {
        let index = self.iter().position(|attack| attack.name == name)?;
        Some(index as u32)
    }

    /// Whether it hurts only by contact, and so has to walk into its enemy.
    pub(super) fn is_only_contact(&self) -> bool {
        let mut kinds = self
            .enabled()
            .map(|attack| attack.kind == AttackKind::Contact);
        kinds.next() == Some(true) && kinds.all(|is_contact| is_contact)
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = f32> {
        self.enabled().map(|attack| attack.range)
    }

    pub(super) fn enabled(&self) -> impl Iterator<Item = &Attack> {
        self.iter().filter(|attack| attack.enabled)
    }
}

/// The parts of an attack, in order.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttackPhase {
    /// The telegraph.
    WindUp,
    /// The blow or the shot.
    Strike,
    /// The opening afterwards.
    Recovery,
}

/// One phase of an attack that is under way.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Swing {
    /// Its index in the NPC's [`Attacks`].
    pub attack: u32,
    /// Which part it is in.
    pub phase: AttackPhase,
    /// When that part began.
    pub started: Tick,
    /// How many ticks that part takes.
    pub ticks: u32,
}

impl Swing {
    /// How far through its phase it is, from 0 to 1.
    pub fn progress(&self, now: Tick) -> f32 {
        (now.0.saturating_sub(self.started.0) as f32 / self.ticks.max(1) as f32).min(1.0)
    }

    pub(super) fn begin(index: u32, attack: &Attack, phase: AttackPhase, clock: &Clock) -> Self {
        let seconds = match phase {
            AttackPhase::WindUp => attack.wind_up,
            AttackPhase::Strike => attack.strike,
            AttackPhase::Recovery => attack.recovery,
        };
        Self {
            attack: index,
            phase,
            started: clock.tick(),
            ticks: clock.ticks(seconds).max(1) as u32,
        }
    }
}

/// The attack that an NPC is in the middle of, for animation. The crate writes it, only on change.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component)]
pub struct Attacking(pub(crate) Option<Swing>);

impl Attacking {
    /// The phase that is under way, if any.
    pub fn swing(&self) -> Option<Swing> {
        self.0
    }
}

/// A melee or contact attack hit. The game applies the damage.
#[derive(Message, MapEntities, Serialize, Deserialize, Clone, Debug)]
#[non_exhaustive]
pub struct Strike {
    /// Who struck.
    #[entities]
    pub attacker: Entity,
    /// Who was hit.
    #[entities]
    pub target: Entity,
    /// The attack's name.
    pub attack: String,
    /// The attack's damage, times the attacker's effects and modifier.
    pub damage: f32,
    /// A unit vector along the ground, the way that the blow went.
    pub direction: Vec3,
}

/// A ranged attack was fired. The game makes the projectile.
#[derive(Message, MapEntities, Serialize, Deserialize, Clone, Debug)]
#[non_exhaustive]
pub struct Shot {
    /// Who fired.
    #[entities]
    pub shooter: Entity,
    /// The attack's name.
    pub attack: String,
    /// Where the projectile starts: the shooter's eye.
    pub from: Vec3,
    /// In the game's units per second. It heads for the point of the target that the shooter sees.
    pub velocity: Vec3,
    /// The attack's damage, times the shooter's effects and modifier.
    pub damage: f32,
}
