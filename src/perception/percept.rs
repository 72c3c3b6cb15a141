//! Percepts: what the senses hand to knowledge on each tick.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{PerceptionTuning, recognition::Guise};
use crate::actor::{AlertLevel, Condition, IndexedActor};
use crate::sim::{Point, Shared, StableId};
use crate::space::{Layout, Tags};

/// How sure an NPC is of a position that it guessed from a bearing.
const BEARING_CONFIDENCE: f32 = 0.4;

/// What a contact is about.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// A hostile actor.
    Actor(StableId),
    /// An actor that is down.
    Body(StableId),
    /// Something that is [`Noticeable`](crate::perception::Noticeable), such as an open door; a lamp that is out; or a friend who is stunned.
    Object(StableId),
    /// Something unidentified, such as a noise that nobody was seen to make.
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
    /// The game or a spawn plan gave it, or the NPC is omniscient.
    Hint,
}

/// Where a shot or a thrown thing came from, estimated from its bearing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    /// A unit vector, or zero if it is unknown.
    pub bearing: Vec2,
    pub guess: Point,
}

impl Origin {
    /// Guesses a point `metres` from `from` along `way`, stopping short of walls.
    pub(super) fn new(from: Point, way: Vec2, metres: f32, layout: &Layout) -> Self {
        let bearing = way.normalize_or_zero();
        let guess = layout.along_sight(from, bearing, metres);
        Self { bearing, guess }
    }
}

/// One thing that one NPC sensed. A `Calm` percept of an actor is a faint sighting, which counts as a
/// glimpse only if the observer is already wary.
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
    pub guise: Option<Shared<Guise>>,
}

impl Percept {
    /// Something suspicious, at rest, and exactly located.
    pub fn new(observer: Entity, subject: Subject, source: Source, at: Point) -> Self {
        Self {
            observer,
            subject,
            source,
            at,
            velocity: Vec2::ZERO,
            confidence: 1.0,
            radius: 0.0,
            alarm: AlertLevel::Suspicious,
            condition: None,
            tags: default(),
            origin: None,
            guise: None,
        }
    }

    /// An enemy, with full confidence and its exact position.
    pub(super) fn certain(observer: Entity, target: &IndexedActor, tags: Tags) -> Self {
        Self {
            velocity: target.velocity,
            alarm: AlertLevel::Combat,
            condition: Some(target.condition),
            tags,
            ..Self::new(
                observer,
                Subject::Actor(target.id),
                Source::Sight,
                target.at,
            )
        }
    }

    /// An attacker that was not seen, at a guessed position.
    pub fn unseen_attacker(
        observer: Entity,
        subject: Subject,
        guess: Point,
        tuning: &PerceptionTuning,
    ) -> Self {
        Self {
            confidence: BEARING_CONFIDENCE,
            radius: tuning.attacker_guess / 2.0,
            alarm: AlertLevel::Alert,
            ..Self::new(observer, subject, Source::Damage, guess)
        }
    }
}

/// This tick's percepts, which `knowledge` drains. The order is deterministic within one observer's
/// percepts, but not across observers.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct Percepts(Vec<Percept>);
