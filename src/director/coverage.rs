//! Coverage correction: reassigns units so that each zone stays between its garrison and its capacity.

use std::{cmp::Reverse, collections::BTreeSet};

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{DirectorPlan, DirectorView, SquadView, UnitView, point_tree::PointTree};
use crate::actor::{AlertLevel, Reason};
use crate::orders::{Objective, ObjectiveKind, Outcome};

/// Pairs of a zone and a squad, for looking up a zone's squads.
#[derive(Default)]
struct SquadsByZone(BTreeSet<(usize, usize)>);

impl SquadsByZone {
    fn of(&self, zone: usize) -> impl Iterator<Item = usize> {
        self.0.range((zone, 0)..(zone + 1, 0)).map(|&(_, row)| row)
    }
}

/// The squads that may make up a garrison.
struct Donors {
    /// Those whose turf is in a zone, or who are told to be there.
    local: SquadsByZone,
    /// The units of those that can go anywhere, each standing for its squad.
    free: PointTree,
}

/// How many of each squad's units will be in each zone, once the plan so far has taken effect.
///
/// It is a sparse matrix, with a row for each squad and a column for each zone. One more column counts the units
/// outside every zone.
pub(crate) struct Coverage<'a> {
    view: &'a DirectorView,
    zones: PointTree,
    /// Each row's columns in order, with their unit counts.
    rows: Vec<SmallVec<[(usize, u32); 4]>>,
    /// The sum of each column.
    totals: Vec<u32>,
}

impl<'a> Coverage<'a> {
    pub fn of(view: &'a DirectorView) -> Self {
        let (axes, zones) = (&view.layout.axes, view.zones.iter().enumerate());
        let zones =
            zones.map(|(index, there)| (axes.point(there.position), there.zone.radius, index));
        let mut coverage = Self {
            view,
            zones: PointTree::new(zones),
            rows: vec![default(); view.squads.len()],
            totals: vec![0; view.zones.len() + 1],
        };
        for (row, squad) in view.squads.iter().enumerate() {
            for together in squad.units.chunk_by(|a, b| a.bound_for == b.bound_for) {
                let zone = coverage.zone_at(together[0].bound_for);
                coverage.add(row, zone.unwrap_or(view.zones.len()), together.len() as u32);
            }
            // Units told to hold a zone count toward it even before their own orders lead there.
            if let Some((zone, units)) = coverage.holding(squad) {
                coverage.shift(
                    row,
                    zone,
                    units.saturating_sub(coverage.heading_to(row, zone)),
                );
            }
        }
        coverage
    }

    /// The same as [`DirectorView::zone_at`], without trying every zone.
    pub fn zone_at(&self, position: Vec3) -> Option<usize> {
        Some(
            self.zones
                .nearest(self.view.layout.axes.point(position))?
                .item,
        )
    }

    pub fn count(&self, zone: usize) -> u32 {
        self.totals[zone]
    }

    /// How many units a zone is short of its garrison.
    pub fn shortfall(&self, zone: usize) -> u32 {
        let garrison = self.view.zones[zone].zone.garrison;
        garrison.saturating_sub(self.count(zone))
    }

    /// How many of a squad's units can leave for `bound_for` without taking any zone below its garrison.
    pub fn spare(&self, squad: usize, bound_for: Option<usize>) -> u32 {
        let cells = self.rows[squad]
            .iter()
            .filter(|&&(zone, _)| Some(zone) != bound_for);
        let spare: u32 = cells
            .map(|&(zone, units)| units.min(self.surplus(zone)))
            .sum();
        let units = self.view.squads[squad].units.iter();
        spare.min(units.filter(|unit| unit.can_move).count() as u32)
    }

    /// Counts some of a squad's units as sent to a zone, or to none.
    pub fn send(&mut self, squad: usize, to: Option<usize>, units: u32) {
        self.shift(squad, to.unwrap_or(self.view.zones.len()), units);
    }

    pub fn correct(&mut self, plan: &mut DirectorPlan) {
        let view = self.view;
        let mut zones: Vec<_> = (0..view.zones.len()).collect();
        let worth = |zone: usize| view.zones[zone].zone.worth;
        zones.sort_by(|&a, &b| worth(b).total_cmp(&worth(a)));
        let (mut donors, mut present) = (None, None);
        for &zone in &zones {
            if self.shortfall(zone) > 0 {
                let donors = donors.get_or_insert_with(|| self.donors(plan));
                self.fill_garrison(zone, donors, plan);
            }
        }
        for &zone in &zones {
            if self.excess(zone) > 0 {
                // Recalls only move units to their home zones, from which nobody is recalled, so this stays valid.
                let present = present.get_or_insert_with(|| self.squads_present());
                self.enforce_capacity(zone, present, plan);
            }
        }
        // Once the base is quiet, a holding squad is released unless the zone depends on it.
        for (row, squad) in view.squads.iter().enumerate() {
            if view.alert <= AlertLevel::Suspicious
                && !plan.objectives.contains_key(&squad.id)
                && let Some((zone, _)) = self.holding(squad)
            {
                let others = self.count(zone) - self.heading_to(row, zone);
                if self.zone_at(squad.turf) == Some(zone)
                    || others >= view.zones[zone].zone.garrison
                {
                    plan.release(squad.id);
                }
            }
        }
    }

