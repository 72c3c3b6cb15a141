//! Order execution: steps each NPC's order, to get its intent or the order's outcome.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::{prelude::*, utils::Parallel};

use super::{
    cover::Cover,
    custom::Ways,
    progress::OrderProgress,
    view::{BrainContext, BrainView, ViewData},
};
use crate::actor::{ActorIndex, AlertLevel, Alliances, Cadences, Detail, DueList, Faction, Pose};
use crate::brain::{Brain, Fallback, Intent, Progress, Route, SlotClaims, SmartObject, Travel};
use crate::knowledge::{AlertDecay, Contact, Contacts, Radio};
use crate::orders::{Duty, Failure, Gait, Issuer, Order, OrderKind, OrderLog, Outcome, Task};
use crate::perception::{Noticeable, Source, Subject};
use crate::sim::{Hierarchy, StableIds, parallel};
use crate::space::{Door, Place};

/// How near an NPC passes to each of an order's `via` positions, in metres.
const VIA_RADIUS: f32 = 1.2;
/// How near a body an NPC must be to know that it is there, in metres.
const BODY_FOUND_DISTANCE: f32 = 4.0;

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
pub(crate) struct OrderRunner {
    own: ViewData,
    brain: &'static Brain,
    alert_decay: &'static AlertDecay,
    faction: &'static Faction,
    detail: &'static Detail,
    ways: Option<&'static Ways>,
    contacts: &'static mut Contacts,
    radio: &'static mut Radio,
    duty: &'static mut Duty,
    route: &'static mut Route,
    progress: &'static mut OrderProgress,
}

type IsFixture = Or<(With<Place>, With<Door>, With<Noticeable>)>;

