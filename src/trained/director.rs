//! The trained Director: during an alarm it picks each squad's objective.

use std::{collections::BTreeSet, fmt, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::choice::{Chooser, Head, Inputs, Open, Question, kept_in_memory};
use crate::actor::{AlertLevel, Reason};
use crate::director::{DirectorPlan, DirectorPolicy, DirectorView, HeuristicDirector, SquadView};
use crate::knowledge::Contact;
use crate::orders::{Objective, ObjectiveKind};
use crate::sim::{StableId, Tick};

/// With `None` the squad is left to its Commander.
const OBJECTIVES: [Option<ObjectiveKind>; 6] = [
    None,
    Some(ObjectiveKind::Reinforce),
    Some(ObjectiveKind::Hold),
    Some(ObjectiveKind::Withdraw),
    Some(ObjectiveKind::Investigate),
    Some(ObjectiveKind::Sweep),
];

/// Only this many squads, the nearest to the alarm, are chosen for.
const MOST_SQUADS: usize = 8;

/// Seconds between choices.
const INTERVAL: f32 = 4.0;

/// Saved as a policy's bytes, so it must go on reading its earlier forms.
#[derive(Serialize, Deserialize, Clone, Default)]
struct Memory {
    heuristic: HeuristicDirector,
    /// The squads for which the last choice was not the heuristic's, which may not undo it.
    overruled: BTreeSet<StableId>,
    next_choice: Tick,
}

/// A base's policy, from [`TrainedPolicy::director`](super::TrainedPolicy::director).
///
/// Every 4 s of an alarm it picks an objective, or none, for each of the 8 nearest squads. The alert level, requests for
/// units and calm times are the heuristic's.
#[derive(Clone)]
pub struct TrainedDirector {
    chooser: Arc<dyn Chooser>,
    memory: Memory,
}

fn kind_of(objective: &Option<Objective>) -> Option<ObjectiveKind> {
    objective.as_ref().map(|objective| objective.kind)
}

fn describe(
    view: &DirectorView,
    alarm: &Contact,
    squads: &[(f32, &SquadView)],
    rank: usize,
) -> Inputs {
    let (distance, squad) = squads[rank];
    let units = || squads.iter().flat_map(|(_, squad)| &squad.units);
    let is_near = |at| view.distance(at, alarm.position) <= view.tuning.scene_radius;
    let zone = view.zone_at(squad.turf).map(|index| view.zones[index].zone);
    let (count, full) = (squad.units.len() as f32, squad.full_strength as f32);
    let mut inputs = Inputs::default();
    inputs
        .one_hot(&OBJECTIVES, kind_of(&squad.objective))
        .flag(rank == 0)
        .flag(alarm.alarm == AlertLevel::Combat)
        .flag(alarm.enemy().is_some())
        .flag(squad.alert == AlertLevel::Combat)
        .flag(squad.ended.is_some())
        .flag(is_near(squad.turf))
        .measure(distance - 20.0, 20.0)
        .measure(view.distance(squad.turf, alarm.position) - 20.0, 20.0)
        .measure(count - 3.0, 2.0)
        .measure(1.0 - count / full, 0.5)
        .measure(view.age(alarm), 3.0)
        .measure(
            units().filter(|it| is_near(it.position)).count() as f32,
            4.0,
        )
        .measure(
            units().filter(|it| is_near(it.bound_for)).count() as f32,
            4.0,
        )
        .measure(zone.map_or(0.0, |zone| zone.worth), 2.0)
        .measure(zone.map_or(0.0, |zone| zone.garrison as f32), 2.0)
        .measure(view.losses.len() as f32, 4.0);
    inputs
}

impl TrainedDirector {
    pub(crate) fn new(chooser: Arc<dyn Chooser>) -> Self {
        let memory = default();
        Self { chooser, memory }
    }

    /// Edits the heuristic's plan where a choice differs from it.
    fn choose(&mut self, view: &DirectorView, alarm: &Contact, plan: &mut DirectorPlan) {
        let squads = view.squads.iter().filter(|squad| !squad.scripted);
        let mut squads = Vec::from_iter(squads.filter_map(|squad| {
            let movers = squad.units.iter().filter(|unit| unit.can_move);
            let gaps = movers.map(|unit| view.distance(unit.position, alarm.position));
            Some((gaps.reduce(f32::min)?, squad))
        }));
        squads.sort_by_key(|(distance, _)| distance.to_bits());
        squads.truncate(MOST_SQUADS);
        for (rank, &(_, squad)) in squads.iter().enumerate() {
            let question = Question {
                head: Head::Objective,
                inputs: &describe(view, alarm, &squads, rank).0,
                open: Open::of(&OBJECTIVES, |_| true),
                about: squad.id,
                clock: view.clock,
            };
            let planned = kind_of(plan.objectives.get(&squad.id).unwrap_or(&squad.objective));
            let Some(chosen) = self.chooser.choose(&question).map(|it| OBJECTIVES[it]) else {
                let planned = OBJECTIVES.iter().position(|&kind| kind == planned);
                self.chooser.witness(&question, planned.unwrap_or(0));
                continue;
            };
            if chosen == planned {
                continue;
            }
            self.memory.overruled.insert(squad.id);
            plan.objectives.remove(&squad.id);
            if chosen != kind_of(&squad.objective) {
                let objective = chosen.map(|kind| {
                    let at = match kind {
                        ObjectiveKind::Hold | ObjectiveKind::Withdraw => squad.turf,
                        _ => alarm.position,
                    };
                    let objective = Objective::new(kind, at).lasting(view.tuning.objective_lasts);
                    objective.because(Reason::Advised)
                });
                plan.objectives.insert(squad.id, objective);
            }
        }
    }
}

impl DirectorPolicy for TrainedDirector {
    fn decide(&mut self, view: &DirectorView) -> DirectorPlan {
        let mut plan = self.memory.heuristic.decide(view);
        let alarms = view.contacts.iter().filter(|contact| {
            contact.alarm >= AlertLevel::Alert && view.age(contact) < view.tuning.fight_lasts
        });
        match alarms.max_by_key(|contact| (contact.alarm, contact.tick)) {
            None => (self.memory.overruled, self.memory.next_choice) = default(),
            Some(alarm) if view.clock.reached(self.memory.next_choice) => {
                self.memory.next_choice = view.clock.after(INTERVAL);
                self.memory.overruled.clear();
                self.choose(view, alarm, &mut plan);
            }
            Some(_) => (plan.objectives).retain(|id, _| !self.memory.overruled.contains(id)),
        }
        plan
    }

    kept_in_memory!(DirectorPolicy);
}

impl fmt::Debug for TrainedDirector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("TrainedDirector").finish_non_exhaustive()
    }
}
