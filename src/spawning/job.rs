//! Spawn jobs: groups of NPCs that were ordered together and have yet to appear.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Composition, Direction, Directions, Favour, Shape, SpawnSource, SpawnTicket, Telegraph,
    Texture, Wait,
};
use crate::actor::{Threat, WaveNumber};
use crate::sim::{StableId, Tick};

/// A job's remaining budget for new members, as a threat cost or a count.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) enum Allowance {
    Cost(f32),
    Units(u32),
}

impl Allowance {
    pub const NOTHING: Self = Self::Units(0);

    pub fn less(self, cost: f32) -> Option<Self> {
        match self {
            Self::Cost(left) => (cost <= left + 1e-3).then_some(Self::Cost(left - cost)),
            Self::Units(left) => left.checked_sub(1).map(Self::Units),
        }
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub(crate) enum SpawnStage {
    Waiting,
    Telegraphed(Telegraph),
    Asked(Tick),
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct PendingSpawn {
    pub ticket: SpawnTicket,
    pub kind: String,
    pub threat: Threat,
    pub stage: SpawnStage,
    /// Where it is to appear, once that is settled, and the position that it faces.
    pub spot: (Vec3, Vec3),
    /// The player that it is for.
    pub target: Option<StableId>,
    pub refusals: u32,
    /// The fraction of health that it is missing when it spawns.
    pub wounds: f32,
    /// Its elite modifiers, whose cost is part of `threat`.
    pub modifiers: Vec<String>,
    /// The direction that it was given, which it keeps if it has to be placed again.
    pub direction: Option<Direction>,
    /// When it first found no fair place.
    pub unplaced_since: Option<Tick>,
}

impl PendingSpawn {
    pub fn is_waiting(&self) -> bool {
        self.stage == SpawnStage::Waiting
    }
}

/// What all the members of a job, and any that replace them, have in common.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct JobSettings {
    pub source: SpawnSource,
    pub wave: WaveNumber,
    pub shape: Shape,
    pub hint: bool,
    pub overrides_lull: bool,
    /// The Commander that they join, and the middle of its turf.
    pub squad: Option<(StableId, Vec3)>,
    pub name: Option<String>,
    pub directions: Directions,
    pub favours: Favour,
}

impl JobSettings {
    pub fn new(source: SpawnSource, wave: WaveNumber) -> Self {
        Self {
            source,
            wave,
            shape: Shape::Ring,
            hint: false,
            overrides_lull: false,
            squad: None,
            name: None,
            directions: default(),
            favours: default(),
        }
    }

    /// Those of a texture, in no particular shape.
    pub fn of_texture(texture: &Texture, source: SpawnSource, wave: WaveNumber) -> Self {
        Self {
            name: texture.name.clone(),
            directions: texture.directions,
            favours: texture.favours,
            ..Self::new(source, wave)
        }
    }

    /// Whether they appear at the designer's spawn points.
    pub fn is_at_points(&self) -> bool {
        matches!(self.shape, Shape::Points | Shape::Tagged(_))
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct SpawnJob {
    pub terms: JobSettings,
    /// The key of the cue that fired it.
    pub cue: Option<u64>,
    pub mix: Composition,
    pub allowance: Allowance,
    pub members: Vec<PendingSpawn>,
    pub wait: Option<Wait>,
    pub retry: Tick,
    /// For a job of the rhythm, when members that are still waiting are dropped.
    pub stale: Tick,
}

impl SpawnJob {
    pub fn new(terms: JobSettings, mix: Composition, allowance: Allowance) -> Self {
        Self {
            terms,
            cue: None,
            mix,
            allowance,
            members: Vec::new(),
            wait: None,
            retry: Tick(0),
            stale: Tick(0),
        }
    }

    pub fn of(terms: JobSettings, members: Vec<PendingSpawn>) -> Self {
        Self {
            members,
            ..Self::new(terms, default(), Allowance::NOTHING)
        }
    }

    /// For a ring that is too large to list, its first member and how many others have yet to be made from it.
    ///
    /// Until they all have been, that member waits at its place on the ring, whatever walls are in the way.
    pub fn rest_of_ring(&self) -> Option<(&PendingSpawn, u32)> {
        match self.allowance {
            Allowance::Units(others @ 1..) if !self.terms.source.is_fair() => {
                Some((self.members.first()?, others))
            }
            _ => None,
        }
    }

    pub fn is_done(&self) -> bool {
        self.members.is_empty() && self.allowance == Allowance::NOTHING
    }

    pub fn is_from_rhythm(&self) -> bool {
        self.terms.source == SpawnSource::Rhythm
    }

    /// Whether any member has yet to be picked, telegraphed or requested.
    pub fn is_waiting(&self) -> bool {
        self.allowance != Allowance::NOTHING || self.members.iter().any(PendingSpawn::is_waiting)
    }
}

/// Gives out tickets.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
pub(crate) struct Tickets(pub u64);

impl Tickets {
    pub fn next(&mut self) -> SpawnTicket {
        self.0 = self.0.wrapping_add(1);
        SpawnTicket(self.0)
    }

    pub fn member(&mut self, kind: &str, threat: Threat) -> PendingSpawn {
        PendingSpawn {
            ticket: self.next(),
            kind: kind.to_owned(),
            threat,
            stage: SpawnStage::Waiting,
            spot: default(),
            target: None,
            refusals: 0,
            wounds: 0.0,
            modifiers: Vec::new(),
            direction: None,
            unplaced_since: None,
        }
    }
}
