//! A snapshot's list of entities, and respawning actors from it.

mod settings;

use std::collections::{BTreeMap, BTreeSet};

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{ActorRole, schema::file};
use crate::actor::{
    Actor, Condition, Disguise, Exposure, Faction, Modifiers, PlayerView, Protagonist, Scan,
    Station, Vitals,
};
use crate::brain::{Brain, Fallback, SmartObject};
use crate::commander::{Commander, Turf};
use crate::config::npc_type::{NpcType, NpcTypeName, NpcTypes};
use crate::director::Director;
use crate::editor::placed_parents;
use crate::perception::Noticeable;
use crate::sim::{StableId, StableIds};
use crate::space::{Door, DoorState, Lamp, NavLink, Tags};

/// An entity that a [`Snapshot`](crate::save::Snapshot) expects, with enough data for a simple game to respawn
/// it. Every field but the id and the role is game-owned state, which restoring a snapshot does not write.
///
/// A field is `None` if the entity had no such thing. From [`exposure`](Self::exposure) on, it is
/// also `None` in a version-1 save, which did not keep it.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SavedActor {
    /// The id to insert on the entity that replaces the saved one.
    pub id: StableId,
    /// What the entity is to the AI.
    pub role: ActorRole,
    /// The name of its NPC type, if it was made from one.
    pub kind: Option<String>,
    /// Its transform, which is relative to any parent.
    pub transform: Option<Transform>,
    /// Its health.
    pub vitals: Option<Vitals>,
    /// Whether it was on its feet.
    pub condition: Option<Condition>,
    /// Its faction.
    pub faction: Option<Faction>,
    /// A Commander's territory.
    pub turf: Option<Turf>,
    /// A door's state.
    pub door: Option<DoorState>,
    /// Whether a link was enabled.
    pub link_enabled: Option<bool>,
    /// How easy an actor was to notice.
    pub exposure: Option<Exposure>,
    /// The game's labels.
    pub tags: Option<Tags>,
    /// An NPC's slows and buffs.
    pub modifiers: Option<Modifiers>,
    /// What an NPC does when nobody commands it.
    pub fallback: Option<Fallback>,
    /// An NPC's own post or route.
    pub station: Option<Station>,
    /// How it swept its gaze.
    pub scan: Option<Scan>,
    /// What a protagonist's player could see.
    pub view: Option<PlayerView>,
    /// How alarming it was, if it was out of place.
    pub noticeable: Option<Noticeable>,
    /// What an actor passed for.
    #[serde(default)]
    pub disguise: Option<Disguise>,
    /// Its lamp.
    #[serde(default)]
    pub lamp: Option<Lamp>,
    /// Whether a smart object worked.
    #[serde(default)]
    pub is_working: Option<bool>,
    /// Whether it had Bevy's `Disabled`.
    pub disabled: Option<bool>,
    /// Its senses, attacks and other settings, where they differed from its NPC type's.
    settings: Option<Box<file::Settings>>,
    /// Whether the save kept the fields from `exposure` on.
    #[serde(default)]
    has_details: bool,
}

fn kind_of(entity: EntityRef<'_>) -> Option<&str> {
    let name = entity.get::<NpcTypeName>()?.name();
    (!name.is_empty()).then_some(name)
}

fn unless_default<T: Clone + Default + PartialEq>(value: Option<&T>) -> Option<T> {
    value.filter(|&value| *value != T::default()).cloned()
}

