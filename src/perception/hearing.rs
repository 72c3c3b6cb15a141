//! Hearing: noises and footsteps propagate along the navmesh around walls, and are attenuated on the way.

mod noises;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Percept, PerceptionTuning, Source, Subject};
use crate::actor::IndexedActor;
use crate::settings::{Live, settings};
use crate::sim::{Clock, Point, RunSeed};
use crate::space::{AreaRules, Hull, Layout, SoundField, Tags};
pub(super) use noises::{hear_noises, plugin};

/// Sound passes any gap that an actor of the default size could, and shares that navmesh.
const CLEARANCE: f32 = 0.3;

/// How far above the ground sound travels, in metres.
const EAR_HEIGHT: f32 = 1.5;

settings! {
    /// How sound carries.
    pub struct HearingTuning {
        /// The speed up to which an actor moves silently, in metres per second.
        quiet_speed: f32 = 1.5, [0, 100, "m/s"];
        /// How many metres further footsteps carry for each metre per second above that.
        footstep_range: f32 = 2.5, [0, 100, "m per m/s"];
        /// The furthest that footsteps carry, in metres.
        footstep_limit: f32 = 15.0, [0, 1000, "m"];
        /// How many metres of range a sound loses at each corner that it goes around.
        corner_loss: f32 = 1.0, [0, 100, "m"];
        /// The share of its range that a sound has straight through walls.
        through_walls: f32 = 0.2, [0, 1];
        /// How far out a listener may be, as a share of the distance that the sound came.
        blur: f32 = 0.15, [0, 1];
        /// How sure a listener is, from 0 to 1.
        confidence: f32 = 0.6, [0.01, 1];
    }
}

impl HearingTuning {
    /// How many metres an actor's footsteps carry on the ground that it is on. Of two surfaces, the louder counts.
    pub(crate) fn footsteps(
        &self,
        walker: &IndexedActor,
        layout: &Layout,
        rules: &AreaRules,
    ) -> f32 {
        let range = (walker.velocity.length() - self.quiet_speed) * self.footstep_range;
        let surfaces =
            layout.rules_at(rules, walker.at, |rule| range > 0.0 && rule.loudness != 1.0);
        let surface = surfaces.map(|rule| rule.loudness).reduce(f32::max);
        (range * walker.exposure.loudness * surface.unwrap_or(1.0)).min(self.footstep_limit)
    }
}

#[derive(SystemParam)]
pub(crate) struct Acoustics<'w> {
    layout: Res<'w, Layout>,
    tuning: Res<'w, Live<PerceptionTuning>>,
    rules: Res<'w, AreaRules>,
    seed: Res<'w, RunSeed>,
    clock: Res<'w, Clock>,
}

impl Acoustics<'_> {
    pub fn footsteps(
        &self,
        listener: &IndexedActor,
        acuity: f32,
        walker: &IndexedActor,
        tags: impl Fn() -> Tags,
    ) -> Option<Percept> {
        let range = self
            .tuning
            .hearing
            .footsteps(walker, &self.layout, &self.rules);
        Some(Percept {
            subject: Subject::Actor(walker.id),
            ..self.hear(listener, walker.at, range * acuity, None, tags)?
        })
    }

    /// Whether a sound with this range in metres carries from one point to another.
    pub fn carries(&self, from: Point, to: Point, range: f32) -> bool {
        self.range_used(from, to, range, None).is_some()
    }

    /// With a `field`, the way round walls is read off that and not searched for.
    fn hear(
        &self,
        listener: &IndexedActor,
        source: Point,
        range: f32,
        field: Option<&mut SoundField>,
        tags: impl Fn() -> Tags,
    ) -> Option<Percept> {
        let tuning = &self.tuning.hearing;
        let radius = self.range_used(source, listener.at, range, field)? * tuning.blur;
        let mut random = self.seed.stream(listener.id, "hearing", self.clock.tick());
        let error = random.direction() * radius * random.unit();
        let guess = self.layout.shift(source, error, Hull::walker(CLEARANCE));
        Some(Percept {
            confidence: tuning.confidence,
            radius,
            tags: tags(),
            ..Percept::new(listener.entity, Subject::Unknown, Source::Sound, guess)
        })
    }

    /// The metres of range that a sound uses up between two points, or `None` if it does not carry that far.
    fn range_used(
        &self,
        from: Point,
        to: Point,
        range: f32,
        field: Option<&mut SoundField>,
    ) -> Option<f32> {
        let (layout, tuning) = (&*self.layout, &self.tuning.hearing);
        let straight = from.distance(to);
        if straight >= range {
            return None;
        }
        if layout.sees(from.raised(EAR_HEIGHT), to.raised(EAR_HEIGHT)) {
            return Some(straight);
        }
        let muffled = straight / tuning.through_walls.max(1e-6);
        let longest = range.min(muffled);
        let path = match field {
            Some(field) => field.path(layout, [from, to], CLEARANCE, longest),
            None => layout.sound_path([from, to], CLEARANCE, longest),
        };
        let around = path.map_or(f32::INFINITY, |(metres, corners)| {
            metres + corners as f32 * tuning.corner_loss
        });
        Some(around.min(muffled)).filter(|&metres| metres < range)
    }
}
