//! Choosing a target and a tactic, and sticking to them.

mod manoeuvres;

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;

use super::{
    defence::defend,
    guidance::ways_to_fight,
    plan_builder::{PlanBuilder, firing_range, middle_of, reason_of},
    search::Search,
};
use crate::actor::{AlertLevel, Reason};
use crate::commander::{CommanderView, MemberView, Role, Tactic};
use crate::knowledge::Contact;
use crate::orders::{Order, OrderKind};
use crate::settings::settings;
use crate::sim::{StableId, Tick};
use manoeuvres::Manoeuvre;

settings! {
    /// How the heuristic Commander fights. Times are in seconds and lengths in metres.
    pub struct TacticTuning {
        /// How long after it was last sensed an enemy may be found to have gone.
        lost_after: f32 = 2.0, [0.1, 600, "s"];
        /// How long after that it counts as gone even if nobody has got to look.
        surely_lost_after: f32 = 12.0, [0.1, 600, "s"];
        /// How far beyond its turf a squad goes after an enemy unless it is sent.
        leash: f32 = 70.0, [0, 10_000, "m"];
        /// The least time for which a tactic stands.
        commitment: f32 = 2.0, [0, 600, "s"];
        /// The longest that a squad spends getting ready: advancing, regrouping or lying in wait.
        patience: f32 = 9.0, [0, 600, "s"];
        /// How long before it tries the same preparation or a retreat again.
        retry_after: f32 = 25.0, [0, 3600, "s"];
        /// How far the enemy must move before positions are chosen anew.
        replan_distance: f32 = 4.0, [0.5, 100, "m"];
        /// It turns to another enemy if that one is within this share of the distance.
        switch_within: f32 = 0.6, [0, 1];
        /// The share of its strength at the start of a fight under which it falls back.
        fall_back_below: f32 = 0.25, [0, 1];
        /// How much further from the enemy than its first member the rest must be for it to regroup.
        scattered: f32 = 14.0, [1, 1000, "m"];
        /// How much further than straight at the enemy a flanker will go.
        flank_detour: f32 = 20.0, [0, 1000, "m"];
        /// How long a scout stays on the enemy before it runs for the trap.
        taunt: f32 = 1.5, [0, 60, "s"];
        /// The most members that get a position of their own. The rest of a horde just attacks.
        most_placed: u32 = 8, [0, 1000];
    }
}

#[derive(Reflect, Clone, Debug)]
pub(crate) struct Fight {
    pub target: StableId,
    /// The target when it was last sensed: position, velocity and tick.
    pub trail: (Vec3, Vec3, Tick),
    /// `Routine` until the first has been chosen.
    pub tactic: Tactic,
    pub since: Tick,
    /// When each tactic last ended.
    pub tried: BTreeMap<Tactic, Tick>,
    /// The squad's strength at the start.
    pub strength: f32,
    /// Where the enemy was when positions were chosen, and who has been given one.
    pub planned_for: Vec3,
    pub placed: BTreeSet<StableId>,
    /// Who has had its turn to flank.
    pub flanked: BTreeSet<StableId>,
    /// When the scout got to the enemy.
    pub taunted: Option<Tick>,
    /// Where it was guided to.
    pub place: Option<Vec3>,
}

fn strength<'m>(members: impl IntoIterator<Item = &'m MemberView>) -> f32 {
    members
        .into_iter()
        .map(|member| member.vitals.share())
        .sum()
}

/// The nearest enemy whose trail is fresh, unless that is barely nearer than the current one.
pub(crate) fn choose_target<'a>(
    view: &CommanderView,
    enemies: impl Iterator<Item = &'a Contact>,
    current: Option<StableId>,
) -> Option<&'a Contact> {
    let (tuning, middle) = (&view.tuning.tactics, middle_of(&view.members)?);
    enemies.min_by_key(|contact| {
        let loyalty = if contact.enemy() == current {
            tuning.switch_within
        } else {
            1.0
        };
        let distance = view.distance(middle, contact.position) * loyalty;
        (view.age(contact) > tuning.lost_after, distance.to_bits())
    })
}

