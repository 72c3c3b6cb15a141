//! Hearing: noises and footsteps propagate along the navmesh around walls, and are attenuated on the way.

use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Origin, Percept, PerceptionTuning, Percepts, Senses, Source, Subject};
use crate::actor::{
    ActorIndex, AlertLevel, Alliances, Faction, IndexedActor, Modifiers, Noise, NoiseKind,
};
use crate::settings::{Live, settings};
use crate::sim::{Clock, Inbox, Point, RunSeed, StableId};
use crate::space::{Agent, Hull, Layout, LinkKinds, Tags};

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
    /// How many metres an actor's footsteps carry.
    pub(crate) fn footsteps(&self, walker: &IndexedActor) -> f32 {
        let range = (walker.velocity.length() - self.quiet_speed) * self.footstep_range;
        (range * walker.exposure.loudness).min(self.footstep_limit)
    }
}

#[derive(SystemParam)]
pub(crate) struct Acoustics<'w> {
    layout: Res<'w, Layout>,
    tuning: Res<'w, Live<PerceptionTuning>>,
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
        let range = self.tuning.hearing.footsteps(walker);
        Some(Percept {
            subject: Subject::Actor(walker.id),
            ..self.hear(listener, walker.at, range * acuity, tags)?
        })
    }

    fn hear(
        &self,
        listener: &IndexedActor,
        source: Point,
        range: f32,
        tags: impl Fn() -> Tags,
    ) -> Option<Percept> {
        let tuning = &self.tuning.hearing;
        let radius = self.range_used(source, listener.at, range)? * tuning.blur;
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

    /// Guesses where a thrown object came from, starting at the point where the listener heard it land.
    fn guess_thrower(&self, noise: &Noise, heard_at: Point) -> Option<Origin> {
        let way = self.layout.axes.ground(noise.thrown_from? - noise.position);
        let metres = self.tuning.attacker_guess;
        Some(Origin::new(heard_at, way, metres, &self.layout))
    }

    /// The metres of range that a sound uses up between two points, or `None` if it does not carry that far.
    fn range_used(&self, from: Point, to: Point, range: f32) -> Option<f32> {
        let (layout, tuning) = (&*self.layout, &self.tuning.hearing);
        let straight = from.distance(to);
        if straight >= range {
            return None;
        }
        if layout.sees(from.raised(EAR_HEIGHT), to.raised(EAR_HEIGHT)) {
            return Some(straight);
        }
        let muffled = straight / tuning.through_walls.max(1e-6);
        let [start, end] = [from, to].map(|at| layout.axes.position(at));
        let agent = Agent::new(CLEARANCE, LinkKinds::NONE, default());
        let path = layout
            .without_costs()
            .path_up_to(start, end, agent, range.min(muffled));
        let around = path.map_or(f32::INFINITY, |path| {
            let corners = path.steps().len().saturating_sub(1);
            path.length(start, &layout.axes) + corners as f32 * tuning.corner_loss
        });
        Some(around.min(muffled)).filter(|&metres| metres < range)
    }
}

pub(crate) fn hear_noises(
    mut noises: Inbox<Noise>,
    listeners: Query<(&StableId, &Faction, &Senses, &Modifiers)>,
    makers: Query<(&StableId, &Faction)>,
    (actors, alliances): (Res<ActorIndex>, Res<Alliances>),
    acoustics: Acoustics,
    mut percepts: ResMut<Percepts>,
) {
    let (noises, mut sounds) = (noises.read(), Vec::new());
    for noise in &noises {
        let at = acoustics.layout.axes.point(noise.position);
        if at.is_usable() && (0.0..f32::INFINITY).contains(&noise.range) {
            let maker = noise.maker.and_then(|maker| makers.get(maker).ok());
            sounds.push((at, noise, maker));
        } else {
            let (position, range) = (noise.position, noise.range);
            warn_once!("a noise at {position} with range {range} is ignored");
        }
    }
    if sounds.is_empty() {
        return;
    }
    let mut by_faction = BTreeMap::new();
    for (&id, &faction, senses, modifiers) in &listeners {
        let hostile_sounds: &Vec<_> = by_faction.entry(faction).or_insert_with(|| {
            let hostile = |(_, &side): (_, &Faction)| alliances.are_hostile(faction, side);
            Vec::from_iter(
                sounds
                    .iter()
                    .filter(|(.., maker)| maker.is_none_or(hostile)),
            )
        });
        let me = (!hostile_sounds.is_empty())
            .then(|| actors.get(id))
            .flatten();
        let Some(me) = me.filter(|me| me.condition.can_act()) else {
            continue;
        };
        for (at, noise, maker) in hostile_sounds {
            let range = noise.range * senses.hearing * modifiers.hearing;
            let heard = acoustics.hear(me, *at, range, || noise.tags.clone());
            percepts.extend(heard.map(|heard| Percept {
                subject: maker.map_or(Subject::Unknown, |(&id, _)| Subject::Actor(id)),
                alarm: match noise.kind {
                    NoiseKind::Disturbance => AlertLevel::Suspicious,
                    NoiseKind::Gunfire => AlertLevel::Alert,
                },
                origin: acoustics.guess_thrower(noise, heard.at),
                ..heard
            }));
        }
    }
}
