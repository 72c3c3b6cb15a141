//! Per-actor overrides: a save keeps only the settings that differ from the actor's NPC type.

use bevy::prelude::*;

use crate::behaviour::Behaviour;
use crate::brain::{Mover, Specialty};
use crate::config::npc_type::NpcType;
use crate::save::schema::Settings;
use crate::space::AreaCosts;

/// The component of an entity, unless it equals its type's.
fn overridden<C: Component + Clone + PartialEq>(entity: EntityRef, base: &C) -> Option<C> {
    entity.get().filter(|&own| own != base).cloned()
}

/// Sets an existing component to the override or else the base. Skips an equal value, to avoid change detection.
fn set<C>(entity: &mut EntityWorldMut, own: &Option<C>, base: &C)
where
    C: Component + Clone + PartialEq,
{
    let wanted = own.as_ref().unwrap_or(base);
    if entity.get::<C>().is_some_and(|now| now != wanted) {
        entity.insert(wanted.clone());
    }
}

impl Settings {
    /// The entity's overrides of `base`, or `None` if it has none.
    pub(crate) fn of(entity: EntityRef, base: &NpcType) -> Option<Box<Self>> {
        let specialty = overridden(entity, &base.specialty);
        let settings = Self {
            figure: overridden(entity, &base.figure),
            senses: overridden(entity, &base.senses),
            locomotion: overridden(entity, &base.locomotion),
            areas: overridden(entity, &base.areas),
            approach: overridden(entity, &base.approach),
            attacks: overridden(entity, &base.attacks),
            dodge: overridden(entity, &base.dodge),
            threat: overridden(entity, &base.threat),
            vulnerability: overridden(entity, &base.vulnerability),
            mover: overridden(entity, &Mover::default()),
            behaviour: overridden(entity, &base.behaviour).map(String::from),
            specialty: specialty.map(|own| own.0.as_deref().cloned().unwrap_or_default()),
        };
        (settings != Self::default()).then(|| Box::new(settings))
    }

    pub(crate) fn apply(&self, entity: &mut EntityWorldMut, base: &NpcType) {
        set(entity, &self.figure, &base.figure);
        set(entity, &self.senses, &base.senses);
        set(entity, &self.locomotion, &base.locomotion);
        set(entity, &self.approach, &base.approach);
        set(entity, &self.attacks, &base.attacks);
        set(entity, &self.dodge, &base.dodge);
        set(entity, &self.threat, &base.threat);
        set(entity, &self.vulnerability, &base.vulnerability);
        set(entity, &self.mover, &Mover::default());
        let areas = self.areas.as_ref().unwrap_or(&base.areas);
        if entity.get().unwrap_or(&AreaCosts::default()) != areas {
            entity.insert(areas.clone());
        }
        let behaviour = self
            .behaviour
            .clone()
            .map_or_else(|| base.behaviour.clone(), Behaviour::new);
        if *entity.get().unwrap_or(&Behaviour::default()) != behaviour {
            entity.insert(behaviour);
        }
        let specialty = match &self.specialty {
            Some((name, _)) if name.is_empty() => Specialty::default(),
            Some((name, settings)) => Specialty::new(name, settings),
            None => base.specialty.clone(),
        };
        // An NPC that was not made from a type may have no such component.
        if *entity.get().unwrap_or(&Specialty::default()) != specialty {
            entity.insert(specialty);
        }
    }
}
