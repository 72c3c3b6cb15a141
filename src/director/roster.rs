//! The units that a Director counts on, and the zones that it has to man.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{DirectorTuning, UnitView, ZoneView};
use crate::actor::{Condition, Pose};
use crate::brain::Locomotion;
use crate::knowledge::{Contact, Loss, Radio};
use crate::orders::{Duty, Issuer, Task};
use crate::sim::{Axes, Hierarchy, StableId, StableIds};
use crate::space::{Tags, Zone, Zones};

/// The most silent units that one squad is counted as having. The oldest is written off first.
const MOST_SILENT: usize = 32;

/// One squad as of its Director's last decision.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(Serialize, Deserialize)]
pub(crate) struct SquadRoster {
    /// In the order of their ids.
    pub units: Vec<UnitView>,
    pub full_strength: u32,
}

/// What a base knows: its contacts and its losses.
pub(crate) type Known<'a> = (&'a [Contact], &'a [Loss]);

type Unit<'a> = (
    &'a StableId,
    &'a Pose,
    &'a Condition,
    &'a Radio,
    &'a Duty,
    &'a Locomotion,
);

#[derive(SystemParam)]
pub(crate) struct Units<'w, 's> {
    npcs: Query<'w, 's, Unit<'static>>,
    ids: Res<'w, StableIds>,
    axes: Res<'w, Axes>,
}

impl Units<'_, '_> {
    pub fn total(&self) -> usize {
        self.npcs.iter().len()
    }

    pub fn is_in_touch(&self, npc: Entity) -> bool {
        let npc = self.npcs.get(npc);
        npc.is_ok_and(|(_, _, condition, radio, ..)| condition.is_standing() && !radio.is_jammed())
    }

    /// Brings a muster up to date with the members that answer.
    pub fn count(&self, muster: &mut SquadRoster, members: &[Entity], (contacts, losses): Known) {
        let present = members.iter().filter(|&&npc| self.is_in_touch(npc));
        let mut present: Vec<_> = present
            .filter_map(|&npc| self.view(npc, contacts))
            .collect();
        present.sort_unstable_by_key(|unit| unit.id);
        let answers = |id: &StableId| {
            present.binary_search_by_key(id, |unit| unit.id).is_ok()
                || self
                    .ids
                    .entity(*id)
                    .is_some_and(|npc| self.is_in_touch(npc))
        };
        let is_silent =
            |unit: &&UnitView| !answers(&unit.id) && losses.iter().all(|it| it.who != unit.id);
        let silent = muster.units.iter().rev().filter(is_silent);
        let silent = Vec::from_iter(silent.take(MOST_SILENT).copied());
        muster.units = [present, silent].concat();
        muster.units.sort_by_key(|unit| unit.id);
        muster.full_strength = muster.full_strength.max(muster.units.len() as u32);
    }

    fn view(&self, npc: Entity, contacts: &[Contact]) -> Option<UnitView> {
        let (&id, pose, _, _, duty, locomotion) = self.npcs.get(npc).ok()?;
        let (position, can_move) = (pose.position(&self.axes)?, locomotion.can_move());
        let is_scripted = duty.issuer() == Some(Issuer::Game);
        let leader = match duty.order().map(|order| &order.task) {
            Some(Task::Follow { leader, .. }) => {
                self.ids.entity(*leader).filter(|&it| self.is_in_touch(it))
            }
            _ => None,
        };
        let bound_for = self
            .heading(leader.unwrap_or(npc), contacts)
            .filter(|_| can_move)
            .unwrap_or(position);
        Some(UnitView {
            id,
            position,
            bound_for,
            can_move: can_move && !is_scripted,
        })
    }

    fn heading(&self, npc: Entity, contacts: &[Contact]) -> Option<Vec3> {
        let (.., duty, _) = self.npcs.get(npc).ok()?;
        let order = duty.order()?;
        match &order.task {
            Task::Patrol { route, .. } => Some(route.iter().sum::<Vec3>() / route.len() as f32),
            // By the base's own contact, because the NPC's sightings may not have been called in.
            Task::Attack { target, from: None } => {
                let contact = contacts
                    .iter()
                    .find(|contact| contact.enemy() == Some(*target));
                contact.map(|contact| contact.position)
            }
            _ => order.destination(),
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct MarkedZones<'w, 's> {
    zones: Query<'w, 's, (Entity, &'static StableId, &'static Zone, &'static Tags)>,
    transforms: Hierarchy<'w, 's>,
    axes: Res<'w, Axes>,
}

impl MarkedZones<'_, '_> {
    pub fn of(&self, zones: Option<&Zones>) -> Vec<ZoneView> {
        let own = self
            .zones
            .iter_many(zones.into_iter().flat_map(|zones| zones.iter()));
        let views = own.filter_map(|(entity, &id, &zone, tags)| {
            let at = self
                .axes
                .point(self.transforms.placement(entity)?.translation());
            at.is_usable().then(|| ZoneView {
                id,
                position: self.axes.position(at),
                zone,
                tags: tags.clone(),
            })
        });
        let mut views: Vec<_> = views.collect();
        views.sort_unstable_by_key(|zone| zone.id);
        views
    }
}

/// The zone that stands in for a squad's turf.
pub(crate) fn derived_zone(
    id: StableId,
    (position, radius): (Vec3, f32),
    strength: u32,
    tuning: &DirectorTuning,
) -> ZoneView {
    let share = |share: f32| (strength as f32 * share) as u32;
    let zone = Zone::new(
        radius,
        share(tuning.garrison_share),
        share(tuning.capacity_share).max(1),
    );
    ZoneView {
        id,
        position,
        zone,
        tags: default(),
    }
}