/// Sends each member that cannot get at the squad's enemy after another that it can, and each that is waiting
/// after one that it has a shot at. It gives the rest.
fn turn_to_others<'m>(
    desk: &mut PlanBuilder,
    free: &[&'m MemberView],
    enemy: &Contact,
) -> Vec<&'m MemberView> {
    let view = desk.view;
    let others = view.contacts.iter().filter(|other| {
        other.subject != enemy.subject
            && other.alarm >= AlertLevel::Alert
            && view.age(other) < view.tuning.tactics.lost_after
    });
    let others = Vec::from_iter(others.filter_map(|other| Some((other.enemy()?, other.position))));
    let mut rest = free.to_vec();
    rest.retain(|member| {
        let reach = member.reach(&view.layout);
        let is_waiting = member.order.as_ref().is_some_and(|order| {
            order.kind() == OrderKind::Hold && order.reason != Reason::HoldingGround
        });
        // A tactic may have it hold its fire on the squad's enemy, but not for long.
        let is_overdue = member.order_age > view.tuning.tactics.commitment * 3.0
            && view.age(enemy) < view.tuning.tactics.lost_after;
        let overdue = enemy
            .enemy()
            .filter(|_| is_overdue)
            .map(|id| (id, enemy.position));
        let has_a_shot = |&&(_, at): &&(StableId, Vec3)| {
            desk.gap(member, at) <= member.senses.sight_range && reach.can_attack(at)
        };
        if is_waiting
            && member.order_age > view.tuning.tactics.commitment
            && let Some(&(other, _)) = others.iter().chain(&overdue).find(has_a_shot)
        {
            desk.give(member, Order::attack(other), Reason::Covering);
            return false;
        }
        let is_thwarted = member.falls_short || reason_of(member) == Some(&Reason::OutOfReach);
        if others.is_empty()
            || !is_thwarted
            || !member.is_armed()
            || reach.can_get_at(enemy.position)
        {
            return true;
        }
        let is_current = |id| {
            member
                .order
                .as_ref()
                .is_some_and(|order| order.task == Order::attack(id).task)
        };
        let in_reach = others.iter().filter(|(_, at)| reach.can_get_at(*at));
        let best =
            in_reach.min_by_key(|&&(id, at)| (!is_current(id), desk.gap(member, at).to_bits()));
        if let Some(&(other, _)) = best {
            desk.give(member, Order::attack(other), Reason::OutOfReach);
        }
        best.is_none()
    });
    rest
}

impl Fight {
    pub fn new(view: &CommanderView) -> Self {
        Self {
            target: default(),
            trail: default(),
            tactic: Tactic::Routine,
            since: view.clock.tick(),
            tried: default(),
            strength: strength(&view.members),
            planned_for: default(),
            placed: default(),
            flanked: default(),
            taunted: None,
            place: None,
        }
    }

    pub fn against(mut self, enemy: &Contact) -> Self {
        let target = enemy.enemy().unwrap_or_default();
        if target != self.target {
            self.placed.clear();
        }
        (self.target, self.trail) = (target, (enemy.position, enemy.velocity, enemy.tick));
        self
    }

    /// Whether the enemy is no longer where it was. A squad that is hiding cannot tell, and waits.
    pub(super) fn is_lost(&self, desk: &PlanBuilder, enemy: &Contact) -> bool {
        let (tuning, age) = (&desk.view.tuning.tactics, desk.view.age(enemy));
        let looks = |member: &MemberView| {
            desk.gap(member, enemy.position) < member.senses.sight_range.min(12.0)
                && desk.has_line(member, enemy.position)
        };
        let is_hiding = matches!(
            self.tactic,
            Tactic::Ambush | Tactic::Bait | Tactic::FallBack
        );
        age > tuning.lost_after + tuning.surely_lost_after
            || (age > tuning.lost_after && !is_hiding && desk.view.members.iter().any(looks))
    }