/// The record of every entity that has an id.
pub(crate) fn take(world: &World) -> Vec<file::Actor> {
    let (types, default_type) = (world.get_resource::<NpcTypes>(), NpcType::default());
    let record = |id, entity: EntityRef| {
        let kind = kind_of(entity);
        let npc_type = types.zip(kind).and_then(|(types, kind)| types.get(kind));
        file::Actor {
            id,
            role: ActorRole::of(entity),
            kind: kind.map(str::to_owned),
            transform: entity.get().copied(),
            vitals: entity.get().copied(),
            condition: entity.get().copied(),
            faction: entity.get().copied(),
            turf: entity.get().copied(),
            door: entity.get::<Door>().map(|door| door.state),
            link_enabled: entity.get::<NavLink>().map(|link| link.enabled),
            details: Some(file::ActorDetails {
                exposure: unless_default(entity.get()),
                tags: unless_default(entity.get()),
                modifiers: unless_default(entity.get()),
                fallback: unless_default(entity.get::<Brain>().map(|brain| &brain.fallback)),
                settings: file::Settings::of(entity, npc_type.unwrap_or(&default_type)),
                station: entity.get().cloned(),
                scan: entity.get().copied(),
                view: unless_default(entity.get()),
                noticeable: entity.get().copied(),
                disguise: entity.get().cloned(),
                lamp: entity.get().copied(),
                is_working: entity.get::<SmartObject>().map(|object| object.is_working),
                disabled: entity.contains::<Disabled>(),
            }),
        }
    };
    let ids = world.resource::<StableIds>().iter();
    ids.filter_map(|(id, entity)| Some(record(id, world.get_entity(entity).ok()?)))
        .collect()
}

/// The names of saved NPC types that a world does not have.
pub(crate) fn unknown_types(saved: &[SavedActor], world: &World) -> BTreeSet<String> {
    let types = world.get_resource::<NpcTypes>();
    let names = saved.iter().filter_map(|actor| actor.kind.as_ref());
    let unknown = names.filter(|name| types.and_then(|types| types.get(name)).is_none());
    unknown.cloned().collect()
}

/// Makes a world's actors, Commanders and Directors match a save, and returns the entities that it spawned.
pub(crate) fn rebuild(saved: &[SavedActor], world: &mut World) -> Vec<Entity> {
    world.flush();
    let by_id = BTreeMap::from_iter(saved.iter().map(|actor| (actor.id, actor)));
    for (id, entity) in Vec::from_iter(world.resource::<StableIds>().iter()) {
        let is_unsaved = |entity: EntityRef| {
            let (role, kind) = (ActorRole::of(entity), kind_of(entity));
            let is_same = |actor: &&SavedActor| actor.role == role && actor.kind.as_deref() == kind;
            role != ActorRole::Fixture && !by_id.get(&id).is_some_and(is_same)
        };
        if world.get_entity(entity).is_ok_and(is_unsaved) {
            world.despawn(entity);
        }
    }
    let (mut spawned, parents) = (Vec::new(), placed_parents(world));
    for actor in by_id.values() {
        let known = world.resource::<StableIds>().entity(actor.id);
        match known.and_then(|entity| world.get_entity_mut(entity).ok()) {
            Some(entity) if ActorRole::of(entity.as_readonly()) != actor.role => {}
            Some(mut entity) => actor.apply(&mut entity),
            None if actor.role == ActorRole::Fixture => {}
            None => {
                let mut entity = world.spawn(actor.id);
                if let Some(&parent) = parents.get(&actor.id) {
                    entity.insert(ChildOf(parent));
                }
                actor.apply(&mut entity);
                spawned.push(entity.id());
            }
        }
    }
    world.flush();
    spawned
}

impl SavedActor {
    pub(super) fn of(record: &file::Actor) -> Self {
        use ActorRole::{Bystander, Npc, Protagonist};
        let details = record.details.as_ref();
        let of = |roles: &[ActorRole]| details.filter(|_| roles.contains(&record.role));
        let (actor, npc) = (of(&[Protagonist, Npc, Bystander]), of(&[Npc]));
        Self {
            id: record.id,
            role: record.role,
            kind: record.kind.clone(),
            transform: record.transform,
            vitals: record.vitals,
            condition: record.condition,
            faction: record.faction,
            turf: record.turf,
            door: record.door,
            link_enabled: record.link_enabled,
            exposure: actor.map(|actor| actor.exposure.unwrap_or_default()),
            tags: details.map(|details| details.tags.clone().unwrap_or_default()),
            modifiers: npc.map(|npc| npc.modifiers.unwrap_or_default()),
            fallback: npc.map(|npc| npc.fallback.unwrap_or_default()),
            settings: actor.and_then(|actor| actor.settings.clone()),
            station: npc.and_then(|npc| npc.station.clone()),
            scan: npc.and_then(|npc| npc.scan),
            view: of(&[Protagonist]).map(|player| player.view.unwrap_or_default()),
            noticeable: details.and_then(|details| details.noticeable),
            disguise: actor.and_then(|actor| actor.disguise.clone()),
            lamp: details.and_then(|details| details.lamp),
            is_working: details.and_then(|details| details.is_working),
            disabled: details.map(|details| details.disabled),
            has_details: details.is_some(),
        }
    }

