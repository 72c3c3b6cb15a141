//! Fallback: gives an order to each NPC that has no Commander, or has not heard from it lately.

pub(crate) mod instinct;

use bevy::ecs::{entity::EntityIndexSet, query::QueryData};
use bevy::{prelude::*, utils::Parallel};

use super::{Commander, CommanderTuning, leash::Leash};
use crate::actor::{
    AlertLevel, Cadences, Condition, Detail, DueList, Figure, Home, MemberOf, Pose, Reason, Scan,
    Station, status::awareness::Awareness,
};
use crate::brain::{
    Approach, Attacks, Brain, BrainTuning, Fallback, Locomotion, Route, attack::reach::AttackReach,
    tasks::progress::OrderProgress,
};
use crate::knowledge::{AlertDecay, Contacts, Radio};
use crate::orders::{Duty, Issuer, Order, OrderLog};
use crate::perception::Senses;
use crate::settings::Live;
use crate::sim::{Clock, RunSeed, StableId, parallel};
use crate::space::{AreaCosts, Layouts};
use instinct::Instinct;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct FallbackNpc {
    entity: Entity,
    id: &'static StableId,
    brain: &'static Brain,
    pose: &'static Pose,
    home: &'static Home,
    station: Option<&'static Station>,
    scan: Option<&'static Scan>,
    senses: &'static Senses,
    alert_decay: &'static AlertDecay,
    route: &'static Route,
    progress: &'static OrderProgress,
    figure: &'static Figure,
    condition: &'static Condition,
    alert: &'static AlertLevel,
    awareness: &'static Awareness,
    locomotion: &'static Locomotion,
    costs: Option<&'static AreaCosts>,
    attacks: &'static Attacks,
    approach: &'static Approach,
    contacts: &'static Contacts,
    duty: &'static mut Duty,
}

/// A narrow query for skipping NPCs that are commanded, which is most of them.
#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct CommandCheck {
    entity: Entity,
    id: &'static StableId,
    squad: Option<&'static MemberOf>,
    detail: &'static Detail,
    radio: &'static Radio,
    duty: &'static Duty,
    contacts: &'static mut Contacts,
}

pub(crate) fn run_fallbacks(
    mut npcs: ParamSet<(Query<CommandCheck>, Query<FallbackNpc>)>,
    (commanders, due): (Query<&Commander>, Res<DueList>),
    (layouts, clock, seed): (Layouts, Res<Clock>, Res<RunSeed>),
    (tuning, brain): (Res<Live<CommanderTuning>>, Res<Live<BrainTuning>>),
    mut log: ResMut<OrderLog<Order>>,
) {
    let interval = brain
        .coasting
        .round_to_think_interval(tuning.instinct.interval, &clock);
    let cadence = Cadences::new(&clock, interval);
    // Wait at least two intervals, so that a slow Commander can miss one decision without going stale.
    let patience = tuning.stale_after.max(tuning.interval * 2.0);
    let mut on_their_own = EntityIndexSet::default();
    due.for_each(&mut npcs.p0(), |mut npc| {
        if !npc.contacts.news && cadence.turn(*npc.id, *npc.detail).is_none() {
            return;
        }
        if npc.contacts.news {
            npc.contacts.news = false;
        }
        let is_recent = |heard| clock.since(heard) <= patience;
        let in_touch = npc.duty.heard.is_some_and(is_recent);
        // A Commander that time slicing has deferred does not count as silent.
        let commander = npc.squad.and_then(|squad| commanders.get(squad.0).ok());
        let commanded = commander.is_some_and(|commander| {
            in_touch || (commander.is_queued(&clock) && !npc.radio.is_jammed())
        });
        if !commanded && !npc.duty.issuer().is_some_and(Issuer::outranks_policies) {
            on_their_own.insert(npc.entity);
        }
    });
    let (mut npcs, orders) = (npcs.p1(), Parallel::<Vec<_>>::default());
    parallel::for_each_listed(&on_their_own, &mut npcs, |npc| {
        if !npc.condition.can_act() {
            return;
        }
        let layout = layouts.of(npc.costs);
        let Some((position, home)) = npc.pose.position(&layout.axes).zip(npc.home.position())
        else {
            return;
        };
        let (axes, held) = (layout.axes, npc.duty.slot.current());
        let is_ours = npc.duty.issuer() == Some(Issuer::Fallback);
        let wariness = npc.alert_decay.wariness.as_ref();
        let instinct = Instinct {
            id: *npc.id,
            reach: AttackReach {
                position,
                figure: npc.figure,
                locomotion: npc.locomotion,
                attacks: npc.attacks,
                layout,
            },
            leash: Leash {
                station: npc.station.filter(|station| station.is_usable(&axes)),
                home,
                sight_range: npc.senses.sight_range,
                axes,
            },
            home_facing: npc.home.facing().unwrap_or_default(),
            scan: npc.scan.copied(),
            alert: *npc.alert,
            can_attack: npc.attacks.reach() > 0.0 || npc.approach.stand_off_min > 0.0,
            falls_short: npc.progress.is_goal_unreachable(npc.route, &clock),
            scene: wariness.and_then(|wariness| wariness.scene),
            contacts: npc.contacts,
            awareness: npc.awareness,
            order: npc.duty.order().filter(|_| is_ours),
            order_age: held.map_or(0.0, |held| clock.since(held.since)),
            ended: npc.duty.slot.ended(),
            clock: &clock,
            seed: *seed,
            tuning: &tuning,
        };
        let order = match npc.brain.fallback {
            Fallback::Instinct => instinct.decide(),
            Fallback::Patrol => instinct.patrol(),
            Fallback::Hold => Some(Order::hold().because(Reason::NoOrders)),
            Fallback::KeepOrder => None,
        };
        if let Some(mut order) = order {
            if npc.duty.has_just_failed(&order, tuning.retry_after, &clock) {
                order = instinct.wait_and_watch(order.destination(), order.reason);
            }
            let who = (*npc.id, npc.entity);
            orders.borrow_local_mut().push((who, order));
        }
    });
    for (who @ (_, entity), order) in parallel::sorted(orders, |&(who, _)| who) {
        if let Ok(mut npc) = npcs.get_mut(entity) {
            npc.duty
                .offer(who, order, Issuer::Fallback, &clock, &mut log);
        }
    }
}
