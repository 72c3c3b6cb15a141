//! Finding an order that is given over and over.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{AlarmWriter, Symptom, Trackers};
use crate::orders::{
    Failure, Issuer, Order, OrderEnded, OrderId, OrderIssued, OrderKind, Outcome, Task,
};
use crate::sim::{Axes, StableId, Tick};

/// So many of one order within the watchdog's patience are too many.
const TOO_OFTEN: usize = 8;
/// So many failures of one order within three times that are too.
const TOO_MANY_FAILURES: usize = 5;
/// The most orders of one NPC that are remembered.
const MOST_KEPT: usize = 24;

/// What makes two orders the same: the kind, who it names, and the square metres that it names.
type Likeness = (OrderKind, Option<StableId>, [Option<IVec3>; 2]);

struct Given {
    id: OrderId,
    likeness: Likeness,
    tick: Tick,
    outcome: Option<Outcome>,
}

#[derive(Default)]
struct History {
    given: Vec<Given>,
    /// What was reported, and when that was last given.
    reported: Option<(Likeness, Tick)>,
}

#[derive(Default)]
pub(crate) struct Tracker(BTreeMap<StableId, History>);

fn likeness(order: &Order, axes: &Axes) -> Likeness {
    let (who, other) = match order.task {
        Task::Follow { leader, offset } => (Some(leader), Some(axes.vector(offset))),
        Task::Attack { target: who, .. } | Task::Interact { target: who } => {
            (Some(who), order.via.last().copied())
        }
        Task::Hold { toward, .. } => (None, toward),
        Task::Flee { from, .. } => (None, Some(from)),
        _ => (None, None),
    };
    let square = |at: Vec3| Vec3::from(axes.point(at)).round().as_ivec3();
    (
        order.kind(),
        who,
        [order.destination().map(square), other.map(square)],
    )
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
            history
                .given
                .last()
                .is_some_and(|last| clock.since(last.tick) < memory)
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
        let likeness = likeness(&new.order, &axes);
        given.push(Given {
            id: new.id,
            likeness,
            tick: clock.tick(),
            outcome: None,
        });
        latest.push((npc, likeness, new));
    }
    for end in ended.read() {
        let history = ids.get(end.npc).ok().and_then(|npc| histories.get_mut(npc));
        if let Some(given) =
            history.and_then(|history| history.given.iter_mut().find(|given| given.id == end.id))
        {
            given.outcome = Some(end.outcome);
        }
    }
    for (npc, likeness, new) in latest {
        let History { given, reported } = histories.entry(npc).or_default();
        if let Some((_, tick)) = reported
            .as_mut()
            .filter(|(old, tick)| *old == likeness && clock.since(*tick) < memory)
        {
            *tick = clock.tick();
            continue;
        }
        let same = given.iter().filter(|old| old.likeness == likeness);
        let lately = same
            .clone()
            .filter(|old| clock.since(old.tick) < patience)
            .count();
        // Each time that an enemy is lost and found again is news.
        let is_futile =
            |outcome| matches!(outcome, Outcome::Failed(why) if why != Failure::LostTarget);
        let failures = same
            .clone()
            .filter(|old| old.outcome.is_some_and(is_futile))
            .count();
        if lately < TOO_OFTEN && failures < TOO_MANY_FAILURES {
            continue;
        }
        let issuer = match new.issuer {
            Issuer::Game => "the game",
            Issuer::Fallback => "its fallback",
            Issuer::Commander | Issuer::Director => "its Commander",
        };
        let ending = match same.clone().rev().find_map(|old| old.outcome) {
            Some(Outcome::Failed(why)) => format!("it fails, because {why}"),
            Some(Outcome::Done) => "it is done at once".to_owned(),
            Some(Outcome::Expired) => "it expires".to_owned(),
            Some(Outcome::Replaced) | None => "it is replaced before it ends".to_owned(),
        };
        let (kind, reason, times) = (new.order.kind(), &new.order.reason, same.count());
        alarms.raise(
            Symptom::RepeatedOrder,
            Some(npc),
            format!("{issuer} has ordered {kind} ({reason}) {times} times, and {ending}"),
        );
        *reported = Some((likeness, clock.tick()));
    }
}
