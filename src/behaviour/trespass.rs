//! Trespass: the guard who finds a trespasser warns it, then escorts it out, and then attacks.

use std::collections::BTreeMap;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::BehaviourTuning;
use crate::actor::{AlertLevel, Condition, Figure, Pose, Reason, Threat};
use crate::brain::{Attacks, Locomotion};
use crate::knowledge::{Contact, Contacts, Radio};
use crate::orders::{Duty, Gait, Issuer, Order, OrderLog, Outcome, Task};
use crate::perception::{KnownDisguises, Subject, recognition::Sightings};
use crate::settings::{Live, settings};
use crate::sim::{Clock, StableId, StableIds, Tick};
use crate::space::{AreaRules, Layout, PositionQuery, Reservations};

/// How near a guard keeps to a trespasser, in metres.
const CLOSE: f32 = 2.5;

/// How far off a way out is looked for, in metres.
const FURTHEST_EXIT: f32 = 30.0;

settings! {
    /// How a guard deals with a trespasser. Times are in seconds.
    pub struct TrespassTuning {
        /// How long the warning lasts before the escort begins.
        warning: f32 = 3.0, [0, 600, "s"];
        /// How long the trespasser then has, on top of the walk out.
        patience: f32 = 6.0, [0, 600, "s"];
        /// The speed at which it is expected to walk out, in metres per second.
        least_speed: f32 = 1.2, [0.1, 100, "m/s"];
        /// How many metres further from the way out it may go before the guard attacks.
        slack: f32 = 8.0, [0, 1000, "m"];
        /// How many times one guard challenges one actor in one role. The next time it attacks.
        warnings: u32 = 2, [0, 1000];
        /// How long the guard goes on with no sight of the trespasser.
        lost_after: f32 = 5.0, [0.5, 600, "s"];
    }
}

/// How far a challenge has got.
#[derive(Reflect, serde::Serialize, serde::Deserialize, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ChallengeStage {
    /// The guard comes up and says so.
    Warned,
    /// The guard sees it out. The position is the nearest where it may be, if one was found.
    Escorted(Option<Vec3>),
    /// The guard has had enough, and the disguise is blown.
    Attacked,
    /// The guard saw it leave, lost it, or was stopped.
    Over,
}

/// A guard's challenge of a trespasser has reached a stage.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Challenged {
    /// The guard, or `Entity::PLACEHOLDER` if it has been despawned.
    pub guard: Entity,
    /// The trespasser.
    pub trespasser: Entity,
    /// The stage.
    pub stage: ChallengeStage,
}

#[derive(Reflect, Clone, Copy, Debug)]
pub(crate) struct Challenge {
    pub guard: StableId,
    pub stage: ChallengeStage,
    /// When the stage runs out.
    pub ends: Tick,
    /// How far from the way out the trespasser may go, in metres.
    pub furthest: f32,
}

/// The challenges that are under way, by trespasser. Each has one guard at a time.
#[derive(Resource, Reflect, Clone, Default)]
#[reflect(Resource)]
pub(crate) struct Challenges(pub BTreeMap<StableId, Challenge>);

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Guard {
    entity: Entity,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    condition: &'static Condition,
    alert: &'static AlertLevel,
    threat: &'static Threat,
    attacks: &'static Attacks,
    locomotion: &'static Locomotion,
    contacts: &'static mut Contacts,
    radio: &'static mut Radio,
    known: &'static mut KnownDisguises,
    duty: &'static mut Duty,
}

struct Context<'a> {
    layout: &'a Layout,
    rules: &'a AreaRules,
    clock: &'a Clock,
    tuning: &'a TrespassTuning,
}

pub(super) fn has_suspects(challenges: Res<Challenges>, sightings: Res<Sightings>) -> bool {
    !(challenges.0.is_empty() && sightings.trespassers.is_empty())
}

