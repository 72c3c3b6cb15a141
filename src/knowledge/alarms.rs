//! Raising alert levels, and cooling them a step at a time.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{KnowledgeTuning, wariness::Wariness};
use crate::actor::{AlertLevel, Reason};
use crate::settings::Live;
use crate::sim::{Clock, Outbox, Shared, StableId, StableIds, Tick};

/// The [`AlertLevel`] of an NPC, a Commander or a Director changed.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct AlertChanged {
    /// Whose it is.
    pub who: Entity,
    /// What it was.
    pub from: AlertLevel,
    /// What it is now.
    pub level: AlertLevel,
    /// Why.
    pub reason: Reason,
}

#[derive(Component, Reflect, Default)]
#[reflect(Component)]
pub(crate) struct AlertDecay {
    pub cools: Tick,
    /// `None` until something has happened to it.
    pub wariness: Option<Shared<Wariness>>,
}

/// The only way that the crate changes an alert level.
#[derive(SystemParam)]
pub(crate) struct Alarms<'w, 's> {
    minds: Query<
        'w,
        's,
        (
            &'static StableId,
            &'static mut AlertLevel,
            &'static mut AlertDecay,
        ),
    >,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<KnowledgeTuning>>,
    changes: Outbox<'w, 's, AlertChanged>,
}

impl Alarms<'_, '_> {
    pub fn level(&self, who: Entity) -> AlertLevel {
        self.minds
            .get(who)
            .map_or(default(), |(_, level, _)| *level)
    }

    /// Raises a level that is lower, and keeps one that is equal from cooling.
    pub fn raise(&mut self, who: Entity, level: AlertLevel, reason: Reason) {
        if level >= self.level(who) {
            self.set(who, level, reason);
        }
    }

    pub fn set(&mut self, who: Entity, level: AlertLevel, reason: Reason) {
        let Ok((&id, mut current, mut nerves)) = self.minds.get_mut(who) else {
            return;
        };
        nerves.cools = self.clock.after(match level {
            AlertLevel::Calm => 0.0,
            AlertLevel::Suspicious => self.tuning.suspicion_lasts,
            AlertLevel::Alert => self.tuning.alert_lasts,
            AlertLevel::Combat => self.tuning.combat_lasts,
        });
        if let Some(from) = current.replace_if_neq(level) {
            let change = AlertChanged {
                who,
                from,
                level,
                reason,
            };
            self.changes.push(id, change);
        }
    }

    pub fn wariness(&self, who: Entity) -> Option<&Wariness> {
        self.minds.get(who).ok()?.2.wariness.as_deref()
    }

    pub fn edit_wariness<R>(
        &mut self,
        who: Entity,
        edit: impl FnOnce(&mut Wariness, &Clock, &KnowledgeTuning) -> R,
    ) -> Option<R> {
        let (.., mut nerves) = self.minds.get_mut(who).ok()?;
        Some(edit(
            nerves.wariness.get_or_insert_default(),
            &self.clock,
            &self.tuning,
        ))
    }

    /// Tells one of foul play at a position, which keeps it wary for a long time.
    pub fn shake(&mut self, who: Entity, scene: Vec3) {
        self.edit_wariness(who, |wariness, clock, tuning| {
            wariness.shake(scene, clock, tuning)
        });
    }

    /// Writes the messages for the changes so far.
    pub fn announce(&mut self) {
        self.changes.send();
    }
}

pub(crate) fn cool(mut alarms: Alarms, ids: Res<StableIds>) {
    let due = alarms.minds.iter().filter(|(_, level, nerves)| {
        let stays_wary = || {
            let wariness = nerves
                .wariness
                .as_ref()
                .filter(|_| **level == AlertLevel::Suspicious);
            wariness.is_some_and(|wariness| wariness.is_wary(&alarms.clock, &alarms.tuning))
        };
        **level != AlertLevel::Calm && alarms.clock.reached(nerves.cools) && !stays_wary()
    });
    let mut cooled = Vec::new();
    due.for_each(|(&id, level, _)| cooled.push((id, level.cooler())));
    for (id, level) in cooled {
        if let Some(who) = ids.entity(id) {
            alarms.set(who, level, Reason::CalmingDown);
        }
    }
    alarms.announce();
}
