//! Stores, replaces and expires an NPC's current order (`Duty`) and a Commander's current objective (`Mission`).

use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Failure, Issuer, Objective, Order, OrderId, OrderLog, Outcome, Task, log::Holder};
use crate::actor::{DueList, Thinks};
use crate::sim::{Clock, Shared, StableId, Tick, not_cloned};

/// An order or an objective that is in force.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Held<T> {
    pub id: OrderId,
    pub what: Shared<T>,
    pub issuer: Issuer,
    pub since: Tick,
}

impl<T> Held<T> {
    pub(super) fn new(id: OrderId, what: T, issuer: Issuer, clock: &Clock) -> Self {
        Self {
            id,
            what: what.into(),
            issuer,
            since: clock.tick(),
        }
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) enum Latest<T> {
    Nothing,
    Held(Held<T>),
    Ended(Shared<T>, Outcome),
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Slot<T> {
    pub latest: Latest<T>,
    pub issued: u64,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self {
            latest: Latest::Nothing,
            issued: 0,
        }
    }
}

impl<T: Clone + PartialEq + Send + Sync> Slot<T> {
    #[inline]
    pub fn current(&self) -> Option<&Held<T>> {
        match &self.latest {
            Latest::Held(held) => Some(held),
            _ => None,
        }
    }

    /// The current order or objective, for editing in place without issuing a new one.
    pub fn current_mut(&mut self) -> Option<&mut T> {
        match &mut self.latest {
            Latest::Held(held) => Some(&mut held.what),
            _ => None,
        }
    }

    pub fn issuer(&self) -> Option<Issuer> {
        self.current().map(|held| held.issuer)
    }

    /// The last order or objective and its outcome, until another is issued.
    pub fn ended(&self) -> Option<(&T, Outcome)> {
        match &self.latest {
            Latest::Ended(what, how) => Some((what, *how)),
            _ => None,
        }
    }

    /// Gives a policy's order, unless the game's is in force or the same one is under way.
    pub fn offer(
        &mut self,
        (id, entity): (StableId, Entity),
        what: T,
        issuer: Issuer,
        clock: &Clock,
        log: &mut OrderLog<T>,
    ) {
        let is_kept = |held: &Held<T>| {
            held.issuer == Issuer::Game || (held.issuer == issuer && *held.what == what)
        };
        if !self.current().is_some_and(is_kept) {
            self.issued = self.issued.wrapping_add(1);
            let (owner, serial) = (Some(id), self.issued);
            let held = Held::new(OrderId { owner, serial }, what, issuer, clock);
            self.begin((id, entity), held, log);
        }
    }

    pub(super) fn begin(
        &mut self,
        (id, entity): (StableId, Entity),
        mut held: Held<T>,
        log: &mut OrderLog<T>,
    ) {
        held.what = log.share(held.what);
        self.end((id, entity), Outcome::Replaced, log);
        let (holder, what) = (Holder { id, entity }, held.what.clone());
        log.issued.push((holder, held.id, what, held.issuer));
        self.latest = Latest::Held(held);
    }

    pub fn end(&mut self, who: (StableId, Entity), how: Outcome, log: &mut OrderLog<T>) {
        if let Some(held) = self.current() {
            log.record_end(who, held.id, how);
            self.latest = Latest::Ended(held.what.clone(), how);
        }
    }
}

/// The order that an NPC is carrying out. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[component(on_discard = abandon_order, clone_behavior = Custom(not_cloned))]
#[reflect(Component)]
#[require(StableId)]
pub struct Duty {
    pub(crate) slot: Slot<Order>,
    /// When its Commander last gave or confirmed an order.
    pub(crate) heard: Option<Tick>,
    /// The last order that could not be carried out, and when it failed.
    pub(crate) failed: Option<Shared<(Order, Tick)>>,
}

impl Duty {
    /// Gives an order that is not the game's, unless one that outranks it is in force or the same one is under way.
    pub(crate) fn offer(
        &mut self,
        who: (StableId, Entity),
        order: Order,
        issuer: Issuer,
        clock: &Clock,
        log: &mut OrderLog<Order>,
    ) {
        let is_outranked = match (self.issuer(), issuer) {
            (_, Issuer::Routine | Issuer::Reaction) => false,
            (Some(Issuer::Routine), _) => order.is_routine(),
            (held, _) => held == Some(Issuer::Reaction),
        };
        if !is_outranked {
            self.slot.offer(who, order, issuer, clock, log);
        }
    }