pub(super) fn challenge(
    mut guards: Query<Guard>,
    (mut challenges, mut sightings): (ResMut<Challenges>, ResMut<Sightings>),
    (layout, rules, ids): (Res<Layout>, Res<AreaRules>, Res<StableIds>),
    (clock, tuning): (Res<Clock>, Res<Live<BehaviourTuning>>),
    (mut log, mut messages): (ResMut<OrderLog<Order>>, MessageWriter<Challenged>),
) {
    let context = Context {
        layout: &layout,
        rules: &rules,
        clock: &clock,
        tuning: &tuning.trespass,
    };
    let mut announce = |guard: StableId, trespasser: StableId, stage| {
        let [guard, trespasser] =
            [guard, trespasser].map(|id| ids.entity(id).unwrap_or(Entity::PLACEHOLDER));
        messages.write(Challenged {
            guard,
            trespasser,
            stage,
        });
    };
    sightings.trespassers.sort_unstable();
    for (id, suspect) in sightings.trespassers.drain(..) {
        let is_busy =
            challenges.0.contains_key(&suspect) || challenges.0.values().any(|it| it.guard == id);
        let guard = ids.entity(id).and_then(|guard| guards.get_mut(guard).ok());
        if let Some(challenge) = guard
            .filter(|_| !is_busy)
            .and_then(|mut it| it.begin(suspect, &context))
        {
            announce(id, suspect, challenge.stage);
            if challenge.stage == ChallengeStage::Warned {
                challenges.0.insert(suspect, challenge);
            }
        }
    }
    challenges.0.retain(|&suspect, challenge| {
        let (before, guard) = (challenge.stage, ids.entity(challenge.guard));
        match guard.and_then(|guard| guards.get_mut(guard).ok()) {
            Some(mut guard) => guard.go_on(suspect, challenge, &context, &mut log),
            None => challenge.stage = ChallengeStage::Over,
        }
        if challenge.stage != before {
            announce(challenge.guard, suspect, challenge.stage);
        }
        matches!(
            challenge.stage,
            ChallengeStage::Warned | ChallengeStage::Escorted(_)
        )
    });
}

impl GuardItem<'_, '_> {
    fn begin(&mut self, suspect: StableId, context: &Context) -> Option<Challenge> {
        let is_fit = !self.threat.is_civilian
            && self.attacks.reach() > 0.0
            && self.locomotion.can_move()
            && !self.duty.issuer().is_some_and(Issuer::outranks_policies);
        let contact = self
            .contacts
            .about(Subject::Actor(suspect))
            .filter(|_| is_fit)?;
        let known = self.known.entry(suspect, contact.disguise()?);
        known.warnings = known.warnings.saturating_add(1);
        known.is_blown |= known.warnings > context.tuning.warnings;
        Some(Challenge {
            guard: *self.id,
            stage: if known.is_blown {
                ChallengeStage::Attacked
            } else {
                ChallengeStage::Warned
            },
            ends: context.clock.after(context.tuning.warning),
            furthest: 0.0,
        })
    }

    fn go_on(
        &mut self,
        suspect: StableId,
        challenge: &mut Challenge,
        context: &Context,
        log: &mut OrderLog<Order>,
    ) {
        let (who, clock, axes) = ((*self.id, self.entity), context.clock, context.layout.axes);
        if (self.duty.order()).is_some_and(|order| order.reason == Reason::SawHiding) {
            challenge.stage = ChallengeStage::Over;
            return;
        }
        let contact = self.contacts.about(Subject::Actor(suspect)).cloned();
        let is_able = self.condition.can_act() && self.duty.issuer() != Some(Issuer::Game);
        challenge.stage = match &contact {
            Some(contact) if contact.alarm == AlertLevel::Combat => ChallengeStage::Attacked,
            Some(contact)
                if is_able
                    && *self.alert < AlertLevel::Alert
                    && clock.since(contact.tick) < context.tuning.lost_after =>
            {
                self.next_stage(contact, challenge, context)
            }
            // A warning runs its time, so that steps to and fro over a boundary count as one trespass.
            None if is_able
                && challenge.stage == ChallengeStage::Warned
                && !clock.reached(challenge.ends) =>
            {
                return;
            }
            _ => ChallengeStage::Over,
        };
        let reason = match challenge.stage {
            ChallengeStage::Warned => Some(Reason::Challenging),
            ChallengeStage::Escorted(_) => Some(Reason::Escorting),
            _ => None,
        };
        let position = self.pose.position(&axes).unwrap_or_default();
        if let Some((reason, contact)) = reason.zip(contact.as_ref()) {
            if let Some(order) = self.keep_close(position, contact.position, &reason, context) {
                self.duty
                    .offer(who, order.because(reason), Issuer::Reaction, clock, log);
            }
            return;
        }
        if contact.is_none() {
            // It saw the trespasser leave, so the squad need not come and look.
            let around = (position, context.tuning.slack);
            self.radio
                .found_nobody(&mut self.contacts, around, clock.tick(), &axes);
        }
        if self.duty.issuer() == Some(Issuer::Reaction) {
            self.duty.slot.end(who, Outcome::Done, log);
        }
    }

