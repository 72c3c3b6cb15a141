//! Letting another mind make the big choices, and leaving the orders to the heuristic.

use bevy::prelude::*;

use super::{
    Activity, Guidance, HeuristicCommander,
    defence::defend,
    plan_builder::{AROUND, PlanBuilder, firing_range},
    search::Search,
};
use crate::actor::{AlertLevel, Reason};
use crate::commander::{CommanderView, MemberView, Role, Tactic};
use crate::knowledge::Contact;

/// The ways in which some members could fight an enemy now.
pub(crate) fn ways_to_fight(
    desk: &PlanBuilder,
    free: &[&MemberView],
    enemy: &Contact,
) -> Vec<Tactic> {
    let movers = free
        .iter()
        .filter(|it| !matches!(desk.role(it), Role::Anchor | Role::Sentinel))
        .count();
    let has_gun = free.iter().any(|it| firing_range(it) > 0.0);
    let has_bait = free
        .iter()
        .any(|it| desk.role(it) == Role::Scout && it.is_armed());
    let may_prepare = !free
        .iter()
        .any(|it| desk.role(it) != Role::Scout && desk.can_hit(it, enemy, 0.8));
    let ways = [
        (Tactic::Assault, true),
        (Tactic::PinAndFlank, has_gun && free.len() > 1),
        (Tactic::Advance, may_prepare),
        (Tactic::Ambush, may_prepare),
        (Tactic::Bait, may_prepare && has_bait && free.len() > 1),
        (Tactic::Regroup, may_prepare && movers > 1),
        (Tactic::FallBack, true),
    ];
    ways.into_iter()
        .filter(|way| way.1 && movers > 0)
        .map(|way| way.0)
        .chain([Tactic::Hold])
        .collect()
}

fn has_cause_to_search(view: &CommanderView) -> bool {
    view.alert > AlertLevel::Calm || !view.contacts.is_empty()
}

impl HeuristicCommander {
    /// The tactics that its last decision, on this view, could have been guided to. There are none
    /// while an objective or the game ties every member up.
    pub fn open_tactics(&self, view: &CommanderView) -> Vec<Tactic> {
        let desk = PlanBuilder::new(view, self.roles.clone(), default());
        let free: Vec<_> = self.free.iter().filter_map(|&id| view.member(id)).collect();
        let enemy = match &self.business {
            Activity::Fight(fight) => view
                .contacts
                .iter()
                .find(|it| it.enemy() == Some(fight.target)),
            _ => None,
        };
        match enemy {
            _ if free.is_empty() => Vec::new(),
            Some(enemy) => ways_to_fight(&desk, &free, enemy),
            None if has_cause_to_search(view) => {
                vec![Tactic::Search, Tactic::Hold, Tactic::Routine]
            }
            None => vec![Tactic::Routine, Tactic::Hold],
        }
    }

    /// With no enemy to fight: starts or drops a search, or holds a place. Says whether that has
    /// given the orders.
    pub(super) fn heed(&mut self, desk: &mut PlanBuilder, free: &[&MemberView]) -> bool {
        let (view, Guidance { tactic, place, .. }) = (desk.view, desk.guidance);
        let searched = match &self.business {
            Activity::Search(search) => Some(search.middle()),
            _ => None,
        };
        match tactic {
            Some(Tactic::Hold) => {
                let area =
                    place.map_or((view.turf.middle(), view.turf.radius()), |at| (at, AROUND));
                free.iter()
                    .for_each(|member| defend(desk, member, area, None));
                desk.plan.status.tactic = Tactic::Hold;
                return true;
            }
            Some(Tactic::Search) if has_cause_to_search(view) => {
                let (radius, there) = (
                    view.tuning.search.sweep_radius,
                    place.or(searched).unwrap_or(view.turf.middle()),
                );
                if searched.is_none_or(|at| view.distance(at, there) > radius) {
                    self.business = Activity::Search(
                        Search::sweep(view, there, radius, Reason::Searching).into(),
                    );
                }
            }
            Some(Tactic::Routine) if searched.is_some() => {
                self.business = self.stand_down(desk, Reason::GivingUp)
            }
            _ => {}
        }
        false
    }
}
