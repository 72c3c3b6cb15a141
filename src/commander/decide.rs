//! Gathering each Commander's view when a decision is due, and applying its plan.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    Commander, CommanderPlan, CommanderPolicy, CommanderTuning, CommanderView, MemberView,
    ObjectiveView, PlaceView, SquadStatus, Tactic, Turf,
    turf::{Places, TurfMapCache},
};
use crate::actor::{
    AlertLevel, Condition, Figure, Home, Members, Modifiers, Pose, Scan, Station, Vitals,
    WaveNumber,
};
use crate::brain::{Attacks, Brain, Locomotion, Route, tasks::progress::OrderProgress};
use crate::knowledge::{Alarms, Contacts, Losses, Radio};
use crate::orders::{Duty, Issuer, Mission, Objective, Order, OrderLog};
use crate::perception::{Eyesight, Senses};
use crate::policy::{PlanFault, PlanRefused};
use crate::settings::Live;
use crate::sim::{
    Axes, Cadence, Clock, Outbox, RunSeed, StableId, Tick, parallel,
    time_slicing::{DueWork, defer_excess},
};
use crate::space::{AreaCosts, Layout, Tags};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Member {
    id: &'static StableId,
    pose: &'static Pose,
    home: &'static Home,
    station: Option<&'static Station>,
    scan: Option<&'static Scan>,
    wave: &'static WaveNumber,
    route: &'static Route,
    conduct: &'static OrderProgress,
    vitals: &'static Vitals,
    condition: &'static Condition,
    figure: &'static Figure,
    senses: &'static Senses,
    modifiers: &'static Modifiers,
    locomotion: &'static Locomotion,
    costs: Option<&'static AreaCosts>,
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
    fn view(
        &self,
        npc: Entity,
        alert: AlertLevel,
        turf: &Turf,
        clock: &Clock,
    ) -> Option<MemberView> {
        /// How many times its turf's radius from the middle a member may be, and count as placed on it.
        const FRINGE: f32 = 1.5;
        let npc = self.npcs.get(npc).ok()?;
        if !npc.condition.is_standing() || npc.radio.is_jammed() {
            return None;
        }
        let mut senses = *npc.senses;
        senses.sight_range = self.eyesight.range_when(alert, npc.senses, npc.modifiers);
        let (issuer, home) = (npc.duty.issuer(), npc.home.position()?);
        let is_on_the_turf = turf
            .middle
            .is_none_or(|middle| self.axes.distance(middle, home) <= turf.radius * FRINGE);
        Some(MemberView {
            id: *npc.id,
            position: npc.pose.position(&self.axes)?,
            facing: npc.pose.facing(&self.axes),
            home,
            is_placed: is_on_the_turf && *npc.wave == default(),
            station: npc
                .station
                .filter(|station| station.is_usable(&self.axes))
                .cloned(),
            scan: npc.scan.copied(),
            falls_short: npc.conduct.is_thwarted(npc.route, clock),
            home_facing: npc.home.facing()?,
            vitals: npc.vitals.or_unhurt(),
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
            order_age: npc
                .duty
                .slot
                .current()
                .map_or(0.0, |held| clock.since(held.since)),
            ended: npc
                .duty
                .slot
                .ended()
                .map(|(order, how)| (order.clone(), how)),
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
    chart: &'static mut TurfMapCache,
    status: &'static mut SquadStatus,
    losses: &'static Losses,
    commander: &'static mut Commander,
    contacts: &'static mut Contacts,
    mission: &'static mut Mission,
}

impl SquadItem<'_, '_> {
    fn is_due(&self, routine: &Cadence, clock: &Clock, tuning: &CommanderTuning) -> bool {
        self.commander.decided.is_none_or(|last| {
            routine.is_due(*self.id)
                || self.contacts.news
                || self.commander.again.is_some_and(|tick| clock.reached(tick))
                || self
                    .mission
                    .slot
                    .current()
                    .is_some_and(|held| held.since > last)
                || (self.mission.member_is_free && clock.since(last) >= tuning.least_interval)
        })
    }

    /// One with news and no plan at all goes to the front.
    fn waiting_since(&self, now: Tick) -> Tick {
        let is_urgent = self.contacts.news && self.commander.decided.is_none();
        if is_urgent {
            Tick(0)
        } else {
            self.commander.again.unwrap_or(now).min(now)
        }
    }

    /// About what its next decision takes. Whatever looks the ground over takes far longer than
    /// giving orders does.
    fn work(&self) -> usize {
        const SURVEY: usize = 200;
        let surveys = match self.status.tactic {
            Tactic::Assault => false,
            // On its first routine decision it derives its posts.
            Tactic::Routine => self.contacts.all().is_empty() && self.commander.decided.is_none(),
            _ => true,
        };
        self.members.len() + if surveys { SURVEY } else { 0 }
    }

    fn view(&mut self, shared: &Briefing) -> Option<CommanderView> {
        let mut members = Vec::with_capacity(self.members.len());
        members.extend(self.members.iter().filter_map(|npc| {
            shared
                .roster
                .view(npc, shared.alarms.level(npc), self.turf, shared.clock)
        }));
        members.sort_unstable_by_key(|member| member.id);
        (self.contacts.news, self.mission.member_is_free) = (false, false);
        (self.commander.decided, self.commander.again) = (Some(shared.clock.tick()), None);
        if members.is_empty() {
            self.status.set_if_neq(default());
            return None;
        }
        let middle =
            || members.iter().map(|member| member.home).sum::<Vec3>() / members.len() as f32;
        let given = self
            .turf
            .middle
            .filter(|&at| shared.layout.axes.point(at).is_usable());
        let middle = given.unwrap_or_else(|| *self.commander.middle.get_or_insert_with(middle));
        let (held, usual) = (self.mission.slot.current(), AreaCosts::default());
        let costs = self
            .members
            .iter()
            .filter_map(|npc| shared.roster.npcs.get(npc).ok());
        let costs = costs
            .filter(|npc| npc.condition.is_standing())
            .map(|npc| npc.costs.unwrap_or(&usual));
        let layout = shared.layout.with_costs_of_all(costs);
        Some(CommanderView {
            id: *self.id,
            clock: *shared.clock,
            alert: shared.alarms.level(self.entity),
            turf: self
                .chart
                .map(middle, self.turf.radius, &shared.marked, &layout),
            members,
            contacts: self.contacts.all().to_vec(),
            losses: self.losses.to_vec(),
            objective: held.map(|held| ObjectiveView {
                id: held.id,
                objective: Objective::clone(&held.what),
                since: held.since,
            }),
            tuning: *shared.tuning,
            layout,
            seed: shared.seed,
        })
    }

    fn decide(&mut self, shared: &Briefing) -> Option<Decision> {
        let view = self.view(shared)?;
        let Commander {
            policy, heuristic, ..
        } = &mut *self.commander;
        let (mut plan, fault) = policy.decide(&view, || heuristic.decide(&view));
        self.commander.again = plan.again_in.map(|seconds| shared.clock.after(seconds));
        self.status.set_if_neq(std::mem::take(&mut plan.status));
        Some(Decision {
            plan,
            fault,
            roster: view.members.iter().map(|member| member.id).collect(),
        })
    }
}

/// What every view is made from.
struct Briefing<'a, 'w, 's, 'x, 'y> {
    roster: &'a Roster<'w, 's>,
    alarms: &'a Alarms<'x, 'y>,
    marked: Vec<PlaceView>,
    layout: &'a Layout,
    clock: &'a Clock,
    tuning: &'a CommanderTuning,
    seed: RunSeed,
}

struct Decision {
    plan: CommanderPlan,
    /// Why the policy's own plan was refused.
    fault: Option<PlanFault>,
    /// In order.
    roster: Vec<StableId>,
}

pub(crate) fn command(
    mut squads: Query<Squad>,
    (mut roster, places): (Roster, Places),
    mut alarms: Alarms,
    (layout, clock, seed): (Res<Layout>, Res<Clock>, Res<RunSeed>),
    tuning: Res<Live<CommanderTuning>>,
    (mut orders, mut objectives): (ResMut<OrderLog<Order>>, ResMut<OrderLog<Objective>>),
    mut refusals: Outbox<PlanRefused>,
) {
    /// Fewer decisions than this are not worth a thread.
    const FEWEST: usize = 4;
    let (routine, now) = (clock.every_for_minds(tuning.interval), clock.tick());
    let due = squads.iter_mut().filter_map(|mut squad| {
        let policy = &mut squad.commander.bypass_change_detection().policy;
        (policy.poll(&clock) || squad.is_due(&routine, &clock, &tuning)).then_some(squad)
    });
    let mut due: Vec<_> = due
        .map(|it| DueWork {
            id: *it.id,
            since: it.waiting_since(now),
            work: it.work(),
            mind: it,
        })
        .collect();
    if due.is_empty() {
        return;
    }
    for mut late in defer_excess(&mut due, roster.npcs.iter().len()) {
        late.mind.commander.again = Some(late.since);
    }
    let shared = Briefing {
        roster: &roster,
        alarms: &alarms,
        marked: places.all(&layout.axes),
        layout: &layout,
        clock: &clock,
        tuning: &tuning,
        seed: *seed,
    };
    let decisions = parallel::map_chunks_mut(&mut due, FEWEST, |_, part| {
        Vec::from_iter(part.iter_mut().map(|it| it.mind.decide(&shared)))
    });
    for (
        DueWork {
            mind: mut squad,
            id,
            ..
        },
        decision,
    ) in due.into_iter().zip(decisions.into_iter().flatten())
    {
        let Some(Decision {
            mut plan,
            fault,
            roster: listed,
        }) = decision
        else {
            continue;
        };
        if let Some(fault) = fault {
            refusals.push(id, PlanRefused::new(squad.entity, fault));
        }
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
            let Some(mut npc) = npc.filter(|npc| listed.binary_search(npc.id).is_ok()) else {
                continue;
            };
            raise(entity);
            if let Some(order) = plan.orders.remove(npc.id) {
                if npc.duty.has_just_failed(&order, tuning.retry_after, &clock) {
                    npc.duty.heard = None;
                    continue;
                }
                npc.duty.slot.offer(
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
                npc.duty.heard = Some(now);
            }
        }
    }
    alarms.announce();
    refusals.send();
}
