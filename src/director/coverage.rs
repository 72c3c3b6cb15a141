//! Correcting squads whose own choices leave a zone bare or overcrowded.

use bevy::prelude::*;

use super::{DirectorPlan, DirectorView, SquadView};
use crate::actor::{AlertLevel, Reason};
use crate::orders::{Objective, ObjectiveKind};

/// How many of each squad's units will be in each zone, once the plan so far has taken effect.
pub(crate) struct Coverage<'a> {
    view: &'a DirectorView,
    /// By squad and then by zone. The last column is everywhere else.
    bound: Vec<Vec<u32>>,
}

impl<'a> Coverage<'a> {
    pub fn of(view: &'a DirectorView) -> Self {
        let column = |at| view.zone_at(at).unwrap_or(view.zones.len());
        let mut coverage = Self {
            view,
            bound: vec![vec![0; view.zones.len() + 1]; view.squads.len()],
        };
        for (row, squad) in view.squads.iter().enumerate() {
            for unit in &squad.units {
                coverage.bound[row][column(unit.bound_for)] += 1;
            }
            // Those that were told to hold a zone count for it before their orders show it.
            if let Some((zone, units)) = coverage.holding(squad) {
                coverage.shift(row, zone, units.saturating_sub(coverage.bound[row][zone]));
            }
        }
        coverage
    }

    pub fn count(&self, zone: usize) -> u32 {
        self.bound.iter().map(|row| row[zone]).sum()
    }

    /// How many units a zone is short of its garrison.
    pub fn shortfall(&self, zone: usize) -> u32 {
        self.view.zones[zone]
            .zone
            .garrison
            .saturating_sub(self.count(zone))
    }

    /// How many of a squad's units can leave for somewhere else with no zone left short.
    pub fn spare(&self, squad: usize, bound_for: Option<usize>) -> u32 {
        let columns = (0..=self.view.zones.len()).filter(|&zone| Some(zone) != bound_for);
        let mobile = self.view.squads[squad]
            .units
            .iter()
            .filter(|unit| unit.can_move)
            .count();
        columns
            .map(|zone| self.spare_in(squad, zone))
            .sum::<u32>()
            .min(mobile as u32)
    }

    /// Counts some of a squad's units as sent to a zone, or to none.
    pub fn send(&mut self, squad: usize, to: Option<usize>, units: u32) {
        self.shift(squad, to.unwrap_or(self.view.zones.len()), units);
    }

    pub fn correct(&mut self, plan: &mut DirectorPlan) {
        let view = self.view;
        let mut zones: Vec<_> = (0..view.zones.len()).collect();
        zones.sort_by(|&a, &b| {
            view.zones[b]
                .zone
                .worth
                .total_cmp(&view.zones[a].zone.worth)
        });
        for &zone in &zones {
            self.man(zone, plan);
        }
        for &zone in &zones {
            self.thin(zone, plan);
        }
        // A squad goes back to its own devices when it is quiet, unless the zone depends on it.
        for (row, squad) in view
            .squads
            .iter()
            .enumerate()
            .filter(|_| view.alert <= AlertLevel::Suspicious)
        {
            if let Some((zone, _)) = self
                .holding(squad)
                .filter(|_| !plan.objectives.contains_key(&squad.id))
            {
                let others = self.count(zone) - self.bound[row][zone];
                if view.zone_at(squad.turf) == Some(zone)
                    || others >= view.zones[zone].zone.garrison
                {
                    plan.release(squad.id);
                }
            }
        }
    }

    fn man(&mut self, zone: usize, plan: &mut DirectorPlan) {
        let (view, there) = (self.view, self.view.zones[zone].position);
        let mut rows: Vec<_> = (0..view.squads.len()).collect();
        rows.sort_by_key(|&row| {
            (
                view.zone_at(view.squads[row].turf) != Some(zone),
                gap(view, &view.squads[row], there).to_bits(),
            )
        });
        for row in rows {
            let units = self.shortfall(zone).min(self.spare(row, Some(zone)));
            if units > 0 && self.may_hold(row, zone, plan) {
                self.shift(row, zone, units);
                plan.assign(
                    view.squads[row].id,
                    self.hold(row, zone).because(Reason::UnderGarrison),
                );
            }
        }
    }

