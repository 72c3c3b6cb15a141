//! Tactic selection: picks how a squad fights, and keeps to it until its end condition is met.
//!
//! To add a tactic:
//! 1. Add a variant at the end of [`Tactic`], in `commander/status.rs`.
//! 2. Write a method of [`Manoeuvre`] that gives its orders, in `fight/manoeuvres.rs`.
//! 3. In this file, call that from the `match` in [`Fight::step`], and say when the tactic starts in
//!    [`Fight::choose`], when it ends in [`Fight::is_over`], and when guidance may pick it in
//!    [`available_tactics`]. If its members hide, list it in [`Fight::is_lost`] too.
//!
//! The compiler then asks for a one-line description in `integrations/model/commander.rs`, if the `model`
//! feature is on. The manual's table of tactics is in `docs/squads.md`.

mod anchors;
mod manoeuvres;
pub(super) mod targets;

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;

use super::plan_builder::{PlanBuilder, centroid};
use crate::commander::{Assignment, CommanderView, MemberView, Role, Tactic};
use crate::knowledge::Contact;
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
        /// How long before it tries the same preparation, a retreat, or a gun that it has left, again.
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
        /// How long after an alarm has rung nobody runs to one again.
        alarm_lasts: f32 = 60.0, [0, 3600, "s"];
        /// The most members that get a position of their own. The rest of a horde just attacks.
        most_placed: u32 = 8, [0, 1000];
    }
}

/// An enemy within this share of a member's attack range is engaged, so it is too late to set a trap or regroup.
const ENGAGED_RANGE: f32 = 0.8;

#[derive(Reflect, Clone, Debug)]
pub(crate) struct Fight {
    pub target: StableId,
    /// The target when it was last sensed: position, velocity and tick.
    pub trail: (Vec3, Vec3, Tick),
    /// `Routine` until the first tactic is chosen.
    pub tactic: Tactic,
    pub since: Tick,
    /// When each tactic last ended.
    pub tried: BTreeMap<Tactic, Tick>,
    /// The squad's strength at the start.
    pub strength: f32,
    /// Where the enemy was when positions were chosen. `placed` holds the members that have been given one.
    pub planned_for: Vec3,
    pub placed: BTreeSet<StableId>,
    /// The members that have used up their one chance to flank during this tactic.
    pub flanked: BTreeSet<StableId>,
    /// When the scout reached the enemy, which starts its taunt.
    pub taunted: Option<Tick>,
    /// The position that a guiding policy chose.
    pub place: Option<Vec3>,
    /// The members that a guiding policy has given parts of their own.
    pub assigned: BTreeMap<StableId, Assignment>,
}

fn strength<'m>(members: impl IntoIterator<Item = &'m MemberView>) -> f32 {
    members.into_iter().map(|npc| npc.vitals.share()).sum()
}

