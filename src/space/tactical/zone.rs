//! Zones: the parts of a base that a Director keeps garrisoned.

use bevy::prelude::*;

use crate::settings::settings;
use crate::sim::StableId;
use crate::space::Tags;

settings! {
    /// A round part of a base, at this entity's transform. [`ZoneOf`] says whose it is.
    ///
    /// A base with none has one for each squad's turf.
    #[derive(Component)]
    #[reflect(Component)]
    #[type_path = "bevy_ai_director::space::zone"]
    #[require(StableId, Transform, Tags)]
    pub struct Zone {
        /// In metres.
        radius: f32 = 10.0, [1, 1000, "m"];
        /// How much it matters. Where units are short, the zones that are worth most get them.
        worth: f32 = 1.0, [0, 1e6];
        /// The fewest units that should be in it.
        garrison: u32 = 1, [0, 100_000];
        /// The most units that should be in it.
        capacity: u32 = 8, [1, 100_000];
    }
}

impl Zone {
    /// A zone with a radius in metres, a garrison and a capacity.
    pub fn new(radius: f32, garrison: u32, capacity: u32) -> Self {
        Self {
            radius,
            garrison,
            capacity,
            ..default()
        }
    }

    /// Sets the zone's worth.
    pub fn worth(self, worth: f32) -> Self {
        Self { worth, ..self }
    }
}

/// Puts a [`Zone`] in the base of a `Director`.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Zones)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::space::zone"]
pub struct ZoneOf(#[entities] pub Entity);

/// The zones that are [`ZoneOf`] this Director. The component is absent if there are none.
#[derive(Component, Reflect, Debug, Default, Deref)]
#[relationship_target(relationship = ZoneOf)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::space::zone"]
pub struct Zones(Vec<Entity>);
