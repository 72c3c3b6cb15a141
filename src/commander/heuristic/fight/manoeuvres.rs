//! The orders that each tactic comes down to.

use std::collections::BTreeSet;

use bevy::prelude::*;

use crate::actor::Reason;
use crate::commander::{
    MemberView, Role,
    heuristic::{
        defence::{COMMITMENT, DASH, defend},
        plan_builder::{AROUND, PlanBuilder, failure, firing_range, middle_of, reason_of},
    },
};
use crate::knowledge::Contact;
use crate::orders::{Gait, Order, OrderKind};
use crate::sim::StableId;
use crate::space::PositionQuery;

/// How far from the enemy a trap is laid or a squad gathers, in metres.
const STAND_OFF: f32 = 15.0;

pub(crate) struct Manoeuvre<'d, 'a> {
    pub desk: &'d mut PlanBuilder<'a>,
    pub enemy: &'d Contact,
    pub target: StableId,
    /// Where to hold, wait or gather, if that is not the heuristic's to choose.
    pub place: Option<Vec3>,
    /// Who has been given a position for where the enemy now is.
    pub placed: &'d mut BTreeSet<StableId>,
}

fn range(member: &MemberView) -> f32 {
    firing_range(member).max(DASH)
}

impl Manoeuvre<'_, '_> {
    pub fn hold(&mut self, movers: &[&MemberView]) {
        let turf = &self.desk.view.turf;
        for member in movers {
            defend(
                self.desk,
                member,
                self.place
                    .map_or((turf.middle(), turf.radius()), |at| (at, AROUND)),
                Some(self.enemy),
            );
        }
    }

    pub fn assault(&mut self, movers: &[&MemberView], sprung: bool) {
        for member in movers {
            self.attack(
                member,
                if sprung {
                    Reason::SpringingTrap
                } else {
                    Reason::Engaging
                },
            );
        }
    }

    /// Those with a shot keep the enemy busy, and the others come at it from the sides. Each goes
    /// round at most once, which `flanked` remembers.
    pub fn pin_and_flank(
        &mut self,
        movers: &[&MemberView],
        anchors: &[&MemberView],
        flanked: &mut BTreeSet<StableId>,
    ) {
        let there = self.enemy.position;
        let mut line: Vec<_> = movers.iter().chain(anchors).copied().collect();
        line.sort_by_key(|it| {
            (
                !self.desk.can_hit(it, self.enemy, 1.0),
                firing_range(it) == 0.0,
                self.desk.gap(it, there).to_bits(),
            )
        });
        let Some(front) = line.first().map(|member| member.position) else {
            return;
        };
        for (rank, member) in line.iter().enumerate() {
            if self.desk.role(member) == Role::Anchor {
                continue;
            }
            let is_flanking = matches!(
                reason_of(member),
                Some(Reason::FlankingLeft | Reason::FlankingRight)
            ) && member
                .order
                .as_ref()
                .is_some_and(|order| order.task == Order::attack(self.target).task);
            if self
                .desk
                .can_hit(member, self.enemy, if is_flanking { 0.6 } else { 1.0 })
            {
                flanked.insert(member.id);
                self.attack(member, Reason::Pinning);
            } else if self.needs_position(member) && !is_flanking {
                let may_flank = rank >= line.len().div_ceil(2) && flanked.insert(member.id);
                if !(may_flank && self.flank(member, front)) {
                    self.close_in(member);
                }
            }
        }
    }

    /// Sends a member round to one side, unless that is too long a way.
    fn flank(&mut self, member: &MemberView, front: Vec3) -> bool {
        let (there, axes) = (self.enemy.position, self.desk.view.layout.axes);
        let longest = self.desk.gap(member, there) + self.desk.view.tuning.tactics.flank_detour;
        let query = PositionQuery::flanking(member.position, there, range(member), front);
        let Some(spot) = self
            .desk
            .find(member, query.filter(|spot| spot.walk() < longest))
        else {
            return false;
        };
        let is_right = axes
            .right_of(axes.flatten(there - front))
            .dot(axes.flatten(spot.position - there))
            > 0.0;
        let reason = if is_right {
            Reason::FlankingRight
        } else {
            Reason::FlankingLeft
        };
        let order = Order::attack(self.target).via(spot.via.into_iter().chain([spot.position]));
        self.desk.give(member, order, reason);
        true
    }