/// The tactics that guidance may pick now against an enemy. `free` is the members with no other job.
pub(super) fn available_tactics(
    builder: &PlanBuilder,
    free: &[&MemberView],
    enemy: &Contact,
) -> Vec<Tactic> {
    let is_mover = |member| !matches!(builder.role(member), Role::Anchor | Role::Sentinel);
    let movers = free.iter().filter(|member| is_mover(member)).count();
    let has_gun = free.iter().any(|member| member.firing_range() > 0.0);
    let has_bait = builder.has_armed_scout(free);
    let may_prepare = !builder.is_engaged(free, enemy, ENGAGED_RANGE);
    let tactics = [
        (Tactic::Assault, true),
        (Tactic::PinAndFlank, has_gun && free.len() > 1),
        (Tactic::Advance, may_prepare),
        (Tactic::Ambush, may_prepare),
        (Tactic::Bait, may_prepare && has_bait && free.len() > 1),
        (Tactic::Regroup, may_prepare && movers > 1),
        (Tactic::FallBack, true),
    ];
    let open = tactics.iter().filter(|&&(_, fits)| fits && movers > 0);
    let open = open.map(|&(tactic, _)| tactic);
    open.chain([Tactic::Hold]).collect()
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
            assigned: default(),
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

    /// Whether the enemy has left its last known position. A hiding squad cannot check, so it waits for a timeout.
    pub(super) fn is_lost(&self, builder: &PlanBuilder, enemy: &Contact) -> bool {
        let (tuning, age) = (&builder.view.tuning.tactics, builder.view.age(enemy));
        let looks = |member: &MemberView| {
            builder.distance(member, enemy.position) < member.senses.sight_range.min(12.0)
                && builder.can_see(member, enemy.position)
        };
        let is_hiding = [Tactic::Ambush, Tactic::Bait, Tactic::FallBack].contains(&self.tactic);
        age > tuning.lost_after + tuning.surely_lost_after
            || (age > tuning.lost_after && !is_hiding && builder.view.members.iter().any(looks))
    }

    pub(super) fn step(
        &mut self,
        builder: &mut PlanBuilder,
        free: &[&MemberView],
        enemy: &Contact,
    ) {
        let (view, clock) = (builder.view, builder.view.clock);
        let tuning = &view.tuning.tactics;
        let free = &targets::retarget(builder, free, enemy)[..];
        let (mut anchors, mut movers) = builder.split_by_role(free, Role::Anchor);
        let is_open = |tactic: &Tactic| available_tactics(builder, free, enemy).contains(tactic);
        let guided = builder.guidance.tactic.filter(is_open);
        let place = guided.and(builder.guidance.place);
        if std::mem::replace(&mut self.place, place) != place {
            self.placed.clear();
        }
        let is_over = || self.is_over(builder, free, &movers, enemy);
        if guided.map_or_else(is_over, |tactic| tactic != self.tactic) {
            self.tried.insert(self.tactic, clock.tick());
            let next = guided.unwrap_or_else(|| self.choose(builder, free, &movers, enemy));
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
        let scouts = || movers.iter().filter(|npc| builder.role(npc) == Role::Scout);
        let has_struck = scouts()
            .any(|scout| builder.distance(scout, enemy.position) < scout.attacks.reach() * 1.5);
        if has_struck && view.age(enemy) < tuning.lost_after {
            self.taunted.get_or_insert(clock.tick());
        }
        let is_taunt_over = |tick| clock.since(tick) >= tuning.taunt;
        let luring = self.taunted.is_some_and(is_taunt_over)
            || scouts().any(|scout| scout.vitals.share() < 0.7);

        self.update_assignments(builder, free);
        for group in [&mut anchors, &mut movers] {
            group.retain(|member| !self.assigned.contains_key(&member.id));
        }
        let goes_in = [
            Tactic::Advance,
            Tactic::Regroup,
            Tactic::PinAndFlank,
            Tactic::Assault,
        ];
        for anchor in &anchors {
            if !(goes_in.contains(&self.tactic) && anchors::move_up(builder, anchor, enemy)) {
                anchors::hold(builder, anchor, enemy);
            }
        }
        builder.plan.status.tactic = self.tactic;
        let has_just_ended = |tactic| self.tried.get(&tactic) == Some(&self.since);
        let just_sprung = has_just_ended(Tactic::Ambush) || has_just_ended(Tactic::Bait);
        let mut manoeuvre = Manoeuvre {
            builder,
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
            Tactic::Assault | Tactic::Routine | Tactic::Search | Tactic::Errand => {
                manoeuvre.assault(&movers, just_sprung)
            }
        }
        for member in free {
            if let Some(&assignment) = self.assigned.get(&member.id) {
                manoeuvre.carry_out(member, assignment, free);
            }
        }
    }

    /// Takes over the assignments that suit their members. A member whose part has changed needs a new position.
    fn update_assignments(&mut self, builder: &PlanBuilder, free: &[&MemberView]) {
        let suitable = free.iter().filter_map(|member| {
            let assignment = *builder.assignments?.get(&member.id)?;
            assignment.suits(member).then_some((member.id, assignment))
        });
        let before = std::mem::replace(&mut self.assigned, suitable.collect());
        for id in before.keys().chain(self.assigned.keys()) {
            if before.get(id) != self.assigned.get(id) {
                self.placed.remove(id);
            }
        }
    }

    fn is_over(
        &self,
        builder: &PlanBuilder,
        free: &[&MemberView],
        movers: &[&MemberView],
        enemy: &Contact,
    ) -> bool {
        let tuning = &builder.view.tuning.tactics;
        let elapsed = builder.view.clock.since(self.since);
        let engaged = |share| builder.is_engaged(free, enemy, share);
        let ready = || movers.iter().all(|member| builder.is_in_position(member));
        let has_run_its_course = match self.tactic {
            Tactic::Routine => return true,
            Tactic::Ambush => engaged(ENGAGED_RANGE) || elapsed > tuning.patience,
            Tactic::Bait => {
                let has_scout = movers.iter().any(|npc| builder.role(npc) == Role::Scout);
                engaged(ENGAGED_RANGE) || !has_scout || elapsed > tuning.patience * 2.0
            }
            Tactic::Advance | Tactic::Regroup => {
                engaged(1.0) || ready() || elapsed > tuning.patience
            }
            Tactic::FallBack => elapsed > tuning.patience,
            Tactic::Assault
            | Tactic::Hold
            | Tactic::PinAndFlank
            | Tactic::Search
            | Tactic::Errand => elapsed > tuning.commitment * 2.0,
        };
        has_run_its_course && elapsed >= tuning.commitment
    }

    fn choose(
        &self,
        builder: &PlanBuilder,
        free: &[&MemberView],
        movers: &[&MemberView],
        enemy: &Contact,
    ) -> Tactic {
        let (view, tuning) = (builder.view, &builder.view.tuning.tactics);
        let is_fresh = |tactic| {
            let ended = self.tried.get(&tactic);
            ended.is_none_or(|&tick| view.clock.since(tick) > tuning.retry_after)
        };
        let is_sent = view.objective.is_some();
        let is_beyond_leash =
            view.distance(view.turf.middle(), enemy.position) > view.turf.radius() + tuning.leash;
        let middle = centroid(movers.iter().copied());
        let Some(middle) = middle.filter(|_| is_sent || !is_beyond_leash) else {
            return Tactic::Hold;
        };
        if !free.iter().any(|member| member.firing_range() > 0.0) {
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
        let is_pressing =
            [Tactic::Advance, Tactic::PinAndFlank, Tactic::Assault].contains(&self.tactic);
        if !builder.is_engaged(free, enemy, 1.0) && !is_pressing {
            let distance = |member: &&MemberView| builder.distance(member, enemy.position);
            let gaps = || movers.iter().map(distance);
            let spread = gaps().fold(0.0, f32::max) - gaps().fold(f32::MAX, f32::min);
            let axes = view.layout.axes;
            let toward_squad = axes.ground(middle - enemy.position).normalize_or_zero();
            let is_closing = axes.ground(enemy.velocity).dot(toward_squad) > 1.0;
            let can_bait = builder.has_armed_scout(movers) && free.len() > 1;
            let has_retreated = self.tactic == Tactic::FallBack;
            let preparations = [
                (Tactic::Bait, can_bait),
                (Tactic::Ambush, is_closing || has_retreated),
                (Tactic::Regroup, spread > tuning.scattered),
                (Tactic::Advance, true),
            ];
            for (tactic, fits) in preparations {
                if fits && is_fresh(tactic) {
                    return tactic;
                }
            }
        }
        if free.len() > 1 {
            Tactic::PinAndFlank
        } else {
            Tactic::Assault
        }
    }
}
