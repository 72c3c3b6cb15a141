//! The sight lines of one tick, which a game's own back end can dim.

pub(crate) mod players;

use bevy::prelude::*;

/// Every sight line that obstacles and tiles left open on this tick.
///
/// A system in [`BackendSystems::Sight`](crate::sim::BackendSystems::Sight) can test them against
/// the game's own geometry. A game with no [`Obstacle`](crate::space::Obstacle) gets them all. Some are from a
/// player, so that what hides a player from NPCs also hides a spawn from the player.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{sim::BackendSystems, space::SightLines};
/// fn fog(mut lines: ResMut<SightLines>) {
///     for line in lines.iter_mut() {
///         line.dim(1.0 - line.from.distance(line.to) / 30.0);
///     }
/// }
/// # App::new().add_systems(FixedUpdate, fog.in_set(BackendSystems::Sight));
/// ```
#[derive(Resource, Default, Debug)]
pub struct SightLines(
    pub(crate) Vec<SightLine>,
    /// Whether a back end has called `iter_mut` on this tick.
    pub(super) bool,
);

impl SightLines {
    /// The lines, in no particular order.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut SightLine> {
        self.1 = true;
        self.0.iter_mut()
    }
}

/// A line from an observer's eye to a point on a target.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SightLine {
    /// The entity that is looking.
    pub observer: Entity,
    /// The entity looked at, or `Entity::PLACEHOLDER` where spawning or pacing asks whether a player sees a place.
    pub target: Entity,
    /// The observer's eye.
    pub from: Vec3,
    /// The point on the target.
    pub to: Vec3,
    pub(crate) clarity: f32,
}

impl SightLine {
    /// Multiplies the line's clarity by `share`, from 0 to 1.
    pub fn dim(&mut self, share: f32) {
        self.clarity *= if share > 0.0 { share.min(1.0) } else { 0.0 };
    }

    /// How much gets through, from 0 to 1.
    pub fn clarity(&self) -> f32 {
        self.clarity
    }
}
