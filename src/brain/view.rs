//! Gathering what a brain knows.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    Approach, Attacking, Attacks, BrainTuning, BrainView, Locomotion, Route, approach::Quirks,
    tokens::Turn,
};
use crate::actor::{Condition, Figure, Pose, Vitals};
use crate::knowledge::Contacts;
use crate::orders::Order;
use crate::pacing::{CounterTactics, EffectiveKnobs};
use crate::perception::{Awareness, Senses};
use crate::sim::{Clock, Live, StableId};
use crate::space::{AreaCosts, Layouts};

/// What every brain knows.
#[derive(SystemParam)]
pub(super) struct Shared<'w> {
    pub layouts: Layouts<'w>,
    pub clock: Res<'w, Clock>,
    pub tuning: Res<'w, Live<BrainTuning>>,
    knobs: Res<'w, EffectiveKnobs>,
    counter: Res<'w, CounterTactics>,
}

/// What one knows of itself.
#[derive(QueryData)]
pub(super) struct Own {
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
    quirks: &'static Quirks,
    attacks: &'static Attacks,
    attacking: &'static Attacking,
    turn: &'static Turn,
}

impl OwnItem<'_, '_> {
    /// Its view, with no landmark, if it is able to act.
    pub fn view<'a>(
        &'a self,
        order: &'a Order,
        contacts: &'a Contacts,
        route: &Route,
        shared: &'a Shared,
    ) -> Option<BrainView<'a>> {
        let axes = shared.layouts.usual.axes;
        Some(BrainView {
            id: *self.id,
            position: self
                .pose
                .position(&axes)
                .filter(|_| self.condition.can_act())?,
            facing: self.pose.facing(&axes),
            order,
            landmark: None,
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
            knobs: &shared.knobs,
            directive: shared.counter.directive(),
            tuning: &shared.tuning,
            layout: shared.layouts.of(self.costs),
            clock: &shared.clock,
            elapsed: shared.clock.dt(),
            sight_range: self.senses.sight_range,
            quirks: *self.quirks,
            turn: *self.turn,
        })
    }
}
