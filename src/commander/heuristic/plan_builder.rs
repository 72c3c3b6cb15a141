//! One decision in the making: the view, the plan so far, and the spots that are spoken for.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::Reason;
use crate::brain::AttackKind;
use crate::commander::{CommanderPlan, CommanderView, MemberView, Role, Tactic, leash::Leash};
use crate::knowledge::Contact;
use crate::orders::{Gait, Order, Outcome, Task};
use crate::sim::StableId;
use crate::space::{PlaceKind, PositionQuery, Reservations, Spot};

/// Within this many metres of its destination a member counts as there.
const IN_POSITION: f32 = 1.6;

pub(crate) struct PlanBuilder<'a> {
    pub view: &'a CommanderView,
    pub guidance: Guidance,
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
            plan,
            standing_down: None,
        }
    }

    pub fn finish(self) -> CommanderPlan {
        self.plan
    }

    /// The members that the game has not taken over.
    pub fn available(&self) -> impl Iterator<Item = &'a MemberView> + use<'a> {
        self.view.members.iter().filter(|member| !member.scripted)
    }

    pub fn role(&self, member: &MemberView) -> Role {
        self.plan
            .status
            .roles
            .get(&member.id)
            .copied()
            .unwrap_or(Role::Trooper)
    }

    pub fn give(&mut self, member: &MemberView, order: Order, reason: Reason) {
        self.plan.order(member.id, order.because(reason));
    }

    /// Runs a query for a member, clear of where the others are or will be standing.
    pub fn find(&self, member: &MemberView, query: PositionQuery) -> Option<Spot> {
        let mut reserved = Reservations::default();
        for other in self
            .view
            .members
            .iter()
            .filter(|other| other.id != member.id)
        {
            let order = self.plan.orders.get(&other.id).or(other.order.as_ref());
            let stays = order.filter(|order| !matches!(order.task, Task::Patrol { .. }));
            stays
                .and_then(Order::destination)
                .into_iter()
                .for_each(|at| reserved.reserve(at));
        }
        let cover = self
            .view
            .turf
            .marked(PlaceKind::Cover)
            .map(|place| place.position);
        let query = query.with_clearance(member.figure.radius).preferring(cover);
        query.find(&self.view.layout, &mut reserved)
    }

    /// Sends a member to a spot at a run, to wait there watching a position.
    pub fn station(&mut self, member: &MemberView, spot: Spot, toward: Vec3, reason: Reason) {
        let order = Order::hold_at(spot.position, Some(toward)).via(spot.via);
        self.give(member, order.or_closest().at(Gait::Run), reason);
    }

    /// Has a member stand and watch a position, unless it is watching about there already.
    pub fn watch(&mut self, member: &MemberView, position: Vec3, reason: Reason) {
        /// The cosine of the angle that the position may move by.
        const SAME_WAY: f32 = 0.985;
        let way = |to: Vec3| (to - member.position).normalize_or_zero();
        let is_watching = member.order.as_ref().is_some_and(|order| {
            matches!(order.task, Task::Hold { toward: Some(at), scan: None, .. } if way(at).dot(way(position)) > SAME_WAY)
                && order.reason == reason
        });
        if !is_watching {
            self.give(
                member,
                Order::hold_at(member.position, Some(position)),
                reason,
            );
        }
    }

    /// The position nearest to `wanted` that a member may go to for a reason. One with no station may go anywhere on the turf.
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

    /// A position a few metres from `from` along a unit vector, for a member to watch.
    pub fn ahead(&self, from: Vec3, way: Vec3) -> Vec3 {
        from + way * 8.0 * self.view.layout.axes.units_per_metre()
    }

    pub fn gap(&self, member: &MemberView, to: Vec3) -> f32 {
        self.view.distance(member.position, to)
    }

    /// The one of several members that is nearest to a position.
    pub fn nearest<'m>(
        &self,
        members: impl IntoIterator<Item = &'m MemberView>,
        to: Vec3,
    ) -> Option<&'m MemberView> {
        members
            .into_iter()
            .min_by_key(|member| self.gap(member, to).to_bits())
    }

    pub fn is_in_position(&self, member: &MemberView) -> bool {
        let destination = member.order.as_ref().and_then(Order::destination);
        destination.is_none_or(|at| self.gap(member, at) < IN_POSITION)
    }

    /// Whether nothing stands between a member's eyes and someone at a position.
    pub fn has_line(&self, member: &MemberView, to: Vec3) -> bool {
        self.view
            .layout
            .can_see(member.position, to, member.figure.eye_height)
    }

    /// Whether a member could attack an enemy from where it is, within a share of its reach.
    pub fn can_hit(&self, member: &MemberView, enemy: &Contact, share: f32) -> bool {
        /// Metres within which an enemy is worth a dash for a blow.
        const POUNCE: f32 = 5.0;
        let reach = (firing_range(member) * share).max(POUNCE);
        member.is_armed()
            && self.view.age(enemy) < self.view.tuning.tactics.lost_after
            && self.gap(member, enemy.position) <= reach
            && self.has_line(member, enemy.position)
    }
}

/// How far a member can shoot at what it can see, in metres, or zero if it has nothing to shoot with.
pub(crate) fn firing_range(member: &MemberView) -> f32 {
    let guns = member
        .attacks
        .iter()
        .filter(|attack| attack.enabled && attack.kind == AttackKind::Ranged);
    guns.map(|attack| attack.range)
        .fold(0.0, f32::max)
        .min(member.senses.sight_range)
}

pub(crate) fn reason_of(member: &MemberView) -> Option<&Reason> {
    member.order.as_ref().map(|order| &order.reason)
}

/// The order that a member has just failed at.
pub(crate) fn failure(member: &MemberView) -> Option<(&Order, Outcome)> {
    let (order, outcome) = member.ended.as_ref()?;
    matches!(outcome, Outcome::Failed(_)).then_some((order, *outcome))
}

pub(crate) fn middle_of<'m>(members: impl IntoIterator<Item = &'m MemberView>) -> Option<Vec3> {
    let (sum, count) = members
        .into_iter()
        .fold((Vec3::ZERO, 0.0), |(sum, count), it| {
            (sum + it.position, count + 1.0)
        });
    (count > 0.0).then(|| sum / count)
}

/// Metres around a place within which a squad that was told to hold it keeps.
pub(crate) const AROUND: f32 = 6.0;

/// Choices that [`HeuristicCommander::guided`] turns into orders. It makes any that is `None`, or
/// that is not open just now, itself.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Guidance {
    /// One of [`HeuristicCommander::open_tactics`].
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
