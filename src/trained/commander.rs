//! The trained Commander: in a fight it picks the squad's tactic and each member's part.

use std::{collections::BTreeMap, fmt, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::choice::{Chooser, Head, Inputs, Open, Question, kept_in_memory};
use crate::commander::{
    Assignment, CommanderPlan, CommanderPolicy, CommanderView, Guidance, HeuristicCommander,
    MemberView, Role, Tactic, heuristic::fight::Fight,
};
use crate::knowledge::Contact;
use crate::sim::{StableId, Tick};

const TACTICS: [Tactic; 8] = [
    Tactic::Assault,
    Tactic::PinAndFlank,
    Tactic::Advance,
    Tactic::Ambush,
    Tactic::Bait,
    Tactic::Regroup,
    Tactic::FallBack,
    Tactic::Hold,
];

/// With `None` a member takes part in the squad's tactic.
const PARTS: [Option<Assignment>; 6] = [
    None,
    Some(Assignment::Assault),
    Some(Assignment::Flank),
    Some(Assignment::Stand),
    Some(Assignment::Ambush),
    Some(Assignment::FallBack),
];

const ROLES: [Role; 3] = [Role::Scout, Role::Handler, Role::Anchor];

/// Only this many members, the nearest to the enemy, are looked at and given parts.
const MOST_MEMBERS: usize = 8;

/// Seconds between choices.
const INTERVAL: f32 = 2.0;

/// Saved as a policy's bytes, so it must go on reading its earlier forms.
#[derive(Serialize, Deserialize, Clone, Default)]
struct Memory {
    heuristic: HeuristicCommander,
    tactic: Option<Tactic>,
    assignments: BTreeMap<StableId, Assignment>,
    next_choice: Tick,
    /// The heuristic's free members, which its own record leaves out and the next choice needs.
    free: Vec<StableId>,
}

/// A squad's policy, from [`TrainedPolicy::commander`](super::TrainedPolicy::commander).
///
/// Every 2 s of a fight it picks the tactic, and a part for each of the 8 members nearest the enemy. Patrols and searches
/// are the heuristic's.
#[derive(Clone)]
pub struct TrainedCommander {
    chooser: Arc<dyn Chooser>,
    memory: Memory,
}

/// What a [`TrainedCommander`] picks in a fight, and the heuristic then turns into orders.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choices {
    /// The squad's tactic.
    pub tactic: Tactic,
    /// The members that have a part of their own.
    pub assignments: BTreeMap<StableId, Assignment>,
}

/// A member that is free to fight, and how it stands to the enemy.
struct Fighter<'a> {
    member: &'a MemberView,
    distance: f32,
    has_sight: bool,
}

impl Fighter<'_> {
    fn has_shot(&self) -> bool {
        self.has_sight && self.distance <= self.member.attacks.reach()
    }
}

/// What the networks are told of a fight.
struct Situation<'a> {
    view: &'a CommanderView,
    /// Nearest first.
    fighters: Vec<Fighter<'a>>,
    inputs: Inputs,
    open_tactics: Open,
}

impl<'a> Situation<'a> {
    fn new(view: &'a CommanderView, heuristic: &HeuristicCommander) -> Option<Self> {
        let (fight, enemy) = heuristic.fight(view)?;
        let mut free = Vec::from_iter(heuristic.free.iter().filter_map(|&id| view.member(id)));
        let distance = |member: &MemberView| view.distance(member.position, enemy.position);
        free.sort_by_key(|member| distance(member).to_bits());
        let nearest = free.into_iter().take(MOST_MEMBERS).map(|member| Fighter {
            member,
            distance: distance(member),
            has_sight: (view.layout).can_see(
                member.position,
                enemy.position,
                member.figure.eye_height,
            ),
        });
        let fighters = Vec::from_iter(nearest);
        let inputs = describe_squad(view, heuristic, (fight, enemy), &fighters)?;
        let tactics = heuristic.open_tactics(view);
        Some(Self {
            view,
            fighters,
            inputs,
            open_tactics: Open::of(&TACTICS, |tactic| tactics.contains(tactic)),
        })
    }