/// Finds the places and friends that orders name.
#[derive(SystemParam)]
pub(crate) struct Landmarks<'w, 's> {
    ids: Res<'w, StableIds>,
    actors: Res<'w, ActorIndex>,
    alliances: Res<'w, Alliances>,
    poses: Query<'w, 's, &'static Pose>,
    places: Query<'w, 's, (), IsFixture>,
    objects: Query<'w, 's, &'static SmartObject>,
    claims: Res<'w, SlotClaims>,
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
            Task::Interact { target } if let Some(body) = self.actors.get(target) => {
                // The body may have been moved. Unless the game gave the order, the NPC must be near and see it.
                let at = layout.axes.position(body.at);
                let is_found = issuer == Some(Issuer::Game)
                    || (body.condition.can_be_woken()
                        && view.distance_to(at) < BODY_FOUND_DISTANCE
                        && layout.can_see(view.position, at, view.figure.eye_height));
                (is_found && body.condition.is_body()).then_some((at, view.facing))
            }
            Task::Interact { target } => {
                let place = self.ids.entity(target)?;
                let slot = match self.claims.by_npc.get(&view.id) {
                    Some(claim) => *self
                        .objects
                        .get(place)
                        .ok()?
                        .slots
                        .get(claim.slot as usize)?,
                    None => self.places.contains(place).then_some(Vec3::ZERO)?,
                };
                let placed = self.transforms.placement(place)?;
                let at = layout.axes.point(placed.transform_point(slot));
                let facing = placed.rotation() * *layout.axes.forward();
                at.is_usable().then(|| (layout.axes.position(at), facing))
            }
            Task::Follow { leader, .. } => {
                let leader = self.actors.get(leader).filter(|leader| {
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

/// The position of a fresh stimulus to stop and stare at, unless the NPC is busy or in a hurry.
fn distraction(view: &BrainView) -> Option<Vec3> {
    let busy = matches!(
        view.order.kind(),
        OrderKind::Attack | OrderKind::Flee | OrderKind::Interact
    );
    let contacts = view.contacts.all();
    let is_combat = |contact: &Contact| contact.alarm == AlertLevel::Combat;
    let hurried = view.travel == Travel::Going
        && (view.order.gait == Gait::Run
            || (view.order.kind() != OrderKind::Patrol && contacts.iter().any(is_combat)));
    if busy || hurried {
        return None;
    }
    let fresh = contacts.iter().filter(|contact| {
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

/// A side effect of stepping one NPC's order, applied after the parallel pass.
enum StepEvent {
    Interacts(Entity),
    Ends(Outcome),
}

pub(crate) fn run_orders(
    mut npcs: Query<OrderRunner>,
    due: Res<DueList>,
    landmarks: Landmarks,
    context: BrainContext,
    mut log: ResMut<OrderLog<Order>>,
    mut interactions: MessageWriter<Interacting>,
) {
    let cadences = Cadences::of_every_step(&context.clock);
    let events = Parallel::<Vec<_>>::default();
    due.par_for_each(&mut npcs, |mut npc| {
        if let Some(event) = npc.step(&landmarks, &context, &cadences) {
            let (id, entity) = (*npc.own.id, npc.own.entity);
            events.borrow_local_mut().push((id, entity, event));
        }
    });
    for (id, npc, event) in parallel::sorted(events, |&(id, ..)| id) {
        match (event, npcs.get_mut(npc)) {
            (StepEvent::Interacts(target), _) => {
                _ = interactions.write(Interacting { npc, target })
            }
            (StepEvent::Ends(outcome), Ok(mut row)) => {
                row.duty.end((id, npc), outcome, &context.clock, &mut log)
            }
            (StepEvent::Ends(_), Err(_)) => {}
        }
    }
}

impl OrderRunnerItem<'_, '_> {
    fn step(
        &mut self,
        landmarks: &Landmarks,
        context: &BrainContext,
        cadences: &Cadences,
    ) -> Option<StepEvent> {
        let (progress, axes) = (&mut *self.progress, context.layouts.usual.axes);
        let id = self.duty.id().filter(|_| self.own.condition.is_standing());
        if progress.order != id {
            progress.begin(id, self.route.travel(), &context.clock);
            if progress.cover(&context.clock).is_none() {
                self.route.begin_order();
            }
        }
        let order = self.duty.order()?;
        if id.is_none() {
            return Some(StepEvent::Ends(Outcome::Failed(Failure::OutOfAction)));
        }
        let turn = cadences.turn(*self.own.id, *self.detail);
        let coasted =
            (context.tuning.coasting.think_cadence(&context.clock)).map_or(0.0, |cadence| {
                let longest = cadence.seconds * f32::from(1_u8 << *self.detail as u8);
                longest.min(context.clock.since(self.route.plotted))
            });
        // A coasting NPC rarely wakes on a tick when its detail cadence is due, so waking counts as due too.
        let has_arrived = self.route.travel() == Travel::Arrived;
        let is_due = turn.is_some() || has_arrived || coasted > context.clock.dt() * 1.5;
        if self.route.travel() == Travel::Crossing || (progress.has_intent && !is_due) {
            return None;
        }
        let mut view = self.own.view(order, &self.contacts, &self.route, context)?;
        view.elapsed = turn.unwrap_or(view.elapsed).max(coasted);
        view.landmark = landmarks.of(&view, *self.faction, self.duty.issuer());
        view.has_slot = view.landmark.is_some() && landmarks.claims.by_npc.contains_key(&view.id);
        progress.staring = (!self.duty.issuer().is_some_and(Issuer::outranks_policies))
            .then(|| distraction(&view))
            .flatten();
        let may_take_cover = match self.duty.issuer() {
            Some(Issuer::Fallback) => self.brain.fallback == Fallback::Instinct,
            issuer => !issuer.is_some_and(Issuer::outranks_policies) && !view.has_slot,
        };
        let wariness = self.alert_decay.wariness.as_ref();
        let attack = wariness.and_then(|wariness| wariness.attack);
        if attack.is_some() || progress.cover.is_some() {
            let last = progress.cover.as_deref().copied();
            let was_in_cover = last.is_some_and(|cover| cover.is_at(progress.ordered()));
            view.falls_short |= progress.is_watching();
            let next = may_take_cover
                .then(|| Cover::next(last, attack, &view))
                .flatten();
            if next != last {
                progress.cover = next.map(Into::into);
            }
            if let Some(cover) = progress.cover(&context.clock) {
                let intent = cover.intent(view.travel);
                progress.staring = None;
                progress.intend(intent);
                return None;
            }
            // Reset the travel state, so that arriving in cover does not count as arriving at the order's goal.
            if was_in_cover {
                (view.travel, view.falls_short) = (Travel::Idle, false);
            }
        }
        // A `via` position that cannot be reached is only a detour, so it is skipped.
        let is_detour = (progress.passed as usize) < order.via.len();
        if is_detour && matches!(view.travel, Travel::Arrived | Travel::Blocked(_)) {
            progress.passed += 1;
            view.travel = Travel::Idle;
        }
        let before = progress.notes.as_deref().copied().unwrap_or_default();
        let mut notes = before;
        let custom = self.ways.and_then(|ways| ways.of(order.kind()));
        let result = match (order.via.get(progress.passed as usize), custom) {
            (Some(&via), _) => Intent::go(via, VIA_RADIUS, order.gait).into(),
            (None, Some(way)) => way.step(&view, &mut notes),
            (None, None) => view.as_usual(&mut notes),
        };
        if notes != before {
            **progress.notes.get_or_insert_default() = notes;
        }
        let outcome = match result {
            Progress::Going(intent) if intent.is_usable(&axes) => {
                progress.intend(intent);
                let target = intent.interact.filter(|_| !progress.interacted)?;
                let target = landmarks.ids.entity(target)?;
                progress.interacted = true;
                return (!view.has_slot).then_some(StepEvent::Interacts(target));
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
            let since = notes.since.unwrap_or(context.clock.tick());
            let cleared = (at, context.tuning.cleared_radius);
            self.radio
                .found_nobody(&mut self.contacts, cleared, since, &axes);
        }
        progress.begin(None, Travel::Idle, &context.clock);
        Some(StepEvent::Ends(outcome))
    }
}
