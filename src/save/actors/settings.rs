//! An actor's settings, of which a save keeps only those that are not its type's.

use bevy::prelude::*;

use crate::brain::{Mover, Specialty};
use crate::config::npc_type::NpcType;
use crate::save::schema::Settings;
use crate::space::AreaCosts;

/// The component of an entity, unless it is the usual one.
fn unusual<C: Component + Clone + PartialEq>(entity: EntityRef, usual: &C) -> Option<C> {
    entity.get().filter(|&own| own != usual).cloned()
}

/// Sets a component that an entity has, and does not mark one as changed that is right already.
fn set<C>(entity: &mut EntityWorldMut, own: &Option<C>, usual: &C)
where
    C: Component + Clone + PartialEq,
{
    let wanted = own.as_ref().unwrap_or(usual);
    if entity.get::<C>().is_some_and(|now| now != wanted) {
        entity.insert(wanted.clone());
    }
}

impl Settings {
    /// It is `None` if all are as usual.
    pub(crate) fn of(entity: EntityRef, usual: &NpcType) -> Option<Box<Self>> {
        let specialty = unusual(entity, &usual.specialty);
        let settings = Self {
            figure: unusual(entity, &usual.figure),
            senses: unusual(entity, &usual.senses),
            locomotion: unusual(entity, &usual.locomotion),
            areas: unusual(entity, &usual.areas),
            approach: unusual(entity, &usual.approach),
            attacks: unusual(entity, &usual.attacks),
            dodge: unusual(entity, &usual.dodge),
            threat: unusual(entity, &usual.threat),
            vulnerability: unusual(entity, &usual.vulnerability),
            mover: unusual(entity, &Mover::default()),
            specialty: specialty.map(|own| own.0.as_deref().cloned().unwrap_or_default()),
        };
        (settings != Self::default()).then(|| Box::new(settings))
    }

    pub(crate) fn apply(&self, entity: &mut EntityWorldMut, usual: &NpcType) {
        set(entity, &self.figure, &usual.figure);
        set(entity, &self.senses, &usual.senses);
        set(entity, &self.locomotion, &usual.locomotion);
        set(entity, &self.approach, &usual.approach);
        set(entity, &self.attacks, &usual.attacks);
        set(entity, &self.dodge, &usual.dodge);
        set(entity, &self.threat, &usual.threat);
        set(entity, &self.vulnerability, &usual.vulnerability);
        set(entity, &self.mover, &Mover::default());
        let areas = self.areas.as_ref().unwrap_or(&usual.areas);
        if entity.get().unwrap_or(&AreaCosts::default()) != areas {
            entity.insert(areas.clone());
        }
        let specialty = match &self.specialty {
            Some((name, _)) if name.is_empty() => Specialty::default(),
            Some((name, settings)) => Specialty::new(name, settings),
            None => usual.specialty.clone(),
        };
        // An NPC that was not made from a type may have no such component.
        if *entity.get().unwrap_or(&Specialty::default()) != specialty {
            entity.insert(specialty);
        }
    }
}
