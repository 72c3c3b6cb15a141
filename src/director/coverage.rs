//! Coverage correction: reassigns units so that each zone stays between its garrison and its capacity.

use bevy::prelude::*;

use super::{DirectorPlan, DirectorView, SquadView, UnitView};
use crate::actor::{AlertLevel, Reason};
use crate::orders::{Objective, ObjectiveKind, Outcome};

/// How many of each squad's units will be in each zone, once the plan so far has taken effect.
pub(crate) struct Coverage<'a> {
    view: &'a DirectorView,
    /// Unit counts, indexed by squad and then by zone. The last column counts units outside every zone.
    heading_to: Vec<Vec<u32>>,
}

impl<'a> Coverage<'a> {
    pub fn of(view: &'a DirectorView) -> Self {
        let column = |at| view.zone_at(at).unwrap_or(view.zones.len());
        let mut coverage = Self {
            view,
            heading_to: vec![vec![0; view.zones.len() + 1]; view.squads.len()],
        };
        for (row, squad) in view.squads.iter().enumerate() {
            for unit in &squad.units {
                coverage.heading_to[row][column(unit.bound_for)] += 1;
            }
            // Units told to hold a zone count toward it even before their own orders lead there.
            if let Some((zone, units)) = coverage.holding(squad) {
                coverage.shift(
                    row,
                    zone,
                    units.saturating_sub(coverage.heading_to[row][zone]),
                );
            }
        }
        coverage
    }

    pub fn count(&self, zone: usize) -> u32 {
        self.heading_to.iter().map(|row| row[zone]).sum()
    }

    /// How many units a zone is short of its garrison.
    pub fn shortfall(&self, zone: usize) -> u32 {
        let garrison = self.view.zones[zone].zone.garrison;
        garrison.saturating_sub(self.count(zone))
    }

    /// How many of a squad's units can leave for `bound_for` without taking any zone below its garrison.
    pub fn spare(&self, squad: usize, bound_for: Option<usize>) -> u32 {
        let columns = (0..=self.view.zones.len()).filter(|&zone| Some(zone) != bound_for);
        let spare: u32 = columns.map(|zone| self.spare_in(squad, zone)).sum();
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
        for &zone in &zones {
            self.fill_garrison(zone, plan);
        }
        for &zone in &zones {
            self.enforce_capacity(zone, plan);
        }
        // Once the base is quiet, a holding squad is released unless the zone depends on it.
        for (row, squad) in view.squads.iter().enumerate() {
            if view.alert <= AlertLevel::Suspicious
                && !plan.objectives.contains_key(&squad.id)
                && let Some((zone, _)) = self.holding(squad)
            {
                let others = self.count(zone) - self.heading_to[row][zone];
                if view.zone_at(squad.turf) == Some(zone)
                    || others >= view.zones[zone].zone.garrison
                {
                    plan.release(squad.id);
                }
            }
        }
    }

    /// Brings a zone up to its garrison: from its own squads first, and then from the nearest.
    fn fill_garrison(&mut self, zone: usize, plan: &mut DirectorPlan) {
        let (view, there) = (self.view, self.view.zones[zone].position);
        let mut rows: Vec<_> = (0..view.squads.len()).collect();
        rows.sort_by_key(|&row| {
            let is_visitor = view.zone_at(view.squads[row].turf) != Some(zone);
            (
                is_visitor,
                distance_to(view, &view.squads[row], there).to_bits(),
            )
        });
        for row in rows {
            let units = self.shortfall(zone).min(self.spare(row, Some(zone)));
            if units > 0 && self.may_hold(row, zone, plan) {
                self.shift(row, zone, units);
                let hold = self.hold(row, zone).because(Reason::UnderGarrison);
                plan.assign(view.squads[row].id, hold);
            }
        }
    }

    /// Recalls visiting squads to their home zones, furthest first, until a zone is within its capacity.
    fn enforce_capacity(&mut self, zone: usize, plan: &mut DirectorPlan) {
        let (view, there) = (self.view, self.view.zones[zone].position);
        let mut rows: Vec<_> = (0..view.squads.len()).collect();
        rows.sort_by_key(|&row| {
            std::cmp::Reverse(distance_to(view, &view.squads[row], there).to_bits())
        });
        for row in rows {
            let squad = &view.squads[row];
            let capacity = view.zones[zone].zone.capacity;
            let excess = self.count(zone).saturating_sub(capacity);
            let units = excess.min(self.heading_to[row][zone]);
            let home = view.zone_at(squad.turf).filter(|&home| home != zone);
            if let Some(home) = home.filter(|&home| units > 0 && self.may_hold(row, home, plan)) {
                self.heading_to[row][zone] -= units;
                self.heading_to[row][home] += units;
                plan.assign(squad.id, self.hold(row, home).because(Reason::OverCapacity));
            }
        }
    }

