//! Relationships: NPCs in a squad, squads in a base, and links between bases.

use bevy::prelude::*;

/// Puts an NPC in the squad of a `Commander`.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Members)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::membership"]
pub struct MemberOf(#[entities] pub Entity);

/// The NPCs that are [`MemberOf`] this Commander, fallen ones included. It is absent with none.
#[derive(Component, Reflect, Debug, Default, Deref)]
#[relationship_target(relationship = MemberOf)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::membership"]
pub struct Members(Vec<Entity>);

/// Puts a `Commander` and its squad in the base of a `Director`.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Squads)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::membership"]
pub struct SquadOf(#[entities] pub Entity);

/// The Commanders that are [`SquadOf`] this Director. It is absent with none.
#[derive(Component, Reflect, Debug, Default, Deref)]
#[relationship_target(relationship = SquadOf)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::membership"]
pub struct Squads(Vec<Entity>);

/// Links this `Director`'s base to another. Bases share nothing unless they are linked, directly or through
/// others. Linked bases all receive the reports of each other's squads.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Links)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::membership"]
pub struct LinkOf(#[entities] pub Entity);

/// The Directors that are a [`LinkOf`] this one. It is absent with none.
#[derive(Component, Reflect, Debug, Default, Deref)]
#[relationship_target(relationship = LinkOf)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::membership"]
pub struct Links(Vec<Entity>);
