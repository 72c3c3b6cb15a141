//! Order thrashing detection: finds an NPC that is given the same order over and over.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{AlarmWriter, Symptom, Trackers};
use crate::orders::{
    Failure, Issuer, Order, OrderEnded, OrderId, OrderIssued, OrderKind, Outcome, Task,
};
use crate::sim::{Axes, StableId, Tick};

/// This many repeats of one order within `Watchdog::patience` raise an alarm.
const TOO_OFTEN: usize = 8;
/// This many failures of one order within three times `Watchdog::patience` also raise an alarm.
const TOO_MANY_FAILURES: usize = 5;
/// The most orders of one NPC that are remembered.
const MOST_KEPT: usize = 24;

/// Identifies equal orders: the kind, the target, and the positions rounded to a metre.
type OrderKey = (OrderKind, Option<StableId>, [Option<IVec3>; 2]);

struct IssuedOrder {
    id: OrderId,
    key: OrderKey,
    tick: Tick,
    outcome: Option<Outcome>,
}

#[derive(Default)]
struct History {
    given: Vec<IssuedOrder>,
    /// The order that last raised an alarm, and when it was last given. It prevents duplicate alarms.
    reported: Option<(OrderKey, Tick)>,
}

#[derive(Default)]
pub(crate) struct Tracker(BTreeMap<StableId, History>);

fn order_key(order: &Order, axes: &Axes) -> OrderKey {
    let (who, other) = match order.task {
        Task::Follow { leader, offset } => (Some(leader), Some(axes.vector(offset))),
        Task::Attack { target: who, .. } | Task::Interact { target: who } => {
            (Some(who), order.via.last().copied())
        }
        Task::Hold { toward, .. } => (None, toward),
        Task::Flee { from, .. } => (None, Some(from)),
        _ => (None, None),
    };
    let cell = |at: Vec3| Vec3::from(axes.point(at)).round().as_ivec3();
    let cells = [order.destination().map(cell), other.map(cell)];
    (order.kind(), who, cells)
}

pub(crate) fn watch(
    (mut issued, mut ended): (MessageReader<OrderIssued>, MessageReader<OrderEnded>),
    (ids, axes): (Query<&StableId>, Res<Axes>),
    mut trackers: ResMut<Trackers>,
    mut alarms: AlarmWriter,
) {
    let (clock, patience) = (*alarms.clock, alarms.watchdog.patience);
    let (histories, memory) = (&mut trackers.repeats.0, patience * 3.0);
    if clock.begins_period(memory) {
        histories.retain(|_, history| {
            let last = history.given.last();
            last.is_some_and(|last| clock.since(last.tick) < memory)
        });
    }
    let mut latest = Vec::new();
    for new in issued.read() {
        let Ok(&npc) = ids.get(new.npc) else {
            continue;
        };
        let given = &mut histories.entry(npc).or_default().given;
        given.retain(|old| clock.since(old.tick) < memory);
        given.drain(..(given.len() + 1).saturating_sub(MOST_KEPT));
        let key = order_key(&new.order, &axes);
        given.push(IssuedOrder {
            id: new.id,
            key,
            tick: clock.tick(),
            outcome: None,
        });
        latest.push((npc, key, new));
    }
    for end in ended.read() {
        let history = ids.get(end.npc).ok().and_then(|npc| histories.get_mut(npc));
        if let Some(given) =
            history.and_then(|history| history.given.iter_mut().find(|given| given.id == end.id))
        {
            given.outcome = Some(end.outcome);
        }
    }
    for (npc, key, new) in latest {
        let History { given, reported } = histories.entry(npc).or_default();
        if let Some((_, tick)) = reported
            .as_mut()
            .filter(|(old, tick)| *old == key && clock.since(*tick) < memory)
        {
            *tick = clock.tick();
            continue;
        }
        let same = given.iter().filter(|old| old.key == key);
        let is_recent = |old: &&IssuedOrder| clock.since(old.tick) < patience;
        let lately = same.clone().filter(is_recent).count();
        // `LostTarget` is not counted: losing a target and finding it again justifies a new order.
        let is_futile =
            |outcome| matches!(outcome, Outcome::Failed(why) if why != Failure::LostTarget);
        let outcomes = same.clone().filter_map(|old| old.outcome);
        let failures = outcomes.filter(|&outcome| is_futile(outcome)).count();
        if lately < TOO_OFTEN && failures < TOO_MANY_FAILURES {
            continue;
        }
        let issuer = match new.issuer {
            Issuer::Game => "the game",
            Issuer::Fallback => "its fallback",
            Issuer::Routine => "its routine",
            Issuer::Reaction => "its own reaction",
            Issuer::Commander | Issuer::Director => "its Commander",
        };
        let ending = match same.clone().rev().find_map(|old| old.outcome) {
            Some(Outcome::Failed(why)) => format!("it fails, because {why}"),
            Some(Outcome::Done) => "it is done at once".to_owned(),
            Some(Outcome::Expired) => "it expires".to_owned(),
            Some(Outcome::Replaced) | None => "it is replaced before it ends".to_owned(),
        };
        let (kind, reason, times) = (new.order.kind(), &new.order.reason, same.count());
        let cause = format!("{issuer} has ordered {kind} ({reason}) {times} times, and {ending}");
        alarms.raise(Symptom::RepeatedOrder, Some(npc), cause);
        *reported = Some((key, clock.tick()));
    }
}
