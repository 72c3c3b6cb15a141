//! Builds a Director's view of its zones and its units, including units that are out of radio contact.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{DirectorTuning, UnitView, ZoneView};
use crate::actor::{Condition, Pose};
use crate::brain::Locomotion;
use crate::knowledge::{Contact, Loss, Radio};
use crate::orders::{Duty, Issuer, Task};
use crate::sim::{Axes, Hierarchy, StableId, StableIds};
use crate::space::{Tags, Zone, Zones};

/// The most out-of-contact units kept on one squad's roster. The oldest is dropped first.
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

#[derive(QueryData)]
struct Unit {
    id: &'static StableId,
    pose: &'static Pose,
    condition: &'static Condition,
    radio: &'static Radio,
    duty: &'static Duty,
    locomotion: &'static Locomotion,
}

impl UnitItem<'_, '_> {
    fn is_in_touch(&self) -> bool {
        self.condition.is_standing() && !self.radio.is_jammed()
    }

    fn destination(&self, contacts: &[Contact]) -> Option<Vec3> {
        let order = self.duty.order()?;
        match &order.task {
            Task::Patrol { route, .. } => Some(route.iter().sum::<Vec3>() / route.len() as f32),
            // Use the base's contact for the target, because the NPC may not have reported its own sightings.
            Task::Attack { target, from: None } => {
                let is_target = |contact: &&Contact| contact.enemy() == Some(*target);
                Some(contacts.iter().find(is_target)?.position)
            }
            _ => order.destination(),
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Units<'w, 's> {
    npcs: Query<'w, 's, Unit>,
    ids: Res<'w, StableIds>,
    axes: Res<'w, Axes>,
}

impl Units<'_, '_> {
    pub fn total(&self) -> usize {
        self.npcs.iter().len()
    }

    pub fn is_in_touch(&self, npc: Entity) -> bool {
        self.npcs.get(npc).is_ok_and(|npc| npc.is_in_touch())
    }

    /// Updates a roster. A member that is out of radio contact stays on it until its body is found.
    pub fn update(&self, roster: &mut SquadRoster, members: &[Entity], (contacts, losses): Known) {
        let mut present = Vec::with_capacity(members.len());
        let in_touch = self.npcs.iter_many(members).filter(UnitItem::is_in_touch);
        present.extend(in_touch.filter_map(|unit| self.view(&unit, contacts)));
        present.sort_unstable_by_key(|unit| unit.id);
        let answers = |id: &StableId| {
            present.binary_search_by_key(id, |unit| unit.id).is_ok()
                || self
                    .ids
                    .entity(*id)
                    .is_some_and(|npc| self.is_in_touch(npc))
        };
        let is_silent =
            |unit: &&UnitView| !answers(&unit.id) && losses.iter().all(|loss| loss.who != unit.id);
        let silent = roster.units.iter().rev().filter(is_silent);
        let silent = Vec::from_iter(silent.take(MOST_SILENT).copied());
        present.extend(silent);
        roster.units = present;
        roster.units.sort_by_key(|unit| unit.id);
        roster.full_strength = roster.full_strength.max(roster.units.len() as u32);
    }

    fn view(&self, unit: &UnitItem, contacts: &[Contact]) -> Option<UnitView> {
        let (position, can_move) = (unit.pose.position(&self.axes)?, unit.locomotion.can_move());
        let is_scripted = unit.duty.issuer() == Some(Issuer::Game);
        let leader = match unit.duty.order().map(|order| &order.task) {
            Some(Task::Follow { leader, .. }) => self.ids.entity(*leader),
            _ => None,
        };
        let destination = match leader.and_then(|leader| self.npcs.get(leader).ok()) {
            Some(leader) if leader.is_in_touch() => leader.destination(contacts),
            _ => unit.destination(contacts),
        };
        Some(UnitView {
            id: *unit.id,
            position,
            bound_for: destination.filter(|_| can_move).unwrap_or(position),
            can_move: can_move && !is_scripted,
        })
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
            .iter_many(zones.into_iter().flat_map(Zones::iter));
        let views = own.filter_map(|(entity, &id, &zone, tags)| {
            let placement = self.transforms.placement(entity)?;
            let at = self.axes.point(placement.translation());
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
    let capacity = share(tuning.capacity_share).max(1);
    ZoneView {
        id,
        position,
        zone: Zone::new(radius, share(tuning.garrison_share), capacity),
        tags: default(),
    }
}
