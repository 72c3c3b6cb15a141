//! A contact: the last known position of an enemy, a body, an object or a noise.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::KnowledgeTuning;
use crate::actor::{AlertLevel, Condition, Reason};
use crate::perception::{
    Percept, Source, Subject,
    recognition::{Guise, Verdict},
};
use crate::sim::{Axes, Clock, Shared, StableId, Tick};
use crate::space::Tags;

/// What is believed about an enemy, a body, an object or a noise. It may be wrong, and it fades.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// What it is about.
    pub subject: Subject,
    /// How it came to be known.
    pub source: Source,
    /// Where it was.
    pub position: Vec3,
    /// How it was moving, in the game's units per second.
    pub velocity: Vec3,
    /// How sure the belief is, falling from at most 1 to 0.
    pub confidence: f32,
    /// How far from `position` it may be by now, in metres.
    pub radius: f32,
    /// How alarming it is: Suspicious for a glimpse, Combat for an enemy that was found.
    pub alarm: AlertLevel,
    /// When it was last sensed.
    pub tick: Tick,
    /// When it will be forgotten.
    pub expires: Tick,
    /// The NPC that sensed it. A hint has none.
    pub witness: Option<StableId>,
    /// The state that an actor was seen or felt to be in.
    pub condition: Option<Condition>,
    /// The game's tags on the actor, the object or the noise.
    pub tags: Tags,
    /// Whether this is a noise or a glimpse whose alarm was raised because there have been several.
    #[serde(default)]
    pub is_recurring: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) guise: Option<Shared<Guise>>,
}

impl Contact {
    /// The hostile actor that it is about, if it is about one.
    pub fn enemy(&self) -> Option<StableId> {
        match self.subject {
            Subject::Actor(id) => Some(id),
            _ => None,
        }
    }

    /// The role that the actor was disguised as, if it was seen through or found trespassing.
    pub fn disguise(&self) -> Option<&str> {
        self.guise.as_ref().map(|guise| guise.role.as_str())
    }

    /// Whether it is about someone in a disguise who is where that does not belong, and is not known for an enemy.
    pub fn is_trespasser(&self) -> bool {
        self.role_if(Verdict::Trespassing).is_some()
    }

    /// The actor and the role, if it tells of a disguise that is blown.
    pub(crate) fn exposed(&self) -> Option<(StableId, &str)> {
        self.enemy().zip(self.role_if(Verdict::Exposed))
    }

    /// The same contact, as someone who is told of it has it.
    pub(super) fn reported(&self) -> Self {
        let mut told = self.clone();
        if told.source != Source::Hint {
            told.source = Source::Report;
        }
        told
    }

    fn role_if(&self, verdict: Verdict) -> Option<&str> {
        let guise = self.guise.as_ref()?;
        (guise.verdict == verdict).then_some(&guise.role)
    }

    /// The reason to give for an alert or an order that it causes.
    pub fn reason(&self) -> Reason {
        match (self.subject, self.source, self.alarm) {
            (Subject::Body(_), ..) => Reason::FoundBody,
            (_, Source::Hint, _) => Reason::Tipped,
            (_, Source::Report, _) => Reason::SquadAlerted,
            (.., AlertLevel::Alert) if self.is_recurring => Reason::Recurring,
            (Subject::Object(_), ..) => Reason::SomethingAmiss,
            (_, Source::Damage, _) => Reason::Hurt,
            (_, Source::Sound, AlertLevel::Suspicious) => Reason::HeardSomething,
            (_, Source::Sound, _) => Reason::HeardGunfire,
            (_, _, AlertLevel::Combat) => Reason::EnemySpotted,
            _ => Reason::Glimpsed,
        }
    }

    pub(crate) fn sensed(
        percept: Percept,
        witness: StableId,
        axes: &Axes,
        clock: &Clock,
        tuning: &KnowledgeTuning,
    ) -> Self {
        let memory = match percept.source {
            Source::Sound => tuning.sound_memory,
            Source::Damage => tuning.damage_memory,
            _ => tuning.sight_memory,
        };
        Self {
            subject: percept.subject,
            source: percept.source,
            position: axes.position(percept.at),
            velocity: axes.vector(percept.velocity),
            confidence: percept.confidence,
            radius: percept.radius,
            alarm: percept.alarm,
            tick: clock.tick(),
            expires: clock.after(memory),
            witness: Some(witness),
            condition: percept.condition,
            tags: percept.tags,
            is_recurring: false,
            guise: percept.guise,
        }
    }
}
