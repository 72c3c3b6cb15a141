//! Guidance: another policy picks the tactic, target or place, and the heuristic gives the orders.

use bevy::prelude::*;

use super::{
    Activity, Guidance, HeuristicCommander,
    defence::defend,
    fight::{Fight, available_tactics},
    plan_builder::{HOLD_RADIUS, PlanBuilder},
    search::Search,
};
use crate::actor::{AlertLevel, Reason};
use crate::commander::{CommanderView, MemberView, Tactic};
use crate::knowledge::Contact;

fn has_cause_to_search(view: &CommanderView) -> bool {
    view.alert > AlertLevel::Calm || !view.contacts.is_empty()
}

impl HeuristicCommander {
    /// The tactics that guidance could have picked on the last decision, given this view. Empty while
    /// every member is taken by an objective or scripted by the game.
    pub fn open_tactics(&self, view: &CommanderView) -> Vec<Tactic> {
        let builder = PlanBuilder::new(view, self.roles.clone(), default());
        let free: Vec<_> = self.free.iter().filter_map(|&id| view.member(id)).collect();
        match self.fight(view) {
            _ if free.is_empty() => Vec::new(),
            Some((_, enemy)) => available_tactics(&builder, &free, enemy),
            None if has_cause_to_search(view) => {
                vec![Tactic::Search, Tactic::Hold, Tactic::Routine]
            }
            None => vec![Tactic::Routine, Tactic::Hold],
        }
    }

    /// The fight that the last decision left under way, and what this view knows of its enemy.
    pub(crate) fn fight<'v>(&self, view: &'v CommanderView) -> Option<(&Fight, &'v Contact)> {
        let Activity::Fight(fight) = &self.business else {
            return None;
        };
        let mut contacts = view.contacts.iter();
        Some((fight, contacts.find(|it| it.enemy() == Some(fight.target))?))
    }

    /// Applies guidance when there is no enemy to fight: starts or ends a search, or holds a place.
    /// Returns whether it has given the members their orders.
    pub(super) fn follow_guidance(
        &mut self,
        builder: &mut PlanBuilder,
        free: &[&MemberView],
    ) -> bool {
        let (view, Guidance { tactic, place, .. }) = (builder.view, builder.guidance);
        let searched = match &self.business {
            Activity::Search(search) => Some(search.middle()),
            _ => None,
        };
        match tactic {
            Some(Tactic::Hold) => {
                let area = place.map_or((view.turf.middle(), view.turf.radius()), |at| {
                    (at, HOLD_RADIUS)
                });
                for member in free {
                    defend(builder, member, area, None);
                }
                builder.plan.status.tactic = Tactic::Hold;
                return true;
            }
            Some(Tactic::Search) if has_cause_to_search(view) => {
                let radius = view.tuning.search.sweep_radius;
                let there = place.or(searched).unwrap_or(view.turf.middle());
                if searched.is_none_or(|at| view.distance(at, there) > radius) {
                    let search = Search::sweep(view, there, radius, Reason::Searching);
                    self.business = Activity::Search(search.into());
                }
            }
            Some(Tactic::Routine) if searched.is_some() => {
                self.business = self.stand_down(builder, Reason::GivingUp)
            }
            _ => {}
        }
        false
    }
}
