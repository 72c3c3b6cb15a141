//! Giving an order to each NPC that nobody is commanding.

pub(crate) mod instinct;

use bevy::ecs::query::QueryData;
use bevy::{prelude::*, utils::Parallel};

use super::{Commander, CommanderTuning, leash::Leash};
use crate::actor::{
    AlertLevel, Awake, Cadences, Coasting, Condition, Detail, Figure, Home, MemberOf, Pose, Reason,
    Scan, Station, status::awareness::Awareness,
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
pub(super) struct Loner {
    entity: Entity,
    id: &'static StableId,
    brain: &'static Brain,
    squad: Option<&'static MemberOf>,
    pose: &'static Pose,
    home: &'static Home,
    station: Option<&'static Station>,
    scan: Option<&'static Scan>,
    senses: &'static Senses,
    nerves: &'static AlertDecay,
    route: &'static Route,
    conduct: &'static OrderProgress,
    figure: &'static Figure,
    condition: &'static Condition,
    alert: &'static AlertLevel,
    awareness: &'static Awareness,
    locomotion: &'static Locomotion,
    costs: Option<&'static AreaCosts>,
    attacks: &'static Attacks,
    approach: &'static Approach,
    coasting: &'static Coasting,
    detail: &'static Detail,
    radio: &'static Radio,
    contacts: &'static mut Contacts,
    duty: &'static mut Duty,
}

pub(crate) fn fall_back(
    mut npcs: Query<Loner, Awake>,
    commanders: Query<&Commander>,
    (layouts, clock, seed): (Layouts, Res<Clock>, Res<RunSeed>),
    (tuning, brain): (Res<Live<CommanderTuning>>, Res<Live<BrainTuning>>),
    mut ledger: ResMut<OrderLog<Order>>,
) {
    let cadence = Cadences::new(
        &clock,
        brain.coasting.on_the_beat(tuning.instinct.interval, &clock),
    );
    // However slowly the Commander decides, one missed decision is not silence.
    let patience = tuning.stale_after.max(tuning.interval * 2.0);
    let orders = Parallel::<Vec<_>>::default();
    parallel::for_each_cheap(&mut npcs, |mut npc| {
        if npc.coasting.0 || (!npc.contacts.news && cadence.turn(*npc.id, *npc.detail).is_none()) {
            return;
        }
        if npc.contacts.news {
            npc.contacts.news = false;
        }
        let in_touch = npc
            .duty
            .heard
            .is_some_and(|heard| clock.since(heard) <= patience);
        // A Commander that is waiting for its turn has not fallen silent.
        let commanded = npc
            .squad
            .and_then(|squad| commanders.get(squad.0).ok())
            .is_some_and(|it| in_touch || (it.is_queued(&clock) && !npc.radio.is_jammed()));
        let issuer = npc.duty.issuer();
        if commanded || issuer == Some(Issuer::Game) || !npc.condition.can_act() {
            return;
        }
        let layout = layouts.of(npc.costs);
        let Some((position, home)) = npc.pose.position(&layout.axes).zip(npc.home.position())
        else {
            return;
        };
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
                station: npc
                    .station
                    .filter(|station| station.is_usable(&layout.axes)),
                home,
                sight_range: npc.senses.sight_range,
                axes: layout.axes,
            },
            home_facing: npc.home.facing().unwrap_or_default(),
            scan: npc.scan.copied(),
            alert: *npc.alert,
            can_attack: npc.attacks.reach() > 0.0 || npc.approach.stand_off_min > 0.0,
            falls_short: npc.conduct.is_thwarted(npc.route, &clock),
            scene: npc
                .nerves
                .wariness
                .as_ref()
                .and_then(|wariness| wariness.scene),
            contacts: &npc.contacts,
            awareness: npc.awareness,
            order: npc
                .duty
                .order()
                .filter(|_| issuer == Some(Issuer::Fallback)),
            order_age: npc
                .duty
                .slot
                .current()
                .map_or(0.0, |held| clock.since(held.since)),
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
            orders
                .borrow_local_mut()
                .push(((*npc.id, npc.entity), order));
        }
    });
    for (who, order) in parallel::sorted(orders, |it| it.0) {
        if let Ok(mut npc) = npcs.get_mut(who.1) {
            npc.duty
                .slot
                .offer(who, order, Issuer::Fallback, &clock, &mut ledger);
        }
    }
}
