//! `BrainView`: the read-only facts that an order or a specialist decides from.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::approach::{Approach, ApproachVariation};
use crate::actor::{Condition, Figure, Pose, Vitals, status::awareness::Awareness};
use crate::brain::{
    Attacking, Attacks, BrainTuning, Intent, Locomotion, Route, Swing, Travel,
    attack::{cooldowns::AttackCooldowns, reach::AttackReach, token::AttackToken},
    intent::expected_position,
};
use crate::knowledge::Contacts;
use crate::orders::Order;
use crate::pacing::{CounterTactics, Directive, EffectiveKnobs, Knobs};
use crate::perception::{Senses, Subject};
use crate::settings::Live;
use crate::sim::{Clock, StableId};
use crate::space::{AreaCosts, Layout, Layouts};

/// The resources that go into every view.
#[derive(SystemParam)]
pub(crate) struct BrainContext<'w> {
    pub layouts: Layouts<'w>,
    pub clock: Res<'w, Clock>,
    pub tuning: Res<'w, Live<BrainTuning>>,
    knobs: Res<'w, EffectiveKnobs>,
    counter: Res<'w, CounterTactics>,
}

/// The NPC's own components that go into its view.
#[derive(QueryData)]
pub(crate) struct ViewData {
    pub entity: Entity,
    pub id: &'static StableId,
    pub pose: &'static Pose,
    pub condition: &'static Condition,
    figure: &'static Figure,
    pub vitals: &'static Vitals,
    awareness: &'static Awareness,
    senses: &'static Senses,
    locomotion: &'static Locomotion,
    costs: Option<&'static AreaCosts>,
    approach: &'static Approach,
    variation: &'static ApproachVariation,
    attacks: &'static Attacks,
    attacking: &'static Attacking,
    token: &'static AttackToken,
    cooldowns: &'static AttackCooldowns,
}

impl ViewDataItem<'_, '_> {
    /// Builds the NPC's view with `landmark` unset, or gives `None` if the NPC cannot act.
    pub fn view<'a>(
        &'a self,
        order: &'a Order,
        contacts: &'a Contacts,
        route: &Route,
        context: &'a BrainContext,
    ) -> Option<BrainView<'a>> {
        let axes = context.layouts.usual.axes;
        let position = self.pose.position(&axes);
        Some(BrainView {
            id: *self.id,
            position: position.filter(|_| self.condition.can_act())?,
            facing: self.pose.facing(&axes),
            order,
            landmark: None,
            has_slot: false,
            travel: route.travel(),
            falls_short: route.falls_short(),
            contacts,
            awareness: self.awareness,
            vitals: self.vitals,
            figure: self.figure,
            locomotion: self.locomotion,
            approach: self.approach,
            attacks: self.attacks,
            swing: self.attacking.swing(),
            knobs: &context.knobs,
            directive: context.counter.directive(),
            tuning: &context.tuning,
            layout: context.layouts.of(self.costs),
            clock: &context.clock,
            elapsed: context.clock.dt(),
            sight_range: self.senses.sight_range,
            variation: *self.variation,
            token: *self.token,
            cooldowns: self.cooldowns,
        })
    }
}

/// Everything that a brain knows. No enemy's true position is in it.
#[non_exhaustive]
pub struct BrainView<'a> {
    /// The NPC.
    pub id: StableId,
    /// Where its feet are.
    pub position: Vec3,
    /// The way it faces, as a unit vector.
    pub facing: Vec3,
    /// Its order. It has already passed the order's `via` positions.
    pub order: &'a Order,
    /// The target of an Interact order or the leader of a Follow order, if that is there: its
    /// position, and the way it faces.
    pub landmark: Option<(Vec3, Vec3)>,
    /// The state of path following to the last intent's destination.
    pub travel: Travel,
    /// Whether its path ends short of that destination, as no way leads there.
    pub falls_short: bool,
    /// What it believes.
    pub contacts: &'a Contacts,
    /// Who it has in sight.
    pub awareness: &'a Awareness,
    /// Its health.
    pub vitals: &'a Vitals,
    /// Its size.
    pub figure: &'a Figure,
    /// Its speeds.
    pub locomotion: &'a Locomotion,
    /// How it closes with an enemy.
    pub approach: &'a Approach,
    /// Its attacks.
    pub attacks: &'a Attacks,
    /// The attack that it is in the middle of.
    pub swing: Option<Swing>,
    /// The knobs in force.
    pub knobs: &'a Knobs,
    /// The counter-tactics chosen against the player's strategy.
    pub directive: Directive,
    /// The tuning in force.
    pub tuning: &'a BrainTuning,
    /// The level.
    pub layout: &'a Layout,
    /// The time.
    pub clock: &'a Clock,
    /// Whether `landmark` is a slot of a smart object that it has claimed.
    pub(crate) has_slot: bool,
    /// Seconds between steps of the order, unless something wakes the NPC early.
    pub(crate) elapsed: f32,
    /// From its `Senses`, in metres.
    pub(crate) sight_range: f32,
    pub(crate) variation: ApproachVariation,
    pub(crate) token: AttackToken,
    pub(crate) cooldowns: &'a AttackCooldowns,
}

impl BrainView<'_> {
    /// Where it believes an enemy to be, if it has a contact for it.
    pub fn whereabouts(&self, enemy: StableId) -> Option<Vec3> {
        let contact = self.contacts.about(Subject::Actor(enemy))?;
        Some(expected_position(contact, self.clock))
    }

    /// Metres from the NPC to a position.
    pub fn distance_to(&self, position: Vec3) -> f32 {
        self.layout.axes.distance(self.position, position)
    }

    /// The intent to go to a position in the way that its order says.
    pub(crate) fn going_to(&self, to: Vec3, within: f32) -> Intent {
        let intent = Intent::go(to, within, self.order.gait);
        if self.order.or_closest {
            intent.or_closest()
        } else {
            intent
        }
    }

    pub(crate) fn reach(&self) -> AttackReach<'_> {
        AttackReach {
            position: self.position,
            figure: self.figure,
            locomotion: self.locomotion,
            attacks: self.attacks,
            layout: self.layout,
        }
    }
}
