//! Stimuli that the game reports: noises, damage and shots in flight.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Faction;
use crate::space::Tags;

/// A sound that NPCs may hear. Footsteps need none: they are heard from an actor's speed.
#[derive(Message, MapEntities, Clone, Debug)]
#[non_exhaustive]
pub struct Noise {
    /// Where it is.
    pub position: Vec3,
    /// How far it carries, in metres.
    pub range: f32,
    /// How alarming it is.
    pub kind: NoiseKind,
    /// The actor making the noise at that position. Its friends ignore the noise, and its enemies hunt the maker.
    #[entities]
    pub maker: Option<Entity>,
    /// Game tags, copied to the listener's contact.
    pub tags: Tags,
    /// Where the noisy object was thrown from. An NPC that has been fooled before looks that way instead.
    pub thrown_from: Option<Vec3>,
}

/// How alarming a [`Noise`] is.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoiseKind {
    /// Worth a look, such as a thrown bottle. It makes a listener suspicious.
    Disturbance,
    /// Plainly an attack. It alerts a listener.
    Gunfire,
}

impl Noise {
    /// A noise that is worth a look, heard up to so many metres away.
    pub fn disturbance(position: Vec3, metres: f32) -> Self {
        Self {
            position,
            range: metres,
            kind: NoiseKind::Disturbance,
            maker: None,
            tags: Tags::default(),
            thrown_from: None,
        }
    }

    /// A shot or an explosion, heard up to so many metres away.
    pub fn gunfire(position: Vec3, metres: f32) -> Self {
        Self {
            kind: NoiseKind::Gunfire,
            ..Self::disturbance(position, metres)
        }
    }

    /// Names the actor that is making it.
    pub fn by(mut self, maker: Entity) -> Self {
        self.maker = Some(maker);
        self
    }

    /// Sets where the noisy object was thrown from. That gives away only a bearing, and only to an NPC that has
    /// heard several such noises.
    pub fn thrown_from(mut self, position: Vec3) -> Self {
        self.thrown_from = Some(position);
        self
    }

    /// Adds the game's tags.
    pub fn tagged(mut self, tags: Tags) -> Self {
        self.tags = tags;
        self
    }
}

/// An actor took damage. If it is still active, it learns the direction of the attack and nothing more.
#[derive(Message, MapEntities, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Hurt {
    /// Who was hurt.
    #[entities]
    pub target: Entity,
    /// How much health it lost.
    pub amount: f32,
    /// Who did it.
    #[entities]
    pub attacker: Option<Entity>,
    /// The way the blow or shot was travelling. With `None`, it is from the attacker to the target.
    pub direction: Option<Vec3>,
}

impl Hurt {
    /// Damage from nobody in particular.
    pub fn new(target: Entity, amount: f32) -> Self {
        Self {
            target,
            amount,
            attacker: None,
            direction: None,
        }
    }

    /// Names the attacker.
    pub fn by(mut self, attacker: Entity) -> Self {
        self.attacker = Some(attacker);
        self
    }

    /// Says which way the blow or shot was travelling.
    pub fn travelling(mut self, direction: Vec3) -> Self {
        self.direction = Some(direction);
        self
    }
}

/// A protagonist made an attack that may miss. With [`Hurt`], it tells adaptive difficulty how well
/// the player shoots.
#[derive(Message, MapEntities, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fired {
    /// The protagonist that attacked.
    #[entities]
    pub shooter: Entity,
}

impl Fired {
    /// One attack by this protagonist.
    pub fn by(shooter: Entity) -> Self {
        Self { shooter }
    }
}

/// An actor did something that blows its [`Disguise`](crate::actor::Disguise) for whoever sees it, such as a theft or
/// a knock-out. A [`Hurt`], a [`Fired`] or gunfire that names the actor needs none.
#[derive(Message, MapEntities, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Crime {
    /// Who did it.
    #[entities]
    pub culprit: Entity,
}

impl Crime {
    /// A crime by this actor.
    pub fn by(culprit: Entity) -> Self {
        Self { culprit }
    }
}

/// Marks a shot in flight, which the game moves and despawns. Pacing counts the hostile ones.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[require(Transform)]
#[non_exhaustive]
pub struct Projectile {
    /// The side that fired it.
    pub faction: Faction,
    /// In the game's units per second.
    pub velocity: Vec3,
}

impl Projectile {
    /// A shot fired by this side.
    pub fn new(faction: Faction, velocity: Vec3) -> Self {
        Self { faction, velocity }
    }
}