    /// Ends its order, and remembers a failure that an immediate retry would repeat.
    pub(crate) fn end(
        &mut self,
        who: (StableId, Entity),
        how: Outcome,
        clock: &Clock,
        log: &mut OrderLog<Order>,
    ) {
        let is_futile = |order: &&Order| match (&order.task, how) {
            // An enemy moves, so the next try may go better.
            (Task::Attack { from: None, .. }, _) => how == Outcome::Failed(Failure::Unable),
            (_, Outcome::Failed(why)) => !matches!(why, Failure::LostTarget | Failure::OutOfAction),
            _ => false,
        };
        if let Some(order) = self.order().filter(is_futile) {
            self.failed = Some((order.clone(), clock.tick()).into());
        }
        self.slot.end(who, how, log);
    }

    /// Whether the NPC failed at the same task within the last `seconds`.
    pub(crate) fn has_just_failed(&self, order: &Order, seconds: f32, clock: &Clock) -> bool {
        let failed = self.failed.as_deref();
        failed
            .is_some_and(|(failed, tick)| failed.task == order.task && clock.since(*tick) < seconds)
    }

    /// Whether any order failed within the last `seconds`.
    pub(crate) fn has_failed_within(&self, seconds: f32, clock: &Clock) -> bool {
        (self.failed.as_deref()).is_some_and(|(_, tick)| clock.since(*tick) < seconds)
    }

    /// The order, if it has one.
    pub fn order(&self) -> Option<&Order> {
        self.slot.current().map(|held| &*held.what)
    }

    /// The order's id.
    pub fn id(&self) -> Option<OrderId> {
        self.slot.current().map(|held| held.id)
    }

    /// Who gave the order.
    pub fn issuer(&self) -> Option<Issuer> {
        self.slot.issuer()
    }
}

/// The objective that a Commander is working on. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[component(on_discard = abandon_objective, clone_behavior = Custom(not_cloned))]
#[reflect(Component)]
#[require(StableId)]
pub struct Mission {
    pub(crate) slot: Slot<Objective>,
    /// A member has reported the end of its order since the Commander last decided.
    pub(crate) member_is_free: bool,
}

impl Mission {
    /// The objective, if it has one.
    pub fn objective(&self) -> Option<&Objective> {
        self.slot.current().map(|held| &*held.what)
    }

    /// The objective's id.
    pub fn id(&self) -> Option<OrderId> {
        self.slot.current().map(|held| held.id)
    }

    /// Who gave the objective.
    pub fn issuer(&self) -> Option<Issuer> {
        self.slot.issuer()
    }
}

fn abandon_order(world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let id = world.get::<Duty>(entity).and_then(Duty::id);
    abandon::<Order>(world, entity, id);
}

fn abandon_objective(world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let id = world.get::<Mission>(entity).and_then(Mission::id);
    abandon::<Objective>(world, entity, id);
}

fn abandon<T: Send + Sync + 'static>(
    mut world: DeferredWorld,
    entity: Entity,
    what: Option<OrderId>,
) {
    let id = world.get::<StableId>(entity).copied().unwrap_or_default();
    if let Some(what) = what
        && let Some(mut log) = world.get_resource_mut::<OrderLog<T>>()
    {
        log.record_end((id, entity), what, Outcome::Failed(Failure::Gone));
    }
}

pub(crate) fn expire(
    mut duties: Query<(&StableId, Entity, &mut Duty), Thinks>,
    mut missions: Query<(&StableId, Entity, &mut Mission)>,
    (mut orders, mut objectives): (ResMut<OrderLog<Order>>, ResMut<OrderLog<Objective>>),
    (clock, due): (Res<Clock>, Res<DueList>),
) {
    let is_over =
        |since, lasts: Option<f32>| lasts.is_some_and(|lasts| clock.since(since) >= lasts);
    let mut expired = Vec::new();
    due.for_each_busy(&mut duties, |(&id, entity, duty)| {
        if let Some(held) = duty.slot.current()
            && is_over(held.since, held.what.lasts)
        {
            expired.push((id, entity));
        }
    });
    expired.sort_unstable();
    for (id, entity) in expired {
        if let Ok((.., mut duty)) = duties.get_mut(entity) {
            duty.slot.end((id, entity), Outcome::Expired, &mut orders);
        }
    }
    for (&id, entity, mut mission) in &mut missions {
        let held = mission.slot.current();
        if held.is_some_and(|held| is_over(held.since, held.what.lasts)) {
            let who = (id, entity);
            mission.slot.end(who, Outcome::Expired, &mut objectives);
        }
    }
}
