//! The input of a Director's policy: a snapshot of its zones, its squads and what they know.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::DirectorTuning;
use crate::actor::AlertLevel;
use crate::knowledge::{Contact, Loss};
use crate::orders::{Objective, Outcome};
use crate::sim::{Axes, Clock, RandomStream, RunSeed, StableId};
use crate::space::{Layout, Tags, Zone};

/// Everything that a Director knows. No enemy's true position is in it.
#[derive(Serialize, Clone, Debug)]
#[non_exhaustive]
pub struct DirectorView {
    /// The Director.
    pub id: StableId,
    /// The time.
    pub clock: Clock,
    /// The base's alert level.
    pub alert: AlertLevel,
    /// Its zones: the designer's, or else one for each squad's turf.
    pub zones: Vec<ZoneView>,
    /// Its squads, in the order of their ids.
    pub squads: Vec<SquadView>,
    /// The contacts that the squads' Commanders have passed on.
    pub contacts: Vec<Contact>,
    /// The bodies that the squads have found.
    pub losses: Vec<Loss>,
    /// The tuning in force.
    #[serde(skip)]
    pub tuning: DirectorTuning,
    /// The level geometry, without actors.
    #[serde(skip)]
    pub layout: Layout,
    #[serde(skip)]
    pub(super) seed: RunSeed,
}

impl DirectorView {
    /// The squad with this Commander, if it is in the base.
    pub fn squad(&self, id: StableId) -> Option<&SquadView> {
        match self.squads.binary_search_by_key(&id, |squad| squad.id) {
            Ok(index) => self.squads.get(index),
            // A policy may have reordered its copy of the view.
            Err(_) => self.squads.iter().find(|squad| squad.id == id),
        }
    }

    /// The index of the zone that a position is in. Where zones overlap it is the nearest.
    pub fn zone_at(&self, position: Vec3) -> Option<usize> {
        zone_at(&self.zones, position, &self.layout.axes)
    }

    /// Metres between two positions.
    pub fn distance(&self, a: Vec3, b: Vec3) -> f32 {
        self.layout.axes.distance(a, b)
    }

    /// Seconds since a contact was last sensed.
    pub fn age(&self, contact: &Contact) -> f32 {
        self.clock.since(contact.tick)
    }

    /// A deterministic random stream for this decision. Each `purpose` gets its own.
    pub fn random(&self, purpose: &str) -> RandomStream {
        self.seed.stream(self.id, purpose, self.clock.tick())
    }
}

pub(crate) fn zone_at(zones: &[ZoneView], position: Vec3, axes: &Axes) -> Option<usize> {
    let distance = |index: usize| axes.distance(zones[index].position, position);
    let inside = (0..zones.len()).filter(|&index| distance(index) <= zones[index].zone.radius);
    inside.min_by_key(|&index| distance(index).to_bits())
}

/// One zone of a base.
#[derive(Serialize, Clone, Debug)]
#[non_exhaustive]
pub struct ZoneView {
    /// The designer's entity, or the Commander whose turf it was derived from.
    pub id: StableId,
    /// Its middle.
    pub position: Vec3,
    /// Its radius, worth, garrison and capacity.
    pub zone: Zone,
    /// The game's tags.
    pub tags: Tags,
}

/// One squad, as its Director knows it.
#[derive(Serialize, Clone, Debug)]
#[non_exhaustive]
pub struct SquadView {
    /// Its Commander.
    pub id: StableId,
    /// Its alert level.
    pub alert: AlertLevel,
    /// The middle of its turf.
    pub turf: Vec3,
    /// Its members, sorted by id. A member that is out of radio contact stays listed, with its last known
    /// state, until its body is found.
    pub units: Vec<UnitView>,
    /// The most units that it has had.
    pub full_strength: u32,
    /// What it has been told to achieve.
    pub objective: Option<Objective>,
    /// Its last objective and how that ended, if it has had none since.
    pub ended: Option<(Objective, Outcome)>,
    /// Whether its objective is from the game, in which case a plan's objective for it is ignored.
    pub scripted: bool,
}

/// One NPC, as a Director knows it.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnitView {
    /// Who it is.
    pub id: StableId,
    /// Where it is.
    pub position: Vec3,
    /// Where its order is taking it. For a patrol that is the middle of its route.
    pub bound_for: Vec3,
    /// Whether it can be sent anywhere: it is not fixed, and the game has not taken it over.
    pub can_move: bool,
}
