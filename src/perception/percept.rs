//! One thing that one NPC sensed on this tick.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{AlertLevel, Condition, IndexedActor};
use crate::sim::{Point, StableId};
use crate::space::{Layout, Tags};

/// What a contact is about.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// A hostile actor.
    Actor(StableId),
    /// An actor that is down.
    Body(StableId),
    /// Something that is [`Noticeable`](crate::perception::Noticeable), such as an open door, or a friend who is stunned.
    Object(StableId),
    /// Something, such as a noise that nobody was seen to make.
    Unknown,
}

/// How a contact came to be known.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// It was seen.
    Sight,
    /// It was heard.
    Sound,
    /// It did damage or nearly did, which gave away its bearing.
    Damage,
    /// It was bumped into.
    Touch,
    /// The squad passed it on.
    Report,
    /// The game or a spawn plan gave it.
    Hint,
}

/// Where a shot or a thrown thing came from, as far as its bearing tells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    /// A unit vector, or zero if there is no telling.
    pub bearing: Vec2,
    pub guess: Point,
}

impl Origin {
    /// For one that lies some way off from a point, and is supposed to be so many metres away.
    pub(super) fn new(from: Point, way: Vec2, metres: f32, layout: &Layout) -> Self {
        let bearing = way.normalize_or_zero();
        let guess = layout.along_sight(from, bearing, metres);
        Self { bearing, guess }
    }
}

/// One that is `Calm` and about an actor is a flicker: too little for a glimpse, unless the observer is on edge.
#[derive(Clone, Debug)]
pub(crate) struct Percept {
    pub observer: Entity,
    pub subject: Subject,
    pub source: Source,
    pub at: Point,
    pub velocity: Vec2,
    pub confidence: f32,
    /// How far from `at` the subject may be.
    pub radius: f32,
    pub alarm: AlertLevel,
    pub condition: Option<Condition>,
    pub tags: Tags,
    pub origin: Option<Origin>,
}

impl Percept {
    /// An enemy, beyond doubt and exactly where it is.
    pub(super) fn certain(
        observer: Entity,
        target: &IndexedActor,
        source: Source,
        tags: Tags,
    ) -> Self {
        Self {
            observer,
            subject: Subject::Actor(target.id),
            source,
            at: target.at,
            velocity: target.velocity,
            confidence: 1.0,
            radius: 0.0,
            alarm: AlertLevel::Combat,
            condition: Some(target.condition),
            tags,
            origin: None,
        }
    }
}

/// Knowledge empties this on every tick. One observer's percepts are in the same order in every
/// run, but the observers are not.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct Percepts(Vec<Percept>);