    /// Attacks, by a way that stays out of sight for as long as it can.
    fn close_in(&mut self, member: &MemberView) {
        let there = self.enemy.position;
        let is_hidden = !self.desk.has_line(member, there);
        let firing = is_hidden.then(|| {
            self.desk.find(
                member,
                PositionQuery::firing(member.position, there, range(member)),
            )
        });
        match firing.flatten().filter(|spot| !spot.via.is_empty()) {
            Some(spot) => self.desk.give(
                member,
                Order::attack(self.target).via(spot.via),
                Reason::Engaging,
            ),
            None => self.attack(member, Reason::Engaging),
        }
    }

    /// Everyone moves up to the last ground that the enemy cannot see, to go in together from there.
    pub fn advance(&mut self, movers: &[&MemberView]) {
        let there = self.enemy.position;
        for member in movers {
            if self.desk.can_hit(member, self.enemy, 1.0) {
                self.attack(member, Reason::Covering);
            } else if self.needs_position(member) {
                let near =
                    PositionQuery::cover(member.position, there).within(there, range(member));
                let spot = self
                    .desk
                    .find(member, near.filter(|spot| spot.is_near_sight_of(there)));
                match spot {
                    Some(spot) => self.desk.station(member, spot, there, Reason::Advancing),
                    None => self.attack(member, Reason::Advancing),
                }
            }
        }
    }

    /// Everyone hides around where the enemy is heading.
    pub fn ambush(&mut self, movers: &[&MemberView]) {
        if let Some(middle) = middle_of(movers.iter().copied()) {
            let way = self.desk.view.distance(middle, self.enemy.position) * 0.6;
            let trap = self
                .place
                .unwrap_or_else(|| self.on_the_way_to(middle, way));
            movers
                .iter()
                .for_each(|member| self.lie_in_wait(member, trap));
        }
    }

    /// The scout creeps up and strikes, and then runs past the others to the anchor.
    pub fn bait(&mut self, movers: &[&MemberView], anchors: &[&MemberView], luring: bool) {
        let there = self.enemy.position;
        let (scouts, others): (Vec<_>, Vec<_>) = movers
            .iter()
            .copied()
            .partition(|it| self.desk.role(it) == Role::Scout);
        let guns = middle_of(anchors.iter().copied()).or(middle_of(others.iter().copied()));
        let lair = guns.unwrap_or(self.desk.view.turf.middle());
        let trap = self.on_the_way_to(lair, STAND_OFF);
        others
            .iter()
            .for_each(|member| self.lie_in_wait(member, trap));
        for scout in scouts {
            if luring && reason_of(scout) != Some(&Reason::Baiting) {
                let behind = self
                    .desk
                    .find(scout, PositionQuery::new(scout.position, lair, 4.0));
                let run = Order::hold_at(behind.map_or(lair, |spot| spot.position), Some(there));
                self.desk.give(scout, run.at(Gait::Run), Reason::Baiting);
            } else if !luring && self.desk.can_hit(scout, self.enemy, 1.0) {
                self.attack(scout, Reason::SurpriseAttack);
            } else if !luring && self.needs_position(scout) {
                let spot = self.desk.find(
                    scout,
                    PositionQuery::new(scout.position, there, 3.0).avoiding(there),
                );
                let via = spot.map(|spot| spot.via).unwrap_or_default();
                self.desk.give(
                    scout,
                    Order::attack(self.target).via(via),
                    Reason::SurpriseAttack,
                );
            }
        }
    }

    pub fn fall_back(&mut self, movers: &[&MemberView]) {
        let there = self.enemy.position;
        for member in movers {
            if self.desk.is_in_position(member)
                && self.placed.contains(&member.id)
                && self.desk.can_hit(member, self.enemy, 0.7)
            {
                self.attack(member, Reason::Engaging);
            } else if self.needs_position(member) {
                let away = PositionQuery::cover(member.position, there)
                    .score(|spot| 1.5 * spot.distance(there));
                let away = self.place.map_or(away, |at| {
                    PositionQuery::new(member.position, at, AROUND)
                        .score(|spot| spot.distance(there))
                });
                match self.desk.find(member, away) {
                    Some(spot) => self.desk.station(member, spot, there, Reason::FallingBack),
                    None => self.desk.give(
                        member,
                        Order::flee(there, self.desk.gap(member, there) + STAND_OFF),
                        Reason::FallingBack,
                    ),
                }
            }
        }
    }

