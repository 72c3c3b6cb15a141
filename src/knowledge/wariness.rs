//! Long-term suspicion: an NPC's decaying count of disturbances, and the last attack on it.

use bevy::prelude::*;

use super::KnowledgeTuning;
use crate::perception::Subject;
use crate::sim::{Clock, Tick};

/// The cap on suspicion.
const MAX_SUSPICION: f32 = 4.0;
/// The suspicion that finding a body or being knocked out raises an NPC to.
const AFTER_VIOLENCE: f32 = 3.0;
/// Suspicion above this keeps an NPC from calming down. A single disturbance stays below it.
const WARY_ABOVE: f32 = 1.2;
/// Stimuli that are less than this many seconds apart are one disturbance.
const SAME_DISTURBANCE: f32 = 0.35;
/// A continuous sound counts as a new disturbance after this many seconds.
const SOUND_RENEWS: f32 = 3.0;
/// Attacks that are less than this many seconds apart are one period under fire.
const SAME_ATTACK: f32 = 10.0;

#[derive(Reflect, Clone, Debug, Default)]
pub(crate) struct Wariness {
    /// The suspicion left from earlier disturbances when the latest one began.
    pub earlier: f32,
    /// The weight of the latest disturbance, from 0 to 1.
    pub latest: f32,
    /// When the latest disturbance began, and when it was last sensed.
    pub span: (Tick, Tick),
    /// The position and tick of the last body, knock-out or recurring disturbance, to search around.
    pub scene: Option<(Vec3, Tick)>,
    pub attack: Option<Attacked>,
    /// Whether the NPC is knocked out or downed.
    pub is_down: bool,
}

/// The last wound or near miss.
#[derive(Reflect, Clone, Copy, Debug)]
pub(crate) struct Attacked {
    pub by: Subject,
    /// A unit vector along the ground toward the attacker, or zero.
    pub bearing: Vec2,
    /// The attacker's estimated position.
    pub guess: Vec3,
    pub tick: Tick,
    /// When this period under fire began.
    pub began: Tick,
}

impl Wariness {
    /// The current suspicion: a count of disturbances that decays exponentially.
    pub fn suspicion(&self, clock: &Clock, tuning: &KnowledgeTuning) -> f32 {
        let (_, last_sensed) = self.span;
        let fading = ops::exp(-clock.since(last_sensed) / tuning.suspicion_fades);
        (self.earlier + self.latest).min(MAX_SUSPICION) * fading
    }

    pub fn is_wary(&self, clock: &Clock, tuning: &KnowledgeTuning) -> bool {
        self.suspicion(clock, tuning) > WARY_ABOVE
    }

    /// Records a stimulus, and returns the suspicion from before this disturbance began.
    pub(super) fn disturb(
        &mut self,
        weight: f32,
        is_sound: bool,
        clock: &Clock,
        tuning: &KnowledgeTuning,
    ) -> f32 {
        let (mut began, last) = self.span;
        if clock.since(last) > SAME_DISTURBANCE || (is_sound && clock.since(began) > SOUND_RENEWS) {
            (self.earlier, self.latest) = (self.suspicion(clock, tuning), 0.0);
            began = clock.tick();
        }
        (self.latest, self.span) = (self.latest.max(weight), (began, clock.tick()));
        self.earlier
    }

    /// Records a body or a knock-out at a position.
    pub(super) fn make_wary(&mut self, scene: Vec3, clock: &Clock, tuning: &KnowledgeTuning) {
        (self.earlier, self.latest) = (self.suspicion(clock, tuning).max(AFTER_VIOLENCE), 0.0);
        self.span = (clock.tick(), clock.tick());
        self.scene = Some((scene, clock.tick()));
    }

    pub(super) fn record_attack(
        &mut self,
        by: Subject,
        (bearing, guess): (Vec2, Vec3),
        clock: &Clock,
    ) {
        let is_recent = |last: &Attacked| clock.since(last.tick) < SAME_ATTACK;
        let last = self.attack.filter(is_recent);
        self.attack = Some(Attacked {
            by,
            bearing,
            guess,
            tick: clock.tick(),
            began: last.map_or(clock.tick(), |last| last.began),
        });
    }
}
