//! Tactic execution: one method for each tactic, which turns it into orders for the members.

use std::{cell::LazyCell, collections::BTreeSet};

use bevy::prelude::*;

use super::anchors;
use crate::actor::{Figure, Reason};
use crate::commander::heuristic::defence::{COMMITMENT, MELEE_RADIUS, defend};
use crate::commander::heuristic::plan_builder::{HOLD_RADIUS, PlanBuilder, centroid};
use crate::commander::{Assignment, CommanderView, MemberView, Role};
use crate::knowledge::Contact;
use crate::orders::{Gait, Order, OrderKind};
use crate::sim::StableId;
use crate::space::{PositionQuery, Spot};

/// How far from the enemy a trap is laid or a squad gathers, in metres.
const STAND_OFF: f32 = 15.0;

pub(crate) struct Manoeuvre<'d, 'a> {
    pub builder: &'d mut PlanBuilder<'a>,
    pub enemy: &'d Contact,
    pub target: StableId,
    /// Where to hold, wait or gather, if guidance chose that.
    pub place: Option<Vec3>,
    /// The members that have been given a position for the enemy's current location.
    pub placed: &'d mut BTreeSet<StableId>,
}

fn range(member: &MemberView) -> f32 {
    member.firing_range().max(MELEE_RADIUS)
}

