//! Runs each Commander that is due: builds its view, calls its policy, and applies the plan.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    Commander, CommanderPlan, CommanderPolicy, CommanderTuning, CommanderView, MemberView,
    ObjectView, ObjectiveView, PlaceView, SquadStatus, Tactic, Turf,
    terrain_budget::{TerrainBudget, UnfinishedDecisions},
    turf::{Places, TurfMapCache},
};
use crate::actor::status::awareness::Awareness;
use crate::actor::{
    AlertLevel, Condition, Figure, Home, Members, Modifiers, Pose, Scan, Station, Vitals,
    WaveNumber,
};
use crate::brain::{Attacks, Brain, Locomotion, Route, tasks::progress::OrderProgress};
use crate::knowledge::{Alarms, Contacts, Losses, Radio, briefing::Briefing};
use crate::orders::{Duty, Issuer, Mission, Objective, Order, OrderLog, Task};
use crate::perception::{Eyesight, Senses};
use crate::policy::{PlanFault, PlanRefused};
use crate::settings::Live;
use crate::sim::{
    Axes, Cadence, Clock, Outbox, RunSeed, StableId, Tick, clock::cadence::CROWD, parallel,
};
use crate::space::{AreaCosts, Layout, Tags, Zone};

/// In a crowd, a tick's decisions cover one NPC in this many. A fight needs one in 32 at 64 Hz.
const BUDGET_DIVISOR: usize = 24;
/// A tick's decisions are split into one lane for this many NPCs. Each lane has its own budget, and may have a thread.
const NPCS_PER_LANE: usize = 5000;
/// A lane's terrain analysis on one tick, in steps.
const TERRAIN_STEPS: usize = 6000;
/// How far beyond its turf a squad knows of smart objects, in metres.
const OBJECTS_BEYOND: f32 = 25.0;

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
    awareness: &'static Awareness,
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
        senses.sight_range =
            self.eyesight
                .range_for_plans((alert, npc.awareness), npc.senses, npc.modifiers);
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
            scripted: issuer.is_some_and(Issuer::outranks_policies),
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
        // In a fight the heuristic asks for its own decisions, so a crowd saves the routine ones.
        let keeps_own_time = |last| {
            let is_sooner = |again| clock.since(last) + clock.until(again) <= tuning.interval;
            self.is_heuristic_in_a_crowd(clock) && self.commander.again.is_some_and(is_sooner)
        };
        self.commander.decided.is_none_or(|last| {
            (routine.is_due(*self.id) && !keeps_own_time(last))
                || self.contacts.news
                || self.commander.again.is_some_and(|tick| clock.reached(tick))
                || self.has_new_objective()
                || (self.mission.member_is_free && clock.since(last) >= tuning.least_interval)
        })
    }

    fn has_new_objective(&self) -> bool {
        let objective = self.mission.slot.current();
        objective.is_some_and(|held| Some(held.since) > self.commander.decided)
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

    fn is_heuristic_in_a_crowd(&self, clock: &Clock) -> bool {
        clock.is_crowded() && !self.commander.policy.is_custom()
    }

    /// Whether its next decision is likely to analyse terrain, which takes far longer than giving orders.
    fn expects_analysis(&self) -> bool {
        match self.status.tactic {
            Tactic::Assault => false,
            // The first routine decision derives the squad's posts.
            Tactic::Routine => self.contacts.all().is_empty() && self.commander.decided.is_none(),
            _ => true,
        }
    }

    /// The cost of its next decision in plain orders. A game's policy does not count its steps, so they are guessed.
    fn work(&self) -> usize {
        const TERRAIN_ANALYSIS: usize = 200;
        let analyses = self.commander.policy.is_custom() && self.expects_analysis();
        self.members.len() + if analyses { TERRAIN_ANALYSIS } else { 0 }
    }

    /// Whether the heuristic would give no order: nothing is going on, and the same members all have the game's.
    fn has_nothing_to_decide(&self, shared: &ViewInputs) -> bool {
        let (heuristic, clock) = (&self.commander.heuristic, shared.clock);
        let is_scripted = |npc| {
            let npc = shared.roster.npcs.get(npc);
            npc.is_ok_and(|npc| {
                npc.duty.issuer() == Some(Issuer::Game)
                    && npc.condition.is_standing()
                    && !npc.radio.is_jammed()
                    && heuristic.roles.contains_key(npc.id)
            })
        };
        self.is_heuristic_in_a_crowd(clock)
            && heuristic.is_idle(clock)
            && self.contacts.all().is_empty()
            && self.losses.is_empty()
            && self.mission.slot.current().is_none()
            && self.members.len() == heuristic.roles.len()
            && self.members.iter().all(is_scripted)
    }

    fn view(&mut self, shared: &ViewInputs, budget: TerrainBudget) -> Option<CommanderView> {
        let (roster, layout) = (shared.roster, shared.layout);
        let view = |npc| roster.view(npc, shared.alarms.level(npc), self.turf, shared.clock);
        let mut members = Vec::with_capacity(self.members.len());
        members.extend(self.members.iter().filter_map(view));
        members.sort_unstable_by_key(|member| member.id);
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
            objects: (shared.objects.iter())
                .filter(|object| {
                    layout.axes.distance(object.position, middle) <= radius + OBJECTS_BEYOND
                })
                .cloned()
                .collect(),
            turf_settings: *self.turf,
            zones: (shared.zones.iter().copied())
                .filter(|&(at, _)| {
                    self.turf.free_patrols > 0 && layout.axes.distance(at, middle) <= radius
                })
                .collect(),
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
            budget,
        })
    }

    fn decide(&mut self, shared: &ViewInputs, budget: TerrainBudget) -> Option<Decision> {
        (self.contacts.news, self.mission.member_is_free) = (false, false);
        (self.commander.decided, self.commander.again) = (Some(shared.clock.tick()), None);
        if self.has_nothing_to_decide(shared) {
            return Some(default());
        }
        let view = self.view(shared, budget)?;
        let commander = &mut *self.commander;
        let heuristic = || commander.heuristic.decide(&view);
        let (mut plan, fault) = commander.policy.decide(&view, heuristic);
        commander.again = plan.again_in.map(|seconds| shared.clock.after(seconds));
        self.status.set_if_neq(std::mem::take(&mut plan.status));
        let is_complete = view.members.len() == self.members.len();
        let ids = || view.members.iter().map(|member| member.id).collect();
        Some(Decision {
            plan,
            fault,
            roster: (!is_complete).then(ids),
            steps: view.budget.spent.get(),
            unfinished: view.budget.unfinished(),
        })
    }
}

