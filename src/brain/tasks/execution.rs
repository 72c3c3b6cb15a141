//! Running each NPC's order for one tick.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::{prelude::*, utils::Parallel};
use serde::{Deserialize, Serialize};

use super::{
    cover::Cover,
    custom::Ways,
    progress::OrderProgress,
    view::{BrainView, Own, Shared},
};
use crate::actor::{
    ActorIndex, AlertLevel, Alliances, Awake, Cadences, Coasting, Detail, Faction, Pose,
};
use crate::brain::{Brain, Fallback, Intent, Progress, Route, Travel};
use crate::knowledge::{AlertDecay, Contacts, Radio};
use crate::orders::{Duty, Failure, Gait, Issuer, Order, OrderKind, OrderLog, Outcome, Task};
use crate::perception::{Noticeable, Source, Subject};
use crate::sim::{Hierarchy, StableIds, parallel};
use crate::space::{Door, Place};

/// How near an NPC passes to each of an order's `via` positions, in metres.
const IN_PASSING: f32 = 1.2;
/// How near a body an NPC must be to know that it is there, in metres.
const AT_HAND: f32 = 4.0;

/// An NPC has reached the target of its Interact order, and waits there.
///
/// The game ends the order with [`Orders::complete_interaction`](crate::orders::Orders) or
/// `fail_interaction`, at once or after an animation.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Interacting {
    /// Who is there.
    pub npc: Entity,
    /// The [`Place`], door or noticeable object, or the body of a friend to be woken.
    pub target: Entity,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Mind {
    own: Own,
    brain: &'static Brain,
    nerves: &'static AlertDecay,
    faction: &'static Faction,
    detail: &'static Detail,
    coasting: &'static Coasting,
    ways: Option<&'static Ways>,
    contacts: &'static mut Contacts,
    radio: &'static mut Radio,
    duty: &'static mut Duty,
    route: &'static mut Route,
    conduct: &'static mut OrderProgress,
}

type IsFixture = Or<(With<Place>, With<Door>, With<Noticeable>)>;

/// Finds the places and friends that orders name.
#[derive(SystemParam)]
pub(crate) struct Landmarks<'w, 's> {
    ids: Res<'w, StableIds>,
    census: Res<'w, ActorIndex>,
    alliances: Res<'w, Alliances>,
    poses: Query<'w, 's, &'static Pose>,
    places: Query<'w, 's, (), IsFixture>,
    transforms: Hierarchy<'w, 's>,
}

impl Landmarks<'_, '_> {
    fn of(
        &self,
        view: &BrainView,
        faction: Faction,
        issuer: Option<Issuer>,
    ) -> Option<(Vec3, Vec3)> {
        let layout = view.layout;
        match view.order.task {
            Task::Interact { target } if let Some(body) = self.census.get(target) => {
                // A body may have been moved, and only the game knows where to.
                let at = layout.axes.position(body.at);
                let is_found = issuer == Some(Issuer::Game)
                    || (body.condition.can_be_woken()
                        && view.distance_to(at) < AT_HAND
                        && layout.can_see(view.position, at, view.figure.eye_height));
                (is_found && body.condition.is_body()).then_some((at, view.facing))
            }
            Task::Interact { target } => {
                let place = self
                    .ids
                    .entity(target)
                    .filter(|&e| self.places.contains(e))?;
                let placed = self.transforms.placement(place)?;
                let at = layout.axes.point(placed.translation());
                let facing = placed.rotation() * *layout.axes.forward();
                at.is_usable().then(|| (layout.axes.position(at), facing))
            }
            Task::Follow { leader, .. } => {
                let leader = self.census.get(leader).filter(|leader| {
                    leader.condition.is_standing()
                        && !self.alliances.are_hostile(faction, leader.faction)
                })?;
                let facing = self.poses.get(leader.entity).ok()?.facing(&layout.axes);
                Some((layout.axes.position(leader.at), facing))
            }
            _ => None,
        }
    }
}

/// What has just caught the eye or ear of an NPC that is at ease enough to stop for it.
fn distraction(view: &BrainView) -> Option<Vec3> {
    let busy = matches!(
        view.order.kind(),
        OrderKind::Attack | OrderKind::Flee | OrderKind::Interact
    );
    let is_in_a_fight = || {
        view.contacts
            .all()
            .iter()
            .any(|contact| contact.alarm == AlertLevel::Combat)
    };
    let hurried = view.travel == Travel::Going
        && (view.order.gait == Gait::Run
            || (view.order.kind() != OrderKind::Patrol && is_in_a_fight()));
    if busy || hurried {
        return None;
    }
    let fresh = view.contacts.all().iter().filter(|contact| {
        let sensed = !matches!(contact.source, Source::Report | Source::Hint);
        let is_worth_a_stare = match contact.subject {
            Subject::Body(_) => contact.alarm > AlertLevel::Calm,
            // A stunned friend is seen anew on each look, so the stare would never end.
            Subject::Object(_) => contact.condition.is_none(),
            _ => true,
        };
        sensed && is_worth_a_stare && view.clock.since(contact.tick) < view.tuning.stare
    });
    fresh
        .max_by_key(|contact| (contact.alarm, contact.tick))
        .map(|contact| contact.position)
}

/// What comes of one NPC's step, beyond its intent.
enum Event {
    Interacts(Entity),
    Ends(Outcome),
}

/// Whoever has been given an order on this tick, or has lost one, thinks at once.
pub(crate) fn wake(ledger: Res<OrderLog<Order>>, mut npcs: Query<&mut Coasting>) {
    for npc in ledger.concerned() {
        if let Ok(mut coasting) = npcs.get_mut(npc) {
            coasting.0 = false;
        }
    }
}

