//! Alert levels: raises them at once, and decays them a step at a time.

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

#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component)]
pub(crate) struct AlertDecay {
    /// When the alert level next drops a step.
    pub cools: Tick,
    /// `None` until the NPC is first disturbed or attacked.
    pub wariness: Option<Shared<Wariness>>,
}

type AlertData<'a> = (&'a StableId, &'a mut AlertLevel, &'a mut AlertDecay);

/// The only way that the crate changes an alert level.
#[derive(SystemParam)]
pub(crate) struct Alarms<'w, 's> {
    alerts: Query<'w, 's, AlertData<'static>>,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<KnowledgeTuning>>,
    changes: Outbox<'w, 's, AlertChanged>,
}

impl Alarms<'_, '_> {
    pub fn level(&self, who: Entity) -> AlertLevel {
        let alert = self.alerts.get(who);
        alert.map_or(default(), |(_, level, _)| *level)
    }

    /// Raises the alert level to `level` if it is lower. If it is equal, restarts its decay timer.
    pub fn raise(&mut self, who: Entity, level: AlertLevel, reason: Reason) {
        if level >= self.level(who) {
            self.set(who, level, reason);
        }
    }

    pub fn set(&mut self, who: Entity, level: AlertLevel, reason: Reason) {
        let Ok((&id, mut current, mut decay)) = self.alerts.get_mut(who) else {
            return;
        };
        decay.cools = self.clock.after(match level {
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
        let (.., decay) = self.alerts.get(who).ok()?;
        decay.wariness.as_deref()
    }

    pub fn edit_wariness<R>(
        &mut self,
        who: Entity,
        edit: impl FnOnce(&mut Wariness, &Clock, &KnowledgeTuning) -> R,
    ) -> Option<R> {
        let (.., mut decay) = self.alerts.get_mut(who).ok()?;
        let wariness = decay.wariness.get_or_insert_default();
        Some(edit(wariness, &self.clock, &self.tuning))
    }

    /// Records a body or a knock-out at a position, which keeps an NPC wary for a long time.
    pub fn make_wary(&mut self, who: Entity, scene: Vec3) {
        self.edit_wariness(who, |wariness, clock, tuning| {
            wariness.make_wary(scene, clock, tuning)
        });
    }

    /// Writes the messages for the changes so far.
    pub fn announce(&mut self) {
        self.changes.send();
    }
}

pub(crate) fn decay_alerts(mut alarms: Alarms, ids: Res<StableIds>) {
    let (clock, tuning) = (&alarms.clock, &alarms.tuning);
    let due = alarms.alerts.iter().filter(|&(_, &level, decay)| {
        let is_wary = |wariness: &Wariness| wariness.is_wary(clock, tuning);
        level != AlertLevel::Calm
            && clock.reached(decay.cools)
            && !(level == AlertLevel::Suspicious && decay.wariness.as_deref().is_some_and(is_wary))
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
