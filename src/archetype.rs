//! NPC types, as data.

use bevy::prelude::*;

use crate::actor::{Figure, Vitals};
use crate::brain::{Attack, Attacks, Brain, Fallback, Locomotion};
use crate::perception::Senses;
use crate::sim::{OutOfRange, check, settings};
use crate::space::Tags;

settings! {
    /// A type of NPC: the components that every one of its kind starts with.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ai_director::prelude::*;
    /// fn spawn(mut commands: Commands) {
    ///     let mut runner = Archetype::swarmer();
    ///     runner.locomotion.run = 6.0;
    ///     commands.spawn((runner.components(), Transform::from_xyz(5.0, 0.0, 5.0)));
    /// }
    /// ```
    pub struct Archetype: Clone {
        /// Its health when unhurt.
        health: f32 = 100.0, [0.001, 1e9];
        /// Its size.
        figure: Figure = default();
        /// Its eyes and ears.
        senses: Senses = default();
        /// Its speeds and handling.
        locomotion: Locomotion = default();
        /// Its attacks.
        attacks: Attacks = default();
        /// What it does when nobody commands it.
        fallback: Fallback = default();
        /// The game's labels for it.
        tags: Tags = default();
    }
}

impl Archetype {
    /// A sentry with a gun, who strikes when an enemy is too close to shoot.
    pub fn guard() -> Self {
        Self {
            attacks: Attacks::new([Attack::melee(), Attack::ranged()]),
            ..default()
        }
    }

    /// One of a horde: frail, hard to hide from, and armed with nothing but a blow.
    pub fn swarmer() -> Self {
        Self {
            health: 30.0,
            senses: Senses::horde(),
            ..default()
        }
    }

    /// The components of one NPC of this type, [`Brain`] included.
    pub fn components(&self) -> impl Bundle + use<> {
        (
            Brain::new(self.fallback),
            Vitals::full(self.health),
            (self.figure, self.senses, self.locomotion),
            (self.attacks.clone(), self.tags.clone()),
        )
    }

    /// Reports the first setting that is outside its range.
    pub fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}
