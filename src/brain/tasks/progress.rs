//! Order progress: an NPC's current intent, its notes, and any specialist's override.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{chase::WATCHING, cover::Cover};
use crate::brain::{Intent, Notes, Route, Travel};
use crate::orders::OrderId;
use crate::sim::{Clock, Shared};

/// The state of an NPC's current order.
#[derive(Component, Reflect, Serialize, Deserialize, Default)]
#[reflect(Component)]
#[require(Route)]
pub(crate) struct OrderProgress {
    pub intent: Intent,
    pub overruled: Option<Shared<SpecialistOverride>>,
    /// It has stopped to look, and will go on with the same intent.
    pub staring: Option<Vec3>,
    pub order: Option<OrderId>,
    /// With `None` they are blank.
    pub notes: Option<Shared<Notes>>,
    /// How many of the order's `via` positions are behind it.
    pub passed: u32,
    pub interacted: bool,
    /// Its order has given it an intent. Until then it does not wait for its turn to think.
    pub has_intent: bool,
    /// The cover that it is in, or was last in. It outlasts an order.
    pub cover: Option<Shared<Cover>>,
}

/// What is kept while a specialist overrides the intent.
#[derive(Reflect, Serialize, Deserialize, Clone)]
pub(crate) struct SpecialistOverride {
    /// The intent as its order left it.
    pub ordered: Intent,
    pub turning: Option<f32>,
}

impl OrderProgress {
    /// The intent as its order left it.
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

    /// Whether no way leads to where its order sends it, or to the attacker that it is hiding from.
    pub fn is_goal_unreachable(&self, route: &Route, clock: &Clock) -> bool {
        self.cover(clock)
            .map_or(route.falls_short() || self.is_watching(), |cover| {
                cover.is_cut_off
            })
    }

    /// Forgets how far it got with its last order.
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

    /// Goes by a specialist's intent and turn rate, and remembers the order's intent.
    pub fn overrule(&mut self, intent: Intent, turning: Option<f32>) {
        let ordered = std::mem::replace(&mut self.intent, intent);
        let first = || SpecialistOverride { ordered, turning }.into();
        self.overruled.get_or_insert_with(first).turning = turning;
    }
}