    pub fn into_search(self, view: &CommanderView) -> Search {
        Search::after(view, self.trail)
    }

    pub(super) fn step(&mut self, desk: &mut PlanBuilder, free: &[&MemberView], enemy: &Contact) {
        let (view, clock) = (desk.view, desk.view.clock);
        let tuning = &view.tuning.tactics;
        let free = &turn_to_others(desk, free, enemy)[..];
        let (anchors, movers): (Vec<_>, Vec<_>) = free
            .iter()
            .copied()
            .partition(|it| desk.role(it) == Role::Anchor);
        let guided = desk
            .guidance
            .tactic
            .filter(|it| ways_to_fight(desk, free, enemy).contains(it));
        let place = guided.and(desk.guidance.place);
        if std::mem::replace(&mut self.place, place) != place {
            self.placed.clear();
        }
        if guided.map_or_else(
            || self.is_over(desk, free, &movers, enemy),
            |it| it != self.tactic,
        ) {
            self.tried.insert(self.tactic, clock.tick());
            let next = guided.unwrap_or_else(|| self.choose(desk, free, &movers, enemy));
            if next != self.tactic {
                (self.tactic, self.since, self.taunted) = (next, clock.tick(), None);
                self.flanked.clear();
                self.placed.clear();
            }
        }
        if view.distance(self.planned_for, enemy.position) > tuning.replan_distance {
            self.placed.clear();
        }
        if self.placed.is_empty() {
            self.planned_for = enemy.position;
        }
        let is_on_it = |it: &&MemberView| {
            desk.role(it) == Role::Scout && desk.gap(it, enemy.position) < it.attacks.reach() * 1.5
        };
        if movers.iter().any(is_on_it) && view.age(enemy) < tuning.lost_after {
            self.taunted.get_or_insert(clock.tick());
        }
        let is_hurt = |it: &&MemberView| desk.role(it) == Role::Scout && it.vitals.share() < 0.7;
        let luring = self
            .taunted
            .is_some_and(|tick| clock.since(tick) >= tuning.taunt)
            || movers.iter().any(is_hurt);

        for anchor in &anchors {
            let post = view
                .turf
                .of_kind(crate::space::PlaceKind::Post)
                .map(|post| post.position);
            // It goes by the spot that it was given, so that the way there does not change its mind.
            let held = anchor
                .order
                .as_ref()
                .filter(|order| order.reason == Reason::HoldingGround);
            let at = held.and_then(Order::destination).unwrap_or(anchor.position);
            let post = post
                .chain([anchor.home])
                .min_by_key(|&post| view.distance(at, post).to_bits());
            let near = post
                .filter(|&post| view.distance(at, post) <= view.tuning.roles.anchor_radius + 0.5)
                .unwrap_or(at);
            defend(
                desk,
                anchor,
                (near, view.tuning.roles.anchor_radius),
                Some(enemy),
            );
        }
        desk.plan.status.tactic = self.tactic;
        let just_sprung = [Tactic::Ambush, Tactic::Bait]
            .iter()
            .any(|it| self.tried.get(it) == Some(&self.since));
        let mut manoeuvre = Manoeuvre {
            desk,
            enemy,
            target: self.target,
            place,
            placed: &mut self.placed,
        };
        match self.tactic {
            Tactic::Hold => manoeuvre.hold(&movers),
            Tactic::PinAndFlank => manoeuvre.pin_and_flank(&movers, &anchors, &mut self.flanked),
            Tactic::Ambush => manoeuvre.ambush(&movers),
            Tactic::Bait => manoeuvre.bait(&movers, &anchors, luring),
            Tactic::Advance => manoeuvre.advance(&movers),
            Tactic::FallBack => manoeuvre.fall_back(&movers),
            Tactic::Regroup => manoeuvre.regroup(&movers),
            _ => manoeuvre.assault(&movers, just_sprung),
        }
    }

