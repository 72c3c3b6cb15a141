//! Objective execution: picks the party, moves it in formation, and reports the outcome.

use std::collections::BTreeSet;

use bevy::prelude::*;

use super::{defence::defend, plan_builder::PlanBuilder, search::Search};
use crate::actor::Reason;
use crate::commander::{CommanderView, MemberView, Role, Tactic};
use crate::knowledge::Contact;
use crate::orders::{Failure, Gait, Objective, ObjectiveKind, Order, OrderId, Outcome};
use crate::sim::{Shared, StableId, Tick};
use crate::space::PositionQuery;

/// Seconds of quiet at its destination after which a reinforcement is done.
const QUIET_FOR: f32 = 6.0;

/// Seconds for which the place where a friend fell counts as dangerous.
const DANGER_LASTS: f32 = 60.0;

/// Metres between members in a formation.
const SPACING: f32 = 1.6;

/// A member that is ahead of the leader and over this many metres from it leaves the formation.
const STRAGGLER_DISTANCE: f32 = 12.0;

#[derive(Reflect, Clone, Debug)]
pub(crate) struct ObjectiveTask {
    pub id: OrderId,
    pub party: BTreeSet<StableId>,
    /// The member that the others follow, once the party has set out.
    pub leader: Option<StableId>,
    /// When the party arrived, or was last diverted by a fight or a search since arriving.
    pub arrived: Option<Tick>,
    pub sweep: Option<Search>,
}

#[derive(Clone, Copy)]
enum Formation {
    /// Single file, for a narrow passage or a retreat.
    Column,
    /// Fanned out behind the leader, ready to fight.
    Wedge,
    /// Abreast, to see the most.
    Line,
}

impl Formation {
    /// The n-th follower's offset from the leader, counting from 1.
    fn offset(self, follower: usize) -> Vec2 {
        let rank = follower.div_ceil(2) as f32;
        let side = if follower % 2 == 1 { 1.0 } else { -1.0 };
        SPACING
            * match self {
                Self::Column => Vec2::new(0.0, -(follower as f32)),
                Self::Wedge => Vec2::new(side * rank, -rank),
                Self::Line => Vec2::new(side * rank * 1.5, 0.0),
            }
    }
}

impl ObjectiveTask {
    /// Syncs the task with the squad's objective: restarts it for a new objective, and drops it if there is none.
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

    /// Gives orders to the objective's party, and takes its members out of `free`.
    pub(super) fn step(
        &mut self,
        builder: &mut PlanBuilder,
        free: &mut Vec<&MemberView>,
        enemy: Option<&Contact>,
        is_busy: bool,
    ) {
        let view = builder.view;
        let Some(objective) = view.objective.as_ref().map(|held| &held.objective) else {
            return;
        };
        let party = self.pick(builder, free, objective);
        if party.is_empty() {
            builder.plan.outcome = Some(Outcome::Failed(Failure::Unable));
            return;
        }
        let (area, kind) = (area_of(objective), objective.kind);
        let (middle, radius) = area;
        let is_pinned = matches!(kind, ObjectiveKind::Hold | ObjectiveKind::Withdraw);
        // An enemy diverts the party at any time. The squad's own search does so only after the party has arrived.
        let is_diverted = !is_pinned && (enemy.is_some() || (is_busy && self.arrived.is_some()));
        if is_busy && !is_pinned {
            let turf = (view.turf.middle(), view.turf.radius());
            let is_away = view.distance(view.turf.middle(), middle) > view.turf.radius() + radius;
            for member in free.extract_if(.., |npc| is_away && !self.party.contains(&npc.id)) {
                defend(builder, member, turf, enemy);
            }
        }
        let is_there = |member: &&MemberView| view.distance(member.position, middle) <= radius;
        if self.arrived.is_none() && party.iter().any(is_there) && kind != ObjectiveKind::Withdraw {
            self.arrived = Some(view.clock.tick());
        }
        if is_diverted {
            self.leader = None;
            self.arrived = self.arrived.map(|_| view.clock.tick());
            return;
        }
        free.retain(|member| !self.party.contains(&member.id));
        builder.plan.status.tactic = if kind == ObjectiveKind::Hold {
            Tactic::Hold
        } else {
            Tactic::Errand
        };
        builder.plan.outcome = match (kind, self.arrived) {
            (ObjectiveKind::Withdraw, _) if party.iter().all(is_there) => Some(Outcome::Done),
            (_, None) => self.march(builder, &party, objective),
            (ObjectiveKind::Investigate, _) => look_at(builder, &party, objective),
            (ObjectiveKind::Sweep, _)
                if self.sweep.is_none() && !view.budget.has_room_for(party[0].id) =>
            {
                None
            }
            (ObjectiveKind::Sweep, _) => {
                let start = || Search::sweep(view, middle, radius, Reason::Searching);
                let sweep = self.sweep.get_or_insert_with(start);
                (!sweep.step(builder, &party)).then_some(Outcome::Done)
            }
            (_, Some(since)) => {
                for member in &party {
                    defend(builder, member, area, enemy);
                }
                let is_quiet =
                    kind == ObjectiveKind::Reinforce && view.clock.since(since) > QUIET_FOR;
                is_quiet.then_some(Outcome::Done)
            }
        };
    }

