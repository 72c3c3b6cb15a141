//! Carrying out an objective: who goes, by what route, in what formation, and how it ended.

use std::collections::BTreeSet;

use bevy::prelude::*;

use super::{
    defence::defend,
    plan_builder::{PlanBuilder, failure, reason_of},
    search::Search,
};
use crate::actor::Reason;
use crate::commander::{CommanderView, MemberView, Role, Tactic};
use crate::knowledge::Contact;
use crate::orders::{Failure, Gait, Objective, ObjectiveKind, Order, OrderId, Outcome};
use crate::sim::{Shared, StableId, Tick};
use crate::space::PositionQuery;

/// Seconds of quiet at its destination after which a reinforcement is done.
const QUIET: f32 = 6.0;

/// Seconds for which the place where a friend fell counts as dangerous.
const HAUNTED: f32 = 60.0;

/// Metres between members in a formation.
const SPACING: f32 = 1.6;

/// A member that is further than this many metres from the leader makes its own way.
const STRAGGLING: f32 = 12.0;

#[derive(Reflect, Clone, Debug)]
pub(crate) struct ObjectiveTask {
    pub id: OrderId,
    pub party: BTreeSet<StableId>,
    /// Who is finding the way, once the party has set out.
    pub leader: Option<StableId>,
    /// When the party got there, or last had something to do there.
    pub arrived: Option<Tick>,
    pub sweep: Option<Search>,
}

#[derive(Clone, Copy)]
enum Formation {
    /// One behind another, for a narrow way or a retreat.
    Column,
    /// Fanned out behind the leader, ready to fight.
    Wedge,
    /// Abreast, to see the most.
    Line,
}

impl Formation {
    /// Where the n-th follower keeps, counted from 1.
    fn offset(self, follower: usize) -> Vec2 {
        let (rank, side) = (
            follower.div_ceil(2) as f32,
            if follower % 2 == 1 { 1.0 } else { -1.0 },
        );
        SPACING
            * match self {
                Self::Column => Vec2::new(0.0, -(follower as f32)),
                Self::Wedge => Vec2::new(side * rank, -rank),
                Self::Line => Vec2::new(side * rank * 1.5, 0.0),
            }
    }
}

impl ObjectiveTask {
    /// Starts afresh when the objective is a new one, and ends when there is none.
    pub fn follow(errand: &mut Option<Shared<Self>>, view: &CommanderView) {
        let id = view.objective.as_ref().map(|held| held.id);
        if errand.as_ref().map(|errand| errand.id) != id {
            *errand = id.map(|id| {
                Shared::from(Self {
                    id,
                    party: default(),
                    leader: None,
                    arrived: None,
                    sweep: None,
                })
            });
        }
    }

    /// Gives orders to those that the objective ties up, and takes them out of `free`.
    pub(super) fn step(
        &mut self,
        desk: &mut PlanBuilder,
        free: &mut Vec<&MemberView>,
        enemy: Option<&Contact>,
        is_busy: bool,
    ) {
        let view = desk.view;
        let Some(objective) = view.objective.as_ref().map(|held| &held.objective) else {
            return;
        };
        let party = self.pick(desk, free, objective);
        if party.is_empty() {
            desk.plan.outcome = Some(Outcome::Failed(Failure::Unable));
            return;
        }
        let (area, kind) = (
            (objective.position, objective.radius.max(2.0)),
            objective.kind,
        );
        let is_pinned = matches!(kind, ObjectiveKind::Hold | ObjectiveKind::Withdraw);
        // A search of its own is reason enough to break off, once it has got where it was sent.
        let is_diverted = !is_pinned && (enemy.is_some() || (is_busy && self.arrived.is_some()));
        if is_busy && !is_pinned {
            let turf = (view.turf.middle(), view.turf.radius());
            let is_away = view.distance(turf.0, area.0) > turf.1 + area.1;
            for member in free.extract_if(.., |it| is_away && !self.party.contains(&it.id)) {
                defend(desk, member, turf, enemy);
            }
        }
        let is_there = |member: &&MemberView| desk.gap(member, area.0) <= area.1;
        if self.arrived.is_none() && party.iter().any(is_there) && kind != ObjectiveKind::Withdraw {
            self.arrived = Some(view.clock.tick());
        }
        if is_diverted {
            self.leader = None;
            self.arrived = self.arrived.map(|_| view.clock.tick());
            return;
        }
        free.retain(|member| !self.party.contains(&member.id));
        desk.plan.status.tactic = if kind == ObjectiveKind::Hold {
            Tactic::Hold
        } else {
            Tactic::Errand
        };
        desk.plan.outcome = match (kind, self.arrived) {
            (ObjectiveKind::Withdraw, _) if party.iter().all(is_there_in(desk, area)) => {
                Some(Outcome::Done)
            }
            (_, None) => self.march(desk, &party, objective),
            (ObjectiveKind::Investigate, _) => look_at(desk, &party, objective),
            (ObjectiveKind::Sweep, _) => {
                let sweep = self
                    .sweep
                    .get_or_insert_with(|| Search::sweep(view, area.0, area.1, Reason::Searching));
                (!sweep.step(desk, &party)).then_some(Outcome::Done)
            }
            (_, Some(since)) => {
                party
                    .iter()
                    .for_each(|member| defend(desk, member, area, enemy));
                let is_quiet = kind == ObjectiveKind::Reinforce && view.clock.since(since) > QUIET;
                is_quiet.then_some(Outcome::Done)
            }
        };
    }

