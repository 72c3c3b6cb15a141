//! Counts each zone's units as of its Director's last decision, for the debug tools.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{
    Director, DirectorTuning, ZoneView,
    roster::{MarkedZones, derived_zone},
    view::zone_at,
};
use crate::commander::{Commander, Turf};
use crate::settings::Live;
use crate::sim::{Axes, StableIds};
use crate::space::Zones;

#[derive(SystemParam)]
pub(crate) struct Garrisons<'w, 's> {
    bases: Query<'w, 's, (&'static Director, Option<&'static Zones>)>,
    squads: Query<'w, 's, (&'static Commander, &'static Turf)>,
    marked: MarkedZones<'w, 's>,
    ids: Res<'w, StableIds>,
    axes: Res<'w, Axes>,
    tuning: Res<'w, Live<DirectorTuning>>,
}

impl Garrisons<'_, '_> {
    /// A base's zones, each with how many of its units are bound for it.
    pub fn of(&self, base: Entity) -> Vec<(ZoneView, u32)> {
        let Ok((director, zones)) = self.bases.get(base) else {
            return Vec::new();
        };
        let mut zones = self.marked.of(zones);
        if zones.is_empty() {
            zones.extend(director.rosters.iter().filter_map(|(&id, roster)| {
                let (commander, turf) = self.squads.get(self.ids.entity(id)?).ok()?;
                let turf = (commander.middle(turf)?, turf.radius);
                Some(derived_zone(id, turf, roster.full_strength, &self.tuning))
            }));
        }
        let mut counts = vec![0; zones.len()];
        let units = director.rosters.values().flat_map(|roster| &roster.units);
        for index in units.filter_map(|unit| zone_at(&zones, unit.bound_for, &self.axes)) {
            counts[index] += 1;
        }
        zones.into_iter().zip(counts).collect()
    }
}