    /// Keeps visitors at home, the furthest first, until a zone is within its capacity.
    fn thin(&mut self, zone: usize, plan: &mut DirectorPlan) {
        let (view, there) = (self.view, self.view.zones[zone].position);
        let mut rows: Vec<_> = (0..view.squads.len()).collect();
        rows.sort_by_key(|&row| std::cmp::Reverse(gap(view, &view.squads[row], there).to_bits()));
        for row in rows {
            let squad = &view.squads[row];
            let units = self
                .count(zone)
                .saturating_sub(view.zones[zone].zone.capacity)
                .min(self.bound[row][zone]);
            let home = view
                .zone_at(squad.turf)
                .filter(|&home| home != zone && self.may_hold(row, home, plan));
            if let Some(home) = home.filter(|_| units > 0) {
                self.bound[row][zone] -= units;
                self.bound[row][home] += units;
                plan.assign(squad.id, self.hold(row, home).because(Reason::OverCapacity));
            }
        }
    }

    /// A squad has one objective, so it can hold only one zone.
    fn may_hold(&self, row: usize, zone: usize, plan: &DirectorPlan) -> bool {
        let squad = &self.view.squads[row];
        let objective = plan.objectives.get(&squad.id).unwrap_or(&squad.objective);
        let is_free = |it: &Objective| match it.kind {
            ObjectiveKind::Hold | ObjectiveKind::Withdraw => {
                self.view.zone_at(it.position) == Some(zone)
            }
            _ => !plan.objectives.contains_key(&squad.id),
        };
        let has_failed = |(it, outcome): &(Objective, _)| {
            it.position == self.view.zones[zone].position
                && matches!(outcome, crate::orders::Outcome::Failed(_))
        };
        !squad.scripted
            && objective.as_ref().is_none_or(is_free)
            && !squad.ended.as_ref().is_some_and(has_failed)
    }

    fn hold(&self, row: usize, zone: usize) -> Objective {
        let (there, squad) = (&self.view.zones[zone], &self.view.squads[row]);
        let fixed = squad
            .units
            .iter()
            .filter(|it| !it.can_move && self.view.zone_at(it.position) == Some(zone));
        let units = self.bound[row][zone]
            .saturating_sub(fixed.count() as u32)
            .max(1);
        Objective::new(ObjectiveKind::Hold, there.position)
            .within(there.zone.radius)
            .with_units(units)
    }

    /// The zone that a squad was told to hold, and with how many.
    fn holding(&self, squad: &SquadView) -> Option<(usize, u32)> {
        let held = squad
            .objective
            .as_ref()
            .filter(|it| it.kind == ObjectiveKind::Hold && !squad.scripted)?;
        Some((
            self.view.zone_at(held.position)?,
            held.units.unwrap_or(squad.units.len() as u32),
        ))
    }

    fn spare_in(&self, squad: usize, zone: usize) -> u32 {
        let needed = self
            .view
            .zones
            .get(zone)
            .map_or(0, |zone| zone.zone.garrison);
        self.bound[squad][zone].min(self.count(zone).saturating_sub(needed))
    }

    /// Moves spare units to a column, first from outside any zone.
    fn shift(&mut self, squad: usize, to: usize, mut units: u32) {
        for from in (0..=self.view.zones.len()).rev().filter(|&from| from != to) {
            let moved = units.min(self.spare_in(squad, from));
            self.bound[squad][from] -= moved;
            self.bound[squad][to] += moved;
            units -= moved;
        }
    }
}

/// Metres from a squad's nearest unit to a position.
pub(crate) fn gap(view: &DirectorView, squad: &SquadView, to: Vec3) -> f32 {
    squad
        .units
        .iter()
        .map(|unit| view.distance(unit.position, to))
        .fold(f32::INFINITY, f32::min)
}