    /// Those in front wait out of sight for the rest.
    pub fn regroup(&mut self, movers: &[&MemberView]) {
        let there = self.enemy.position;
        let Some(first) = self.desk.nearest(movers.iter().copied(), there) else {
            return;
        };
        let rally = self
            .place
            .unwrap_or_else(|| self.on_the_way_to(first.position, STAND_OFF));
        for member in movers {
            if self.desk.can_hit(member, self.enemy, 1.0) {
                self.attack(member, Reason::Covering);
            } else if self.needs_position(member) {
                let hidden = PositionQuery::cover(member.position, there).within(rally, 6.0);
                let anywhere = || {
                    self.desk
                        .find(member, PositionQuery::new(member.position, rally, 4.0))
                };
                match self.desk.find(member, hidden).or_else(anywhere) {
                    Some(spot) => self.desk.station(member, spot, there, Reason::Regrouping),
                    None => self.attack(member, Reason::Engaging),
                }
            }
        }
    }

    fn lie_in_wait(&mut self, member: &MemberView, trap: Vec3) {
        let there = self.enemy.position;
        // It lets the enemy come well into range, unless the enemy does not come.
        let has_waited = member.order_age > COMMITMENT * 2.0
            || reason_of(member) == Some(&Reason::SpringingTrap);
        if self
            .desk
            .can_hit(member, self.enemy, if has_waited { 1.0 } else { 0.8 })
        {
            return self.attack(member, Reason::SpringingTrap);
        }
        // One that is well hidden has no cause to move just because the enemy has.
        let is_set =
            reason_of(member) == Some(&Reason::LyingInWait) && !self.desk.has_line(member, there);
        if self.needs_position(member) && !is_set {
            let overlooking = PositionQuery::ambush(member.position, there, trap, range(member));
            let hidden = || {
                self.desk.find(
                    member,
                    PositionQuery::cover(member.position, there).within(trap, range(member)),
                )
            };
            let open = || {
                self.desk
                    .find(member, PositionQuery::new(member.position, trap, DASH))
            };
            match self
                .desk
                .find(member, overlooking)
                .or_else(hidden)
                .or_else(open)
            {
                Some(spot) => self.desk.station(member, spot, trap, Reason::LyingInWait),
                None => self.desk.give(
                    member,
                    Order::hold_at(member.position, Some(there)),
                    Reason::LyingInWait,
                ),
            }
        }
    }

    /// Attacks the target, unless it is already doing just that. One with no attack takes cover.
    fn attack(&mut self, member: &MemberView, reason: Reason) {
        let there = self.enemy.position;
        if !member.is_armed() {
            let is_cornered =
                failure(member).is_some() || reason_of(member) == Some(&Reason::HoldingGround);
            let is_fleeing = member
                .order
                .as_ref()
                .is_some_and(|order| order.kind() == OrderKind::Flee);
            let is_new = self.placed.insert(member.id);
            if self.desk.gap(member, there) < STAND_OFF - 1.0
                && (is_new || !(is_fleeing || is_cornered))
            {
                self.desk
                    .give(member, Order::flee(there, STAND_OFF), Reason::FallingBack);
            } else if !is_fleeing {
                self.desk.watch(member, there, Reason::HoldingGround);
            }
            return;
        }
        self.placed.insert(member.id);
        let wanted = Order::attack(self.target);
        if !member
            .order
            .as_ref()
            .is_some_and(|order| order.task == wanted.task && order.via.is_empty())
        {
            // Having run to the spot and found nobody, it looks around while the Commander thinks.
            let came_up_empty = failure(member).is_some_and(|(order, _)| order.task == wanted.task);
            let is_looking = reason_of(member) == Some(&Reason::LostTarget);
            if (came_up_empty || is_looking) && self.desk.view.age(self.enemy) > 1.0 {
                return self
                    .desk
                    .watch(member, there + self.enemy.velocity, Reason::LostTarget);
            }
            self.desk.give(member, wanted, reason);
        }
    }

    /// Whether a member is yet to be given a position, which it then counts as having.
    fn needs_position(&mut self, member: &MemberView) -> bool {
        let is_new = self.placed.insert(member.id);
        if is_new
            && self.placed.len() > self.desk.view.tuning.tactics.most_placed as usize
            && member.is_armed()
        {
            self.attack(member, Reason::Engaging);
            return false;
        }
        if !is_new && matches!(reason_of(member), None | Some(Reason::LostTarget)) {
            self.attack(member, Reason::Engaging);
        }
        is_new
    }

    /// The point on the enemy's way to a position that is `metres` along it, or its end.
    fn on_the_way_to(&self, to: Vec3, mut metres: f32) -> Vec3 {
        let (view, mut at) = (self.desk.view, self.enemy.position);
        let path = view
            .layout
            .path(at, to, crate::actor::Figure::default().radius)
            .unwrap_or_default();
        for corner in path.steps().iter().map(|step| step.end()) {
            let leg = view.distance(at, corner);
            if leg > metres {
                return at.lerp(corner, metres / leg);
            }
            (at, metres) = (corner, metres - leg);
        }
        to
    }
}
