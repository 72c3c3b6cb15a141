//! Builds one decision's plan, and answers the spatial questions that every tactic asks.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Assignment;
use crate::actor::Reason;
use crate::commander::{CommanderPlan, CommanderView, MemberView, Role, Tactic, leash::Leash};
use crate::knowledge::Contact;
use crate::orders::{Gait, Order, Task};
use crate::sim::StableId;
use crate::space::{PlaceKind, PositionQuery, Reservations, Spot};

/// Within this many metres of its destination a member counts as there.
const IN_POSITION: f32 = 1.6;

pub(crate) struct PlanBuilder<'a> {
    pub view: &'a CommanderView,
    pub guidance: Guidance,
    pub assignments: Option<&'a BTreeMap<StableId, Assignment>>,
    pub plan: CommanderPlan,
    /// Why the squad is going back to its routine, if it is doing so on this decision.
    pub standing_down: Option<Reason>,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(
        view: &'a CommanderView,
        roles: BTreeMap<StableId, Role>,
        guidance: Guidance,
    ) -> Self {
        let mut plan = CommanderPlan::default();
        plan.status.roles = roles;
        Self {
            view,
            guidance,
            assignments: None,
            plan,
            standing_down: None,
        }
    }

    pub fn role(&self, member: &MemberView) -> Role {
        let role = self.plan.status.roles.get(&member.id);
        role.copied().unwrap_or(Role::Trooper)
    }

    /// Partitions members into those with a role and the rest.
    pub fn split_by_role<'m>(
        &self,
        members: &[&'m MemberView],
        role: Role,
    ) -> (Vec<&'m MemberView>, Vec<&'m MemberView>) {
        if !self.plan.status.roles.values().any(|&other| other == role) && role != Role::Trooper {
            return (Vec::new(), members.to_vec());
        }
        members.iter().partition(|member| self.role(member) == role)
    }

    pub fn give(&mut self, member: &MemberView, order: Order, reason: Reason) {
        self.plan.order(member.id, order.because(reason));
    }

    /// Runs a position query for a member, avoiding spots where other members stand or are heading.
    pub fn find(&self, member: &MemberView, query: PositionQuery) -> Option<Spot> {
        let (view, mut reserved) = (self.view, Reservations::default());
        for other in view.members.iter().filter(|other| other.id != member.id) {
            let order = self.plan.orders.get(&other.id).or(other.order.as_ref());
            let stays = order.filter(|order| !matches!(order.task, Task::Patrol { .. }));
            if let Some(at) = stays.and_then(Order::destination) {
                reserved.reserve(at);
            }
        }
        let cover = view.turf.marked(PlaceKind::Cover);
        let cover = cover.map(|place| place.position);
        let query = query.with_clearance(member.figure.radius).preferring(cover);
        query.find_counting(&view.layout, &mut reserved, &view.budget.spent)
    }

    /// Sends a member to a spot at a run, to wait there watching a position.
    pub fn send_to(&mut self, member: &MemberView, spot: Spot, toward: Vec3, reason: Reason) {
        let order = Order::hold_at(spot.position, Some(toward)).via(spot.via);
        self.give(member, order.or_closest().at(Gait::Run), reason);
    }

    /// Has a member stand and watch a position, unless it already watches roughly that direction for that reason.
    pub fn watch(&mut self, member: &MemberView, position: Vec3, reason: Reason) {
        /// The cosine of the largest angle between two directions that count as the same.
        const SAME_WAY: f32 = 0.985;
        let way = |to: Vec3| (to - member.position).normalize_or_zero();
        let is_watching = match member.task() {
            Some(&Task::Hold {
                toward: Some(at),
                scan: None,
                ..
            }) => way(at).dot(way(position)) > SAME_WAY,
            _ => false,
        };
        if !is_watching || member.reason() != Some(&reason) {
            let order = Order::hold_at(member.position, Some(position));
            self.give(member, order, reason);
        }
    }

    /// Clamps `wanted` to a member's leash for `reason`. A member with no station may go anywhere on the turf.
    pub fn leashed(&self, member: &MemberView, wanted: Vec3, reason: &Reason) -> Vec3 {
        let (view, turf) = (self.view, &self.view.turf);
        if member.station.is_none() && view.distance(turf.middle(), wanted) <= turf.radius() {
            return wanted;
        }
        let leash = Leash {
            station: member.station.as_ref(),
            home: if member.is_placed {
                member.home
            } else {
                turf.middle()
            },
            sight_range: member.senses.sight_range,
            axes: view.layout.axes,
        };
        leash.clamp(wanted, reason, &view.tuning)
    }

    /// A point a few metres from `from` along the unit vector `way`, for a member to watch.
    pub fn ahead(&self, from: Vec3, way: Vec3) -> Vec3 {
        from + way * 8.0 * self.view.layout.axes.units_per_metre()
    }

    pub fn distance(&self, member: &MemberView, to: Vec3) -> f32 {
        self.view.distance(member.position, to)
    }

    /// The member nearest to a position.
    pub fn nearest<'m>(&self, members: &[&'m MemberView], to: Vec3) -> Option<&'m MemberView> {
        let distance = |member: &&MemberView| self.distance(member, to).to_bits();
        members.iter().copied().min_by_key(distance)
    }

    pub fn is_in_position(&self, member: &MemberView) -> bool {
        let destination = member.destination();
        destination.is_none_or(|at| self.distance(member, at) < IN_POSITION)
    }

    /// Whether a member has line of sight to someone at a position.
    pub fn can_see(&self, member: &MemberView, to: Vec3) -> bool {
        let layout = &self.view.layout;
        layout.can_see(member.position, to, member.figure.eye_height)
    }

    /// Whether a member could attack an enemy from where it is, within a share of its reach.
    pub fn can_hit(&self, member: &MemberView, enemy: &Contact, share: f32) -> bool {
        /// Metres within which an enemy is worth closing in on for a melee attack.
        const MELEE_RANGE: f32 = 5.0;
        let reach = (member.firing_range() * share).max(MELEE_RANGE);
        member.is_armed()
            && self.view.age(enemy) < self.view.tuning.tactics.lost_after
            && self.distance(member, enemy.position) <= reach
            && self.can_see(member, enemy.position)
    }

    /// Whether anyone but a scout could attack an enemy, within a share of its reach.
    pub fn is_engaged(&self, members: &[&MemberView], enemy: &Contact, share: f32) -> bool {
        let mut others = members.iter().filter(|npc| self.role(npc) != Role::Scout);
        others.any(|member| self.can_hit(member, enemy, share))
    }

    pub fn has_armed_scout(&self, members: &[&MemberView]) -> bool {
        let mut armed = members.iter().filter(|member| member.is_armed());
        armed.any(|member| self.role(member) == Role::Scout)
    }
}

pub(crate) fn centroid<'m>(members: impl IntoIterator<Item = &'m MemberView>) -> Option<Vec3> {
    let (mut sum, mut count) = (Vec3::ZERO, 0.0);
    for member in members {
        (sum, count) = (sum + member.position, count + 1.0);
    }
    (count > 0.0).then(|| sum / count)
}

/// The radius of the area that a squad defends when it is guided to a place, in metres.
pub(crate) const HOLD_RADIUS: f32 = 6.0;

/// Choices that [`HeuristicCommander::guided`](super::HeuristicCommander::guided) turns into orders. The heuristic makes its own choice for
/// any field that is `None` or not currently available.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Guidance {
    /// One of [`HeuristicCommander::open_tactics`](super::HeuristicCommander::open_tactics).
    pub tactic: Option<Tactic>,
    /// The enemy to fight.
    pub target: Option<StableId>,
    /// Where to hold, lie in wait, regroup, fall back to or search.
    pub place: Option<Vec3>,
}

impl From<Tactic> for Guidance {
    fn from(tactic: Tactic) -> Self {
        Self {
            tactic: Some(tactic),
            ..default()
        }
    }
}
