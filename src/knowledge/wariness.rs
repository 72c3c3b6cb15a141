//! What stays with an NPC after a contact has gone: its suspicion, and the last attack on it.

use bevy::prelude::*;

use super::KnowledgeTuning;
use crate::perception::Subject;
use crate::sim::{Clock, Tick};

/// The most suspicion that there is.
const MOST: f32 = 4.0;
/// What a body or a knock-out raises it to.
const SHAKEN: f32 = 3.0;
/// Under this it no longer keeps an NPC from calming down. One disturbance stays under it.
const WARY_ABOVE: f32 = 1.2;
/// Stimuli that are less than this many seconds apart are one disturbance.
const SAME_DISTURBANCE: f32 = 0.35;
/// A sound that goes on counts again after this many seconds.
const SOUND_RENEWS: f32 = 3.0;
/// Attacks that are less than this many seconds apart are one spell under fire.
const SAME_SPELL: f32 = 10.0;

#[derive(Reflect, Clone, Debug, Default)]
pub(crate) struct Wariness {
    /// How many disturbances it had in mind when the latest began.
    pub earlier: f32,
    /// What the latest counts for, from 0 to 1.
    pub latest: f32,
    /// When that began, and when it was last sensed.
    pub span: (Tick, Tick),
    /// Where it last had cause to search, and when.
    pub scene: Option<(Vec3, Tick)>,
    pub attack: Option<Attacked>,
    /// It is knocked out or downed.
    pub is_down: bool,
}

/// The last wound or near miss.
#[derive(Reflect, Clone, Copy, Debug)]
pub(crate) struct Attacked {
    pub by: Subject,
    /// A unit vector along the ground toward the attacker, or zero.
    pub bearing: Vec2,
    /// Where the attacker is supposed to be.
    pub guess: Vec3,
    pub tick: Tick,
    /// When this spell under fire began.
    pub began: Tick,
}

impl Wariness {
    /// About how many disturbances it has in mind.
    pub fn suspicion(&self, clock: &Clock, tuning: &KnowledgeTuning) -> f32 {
        let fading = ops::exp(-clock.since(self.span.1) / tuning.suspicion_fades);
        (self.earlier + self.latest).min(MOST) * fading
    }

    pub fn is_wary(&self, clock: &Clock, tuning: &KnowledgeTuning) -> bool {
        self.suspicion(clock, tuning) > WARY_ABOVE
    }

    /// Takes note of a stimulus, and gives the suspicion that it had before this disturbance began.
    pub(super) fn disturb(
        &mut self,
        weight: f32,
        is_a_sound: bool,
        clock: &Clock,
        tuning: &KnowledgeTuning,
    ) -> f32 {
        let (began, last) = self.span;
        if clock.since(last) > SAME_DISTURBANCE || (is_a_sound && clock.since(began) > SOUND_RENEWS)
        {
            (self.earlier, self.latest) = (self.suspicion(clock, tuning), 0.0);
            self.span.0 = clock.tick();
        }
        (self.latest, self.span.1) = (self.latest.max(weight), clock.tick());
        self.earlier
    }

    /// It has learned of foul play at a position.
    pub(super) fn shake(&mut self, scene: Vec3, clock: &Clock, tuning: &KnowledgeTuning) {
        (self.earlier, self.latest) = (self.suspicion(clock, tuning).max(SHAKEN), 0.0);
        self.span = (clock.tick(), clock.tick());
        self.scene = Some((scene, clock.tick()));
    }

    pub(super) fn suffer(&mut self, by: Subject, (bearing, guess): (Vec2, Vec3), clock: &Clock) {
        let last = self
            .attack
            .filter(|last| clock.since(last.tick) < SAME_SPELL);
        self.attack = Some(Attacked {
            by,
            bearing,
            guess,
            tick: clock.tick(),
            began: last.map_or(clock.tick(), |last| last.began),
        });
    }
}
