//! Ways not to be taken for an enemy: a disguise, and a hiding place.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// What an actor passes for among its enemies. The game writes it, and may change or remove it on any tick.
///
/// Enemies leave the actor alone unless they see it commit a [`Crime`](crate::actor::Crime), find it where its role
/// [is not allowed](crate::space::AreaRule::allows), [see through](crate::perception::Senses::sees_through) the
/// disguise, or have been told of it. To be seen changing it is a crime. Give plain clothes a role too, such as `"visitor"`.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
#[reflect(Component)]
#[non_exhaustive]
pub struct Disguise {
    /// The game's name for it.
    pub role: String,
    /// Whether the actor is doing what gives it away, such as picking a lock or dragging a body. It is then noticed
    /// as an enemy would be.
    pub is_suspicious: bool,
}

impl Disguise {
    /// A disguise as this role.
    pub fn new(role: impl Into<String>) -> Self {
        Self {
            role: role.into(),
            is_suspicious: false,
        }
    }
}

/// Hides an actor in a [`SmartObject`](crate::brain::SmartObject), where it is not seen, heard moving or bumped into.
///
/// The game inserts it, keeps the actor at the object, and removes it when the actor gets out. The crate removes it
/// when a guard finds the actor there.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Hiders)]
#[reflect(Component)]
pub struct HidingIn(#[entities] pub Entity);

/// The actors that are [`HidingIn`] this object. It is absent with none.
#[derive(Component, Reflect, Debug, Default, Deref)]
#[relationship_target(relationship = HidingIn)]
#[reflect(Component)]
pub struct Hiders(Vec<Entity>);