    fn describe_member(&self, rank: usize, tactic: Option<Tactic>, memory: &Memory) -> Inputs {
        let (fighter, mut inputs) = (&self.fighters[rank], self.inputs.clone());
        let member = fighter.member;
        let others = self.fighters.iter().filter(|it| it.member.id != member.id);
        let gaps = others.map(|other| self.view.distance(other.member.position, member.position));
        let attacks = member.attacks.iter().filter(|attack| attack.enabled);
        let role = memory.heuristic.roles.get(&member.id).copied();
        inputs
            .one_hot(&TACTICS.map(Some), tactic)
            .one_hot(&PARTS, memory.assignments.get(&member.id).copied())
            .one_hot(&ROLES.map(Some), role)
            .flag(rank == 0)
            .flag(fighter.has_sight)
            .flag(fighter.has_shot())
            .flag(member.firing_range() > 0.0)
            .flag(member.falls_short)
            .measure(fighter.distance - 12.0, 10.0)
            .measure(fighter.distance - self.fighters[0].distance, 10.0)
            .measure(fighter.distance - member.attacks.reach(), 10.0)
            .measure(1.0 - member.vitals.share(), 0.5)
            .measure(member.locomotion.run - 3.5, 2.0)
            .measure(attacks.map(|it| it.damage / it.interval).sum(), 20.0)
            .measure(gaps.fold(20.0, f32::min), 10.0)
            .measure(member.order_age.min(8.0), 4.0);
        inputs
    }

    fn ask<'q>(&self, head: Head, about: StableId, inputs: &'q Inputs, open: Open) -> Question<'q> {
        let (inputs, clock) = (&inputs.0[..], self.view.clock);
        Question {
            head,
            inputs,
            open,
            about,
            clock,
        }
    }

    fn ask_tactic(&self) -> Question<'_> {
        self.ask(Head::Tactic, self.view.id, &self.inputs, self.open_tactics)
    }

    /// Gives `answer` the question of each member's part, once the tactic is known.
    fn ask_members(
        &self,
        tactic: Option<Tactic>,
        memory: &Memory,
        mut answer: impl FnMut(&Question),
    ) {
        for (rank, Fighter { member, .. }) in self.fighters.iter().enumerate() {
            let open = Open::of(&PARTS, |part| part.is_none_or(|part| part.suits(member)));
            let inputs = self.describe_member(rank, tactic, memory);
            answer(&self.ask(Head::Assignment, member.id, &inputs, open));
        }
    }
}

fn describe_squad(
    view: &CommanderView,
    heuristic: &HeuristicCommander,
    (fight, enemy): (&Fight, &Contact),
    fighters: &[Fighter],
) -> Option<Inputs> {
    let (first, last, count) = (fighters.first()?, fighters.last()?, fighters.len() as f32);
    let mean = |of: &dyn Fn(&Fighter) -> f32| fighters.iter().map(of).sum::<f32>() / count;
    let axes = view.layout.axes;
    let toward_squad = axes.ground(first.member.position - enemy.position);
    let velocity = axes.ground(enemy.velocity);
    let strength: f32 = view.members.iter().map(|it| it.vitals.share()).sum();
    let enemies = view.contacts.iter().filter_map(Contact::enemy).count();
    let mut inputs = Inputs::default();
    inputs.one_hot(&TACTICS, fight.tactic);
    // The preparations, which the heuristic does not repeat for a while.
    for tactic in &TACTICS[2..7] {
        let is_recent = |&tick| view.clock.since(tick) <= view.tuning.tactics.retry_after;
        inputs.flag(fight.tried.get(tactic).is_some_and(is_recent));
    }
    for role in [Role::Scout, Role::Anchor] {
        inputs.flag(heuristic.roles.values().any(|&other| other == role));
    }
    inputs
        .flag(view.objective.is_some())
        .flag(fighters.len() == 1)
        .flag(fighters.iter().any(Fighter::has_shot))
        .flag(enemies > 1)
        .measure(view.clock.since(fight.since), 6.0)
        .measure(count - 3.0, 2.0)
        .measure(1.0 - mean(&|it| it.member.vitals.share()), 0.5)
        .measure(1.0 - strength / fight.strength, 0.5)
        .measure(mean(&|it| f32::from(it.has_sight)), 1.0)
        .measure(mean(&|it| f32::from(it.has_shot())), 1.0)
        .measure(mean(&|it| f32::from(it.member.firing_range() > 0.0)), 1.0)
        .measure(first.distance - 12.0, 10.0)
        .measure(last.distance - first.distance, 10.0)
        .measure(view.age(enemy), 3.0)
        .measure(velocity.length(), 4.0)
        .measure(velocity.dot(toward_squad.normalize_or_zero()), 4.0)
        .measure(view.distance(view.turf.middle(), enemy.position), 25.0)
        .measure(view.losses.len() as f32, 3.0);
    Some(inputs)
}