    fn next_stage(
        &mut self,
        contact: &Contact,
        challenge: &mut Challenge,
        context: &Context,
    ) -> ChallengeStage {
        let (clock, tuning, axes) = (context.clock, context.tuning, context.layout.axes);
        let (is_late, role) = (clock.reached(challenge.ends), contact.disguise());
        match (challenge.stage, contact.enemy().zip(role)) {
            (ChallengeStage::Warned, Some((_, role))) if is_late => {
                let exit = self.way_out(contact.position, role, context);
                let walk = exit.map_or(0.0, |(_, metres)| metres);
                challenge.ends = clock.after(tuning.patience + walk / tuning.least_speed);
                challenge.furthest = walk + tuning.slack;
                ChallengeStage::Escorted(exit.map(|(at, _)| at))
            }
            // The guard must see it there at that moment, since it may have left while out of sight.
            (ChallengeStage::Escorted(exit), Some((suspect, role)))
                if clock.since(contact.tick) < 0.5
                    && (is_late
                        || exit.is_some_and(|at| {
                            axes.distance(at, contact.position) > challenge.furthest
                        })) =>
            {
                self.known.entry(suspect, role).is_blown = true;
                ChallengeStage::Attacked
            }
            (stage, _) => stage,
        }
    }

    /// The nearest position where a role may be, and the metres to walk there.
    fn way_out(&self, from: Vec3, role: &str, context: &Context) -> Option<(Vec3, f32)> {
        /// How far outside it must be, in metres.
        const MARGIN: f32 = 1.0;
        let layout = context.layout;
        let rules = context.rules.iter().filter(|(_, rule)| rule.forbids(role));
        let forbidden = Vec::from_iter(rules.map(|(name, _)| name));
        let exit = PositionQuery::new(from, from, FURTHEST_EXIT)
            .filter(|spot| {
                !layout.touches_area(layout.axes.point(spot.position()), MARGIN, &forbidden)
            })
            .find(layout, &mut Reservations::default())?;
        let path = layout.path(from, exit.position, self.figure.radius).ok()?;
        let ends = || path.steps().iter().map(|step| step.end());
        let legs = [from].into_iter().chain(ends()).zip(ends());
        Some((
            exit.position,
            legs.map(|(a, b)| layout.axes.distance(a, b)).sum(),
        ))
    }

    /// A new order to stay near the trespasser and facing it, unless the present one does that.
    fn keep_close(
        &self,
        here: Vec3,
        there: Vec3,
        reason: &Reason,
        context: &Context,
    ) -> Option<Order> {
        let gap = |a, b| context.layout.axes.distance(a, b);
        let current = self.duty.order().filter(|order| order.reason == *reason);
        let watched = match current.map(|order| &order.task) {
            Some(&Task::Hold { toward, .. }) => toward,
            _ => None,
        };
        let is_current = self.duty.issuer() == Some(Issuer::Reaction)
            && watched.is_some_and(|at| gap(at, there) < 1.2);
        let has_failed = matches!(self.duty.slot.ended(), Some((order, Outcome::Failed(_))) if order.reason == *reason);
        let spot = match gap(here, there) {
            _ if is_current => return None,
            metres if has_failed || metres <= CLOSE => here,
            metres if context.layout.can_see(here, there, self.figure.eye_height) => {
                there.lerp(here, CLOSE / metres)
            }
            _ => there,
        };
        let gait = if gap(here, there) > CLOSE * 2.0 {
            Gait::Run
        } else {
            Gait::Walk
        };
        Some(Order::hold_at(spot, Some(there)).or_closest().at(gait))
    }
}
