//! Order progress: an NPC's current intent, its notes, and any specialist's override.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{chase::WATCHING, cover::Cover};
use crate::brain::{Intent, Notes, Route, Travel};
use crate::orders::OrderId;
use crate::sim::{Clock, Shared};

/// The state of an NPC's current order.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Default)]
#[reflect(Component)]
#[require(Route)]
pub(crate) struct OrderProgress {
    pub intent: Intent,
    pub overruled: Option<Shared<SpecialistOverride>>,
    /// The position that the NPC has stopped to stare at. It resumes the same intent afterwards.
    pub staring: Option<Vec3>,
    pub order: Option<OrderId>,
    /// `None` stands for blank notes.
    pub notes: Option<Shared<Notes>>,
    /// How many of the order's `via` positions are behind it.
    pub passed: u32,
    pub interacted: bool,
    /// Whether the order has produced an intent yet. Until it has, the NPC thinks regardless of its detail cadence.
    pub has_intent: bool,
    /// The cover that it is in, or was last in. It outlasts an order.
    pub cover: Option<Shared<Cover>>,
}

/// What is kept while a specialist overrides the intent.
#[derive(Reflect, Serialize, Deserialize, Clone)]
pub(crate) struct SpecialistOverride {
    /// The order's intent, before the specialist's override.
    pub ordered: Intent,
    pub turning: Option<f32>,
}

impl OrderProgress {
    /// The order's intent, before any specialist's override.
    pub fn ordered(&self) -> &Intent {
        (self.overruled.as_ref()).map_or(&self.intent, |specialist| &specialist.ordered)
    }

    /// The cover that it is in or on its way to.
    pub fn cover(&self, clock: &Clock) -> Option<&Cover> {
        self.cover
            .as_deref()
            .filter(|cover| !clock.reached(cover.until))
    }

    /// Whether it has stepped back from an enemy that it cannot get at, to keep it in view.
    pub(crate) fn is_watching(&self) -> bool {
        let notes = self.notes.as_ref();
        self.ordered().attack.is_some() && notes.is_some_and(|notes| notes.count == WATCHING)
    }

    /// Whether there is no path to the order's goal or, while in cover, to the attacker.
    pub fn is_goal_unreachable(&self, route: &Route, clock: &Clock) -> bool {
        self.cover(clock)
            .map_or(route.falls_short() || self.is_watching(), |cover| {
                cover.is_cut_off
            })
    }

    /// Resets progress for a new order. Only the cover carries over.
    pub(crate) fn begin(&mut self, order: Option<OrderId>, travel: Travel, clock: &Clock) {
        let cover = self.cover(clock);
        *self = Self {
            intent: cover.map_or(default(), |cover| cover.intent(travel)),
            cover: self.cover.take(),
            order,
            ..default()
        };
    }

    pub(crate) fn intend(&mut self, intent: Intent) {
        (self.intent, self.has_intent) = (intent, true);
        if let Some(overruled) = &mut self.overruled {
            overruled.ordered = intent;
        }
    }

    /// What a specialist multiplies its turn rate by.
    pub fn turning(&self) -> f32 {
        let specialist = self.overruled.as_ref();
        specialist.and_then(|own| own.turning).unwrap_or(1.0)
    }

    pub fn stop_overruling(&mut self) {
        if let Some(overruled) = self.overruled.take() {
            self.intent = overruled.ordered;
        }
    }

    /// Applies a specialist's intent and turn rate, and saves the order's intent.
    pub fn overrule(&mut self, intent: Intent, turning: Option<f32>) {
        let ordered = std::mem::replace(&mut self.intent, intent);
        let first = || SpecialistOverride { ordered, turning }.into();
        self.overruled.get_or_insert_with(first).turning = turning;
    }
}