impl TrainedCommander {
    pub(crate) fn new(chooser: Arc<dyn Chooser>) -> Self {
        let memory = default();
        Self { chooser, memory }
    }

    fn follow_choices(&mut self, view: &CommanderView) -> CommanderPlan {
        let memory = &mut self.memory;
        let guidance = memory.tactic.map_or_else(default, Guidance::from);
        let plan = (memory.heuristic).assigning(view, guidance, &memory.assignments);
        memory.free.clone_from(&memory.heuristic.free);
        plan
    }

    /// What it would pick for this view, without acting on it. It is `None` unless it has decided since it was
    /// made or loaded, and that decision left a fight under way.
    pub fn choices(&self, view: &CommanderView) -> Option<Choices> {
        self.choose(&Situation::new(view, &self.memory.heuristic)?)
    }

    /// `None` leaves the choice to the heuristic.
    fn choose(&self, situation: &Situation) -> Option<Choices> {
        let tactic = TACTICS[self.chooser.choose(&situation.ask_tactic())?];
        let mut assignments = BTreeMap::new();
        situation.ask_members(Some(tactic), &self.memory, |question| {
            let part = self.chooser.choose(question).and_then(|index| PARTS[index]);
            assignments.extend(part.map(|part| (question.about, part)));
        });
        Some(Choices {
            tactic,
            assignments,
        })
    }

    fn choose_and_follow(&mut self, situation: &Situation) -> CommanderPlan {
        let choices = self.choose(situation);
        self.memory.tactic = choices.as_ref().map(|it| it.tactic);
        self.memory.assignments = choices.map(|it| it.assignments).unwrap_or_default();
        let plan = self.follow_choices(situation.view);
        let (tactic, mut open) = (plan.status.tactic, situation.open_tactics.iter());
        if self.memory.tactic.is_none()
            && let Some(chosen) = open.find(|&index| TACTICS[index] == tactic)
        {
            self.chooser.witness(&situation.ask_tactic(), chosen);
            situation.ask_members(Some(tactic), &self.memory, |it| self.chooser.witness(it, 0));
        }
        plan
    }
}

impl CommanderPolicy for TrainedCommander {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        let memory = &mut self.memory;
        memory.heuristic.free.clone_from(&memory.free);
        if memory.heuristic.fight(view).is_none() {
            (memory.tactic, memory.assignments, memory.next_choice) = default();
        } else if view.clock.reached(memory.next_choice)
            && let Some(situation) = Situation::new(view, &memory.heuristic)
        {
            memory.next_choice = view.clock.after(INTERVAL);
            return self.choose_and_follow(&situation);
        }
        self.follow_choices(view)
    }

    kept_in_memory!(CommanderPolicy);
}

impl fmt::Debug for TrainedCommander {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("TrainedCommander")
            .field("tactic", &self.memory.tactic)
            .field("assignments", &self.memory.assignments)
            .finish_non_exhaustive()
    }
}