    fn donors(&self, plan: &DirectorPlan) -> Donors {
        let (mut local, mut free) = (SquadsByZone::default(), Vec::new());
        // Filling a garrison leaves no surplus, so a squad with nobody to spare will have nobody later.
        let squads = self.view.squads.iter().enumerate();
        for (row, squad) in squads.filter(|&(row, _)| self.spare(row, None) > 0) {
            local
                .0
                .extend(self.zone_at(squad.turf).map(|home| (home, row)));
            match Availability::of(squad, plan) {
                Availability::Only(at) => local.0.extend(self.zone_at(at).map(|zone| (zone, row))),
                Availability::Anywhere => free.extend(squad.units.iter().map(|unit| {
                    (
                        self.view.layout.axes.point(unit.position),
                        f32::INFINITY,
                        row,
                    )
                })),
                Availability::Nowhere => {}
            }
        }
        Donors {
            local,
            free: PointTree::new(free.into_iter()),
        }
    }

    /// Brings a zone up to its garrison: from its own squads first, and then from the nearest.
    fn fill_garrison(&mut self, zone: usize, donors: &mut Donors, plan: &mut DirectorPlan) {
        let (view, there) = (self.view, self.view.zones[zone].position);
        let mut local = Vec::from_iter(donors.local.of(zone).map(|row| {
            let squad = &view.squads[row];
            let is_visitor = self.zone_at(squad.turf) != Some(zone);
            (is_visitor, distance_to(view, squad, there).to_bits(), row)
        }));
        local.sort_unstable_by_key(|&rank| Reverse(rank));
        // Merge the local squads with a nearest-first walk over the free ones.
        let (mut tried, mut passed_over) = (BTreeSet::new(), Vec::new());
        while self.shortfall(zone) > 0 {
            let unit = donors.free.nearest(view.layout.axes.point(there));
            let comes_first =
                |rank: &mut _| unit.is_none_or(|unit| *rank <= (true, unit.distance, unit.item));
            let (row, unit) = match (local.pop_if(comes_first), unit) {
                (Some((.., row)), _) => (row, None),
                (None, Some(unit)) => (unit.item, Some(unit)),
                (None, None) => break,
            };
            let (squad, spare) = (&view.squads[row], self.spare(row, Some(zone)));
            if spare > 0 && tried.insert(row) && self.may_hold(row, zone, plan) {
                self.shift(row, zone, self.shortfall(zone).min(spare));
                plan.assign(
                    squad.id,
                    self.hold(row, zone).because(Reason::UnderGarrison),
                );
                donors
                    .local
                    .0
                    .extend(self.zone_at(there).map(|held| (held, row)));
            }
            if let Some(unit) = unit {
                donors.free.set_taken(unit, true);
                if spare > 0 && Availability::of(squad, plan) == Availability::Anywhere {
                    passed_over.push(unit);
                }
            }
        }
        for unit in passed_over {
            donors.free.set_taken(unit, false);
        }
    }

    fn squads_present(&self) -> SquadsByZone {
        let rows = self.rows.iter().enumerate();
        let pairs = rows.flat_map(|(row, cells)| cells.iter().map(move |&(zone, _)| (zone, row)));
        SquadsByZone(pairs.collect())
    }

    /// Recalls visiting squads to their home zones, furthest first, until a zone is within its capacity.
    fn enforce_capacity(&mut self, zone: usize, present: &SquadsByZone, plan: &mut DirectorPlan) {
        let (view, there) = (self.view, self.view.zones[zone].position);
        let mut rows = Vec::from_iter(present.of(zone));
        rows.sort_by_cached_key(|&row| {
            Reverse(distance_to(view, &view.squads[row], there).to_bits())
        });
        for row in rows {
            let squad = &view.squads[row];
            let units = self.excess(zone).min(self.heading_to(row, zone));
            if units > 0
                && let Some(home) = self.zone_at(squad.turf)
                && home != zone
                && self.may_hold(row, home, plan)
            {
                *self.cell(row, zone) -= units;
                self.totals[zone] -= units;
                self.add(row, home, units);
                plan.assign(squad.id, self.hold(row, home).because(Reason::OverCapacity));
            }
        }
    }

