//! How far an NPC has got with its order.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{chase::WATCHING, cover::Cover};
use crate::brain::{Intent, Notes, Route, Travel};
use crate::orders::OrderId;
use crate::sim::{clock, shared};

/// How an NPC is getting on with its order.
#[derive(Component, Reflect, Serialize, Deserialize, Default)]
#[reflect(Component)]
#[require(Route)]
pub(crate) struct OrderProgress {
    pub intent: Intent,
    pub overruled: Option<shared::Shared<SpecialistOverride>>,
    /// It has stopped to look, and will go on with the same intent.
    pub staring: Option<Vec3>,
    pub order: Option<OrderId>,
    /// With `None` they are blank.
    pub notes: Option<shared::Shared<Notes>>,
    /// How many of the order's `via` positions are behind it.
    pub passed: u32,
    pub interacted: bool,
    /// Its order has given it an intent. Until then it does not wait for its turn to think.
    pub has_intent: bool,
    /// The cover that it is in, or was last in. It outlasts an order.
    pub cover: Option<shared::Shared<Cover>>,
}

/// What is kept once a specialist has had its say.
#[derive(Reflect, Serialize, Deserialize, Clone)]
pub(crate) struct SpecialistOverride {
    /// The intent as its order left it.
    pub ordered: Intent,
    pub turning: Option<f32>,
}

impl OrderProgress {
    /// The intent as its order left it.
    pub fn ordered(&self) -> &Intent {
        (self.overruled.as_ref()).map_or(&self.intent, |it| &it.ordered)
    }

    /// The cover that it is in or on its way to.
    pub fn cover(&self, clock: &clock::Clock) -> Option<&Cover> {
        self.cover
            .as_deref()
            .filter(|cover| !clock.reached(cover.until))
    }

    /// Whether it has stepped back from an enemy that it cannot get at, to keep it in view.
    pub(crate) fn is_watching(&self) -> bool {
        self.ordered().attack.is_some()
            && self
                .notes
                .as_ref()
                .is_some_and(|notes| notes.count == WATCHING)
    }

    /// Whether no way leads to where its order sends it, or to the attacker that it is hiding from.
    pub fn is_thwarted(&self, route: &Route, clock: &clock::Clock) -> bool {
        self.cover(clock)
            .map_or(route.falls_short() || self.is_watching(), |cover| {
                cover.is_cut_off
            })
    }

    /// Forgets how far it got with its last order.
    pub(crate) fn begin(&mut self, order: Option<OrderId>, travel: Travel, clock: &clock::Clock) {
        *self = Self {
            intent: self
                .cover(clock)
                .map(|cover| cover.intent(travel))
                .unwrap_or_default(),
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
        (self.overruled.as_ref().and_then(|it| it.turning)).unwrap_or(1.0)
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
