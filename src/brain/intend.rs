//! Running each NPC's order for one tick.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Brain, BrainView, Fallback, Intent, Notes, Progress, Route, Travel, Ways,
    chase::WATCHING,
    cover::Cover,
    view::{Own, Shared},
};
use crate::actor::{
    AlertLevel, Alliances, Awake, Cadences, Census, Coasting, Detail, Faction, Pose,
};
use crate::knowledge::{Contacts, Nerves, Radio};
use crate::orders::{
    Duty, Failure, Gait, Issuer, Ledger, Order, OrderId, OrderKind, Outcome, Task,
};
use crate::perception::{Noticeable, Source, Subject};
use crate::sim::{
    self, Hierarchy, StableIds,
    spread::{self, Finds},
};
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

/// How an NPC is getting on with its order.
#[derive(Component, Reflect, Serialize, Deserialize, Default)]
#[reflect(Component)]
#[require(Route, super::cruise::Cruise)]
pub(crate) struct Conduct {
    pub intent: Intent,
    pub overruled: Option<sim::Shared<Overruled>>,
    /// It has stopped to look, and will go on with the same intent.
    pub staring: Option<Vec3>,
    pub order: Option<OrderId>,
    /// With `None` they are blank.
    pub notes: Option<sim::Shared<Notes>>,
    /// How many of the order's `via` positions are behind it.
    pub passed: u32,
    pub interacted: bool,
    /// Its order has given it an intent. Until then it does not wait for its turn to think.
    pub has_intent: bool,
    /// The cover that it is in, or was last in. It outlasts an order.
    pub cover: Option<sim::Shared<Cover>>,
}

/// What is kept once a specialist has had its say.
#[derive(Reflect, Serialize, Deserialize, Clone)]
pub(crate) struct Overruled {
    /// The intent as its order left it.
    pub ordered: Intent,
    pub turning: Option<f32>,
}

impl Conduct {
    /// The intent as its order left it.
    pub fn ordered(&self) -> &Intent {
        (self.overruled.as_ref()).map_or(&self.intent, |it| &it.ordered)
    }

    /// The cover that it is in or on its way to.
    pub fn cover(&self, clock: &sim::Clock) -> Option<&Cover> {
        self.cover
            .as_deref()
            .filter(|cover| !clock.reached(cover.until))
    }

    /// Whether it has stepped back from an enemy that it cannot get at, to keep it in view.
    fn is_watching(&self) -> bool {
        self.ordered().attack.is_some()
            && self
                .notes
                .as_ref()
                .is_some_and(|notes| notes.count == WATCHING)
    }

    /// Whether no way leads to where its order sends it, or to the attacker that it is hiding from.
    pub fn is_thwarted(&self, route: &Route, clock: &sim::Clock) -> bool {
        self.cover(clock)
            .map_or(route.falls_short() || self.is_watching(), |cover| {
                cover.is_cut_off
            })
    }

    /// Forgets how far it got with its last order.
    fn begin(&mut self, order: Option<OrderId>, travel: Travel, clock: &sim::Clock) {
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

    fn intend(&mut self, intent: Intent) {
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
        let first = || Overruled { ordered, turning }.into();
        self.overruled.get_or_insert_with(first).turning = turning;
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Mind {
    own: Own,
    brain: &'static Brain,
    nerves: &'static Nerves,
    faction: &'static Faction,
    detail: &'static Detail,
    coasting: &'static Coasting,
    ways: Option<&'static Ways>,
    contacts: &'static mut Contacts,
    radio: &'static mut Radio,
    duty: &'static mut Duty,
    route: &'static mut Route,
    conduct: &'static mut Conduct,
}

type IsFixture = Or<(With<Place>, With<Door>, With<Noticeable>)>;

/// Finds the places and friends that orders name.
#[derive(SystemParam)]
pub(super) struct Landmarks<'w, 's> {
    ids: Res<'w, StableIds>,
    census: Res<'w, Census>,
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
pub(super) fn wake(ledger: Res<Ledger<Order>>, mut npcs: Query<&mut Coasting>) {
    for npc in ledger.concerned() {
        if let Ok(mut coasting) = npcs.get_mut(npc) {
            coasting.0 = false;
        }
    }
}

pub(super) fn carry_out(
    mut npcs: Query<Mind, Awake>,
    landmarks: Landmarks,
    shared: Shared,
    mut ledger: ResMut<Ledger<Order>>,
    mut interactions: MessageWriter<Interacting>,
) {
    let (cadences, events) = (Cadences::of_every_step(&shared.clock), Finds::default());
    spread::each_if(
        &mut npcs,
        |npc| !npc.coasting.0,
        |mut npc| {
            if let Some(event) = npc.step(&landmarks, &shared, &cadences) {
                events.push(((*npc.own.id, npc.own.entity), event));
            }
        },
    );
    for (who, event) in events.sorted(|(who, _)| who.0) {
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