/// A squad whose decision is due.
struct DueSquad<'w, 's> {
    squad: SquadItem<'w, 's>,
    since: Tick,
    /// The members that have had their turn, if its last decision ran out of budget.
    served: Option<Vec<StableId>>,
}

/// Decides for the squads of one lane in order, until the budgets of plain orders and of terrain steps are spent.
/// Returns each decision with its squad's place in the lane.
fn run_lane(
    lane: &mut [DueSquad],
    (mut orders, limit): (usize, usize),
    shared: &ViewInputs,
) -> Vec<(usize, Decision)> {
    let (mut decisions, mut spent) = (Vec::new(), 0);
    for (index, due) in lane.iter_mut().enumerate() {
        // Cheap decisions pass those that wait for terrain analysis, unless they turn out dear themselves.
        let is_dear = due.served.is_some() || due.squad.expects_analysis();
        if orders == 0 || spent >= if is_dear { limit } else { limit * 3 / 2 } {
            due.squad.commander.again = Some(due.since);
            continue;
        }
        orders = orders.saturating_sub(due.squad.work());
        let budget = TerrainBudget::new(limit.saturating_sub(spent), due.served.take());
        if let Some(decision) = due.squad.decide(shared, budget) {
            spent = decision.steps.saturating_add(spent);
            decisions.push((index, decision));
        }
    }
    decisions
}

/// The inputs that all squads' views share.
struct ViewInputs<'a, 'w, 's, 'x, 'y> {
    roster: &'a Roster<'w, 's>,
    alarms: &'a Alarms<'x, 'y>,
    marked: Vec<PlaceView>,
    objects: Vec<ObjectView>,
    zones: Vec<(Vec3, Zone)>,
    layout: &'a Layout,
    clock: &'a Clock,
    tuning: &'a CommanderTuning,
    seed: RunSeed,
}

#[derive(Default)]
struct Decision {
    plan: CommanderPlan,
    /// Why the policy's own plan was refused.
    fault: Option<PlanFault>,
    /// The members in the view, sorted, or `None` if that is all of them.
    roster: Option<Vec<StableId>>,
    /// The terrain analysis that it took.
    steps: usize,
    /// The members that have had their turn, if it ran out of budget.
    unfinished: Option<Vec<StableId>>,
}