    /// Those already in the party, then the nearest. An anchor is the first to stay and the last to go.
    fn pick<'m>(
        &mut self,
        desk: &PlanBuilder,
        free: &[&'m MemberView],
        objective: &Objective,
    ) -> Vec<&'m MemberView> {
        let is_heavy = |member: &MemberView| desk.role(member) == Role::Anchor;
        let wanted = objective.units.map_or_else(
            || match objective.kind {
                ObjectiveKind::Hold | ObjectiveKind::Withdraw => free.len(),
                ObjectiveKind::Investigate => 2,
                _ => free
                    .iter()
                    .filter(|member| !is_heavy(member))
                    .count()
                    .max(1),
            },
            |units| units as usize,
        );
        let mut party = free.to_vec();
        party.sort_by_key(|member| {
            let gap = desk.gap(member, objective.position);
            let stays = objective.kind == ObjectiveKind::Hold && gap <= objective.radius;
            (
                !self.party.contains(&member.id),
                is_heavy(member) != stays,
                gap.to_bits(),
            )
        });
        party.truncate(wanted);
        self.party = party.iter().map(|member| member.id).collect();
        party
    }

    /// The slowest leads by a way around known danger, and the rest keep formation on it.
    fn march(
        &mut self,
        desk: &mut PlanBuilder,
        party: &[&MemberView],
        objective: &Objective,
    ) -> Option<Outcome> {
        let (view, to) = (desk.view, objective.position);
        let gait = if objective.kind == ObjectiveKind::Investigate {
            Gait::Walk
        } else {
            Gait::Run
        };
        let leading = party
            .iter()
            .copied()
            .find(|member| Some(member.id) == self.leader);
        if let Some((_, outcome)) = leading.and_then(failure) {
            return Some(outcome);
        }
        let slowest = || {
            party
                .iter()
                .copied()
                .min_by_key(|it| (it.locomotion.run.to_bits(), desk.gap(it, to).to_bits()))
        };
        let leader = leading.or_else(slowest)?;
        let is_under_way =
            leading.is_some() && reason_of(leader) == Some(&Reason::FollowingObjective);
        self.leader = Some(leader.id);
        if !is_under_way {
            let fallen = view
                .losses
                .iter()
                .filter(|loss| view.clock.since(loss.tick) < HAUNTED)
                .map(|loss| loss.position);
            let enemies = view
                .contacts
                .iter()
                .filter(|it| it.enemy().is_some())
                .map(|it| it.position);
            let dangers = fallen
                .chain(enemies)
                .filter(|&at| view.distance(at, to) > objective.radius);
            let query = dangers.fold(
                PositionQuery::new(leader.position, to, 2.0),
                PositionQuery::avoiding,
            );
            // The middle of the area may be on a crate or behind a fence.
            let closest = || {
                leader
                    .reach(&view.layout)
                    .closest_to(to)
                    .filter(|&at| view.distance(at, to) < objective.radius - 1.0)
            };
            let (spot, via) = desk.find(leader, query).map_or_else(
                || (closest().unwrap_or(to), Vec::new()),
                |spot| (spot.position, spot.via),
            );
            desk.give(
                leader,
                Order::move_to(spot).via(via).at(gait),
                Reason::FollowingObjective,
            );
        }
        let is_narrow = !view.layout.is_walkable(leader.position, SPACING);
        let formation = match objective.kind {
            _ if is_narrow => Formation::Column,
            ObjectiveKind::Withdraw => Formation::Column,
            ObjectiveKind::Investigate | ObjectiveKind::Sweep => Formation::Line,
            _ => Formation::Wedge,
        };
        for (follower, member) in (1..).zip(party.iter().filter(|member| member.id != leader.id)) {
            let is_ahead = desk.gap(member, to) < desk.gap(leader, to)
                && desk.gap(member, leader.position) > STRAGGLING;
            let is_close = desk.gap(leader, to) <= objective.radius;
            let order = if is_ahead || is_close {
                Order::hold_at(to, None).or_closest()
            } else {
                Order::follow(leader.id, formation.offset(follower)).or_closest()
            };
            desk.give(member, order.at(gait), Reason::FollowingObjective);
        }
        None
    }
}

fn is_there_in<'d>(
    desk: &'d PlanBuilder,
    (middle, radius): (Vec3, f32),
) -> impl Fn(&&MemberView) -> bool + 'd {
    move |member| desk.gap(member, middle) <= radius
}

/// The nearest has a look, and the others cover it.
fn look_at(
    desk: &mut PlanBuilder,
    party: &[&MemberView],
    objective: &Objective,
) -> Option<Outcome> {
    let look = Order::investigate(objective.position)
        .or_closest()
        .because(Reason::FollowingObjective);
    let ended = party
        .iter()
        .filter_map(|member| member.ended.as_ref())
        .find(|(order, _)| *order == look);
    if let Some((_, outcome)) = ended {
        return Some(*outcome);
    }
    let looking = party
        .iter()
        .copied()
        .find(|member| member.order.as_ref() == Some(&look));
    let looker = looking.or_else(|| desk.nearest(party.iter().copied(), objective.position))?;
    desk.plan.order(looker.id, look);
    for member in party.iter().filter(|member| member.id != looker.id) {
        defend(
            desk,
            member,
            (objective.position, objective.radius.max(2.0)),
            None,
        );
    }
    None
}