    /// Whether a squad is free to hold a zone. It has one objective, so it can hold only one zone.
    fn may_hold(&self, row: usize, zone: usize, plan: &DirectorPlan) -> bool {
        let squad = &self.view.squads[row];
        let objective = plan.objectives.get(&squad.id).unwrap_or(&squad.objective);
        let is_free = |held: &Objective| match held.kind {
            ObjectiveKind::Hold | ObjectiveKind::Withdraw => {
                self.view.zone_at(held.position) == Some(zone)
            }
            _ => !plan.objectives.contains_key(&squad.id),
        };
        let has_failed = |(last, outcome): &(Objective, _)| {
            last.position == self.view.zones[zone].position && matches!(outcome, Outcome::Failed(_))
        };
        !squad.scripted
            && objective.as_ref().is_none_or(is_free)
            && !squad.ended.as_ref().is_some_and(has_failed)
    }

    fn hold(&self, row: usize, zone: usize) -> Objective {
        let (there, squad) = (&self.view.zones[zone], &self.view.squads[row]);
        let fixed = squad.units.iter().filter(|unit| !unit.can_move);
        let fixed = fixed.filter(|unit| self.view.zone_at(unit.position) == Some(zone));
        let units = self.heading_to[row][zone].saturating_sub(fixed.count() as u32);
        Objective::new(ObjectiveKind::Hold, there.position)
            .within(there.zone.radius)
            .with_units(units.max(1))
    }

    /// The zone that a squad was told to hold, and with how many units.
    fn holding(&self, squad: &SquadView) -> Option<(usize, u32)> {
        let held = squad.objective.as_ref()?;
        let units = held.units.unwrap_or(squad.units.len() as u32);
        let is_holding = held.kind == ObjectiveKind::Hold && !squad.scripted;
        is_holding.then(|| Some((self.view.zone_at(held.position)?, units)))?
    }

    fn spare_in(&self, squad: usize, zone: usize) -> u32 {
        let zones = &self.view.zones;
        let needed = zones.get(zone).map_or(0, |there| there.zone.garrison);
        self.heading_to[squad][zone].min(self.count(zone).saturating_sub(needed))
    }

    /// Moves a squad's spare units to column `to`, taking units outside any zone first.
    fn shift(&mut self, squad: usize, to: usize, mut units: u32) {
        for from in (0..=self.view.zones.len()).rev().filter(|&from| from != to) {
            let moved = units.min(self.spare_in(squad, from));
            self.heading_to[squad][from] -= moved;
            self.heading_to[squad][to] += moved;
            units -= moved;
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
mod tests {
    use super::*;
    use crate::director::ZoneView;
    use crate::sim::StableId;
    use crate::space::Zone;

    /// The reason and unit count with which a squad of three is recalled after leaving for another zone.
    fn recall(garrison: u32, capacity: u32) -> Option<(Reason, u32)> {
        let (id, home, away) = (StableId::chosen(1), Vec3::ZERO, Vec3::X * 100.0);
        let zone = |position| ZoneView {
            id,
            position,
            zone: Zone::new(10.0, garrison, capacity),
            tags: default(),
        };
        let unit = UnitView {
            id,
            position: home,
            bound_for: away,
            can_move: true,
        };
        let squad = SquadView {
            id,
            alert: AlertLevel::Calm,
            turf: home,
            units: vec![unit; 3],
            full_strength: 3,
            objective: None,
            ended: None,
            scripted: false,
        };
        let view = DirectorView {
            id,
            clock: default(),
            alert: AlertLevel::Calm,
            zones: vec![zone(home), zone(away)],
            squads: vec![squad],
            contacts: Vec::new(),
            losses: Vec::new(),
            tuning: default(),
            layout: default(),
            seed: default(),
        };
        let mut plan = DirectorPlan::default();
        Coverage::of(&view).correct(&mut plan);
        let hold = plan.objectives.remove(&id)??;
        assert_eq!((hold.kind, hold.position), (ObjectiveKind::Hold, home));
        Some((hold.reason, hold.units?))
    }

    #[test]
    fn only_enough_units_are_recalled_to_meet_a_garrison_or_a_capacity() {
        assert_eq!(recall(0, 8), None);
        assert_eq!(recall(1, 8), Some((Reason::UnderGarrison, 1)));
        assert_eq!(recall(0, 1), Some((Reason::OverCapacity, 2)));
    }
}