pub(crate) fn run_commanders(
    mut squads: Query<Squad>,
    (mut roster, places): (Roster, Places),
    (mut alarms, mut unfinished): (Alarms, ResMut<UnfinishedDecisions>),
    (layout, clock, seed): (Res<Layout>, Res<Clock>, Res<RunSeed>),
    tuning: Res<Live<CommanderTuning>>,
    (mut orders, mut objectives): (ResMut<OrderLog<Order>>, ResMut<OrderLog<Objective>>),
    mut refusals: Outbox<PlanRefused>,
) -> Vec<Briefing> {
    let (routine, now) = (clock.every_for_policies(tuning.interval), clock.tick());
    let mut queue = Vec::new();
    let is_due = |squad: &mut SquadItem| {
        crate::policy::poll(&mut squad.commander, &clock) || squad.is_due(&routine, &clock, &tuning)
    };
    parallel::scan(&mut squads, is_due, |squad| {
        queue.push((squad.waiting_since(now), *squad.id, squad))
    });
    let mut resumed = std::mem::take(&mut unfinished.0);
    let mut briefings = Vec::new();
    if queue.is_empty() {
        return briefings;
    }
    queue.sort_by_cached_key(|&(since, id, _)| (since, id));
    let npcs = roster.npcs.iter().len();
    let lane_count = npcs.div_ceil(NPCS_PER_LANE).max(1);
    let plain_orders = match npcs > CROWD {
        true => CROWD.max(npcs / BUDGET_DIVISOR) / lane_count,
        false => usize::MAX,
    };
    let mut lanes = Vec::from_iter(
        (0..lane_count).map(|_| Vec::with_capacity(queue.len().div_ceil(lane_count))),
    );
    for (rank, (since, id, squad)) in queue.into_iter().enumerate() {
        let mut served = resumed.remove(&id);
        // A new objective concerns every member again.
        if squad.has_new_objective() {
            served.iter_mut().for_each(Vec::clear);
        }
        lanes[rank % lane_count].push(DueSquad {
            squad,
            since,
            served,
        });
    }
    let shared = ViewInputs {
        roster: &roster,
        alarms: &alarms,
        marked: places.all(&layout.axes),
        objects: places.objects(&layout.axes),
        zones: places.zones(&layout.axes),
        layout: &layout,
        clock: &clock,
        tuning: &tuning,
        seed: *seed,
    };
    let decisions = parallel::map_chunks_mut(&mut lanes, 1, |_, lanes| {
        let run = |lane: &mut Vec<_>| run_lane(lane, (plain_orders, TERRAIN_STEPS), &shared);
        Vec::from_iter(lanes.iter_mut().map(run))
    });
    let deferred = lanes.iter_mut().flatten();
    (unfinished.0).extend(deferred.filter_map(|due| Some((*due.squad.id, due.served.take()?))));
    let decisions = decisions.into_iter().flatten().enumerate();
    let decisions = decisions.flat_map(|(lane, all)| all.into_iter().map(move |one| (lane, one)));
    for (lane, (index, mut decision)) in decisions {
        let squad = &mut lanes[lane][index].squad;
        let id = *squad.id;
        let is_unfinished = decision.unfinished.is_some();
        if let Some(served) = decision.unfinished.take() {
            unfinished.0.insert(id, served);
            squad.commander.again = Some(now);
        }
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
            let is_listed = |id| {
                listed
                    .as_ref()
                    .is_none_or(|ids| ids.binary_search(id).is_ok())
            };
            let Some(mut npc) = npc.filter(|npc| is_listed(npc.id)) else {
                continue;
            };
            raise(entity);
            if let Some(order) = plan.orders.remove(npc.id) {
                if npc.duty.has_just_failed(&order, tuning.retry_after, &clock) {
                    npc.duty.heard = None;
                    continue;
                }
                if let Task::Attack { target, .. } = order.task {
                    briefings.push(Briefing {
                        squad: squad.entity,
                        member: entity,
                        target,
                    });
                }
                let who = (*npc.id, entity);
                npc.duty
                    .offer(who, order, Issuer::Commander, &clock, &mut orders);
            }
            // A member that waits for the rest of the decision does not fall back meanwhile.
            if is_unfinished || !matches!(npc.duty.issuer(), None | Some(Issuer::Fallback)) {
                npc.duty.heard = Some(now);
            }
        }
    }
    alarms.announce();
    refusals.send();
    briefings
}