    /// Inserts the role's component if the entity lacks it, then applies every saved field except the
    /// id and a fixture's transform, which belongs to the level.
    ///
    /// An NPC gets its type's current settings, except for any that it had overridden
    /// when it was saved. A Commander or a Director keeps its policy.
    pub fn apply(&self, entity: &mut EntityWorldMut) {
        fn insert<C: Component>(entity: &mut EntityWorldMut, component: Option<C>) {
            if let Some(component) = component {
                entity.insert(component);
            }
        }
        let types = entity.world().get_resource::<NpcTypes>();
        let kind = types.zip(self.kind.as_ref());
        let kind = kind.and_then(|(types, name)| types.get(name)).cloned();
        let is_new = !entity.contains::<Brain>();
        let components = kind.as_ref().filter(|_| is_new).map(NpcType::components);
        match (self.role, components) {
            (ActorRole::Npc, Some(components)) => entity.insert(components),
            (ActorRole::Npc, None) => entity.insert_if_new(Brain::default()),
            (ActorRole::Protagonist, _) => entity.insert_if_new(Protagonist),
            (ActorRole::Bystander, _) => entity.insert_if_new(Actor),
            (ActorRole::Commander, _) => entity.insert_if_new(Commander::default()),
            (ActorRole::Director, _) => entity.insert_if_new(Director::default()),
            (ActorRole::Fixture, _) => entity,
        };
        let is_fixture = self.role == ActorRole::Fixture;
        insert(entity, self.transform.filter(|_| !is_fixture));
        insert(entity, self.vitals);
        insert(entity, self.condition);
        insert(entity, self.faction);
        insert(entity, self.turf);
        insert(entity, self.exposure);
        insert(entity, self.tags.clone());
        insert(entity, self.modifiers);
        insert(entity, self.fallback.map(Brain::new));
        insert(entity, self.station.clone());
        insert(entity, self.scan);
        insert(entity, self.view);
        insert(entity, self.noticeable);
        insert(entity, self.disguise.clone());
        insert(entity, self.lamp);
        if self.has_details {
            if self.disguise.is_none() {
                entity.remove::<Disguise>();
            }
            if self.lamp.is_none() && !is_fixture {
                entity.remove::<Lamp>();
            }
            if self.noticeable.is_none() {
                entity.remove::<Noticeable>();
            }
            if self.station.is_none() {
                entity.remove::<Station>();
            }
            if self.scan.is_none() {
                entity.remove::<Scan>();
            }
            let settings = self.settings.clone().unwrap_or_default();
            settings.apply(entity, &kind.unwrap_or_default());
        }
        match self.disabled {
            Some(true) => _ = entity.insert_if_new(Disabled),
            Some(false) => _ = entity.remove::<Disabled>(),
            None => {}
        }
        if let Some((mut door, state)) = entity.get_mut::<Door>().zip(self.door) {
            door.state = state;
        }
        if let Some((mut object, is_working)) = entity.get_mut::<SmartObject>().zip(self.is_working)
        {
            object.is_working = is_working;
        }
        if let Some((mut link, enabled)) = entity.get_mut::<NavLink>().zip(self.link_enabled) {
            link.enabled = enabled;
        }
    }
}

impl ActorRole {
    pub(crate) fn of(entity: EntityRef) -> Self {
        let roles = [
            (entity.contains::<Protagonist>(), Self::Protagonist),
            (entity.contains::<Brain>(), Self::Npc),
            (entity.contains::<Actor>(), Self::Bystander),
            (entity.contains::<Commander>(), Self::Commander),
            (entity.contains::<Director>(), Self::Director),
        ];
        let found = roles.into_iter().find(|&(has_role, _)| has_role);
        found.map_or(Self::Fixture, |(_, role)| role)
    }
}
