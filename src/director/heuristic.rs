//! The built-in Director: raise the alarm, and send help.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{DirectorPlan, DirectorPolicy, DirectorView, SquadView};
use crate::actor::{AlertLevel, Reason};
use crate::orders::{Objective, ObjectiveKind};

/// The policy that a [`Director`](super::Director) uses unless it is given another.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[non_exhaustive]
pub struct HeuristicDirector {}

impl DirectorPolicy for HeuristicDirector {
    fn decide(&mut self, view: &DirectorView) -> DirectorPlan {
        let mut plan = DirectorPlan::default();
        let found = view.contacts.iter().filter(|contact| {
            contact.alarm == AlertLevel::Combat && view.age(contact) < view.tuning.fight_lasts
        });
        let Some(enemy) = found.max_by_key(|contact| contact.tick) else {
            return plan;
        };
        plan.alert = Some((AlertLevel::Combat, Reason::EnemySpotted));
        let helping = view
            .squads
            .iter()
            .filter(|squad| squad.objective.is_some())
            .count();
        let mut free: Vec<_> = view.squads.iter().collect();
        free.retain(|squad| squad.alert < AlertLevel::Combat && squad.objective.is_none());
        let gap = |squad: &&SquadView| {
            let gaps = squad
                .units
                .iter()
                .map(|unit| view.distance(unit.position, enemy.position));
            gaps.fold(f32::INFINITY, f32::min).to_bits()
        };
        free.sort_by_key(gap);
        for squad in free
            .iter()
            .take((view.tuning.helpers as usize).saturating_sub(helping))
        {
            let help = Objective::new(ObjectiveKind::Reinforce, enemy.position);
            let help = help.lasting(view.tuning.objective_lasts);
            plan.assign(squad.id, help.because(Reason::SendingHelp));
        }
        plan
    }
}
