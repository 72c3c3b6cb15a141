//! Gathering each Commander's view when a decision is due, and applying its plan.

use std::cell::OnceCell;

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    Commander, CommanderPolicy, CommanderTuning, CommanderView, MemberView, ObjectiveView,
    PlanRefused, SquadStatus, Turf,
    turf::{Chart, Places},
};
use crate::actor::{AlertLevel, Condition, Figure, Home, Members, Modifiers, Pose, Vitals};
use crate::brain::{Attacks, Brain, Locomotion};
use crate::knowledge::{Alarms, Contacts, Losses, Radio};
use crate::orders::{Duty, Issuer, Ledger, Mission, Objective, Order};
use crate::perception::{Eyesight, Senses};
use crate::sim::{Axes, Clock, Live, Outbox, RunSeed, StableId};
use crate::space::{Layout, Tags};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Member {
    id: &'static StableId,
    pose: &'static Pose,
    home: &'static Home,
    vitals: &'static Vitals,
    condition: &'static Condition,
    figure: &'static Figure,
    senses: &'static Senses,
    modifiers: &'static Modifiers,
    locomotion: &'static Locomotion,
    attacks: &'static Attacks,
    tags: &'static Tags,
    radio: &'static Radio,
    duty: &'static mut Duty,
}

#[derive(SystemParam)]
pub(super) struct Roster<'w, 's> {
    npcs: Query<'w, 's, Member, With<Brain>>,
    axes: Res<'w, Axes>,
    eyesight: Eyesight<'w>,
}

impl Roster<'_, '_> {
    fn view(&self, npc: Entity) -> Option<MemberView> {
        let npc = self.npcs.get(npc).ok()?;
        if !npc.condition.is_standing() || npc.radio.is_jammed() {
            return None;
        }
        let mut senses = *npc.senses;
        senses.sight_range = self.eyesight.range(npc.senses, npc.modifiers);
        let issuer = npc.duty.issuer();
        Some(MemberView {
            id: *npc.id,
            position: npc.pose.position(&self.axes)?,
            facing: npc.pose.facing(&self.axes),
            home: npc.home.position()?,
            home_facing: npc.home.facing()?,
            vitals: *npc.vitals,
            condition: *npc.condition,
            figure: *npc.figure,
            senses,
            locomotion: *npc.locomotion,
            attacks: npc.attacks.clone(),
            tags: npc.tags.clone(),
            order: npc
                .duty
                .order()
                .filter(|_| issuer == Some(Issuer::Commander))
                .cloned(),
            ended: npc.duty.slot.last.clone(),
            scripted: issuer == Some(Issuer::Game),
        })
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Squad {
    entity: Entity,
    id: &'static StableId,
    members: &'static Members,
    turf: &'static Turf,
    chart: &'static mut Chart,
    status: &'static mut SquadStatus,
    losses: &'static Losses,
    commander: &'static mut Commander,
    contacts: &'static mut Contacts,
    mission: &'static mut Mission,
}

pub(super) fn command(
    mut squads: Query<Squad>,
    (mut roster, places): (Roster, Places),
    mut alarms: Alarms,
    (layout, clock, seed): (Res<Layout>, Res<Clock>, Res<RunSeed>),
    tuning: Res<Live<CommanderTuning>>,
    (mut orders, mut objectives): (ResMut<Ledger<Order>>, ResMut<Ledger<Objective>>),
    mut refusals: Outbox<PlanRefused>,
) {
    let routine = clock.every(tuning.interval);
    let marked = OnceCell::new();
    for mut squad in &mut squads {
        let (id, held) = (*squad.id, squad.mission.slot.current.as_ref());
        let is_due = squad.commander.decided.is_none_or(|last| {
            routine.is_due(id)
                || squad.contacts.news
                || squad
                    .commander
                    .again
                    .is_some_and(|tick| clock.reached(tick))
                || held.is_some_and(|held| held.since > last)
                || (squad.mission.member_is_free && clock.since(last) >= tuning.least_interval)
        });
        if !is_due {
            continue;
        }
        let members = squad.members.iter().filter_map(|npc| roster.view(npc));
        let mut members: Vec<_> = members.collect();
        members.sort_unstable_by_key(|member| member.id);
        let objective = held.map(|held| ObjectiveView {
            id: held.id,
            objective: held.what.clone(),
            since: held.since,
        });
        (squad.contacts.news, squad.mission.member_is_free) = (false, false);
        let commander = &mut *squad.commander;
        (commander.decided, commander.again) = (Some(clock.tick()), None);
        if members.is_empty() {
            squad.status.set_if_neq(default());
            continue;
        }
        let middle =
            || members.iter().map(|member| member.home).sum::<Vec3>() / members.len() as f32;
        let given = squad
            .turf
            .middle
            .filter(|&at| layout.axes.point(at).is_usable());
        let middle = given.unwrap_or_else(|| *commander.middle.get_or_insert_with(middle));
        let marked = marked.get_or_init(|| places.all(&layout.axes));
        let view = CommanderView {
            id,
            clock: *clock,
            alert: alarms.level(squad.entity),
            turf: squad.chart.map(middle, squad.turf.radius, marked, &layout),
            members,
            contacts: squad.contacts.all().to_vec(),
            losses: squad.losses.to_vec(),
            objective,
            tuning: **tuning,
            layout: layout.clone(),
            seed: *seed,
        };
        let own = commander.policy.as_mut().map(|policy| policy.decide(&view));
        let own = own.filter(|plan| {
            let refuse = |fault| refusals.push(id, PlanRefused::new(squad.entity, fault));
            plan.check(&view).map_err(refuse).is_ok()
        });
        let mut plan = own.unwrap_or_else(|| commander.heuristic.decide(&view));

        commander.again = plan.again_in.map(|seconds| clock.after(seconds));
        squad.status.set_if_neq(plan.status);
        let alert = plan
            .alert
            .map(|(level, reason)| (level.min(AlertLevel::Alert), reason));
        let mut raise = |mind| {
            if let Some((level, reason)) = alert.clone() {
                alarms.raise(mind, level, reason);
            }
        };
        raise(squad.entity);
        if let Some(outcome) = plan.outcome {
            squad
                .mission
                .slot
                .end((id, squad.entity), outcome, &mut objectives);
        }
        for entity in squad.members.iter() {
            let npc = roster.npcs.get_mut(entity).ok();
            let Some(mut npc) = npc.filter(|npc| view.member(*npc.id).is_some()) else {
                continue;
            };
            raise(entity);
            if let Some(order) = plan.orders.remove(npc.id) {
                let slot = &mut npc.duty.slot;
                slot.offer(
                    (*npc.id, entity),
                    order,
                    Issuer::Commander,
                    &clock,
                    &mut orders,
                );
            }
            if npc
                .duty
                .issuer()
                .is_some_and(|issuer| issuer != Issuer::Fallback)
            {
                npc.duty.heard = Some(clock.tick());
            }
        }
    }
    alarms.announce();
    refusals.send();
}