impl<'a> Manoeuvre<'_, 'a> {
    pub fn hold(&mut self, movers: &[&MemberView]) {
        let turf = &self.builder.view.turf;
        let whole_turf = (turf.middle(), turf.radius());
        let area = self.place.map_or(whole_turf, |at| (at, HOLD_RADIUS));
        for member in movers {
            defend(self.builder, member, area, Some(self.enemy));
        }
    }

    pub fn assault(&mut self, movers: &[&MemberView], sprung: bool) {
        let reason = match sprung {
            true => Reason::SpringingTrap,
            false => Reason::Engaging,
        };
        for member in movers {
            self.attack(member, reason.clone());
        }
    }

    /// Members with a shot pin the enemy down while the others attack from the sides. Each member flanks
    /// at most once, which `flanked` records.
    pub fn pin_and_flank(
        &mut self,
        movers: &[&MemberView],
        anchors: &[&MemberView],
        flanked: &mut BTreeSet<StableId>,
    ) {
        let there = self.enemy.position;
        let mut line: Vec<_> = movers.iter().chain(anchors).copied().collect();
        line.sort_by_key(|member| {
            let distance = self.builder.distance(member, there).to_bits();
            let has_no_gun = member.firing_range() == 0.0;
            (!self.can_hit(member, 1.0), has_no_gun, distance)
        });
        let Some(front) = line.first().map(|member| member.position) else {
            return;
        };
        for (rank, member) in line.iter().enumerate() {
            if self.builder.role(member) == Role::Anchor {
                continue;
            }
            let is_flanking = self.is_flanking(member);
            if self.can_hit(member, if is_flanking { 0.6 } else { 1.0 }) {
                flanked.insert(member.id);
                self.attack(member, Reason::Pinning);
            } else if self.claim_position_or_attack(member) && !is_flanking {
                let may_flank = rank >= line.len().div_ceil(2) && flanked.insert(member.id);
                if !(may_flank && self.flank(member, front)) {
                    self.close_in(member);
                }
            }
        }
    }

    /// Gives one member the orders for a part of its own. `squad` is all that are free to fight.
    pub fn carry_out(&mut self, member: &MemberView, part: Assignment, squad: &[&MemberView]) {
        match part {
            Assignment::Assault => self.attack(member, Reason::Engaging),
            Assignment::Stand => {
                self.placed.insert(member.id);
                anchors::hold(self.builder, member, self.enemy);
            }
            Assignment::Ambush => self.ambush(&[member]),
            Assignment::FallBack => self.fall_back(&[member]),
            Assignment::Flank => {
                let is_flanking = self.is_flanking(member);
                if self.can_hit(member, 0.6) {
                    self.attack(member, Reason::Pinning);
                } else if self.claim_position_or_attack(member) && !is_flanking {
                    let front = self.builder.nearest(squad, self.enemy.position);
                    if !self.flank(member, front.unwrap_or(member).position) {
                        self.close_in(member);
                    }
                }
            }
        }
    }

    fn is_flanking(&self, member: &MemberView) -> bool {
        use Reason::{FlankingLeft, FlankingRight};
        member.is_attacking(self.target)
            && matches!(member.reason(), Some(FlankingLeft | FlankingRight))
    }

    /// Sends a member around one flank. Returns false if there is no spot within the detour limit.
    fn flank(&mut self, member: &MemberView, front: Vec3) -> bool {
        let (there, axes) = (self.enemy.position, self.builder.view.layout.axes);
        let longest =
            self.builder.distance(member, there) + self.builder.view.tuning.tactics.flank_detour;
        let query = PositionQuery::flanking(member.position, there, range(member), front);
        let Some(spot) = self.find(member, query.filter(|spot| spot.walk() < longest)) else {
            return false;
        };
        let right = axes.right_of(axes.flatten(there - front));
        let reason = if right.dot(axes.flatten(spot.position - there)) > 0.0 {
            Reason::FlankingRight
        } else {
            Reason::FlankingLeft
        };
        let order = Order::attack(self.target).via(spot.via.into_iter().chain([spot.position]));
        self.builder.give(member, order, reason);
        true
    }

    /// Attacks by a route that stays out of the enemy's sight for as long as possible.
    fn close_in(&mut self, member: &MemberView) {
        let there = self.enemy.position;
        let is_hidden = !self.builder.can_see(member, there);
        let query = || PositionQuery::firing(member.position, there, range(member));
        let spot = is_hidden.then(|| self.find(member, query())).flatten();
        match spot.filter(|spot| !spot.via.is_empty()) {
            Some(spot) => self.attack_via(member, spot.via, Reason::Engaging),
            None => self.attack(member, Reason::Engaging),
        }
    }

    /// Members move up to the last cover before the enemy's line of sight, to attack together from there.
    pub fn advance(&mut self, movers: &[&MemberView]) {
        let there = self.enemy.position;
        for member in movers {
            if self.can_hit(member, 1.0) {
                self.attack(member, Reason::Covering);
            } else if self.claim_position_or_attack(member) {
                let near =
                    PositionQuery::cover(member.position, there).within(there, range(member));
                match self.find(member, near.filter(|spot| spot.is_near_sight_of(there))) {
                    Some(spot) => self.send_to(member, spot, there, Reason::Advancing),
                    None => self.attack(member, Reason::Advancing),
                }
            }
        }
    }

    /// Everyone hides around where the enemy is heading.
    pub fn ambush(&mut self, movers: &[&MemberView]) {
        if let Some(middle) = centroid(movers.iter().copied()) {
            let way = self.builder.view.distance(middle, self.enemy.position) * 0.6;
            let trap = self.place_or_on_path(self.place, middle, way);
            for member in movers {
                self.lie_in_wait(member, &trap);
            }
        }
    }

    /// The scout creeps up and strikes, and then runs past the others to the anchor.
    pub fn bait(&mut self, movers: &[&MemberView], anchors: &[&MemberView], luring: bool) {
        let there = self.enemy.position;
        let (scouts, others) = self.builder.split_by_role(movers, Role::Scout);
        let guns = centroid(anchors.iter().copied()).or(centroid(others.iter().copied()));
        let base = guns.unwrap_or(self.builder.view.turf.middle());
        let trap = self.place_or_on_path(None, base, STAND_OFF);
        for member in others {
            self.lie_in_wait(member, &trap);
        }
        for scout in scouts {
            if luring && !scout.has_reason(Reason::Baiting) {
                let behind = self.find(scout, PositionQuery::new(scout.position, base, 4.0));
                let run = Order::hold_at(behind.map_or(base, |spot| spot.position), Some(there));
                self.builder.give(scout, run.at(Gait::Run), Reason::Baiting);
            } else if !luring && self.can_hit(scout, 1.0) {
                self.attack(scout, Reason::SurpriseAttack);
            } else if !luring && self.claim_position_or_attack(scout) {
                let query = PositionQuery::new(scout.position, there, 3.0).avoiding(there);
                let via = self.find(scout, query).map(|spot| spot.via);
                self.attack_via(scout, via.unwrap_or_default(), Reason::SurpriseAttack);
            }
        }
    }

    pub fn fall_back(&mut self, movers: &[&MemberView]) {
        let there = self.enemy.position;
        for member in movers {
            if self.builder.is_in_position(member)
                && self.placed.contains(&member.id)
                && self.can_hit(member, 0.7)
            {
                self.attack(member, Reason::Engaging);
            } else if self.claim_position_or_attack(member) {
                let away = PositionQuery::cover(member.position, there)
                    .score(|spot| 1.5 * spot.distance(there));
                let away = self.place.map_or(away, |at| {
                    PositionQuery::new(member.position, at, HOLD_RADIUS)
                        .score(|spot| spot.distance(there))
                });
                match self.find(member, away) {
                    Some(spot) => self.send_to(member, spot, there, Reason::FallingBack),
                    None => {
                        let flee =
                            Order::flee(there, self.builder.distance(member, there) + STAND_OFF);
                        self.builder.give(member, flee, Reason::FallingBack);
                    }
                }
            }
        }
    }

    /// Members gather out of sight at a rally point, so that the leaders wait for the stragglers.
    pub fn regroup(&mut self, movers: &[&MemberView]) {
        let there = self.enemy.position;
        let Some(first) = self.builder.nearest(movers, there) else {
            return;
        };
        let rally = self.place_or_on_path(self.place, first.position, STAND_OFF);
        for member in movers {
            if self.can_hit(member, 1.0) {
                self.attack(member, Reason::Covering);
            } else if self.claim_position_or_attack(member) {
                let rally = *rally;
                let hidden = PositionQuery::cover(member.position, there).within(rally, 6.0);
                let anywhere =
                    || self.find(member, PositionQuery::new(member.position, rally, 4.0));
                match self.find(member, hidden).or_else(anywhere) {
                    Some(spot) => self.send_to(member, spot, there, Reason::Regrouping),
                    None => self.attack(member, Reason::Engaging),
                }
            }
        }
    }

    fn lie_in_wait(&mut self, member: &MemberView, trap: &LazyCell<Vec3, impl FnOnce() -> Vec3>) {
        let there = self.enemy.position;
        // Hold fire until the enemy is well within range. After a long wait, fire at full range.
        let has_waited =
            member.order_age > COMMITMENT * 2.0 || member.has_reason(Reason::SpringingTrap);
        if self.can_hit(member, if has_waited { 1.0 } else { 0.8 }) {
            return self.attack(member, Reason::SpringingTrap);
        }
        // A member that is still hidden stays put when the enemy moves.
        let is_set = member.has_reason(Reason::LyingInWait) && !self.builder.can_see(member, there);
        if self.claim_position_or_attack(member) && !is_set {
            let (from, range, trap) = (member.position, range(member), **trap);
            let overlooking = self.find(member, PositionQuery::ambush(from, there, trap, range));
            let cover = || PositionQuery::cover(from, there).within(trap, range);
            let hidden = || self.find(member, cover());
            let open = || self.find(member, PositionQuery::new(from, trap, MELEE_RADIUS));
            match overlooking.or_else(hidden).or_else(open) {
                Some(spot) => self.send_to(member, spot, trap, Reason::LyingInWait),
                None => {
                    let wait = Order::hold_at(from, Some(there));
                    self.builder.give(member, wait, Reason::LyingInWait);
                }
            }
        }
    }

    /// Orders a direct attack, unless the member already has that order. An unarmed member flees or watches.
    fn attack(&mut self, member: &MemberView, reason: Reason) {
        let there = self.enemy.position;
        if !member.is_armed() {
            let is_cornered =
                member.failure().is_some() || member.has_reason(Reason::HoldingGround);
            let is_fleeing = member.order.as_ref().map(Order::kind) == Some(OrderKind::Flee);
            let is_new = self.placed.insert(member.id);
            if self.builder.distance(member, there) < STAND_OFF - 1.0
                && (is_new || !(is_fleeing || is_cornered))
            {
                let flee = Order::flee(there, STAND_OFF);
                self.builder.give(member, flee, Reason::FallingBack);
            } else if !is_fleeing {
                self.builder.watch(member, there, Reason::HoldingGround);
            }
            return;
        }
        self.placed.insert(member.id);
        let wanted = Order::attack(self.target);
        let is_direct = |order: &Order| order.task == wanted.task && order.via.is_empty();
        if !member.order.as_ref().is_some_and(is_direct) {
            // The member reached the last known position and found nobody, so it watches where the enemy was heading.
            let came_up_empty = member
                .failure()
                .is_some_and(|(order, _)| order.task == wanted.task);
            let is_looking = member.has_reason(Reason::LostTarget);
            if (came_up_empty || is_looking) && self.builder.view.age(self.enemy) > 1.0 {
                let predicted = there + self.enemy.velocity;
                return self.builder.watch(member, predicted, Reason::LostTarget);
            }
            self.builder.give(member, wanted, reason);
        }
    }

    fn send_to(&mut self, member: &MemberView, spot: Spot, toward: Vec3, reason: Reason) {
        self.builder.send_to(member, spot, toward, reason);
    }

    fn attack_via(&mut self, member: &MemberView, via: Vec<Vec3>, reason: Reason) {
        let order = Order::attack(self.target).via(via);
        self.builder.give(member, order, reason);
    }

    fn can_hit(&self, member: &MemberView, range_share: f32) -> bool {
        self.builder.can_hit(member, self.enemy, range_share)
    }

    fn find(&self, member: &MemberView, query: PositionQuery) -> Option<Spot> {
        self.builder.find(member, query)
    }

    /// Marks a member as placed, and returns whether it needs a position. An idle or surplus member attacks instead.
    /// Once the budget is spent, a member keeps its order and is placed on a later tick.
    fn claim_position_or_attack(&mut self, member: &MemberView) -> bool {
        let view = self.builder.view;
        let is_surplus =
            self.placed.len() >= view.tuning.tactics.most_placed as usize && member.is_armed();
        if !self.placed.contains(&member.id) && !is_surplus && !view.budget.has_room_for(member.id)
        {
            return false;
        }
        let is_new = self.placed.insert(member.id);
        if is_new && is_surplus {
            self.attack(member, Reason::Engaging);
            return false;
        }
        if !is_new && matches!(member.reason(), None | Some(Reason::LostTarget)) {
            self.attack(member, Reason::Engaging);
        }
        is_new
    }

    /// `place`, or else the point `metres` along the path from the enemy to `to`. The path is found only on first use.
    fn place_or_on_path(
        &self,
        place: Option<Vec3>,
        to: Vec3,
        metres: f32,
    ) -> LazyCell<Vec3, impl FnOnce() -> Vec3 + use<'a>> {
        let (view, from) = (self.builder.view, self.enemy.position);
        LazyCell::new(move || place.unwrap_or_else(|| along_path(view, [from, to], metres)))
    }
}

/// The point `metres` along the path between two positions, or its end if the path is shorter.
fn along_path(view: &CommanderView, [mut at, to]: [Vec3; 2], mut metres: f32) -> Vec3 {
    /// About how many steps of terrain analysis a path search takes for each metre.
    const STEPS_PER_METRE: f32 = 30.0;
    (view.budget.spent).add((view.distance(at, to) * STEPS_PER_METRE) as usize);
    let radius = Figure::default().radius;
    let path = view.layout.path(at, to, radius).unwrap_or_default();
    for corner in path.steps().iter().map(|step| step.end()) {
        let leg = view.distance(at, corner);
        if leg > metres {
            return at.lerp(corner, metres / leg);
        }
        (at, metres) = (corner, metres - leg);
    }
    to
}