    fn is_over(
        &self,
        desk: &PlanBuilder,
        free: &[&MemberView],
        movers: &[&MemberView],
        enemy: &Contact,
    ) -> bool {
        let tuning = &desk.view.tuning.tactics;
        let elapsed = desk.view.clock.since(self.since);
        let engaged = |share| {
            free.iter()
                .any(|it| desk.role(it) != Role::Scout && desk.can_hit(it, enemy, share))
        };
        let ready = || movers.iter().all(|member| desk.is_in_position(member));
        let has_run_its_course = match self.tactic {
            Tactic::Routine => return true,
            Tactic::Ambush => engaged(0.8) || elapsed > tuning.patience,
            Tactic::Bait => {
                let has_scout = movers.iter().any(|member| desk.role(member) == Role::Scout);
                engaged(0.8) || !has_scout || elapsed > tuning.patience * 2.0
            }
            Tactic::Advance | Tactic::Regroup => {
                engaged(1.0) || ready() || elapsed > tuning.patience
            }
            Tactic::FallBack => elapsed > tuning.patience,
            _ => elapsed > tuning.commitment * 2.0,
        };
        has_run_its_course && elapsed >= tuning.commitment
    }

    fn choose(
        &self,
        desk: &PlanBuilder,
        free: &[&MemberView],
        movers: &[&MemberView],
        enemy: &Contact,
    ) -> Tactic {
        let (view, tuning) = (desk.view, &desk.view.tuning.tactics);
        let is_fresh = |tactic| {
            self.tried
                .get(&tactic)
                .is_none_or(|&tick| view.clock.since(tick) > tuning.retry_after)
        };
        let is_sent = view.objective.is_some();
        let is_beyond_leash =
            view.distance(view.turf.middle(), enemy.position) > view.turf.radius() + tuning.leash;
        let Some(middle) =
            middle_of(movers.iter().copied()).filter(|_| is_sent || !is_beyond_leash)
        else {
            return Tactic::Hold;
        };
        let guns = free
            .iter()
            .filter(|member| firing_range(member) > 0.0)
            .count();
        if guns == 0 {
            return Tactic::Assault;
        }
        if strength(&view.members) < self.strength * tuning.fall_back_below
            && is_fresh(Tactic::FallBack)
        {
            return Tactic::FallBack;
        }
        if matches!(self.tactic, Tactic::Ambush | Tactic::Bait)
            && view.age(enemy) < tuning.lost_after
        {
            return Tactic::Assault;
        }
        let is_pressing = matches!(
            self.tactic,
            Tactic::Advance | Tactic::PinAndFlank | Tactic::Assault
        );
        let engaged = free
            .iter()
            .any(|it| desk.role(it) != Role::Scout && desk.can_hit(it, enemy, 1.0));
        if !engaged && !is_pressing {
            let gaps = || movers.iter().map(|member| desk.gap(member, enemy.position));
            let spread = gaps().fold(0.0, f32::max) - gaps().fold(f32::MAX, f32::min);
            let closing = view.layout.axes.ground(enemy.velocity).dot(
                view.layout
                    .axes
                    .ground(middle - enemy.position)
                    .normalize_or_zero(),
            );
            let has_bait = movers
                .iter()
                .any(|it| desk.role(it) == Role::Scout && it.is_armed());
            let preparations = [
                (Tactic::Bait, has_bait && free.len() > 1),
                (
                    Tactic::Ambush,
                    closing > 1.0 || self.tactic == Tactic::FallBack,
                ),
                (Tactic::Regroup, spread > tuning.scattered),
                (Tactic::Advance, true),
            ];
            if let Some((tactic, _)) = preparations
                .into_iter()
                .find(|&(tactic, fits)| fits && is_fresh(tactic))
            {
                return tactic;
            }
        }
        if free.len() > 1 {
            Tactic::PinAndFlank
        } else {
            Tactic::Assault
        }
    }
}