pub(crate) fn carry_out(
    mut npcs: Query<Mind, Awake>,
    landmarks: Landmarks,
    shared: Shared,
    mut ledger: ResMut<OrderLog<Order>>,
    mut interactions: MessageWriter<Interacting>,
) {
    let (cadences, events) = (
        Cadences::of_every_step(&shared.clock),
        Parallel::<Vec<_>>::default(),
    );
    parallel::for_each_if(
        &mut npcs,
        |npc| !npc.coasting.0,
        |mut npc| {
            if let Some(event) = npc.step(&landmarks, &shared, &cadences) {
                events
                    .borrow_local_mut()
                    .push(((*npc.own.id, npc.own.entity), event));
            }
        },
    );
    for (who, event) in parallel::sorted(events, |(who, _)| who.0) {
        match (event, npcs.get_mut(who.1)) {
            (Event::Interacts(target), _) => {
                _ = interactions.write(Interacting { npc: who.1, target })
            }
            (Event::Ends(outcome), Ok(mut npc)) => {
                npc.duty.end(who, outcome, &shared.clock, &mut ledger)
            }
            (Event::Ends(_), Err(_)) => {}
        }
    }
}

impl MindItem<'_, '_> {
    fn step(
        &mut self,
        landmarks: &Landmarks,
        shared: &Shared,
        cadences: &Cadences,
    ) -> Option<Event> {
        let (conduct, axes) = (&mut *self.conduct, shared.layouts.usual.axes);
        let id = self.duty.id().filter(|_| self.own.condition.is_standing());
        if conduct.order != id {
            conduct.begin(id, self.route.travel(), &shared.clock);
            if conduct.cover(&shared.clock).is_none() {
                self.route.begin_order();
            }
        }
        let order = self.duty.order()?;
        if id.is_none() {
            return Some(Event::Ends(Outcome::Failed(Failure::OutOfAction)));
        }
        let turn = cadences.turn(*self.own.id, *self.detail);
        let coasted = (shared.tuning.coasting.thoughts(&shared.clock)).map_or(0.0, |it| {
            it.seconds.min(shared.clock.since(self.route.plotted))
        });
        // One that has been coasting is awake only now, and at most tick rates that is not on its turn.
        let is_due = turn.is_some() || coasted > shared.clock.dt() * 1.5;
        if self.route.travel() == Travel::Crossing || (conduct.has_intent && !is_due) {
            return None;
        }
        let mut view = self.own.view(order, &self.contacts, &self.route, shared)?;
        view.elapsed = turn.unwrap_or(view.elapsed).max(coasted);
        view.landmark = landmarks.of(&view, *self.faction, self.duty.issuer());
        conduct.staring = (self.duty.issuer() != Some(Issuer::Game))
            .then(|| distraction(&view))
            .flatten();
        let may_take_cover = match self.duty.issuer() {
            Some(Issuer::Fallback) => self.brain.fallback == Fallback::Instinct,
            issuer => issuer != Some(Issuer::Game),
        };
        let attack = self
            .nerves
            .wariness
            .as_ref()
            .and_then(|wariness| wariness.attack);
        if attack.is_some() || conduct.cover.is_some() {
            let last = conduct.cover.as_deref().copied();
            let was_in_cover = last.is_some_and(|cover| cover.is_at(conduct.ordered()));
            view.falls_short |= conduct.is_watching();
            let next = may_take_cover
                .then(|| Cover::next(last, attack, &view))
                .flatten();
            if next != last {
                conduct.cover = next.map(Into::into);
            }
            if let Some(intent) = conduct
                .cover(&shared.clock)
                .map(|cover| cover.intent(view.travel))
            {
                conduct.staring = None;
                conduct.intend(intent);
                return None;
            }
            // Having arrived in cover is not having arrived where its order sends it.
            if was_in_cover {
                (view.travel, view.falls_short) = (Travel::Idle, false);
            }
        }
        // A `via` position that cannot be reached is only a detour, so it is skipped.
        let is_detour = (conduct.passed as usize) < order.via.len();
        if is_detour && matches!(view.travel, Travel::Arrived | Travel::Blocked(_)) {
            conduct.passed += 1;
            view.travel = Travel::Idle;
        }
        let before = conduct.notes.as_deref().copied().unwrap_or_default();
        let mut notes = before;
        let progress = match (
            order.via.get(conduct.passed as usize),
            self.ways.and_then(|ways| ways.of(order.kind())),
        ) {
            (Some(&via), _) => Intent::go(via, IN_PASSING, order.gait).into(),
            (None, Some(way)) => way.step(&view, &mut notes),
            (None, None) => view.as_usual(&mut notes),
        };
        if notes != before {
            **conduct.notes.get_or_insert_default() = notes;
        }
        let outcome = match progress {
            Progress::Going(intent) if intent.is_usable(&axes) => {
                conduct.intend(intent);
                let target = landmarks
                    .ids
                    .entity(intent.interact.filter(|_| !conduct.interacted)?)?;
                conduct.interacted = true;
                return Some(Event::Interacts(target));
            }
            Progress::Going(_) => {
                error_once!(
                    "a way of carrying out {} gave an unusable position, pace or veer",
                    order.kind()
                );
                Outcome::Failed(Failure::Invalid)
            }
            Progress::Ended(outcome) => outcome,
        };
        if let (&Task::Investigate { at }, Outcome::Done) = (&order.task, outcome) {
            let since = notes.since.unwrap_or(shared.clock.tick());
            self.radio.found_nobody(
                &mut self.contacts,
                (at, shared.tuning.cleared_radius),
                since,
                &axes,
            );
        }
        conduct.begin(None, Travel::Idle, &shared.clock);
        Some(Event::Ends(outcome))
    }
}
