//! Relationships: NPCs in a squad, squads in a base, links between bases, and a player's companions.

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

/// Makes an NPC the companion of an actor, whose faction it joins.
///
/// It keeps near, stays out of the way, hides while its leader sneaks, fights when its leader does, and comes to
/// revive it. An order of the game's outranks all that.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Companions)]
#[reflect(Component)]
pub struct CompanionOf(#[entities] pub Entity);

/// The NPCs that are a [`CompanionOf`] this actor. It is absent with none.
#[derive(Component, Reflect, Debug, Default, Deref)]
#[relationship_target(relationship = CompanionOf)]
#[reflect(Component)]
pub struct Companions(Vec<Entity>);