    /// Picks the party: current members, then the nearest. Anchors come last, or first for holding an area they are in.
    fn pick<'m>(
        &mut self,
        builder: &PlanBuilder,
        free: &[&'m MemberView],
        objective: &Objective,
    ) -> Vec<&'m MemberView> {
        let is_heavy = |member: &MemberView| builder.role(member) == Role::Anchor;
        let wanted = match (objective.units, objective.kind) {
            (Some(units), _) => units as usize,
            (_, ObjectiveKind::Hold | ObjectiveKind::Withdraw) => free.len(),
            (_, ObjectiveKind::Investigate) => 2,
            _ => free.iter().filter(|npc| !is_heavy(npc)).count().max(1),
        };
        let mut party = free.to_vec();
        party.sort_by_key(|member| {
            let gap = builder.distance(member, objective.position);
            let stays = objective.kind == ObjectiveKind::Hold && gap <= objective.radius;
            let is_new = !self.party.contains(&member.id);
            (is_new, is_heavy(member) != stays, gap.to_bits())
        });
        party.truncate(wanted);
        self.party = party.iter().map(|member| member.id).collect();
        party
    }

    /// Moves the party. The slowest member leads on a route that avoids known danger, and the rest follow in formation.
    fn march(
        &mut self,
        builder: &mut PlanBuilder,
        party: &[&MemberView],
        objective: &Objective,
    ) -> Option<Outcome> {
        let (view, to) = (builder.view, objective.position);
        let gait = match objective.kind {
            ObjectiveKind::Investigate => Gait::Walk,
            _ => Gait::Run,
        };
        let members = || party.iter().copied();
        let leading = members().find(|member| Some(member.id) == self.leader);
        if let Some((_, outcome)) = leading.and_then(MemberView::failure) {
            return Some(outcome);
        }
        let pace = |npc: &&MemberView| {
            (
                npc.locomotion.run.to_bits(),
                builder.distance(npc, to).to_bits(),
            )
        };
        let leader = leading.or_else(|| members().min_by_key(pace))?;
        let is_under_way = leading.is_some() && leader.has_reason(Reason::FollowingObjective);
        if !is_under_way && !view.budget.take_turn(leader.id) {
            return None;
        }
        self.leader = Some(leader.id);
        if !is_under_way {
            let losses = view.losses.iter();
            let recent = losses.filter(|loss| view.clock.since(loss.tick) < DANGER_LASTS);
            let enemies = view.contacts.iter().filter(|known| known.enemy().is_some());
            let dangers = recent
                .map(|loss| loss.position)
                .chain(enemies.map(|enemy| enemy.position))
                .filter(|&at| view.distance(at, to) > objective.radius);
            let direct = PositionQuery::new(leader.position, to, 2.0);
            let query = dangers.fold(direct, PositionQuery::avoiding);
            // The middle of the area may be on a crate or behind a fence.
            let closest = || {
                let closest = leader.reach(&view.layout).closest_to(to);
                closest.filter(|&at| view.distance(at, to) < objective.radius - 1.0)
            };
            let (spot, via) = builder.find(leader, query).map_or_else(
                || (closest().unwrap_or(to), Vec::new()),
                |spot| (spot.position, spot.via),
            );
            let order = Order::move_to(spot).via(via).at(gait);
            builder.give(leader, order, Reason::FollowingObjective);
        }
        let at = view.layout.axes.point(leader.position);
        let is_narrow = !(view.layout).has_room_around(at, SPACING, leader.figure.radius);
        let formation = match objective.kind {
            _ if is_narrow => Formation::Column,
            ObjectiveKind::Withdraw => Formation::Column,
            ObjectiveKind::Investigate | ObjectiveKind::Sweep => Formation::Line,
            _ => Formation::Wedge,
        };
        for (follower, member) in (1..).zip(party.iter().filter(|member| member.id != leader.id)) {
            let is_ahead = builder.distance(member, to) < builder.distance(leader, to)
                && builder.distance(member, leader.position) > STRAGGLER_DISTANCE;
            let is_close = builder.distance(leader, to) <= objective.radius;
            let order = if is_ahead || is_close {
                Order::hold_at(to, None).or_closest()
            } else {
                Order::follow(leader.id, formation.offset(follower)).or_closest()
            };
            builder.give(member, order.at(gait), Reason::FollowingObjective);
        }
        None
    }
}

/// The middle and radius of an objective's area.
fn area_of(objective: &Objective) -> (Vec3, f32) {
    (objective.position, objective.radius.max(2.0))
}

/// The nearest member investigates while the others cover it.
fn look_at(
    builder: &mut PlanBuilder,
    party: &[&MemberView],
    objective: &Objective,
) -> Option<Outcome> {
    let look = Order::investigate(objective.position)
        .or_closest()
        .because(Reason::FollowingObjective);
    let mut ended = party.iter().filter_map(|member| member.ended.as_ref());
    if let Some((_, outcome)) = ended.find(|(order, _)| *order == look) {
        return Some(*outcome);
    }
    let is_looking = |member: &&MemberView| member.order.as_ref() == Some(&look);
    let looking = party.iter().copied().find(is_looking);
    let looker = looking.or_else(|| builder.nearest(party, objective.position))?;
    builder.plan.order(looker.id, look);
    for member in party.iter().filter(|member| member.id != looker.id) {
        defend(builder, member, area_of(objective), None);
    }
    None
}
