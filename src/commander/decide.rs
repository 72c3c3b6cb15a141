//! Runs each Commander that is due: builds its view, calls its policy, and applies the plan.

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
    progress: &'static OrderProgress,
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
        /// A member counts as placed if its home is within this many turf radii of the turf's middle.
        const TURF_MARGIN: f32 = 1.5;
        let npc = self.npcs.get(npc).ok()?;
        if !npc.condition.is_standing() || npc.radio.is_jammed() {
            return None;
        }
        let mut senses = *npc.senses;
        senses.sight_range = self.eyesight.range_when(alert, npc.senses, npc.modifiers);
        let (issuer, home) = (npc.duty.issuer(), npc.home.position()?);
        let is_on_the_turf = turf
            .middle
            .is_none_or(|middle| self.axes.distance(middle, home) <= turf.radius * TURF_MARGIN);
        let station = npc.station.filter(|station| station.is_usable(&self.axes));
        let (held, ended) = (npc.duty.slot.current(), npc.duty.slot.ended());
        let is_ours = issuer == Some(Issuer::Commander);
        Some(MemberView {
            id: *npc.id,
            position: npc.pose.position(&self.axes)?,
            facing: npc.pose.facing(&self.axes),
            home,
            is_placed: is_on_the_turf && *npc.wave == default(),
            station: station.cloned(),
            scan: npc.scan.copied(),
            falls_short: npc.progress.is_goal_unreachable(npc.route, clock),
            home_facing: npc.home.facing()?,
            vitals: npc.vitals.or_unhurt(),
            condition: *npc.condition,
            figure: *npc.figure,
            senses,
            locomotion: *npc.locomotion,
            attacks: npc.attacks.clone(),
            tags: npc.tags.clone(),
            order: npc.duty.order().filter(|_| is_ours).cloned(),
            order_age: held.map_or(0.0, |held| clock.since(held.since)),
            ended: ended.map(|(order, how)| (order.clone(), how)),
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
    turf_map: &'static mut TurfMapCache,
    status: &'static mut SquadStatus,
    losses: &'static Losses,
    commander: &'static mut Commander,
    contacts: &'static mut Contacts,
    mission: &'static mut Mission,
}

impl SquadItem<'_, '_> {
    fn is_due(&self, routine: &Cadence, clock: &Clock, tuning: &CommanderTuning) -> bool {
        let objective = self.mission.slot.current();
        self.commander.decided.is_none_or(|last| {
            routine.is_due(*self.id)
                || self.contacts.news
                || self.commander.again.is_some_and(|tick| clock.reached(tick))
                || objective.is_some_and(|held| held.since > last)
                || (self.mission.member_is_free && clock.since(last) >= tuning.least_interval)
        })
    }

    /// The squad's sort key in the time-slicing queue. A squad with news and no plan yet goes first.
    fn waiting_since(&self, now: Tick) -> Tick {
        let is_urgent = self.contacts.news && self.commander.decided.is_none();
        if is_urgent {
            Tick(0)
        } else {
            self.commander.again.unwrap_or(now).min(now)
        }
    }

    /// The estimated cost of its next decision. Terrain analysis takes far longer than giving orders.
    fn work(&self) -> usize {
        const TERRAIN_ANALYSIS: usize = 200;
        let analyses = match self.status.tactic {
            Tactic::Assault => false,
            // The first routine decision derives the squad's posts.
            Tactic::Routine => self.contacts.all().is_empty() && self.commander.decided.is_none(),
            _ => true,
        };
        self.members.len() + if analyses { TERRAIN_ANALYSIS } else { 0 }
    }

    fn view(&mut self, shared: &ViewInputs) -> Option<CommanderView> {
        let (roster, layout) = (shared.roster, shared.layout);
        let view = |npc| roster.view(npc, shared.alarms.level(npc), self.turf, shared.clock);
        let mut members = Vec::with_capacity(self.members.len());
        members.extend(self.members.iter().filter_map(view));
        members.sort_unstable_by_key(|member| member.id);
        (self.contacts.news, self.mission.member_is_free) = (false, false);
        (self.commander.decided, self.commander.again) = (Some(shared.clock.tick()), None);
        if members.is_empty() {
            self.status.set_if_neq(default());
            return None;
        }
        let middle =
            || members.iter().map(|member| member.home).sum::<Vec3>() / members.len() as f32;
        let is_usable = |at: &Vec3| layout.axes.point(*at).is_usable();
        let given = self.turf.middle.filter(is_usable);
        let middle = given.unwrap_or_else(|| *self.commander.middle.get_or_insert_with(middle));
        let (held, usual) = (self.mission.slot.current(), AreaCosts::default());
        let npcs = roster.npcs.iter_many(self.members.iter());
        let standing = npcs.filter(|npc| npc.condition.is_standing());
        let layout = layout.with_costs_of_all(standing.map(|npc| npc.costs.unwrap_or(&usual)));
        let (radius, marked) = (self.turf.radius, &shared.marked);
        Some(CommanderView {
            id: *self.id,
            clock: *shared.clock,
            alert: shared.alarms.level(self.entity),
            turf: self.turf_map.map(middle, radius, marked, &layout),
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

    fn decide(&mut self, shared: &ViewInputs) -> Option<Decision> {
        let view = self.view(shared)?;
        let commander = &mut *self.commander;
        let heuristic = || commander.heuristic.decide(&view);
        let (mut plan, fault) = commander.policy.decide(&view, heuristic);
        commander.again = plan.again_in.map(|seconds| shared.clock.after(seconds));
        self.status.set_if_neq(std::mem::take(&mut plan.status));
        Some(Decision {
            plan,
            fault,
            roster: view.members.iter().map(|member| member.id).collect(),
        })
    }
}

/// The inputs that all squads' views share.
struct ViewInputs<'a, 'w, 's, 'x, 'y> {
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
    /// The members in the view, sorted.
    roster: Vec<StableId>,
}

pub(crate) fn run_commanders(
    mut squads: Query<Squad>,
    (mut roster, places): (Roster, Places),
    mut alarms: Alarms,
    (layout, clock, seed): (Res<Layout>, Res<Clock>, Res<RunSeed>),
    tuning: Res<Live<CommanderTuning>>,
    (mut orders, mut objectives): (ResMut<OrderLog<Order>>, ResMut<OrderLog<Objective>>),
    mut refusals: Outbox<PlanRefused>,
) {
    /// Fewer decisions than this are not worth a thread.
    const MIN_PER_THREAD: usize = 4;
    let (routine, now) = (clock.every_for_policies(tuning.interval), clock.tick());
    let due = squads.iter_mut().filter_map(|mut squad| {
        let policy = &mut squad.commander.bypass_change_detection().policy;
        (policy.poll(&clock) || squad.is_due(&routine, &clock, &tuning)).then_some(squad)
    });
    let mut due: Vec<_> = due
        .map(|squad| DueWork {
            id: *squad.id,
            since: squad.waiting_since(now),
            work: squad.work(),
            mind: squad,
        })
        .collect();
    if due.is_empty() {
        return;
    }
    for mut late in defer_excess(&mut due, roster.npcs.iter().len()) {
        late.mind.commander.again = Some(late.since);
    }
    let shared = ViewInputs {
        roster: &roster,
        alarms: &alarms,
        marked: places.all(&layout.axes),
        layout: &layout,
        clock: &clock,
        tuning: &tuning,
        seed: *seed,
    };
    let decisions = parallel::map_chunks_mut(&mut due, MIN_PER_THREAD, |_, part| {
        Vec::from_iter(part.iter_mut().map(|due| due.mind.decide(&shared)))
    });
    for (due, decision) in due.into_iter().zip(decisions.into_iter().flatten()) {
        let (id, mut squad) = (due.id, due.mind);
        let Some(mut decision) = decision else {
            continue;
        };
        let (plan, listed) = (&mut decision.plan, &decision.roster);
        if let Some(fault) = decision.fault {
            refusals.push(id, PlanRefused::new(squad.entity, fault));
        }
        let mut raise = |mind| {
            if let Some((level, reason)) = plan.alert.clone() {
                alarms.raise(mind, level.min(AlertLevel::Alert), reason);
            }
        };
        raise(squad.entity);
        if let Some(outcome) = plan.outcome {
            let who = (id, squad.entity);
            squad.mission.slot.end(who, outcome, &mut objectives);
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
                let (who, slot) = ((*npc.id, entity), &mut npc.duty.slot);
                slot.offer(who, order, Issuer::Commander, &clock, &mut orders);
            }
            if !matches!(npc.duty.issuer(), None | Some(Issuer::Fallback)) {
                npc.duty.heard = Some(now);
            }
        }
    }
    alarms.announce();
    refusals.send();
}