    /// Whether a squad is free to hold a zone. It has one objective, so it can hold only one zone.
    fn may_hold(&self, row: usize, zone: usize, plan: &DirectorPlan) -> bool {
        let squad = &self.view.squads[row];
        let is_free = match Availability::of(squad, plan) {
            Availability::Anywhere => true,
            Availability::Only(at) => self.zone_at(at) == Some(zone),
            Availability::Nowhere => false,
        };
        let has_failed = |(last, outcome): &(Objective, _)| {
            last.position == self.view.zones[zone].position && matches!(outcome, Outcome::Failed(_))
        };
        is_free && !squad.ended.as_ref().is_some_and(has_failed)
    }

    fn hold(&self, row: usize, zone: usize) -> Objective {
        let (there, squad) = (&self.view.zones[zone], &self.view.squads[row]);
        let fixed = squad.units.iter().filter(|unit| !unit.can_move);
        let fixed = fixed.filter(|unit| self.zone_at(unit.position) == Some(zone));
        let units = self
            .heading_to(row, zone)
            .saturating_sub(fixed.count() as u32);
        Objective::new(ObjectiveKind::Hold, there.position)
            .within(there.zone.radius)
            .with_units(units.max(1))
    }

    /// The zone that a squad was told to hold, and with how many units.
    fn holding(&self, squad: &SquadView) -> Option<(usize, u32)> {
        let held = squad.objective.as_ref()?;
        let units = held.units.unwrap_or(squad.units.len() as u32);
        let is_holding = held.kind == ObjectiveKind::Hold && !squad.scripted;
        is_holding.then(|| Some((self.zone_at(held.position)?, units)))?
    }

    /// How many units a column has beyond its garrison.
    fn surplus(&self, column: usize) -> u32 {
        let zone = self.view.zones.get(column);
        self.count(column)
            .saturating_sub(zone.map_or(0, |there| there.zone.garrison))
    }

    /// How many units a zone has beyond its capacity.
    fn excess(&self, zone: usize) -> u32 {
        self.count(zone)
            .saturating_sub(self.view.zones[zone].zone.capacity)
    }

    fn heading_to(&self, row: usize, zone: usize) -> u32 {
        let cell = self.rows[row].iter().find(|&&(column, _)| column == zone);
        cell.map_or(0, |&(_, units)| units)
    }

    fn cell(&mut self, row: usize, column: usize) -> &mut u32 {
        let cells = &mut self.rows[row];
        let index = cells.partition_point(|&(other, _)| other < column);
        if cells.get(index).is_none_or(|&(other, _)| other != column) {
            cells.insert(index, (column, 0));
        }
        &mut cells[index].1
    }

    fn add(&mut self, row: usize, column: usize, units: u32) {
        *self.cell(row, column) += units;
        self.totals[column] += units;
    }

    /// Moves a squad's spare units to column `to`, taking units outside any zone first.
    fn shift(&mut self, squad: usize, to: usize, units: u32) {
        let mut moved = 0;
        for index in (0..self.rows[squad].len()).rev() {
            let (from, there) = self.rows[squad][index];
            if from != to {
                let leaving = (units - moved).min(there).min(self.surplus(from));
                self.rows[squad][index].1 -= leaving;
                self.totals[from] -= leaving;
                moved += leaving;
            }
        }
        self.add(squad, to, moved);
    }
}

/// Where a squad can be told to hold, given its objective and the plan so far.
#[derive(PartialEq)]
enum Availability {
    Anywhere,
    /// In the zone around this position.
    Only(Vec3),
    Nowhere,
}

impl Availability {
    fn of(squad: &SquadView, plan: &DirectorPlan) -> Self {
        let planned = plan.objectives.get(&squad.id);
        match planned.unwrap_or(&squad.objective) {
            _ if squad.scripted => Self::Nowhere,
            Some(held) if matches!(held.kind, ObjectiveKind::Hold | ObjectiveKind::Withdraw) => {
                Self::Only(held.position)
            }
            Some(_) if planned.is_some() => Self::Nowhere,
            _ => Self::Anywhere,
        }
    }
}

/// Metres from a squad's nearest unit to a position.
pub(crate) fn distance_to(view: &DirectorView, squad: &SquadView, to: Vec3) -> f32 {
    let distance = |unit: &UnitView| view.distance(unit.position, to);
    let distances = squad.units.iter().map(distance);
    distances.fold(f32::INFINITY, f32::min)
}

#[cfg(test)]
mod tests;
