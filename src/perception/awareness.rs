//! Detection meters: fills and drains them from the results of the sight test, and makes percepts.

use std::iter::repeat;

use bevy::prelude::*;

use super::recognition::{Recognition, Regard, Sightings};
use super::sight_targets::{Looks, SightResult};
use super::{Awareness, Meter, Percept, PerceptionTuning, Percepts, Senses, Source, Subject};
use super::{hearing::Acoustics, objects::Objects, senses::SeenObjects, sight::InView};
use crate::actor::{ActorIndex, ActorKind, AlertLevel, Alliances, Modifiers};
use crate::pacing::Challenge;
use crate::settings::{Live, settings};
use crate::sim::StableId;
use crate::space::{Layout, SightLines, Tags};

/// In metres per second.
const BRISK_WALK: f32 = 2.4;

/// The level at which a trespasser's meter stops. The observer is then sure of the trespass, and not of an enemy.
const TRESPASS_LEVEL: f32 = 0.7;

settings! {
    /// How an [`Awareness`] meter fills and drains. Each gain multiplies the rate of filling.
    pub struct AwarenessTuning {
        /// The gain for a target right in front of the observer.
        near_gain: f32 = 3.0, [0, 100, "×"];
        /// The gain for a target at the end of its range.
        far_gain: f32 = 0.3, [0, 100, "×"];
        /// The gain at the edge of the cone, for a target at a brisk walk. Straight ahead it is 1.
        edge_gain: f32 = 0.4, [0, 1];
        /// The share of that which a still target loses and a running one gains, since the edge catches motion more than shape.
        edge_motion: f32 = 0.6, [0, 1];
        /// The gain straight behind it, for a target that is near enough to be sensed all round.
        behind_gain: f32 = 0.15, [0, 1];
        /// What each metre per second of the target's speed adds to a gain of 1.
        speed_gain: f32 = 0.25, [0, 10, "per m/s"];
        /// The gain for a suspicious observer.
        suspicious_gain: f32 = 1.4, [0, 100, "×"];
        /// The gain for one that is alert or in combat.
        alert_gain: f32 = 2.5, [0, 100, "×"];
        /// The level at which the observer has glimpsed something worth a look.
        glimpse_at: f32 = 0.4, [0, 1];
        /// How much drains per second while the target is hidden.
        drain: f32 = 0.25, [0.01, 100, "/s"];
        /// The level down to which a noticed target is known again at a glance.
        recognise_above: f32 = 0.5, [0, 1];
    }
}

impl AwarenessTuning {
    fn gain(&self, view: InView, speed: f32, visibility: f32, alert: AlertLevel) -> f32 {
        let alertness = match alert {
            AlertLevel::Calm => 1.0,
            AlertLevel::Suspicious => self.suspicious_gain,
            AlertLevel::Alert | AlertLevel::Combat => self.alert_gain,
        };
        let motion = match view.behind == 0.0 {
            true => (speed / BRISK_WALK).min(2.0) - 1.0,
            false => 0.0,
        };
        let edge_gain = (self.edge_gain * (1.0 + self.edge_motion * motion)).min(1.0);
        self.near_gain.lerp(self.far_gain, view.depth.sqrt())
            * 1.0_f32
                .lerp(edge_gain, view.offset * view.offset)
                .lerp(self.behind_gain, view.behind)
            * (1.0 + self.speed_gain * speed)
            * visibility
            * alertness
    }

    /// The alarm that a visible target causes at a meter level.
    fn alarm(&self, level: f32) -> AlertLevel {
        match level {
            1.0.. => AlertLevel::Combat,
            _ if level >= self.glimpse_at => AlertLevel::Suspicious,
            _ => AlertLevel::Calm,
        }
    }

    fn drain_meter(&self, meter: &mut Meter, seconds: f32) {
        meter.level -= self.drain * seconds;
        meter.noticed &= meter.level > self.recognise_above;
    }
}

pub(super) fn update_meters(
    mut observers: Query<(
        &Senses,
        &Modifiers,
        &AlertLevel,
        &mut Awareness,
        &mut SeenObjects,
    )>,
    (tags, acoustics): (Query<&Tags>, Acoustics),
    (looks, lines, objects): (Res<Looks>, Res<SightLines>, Res<Objects>),
    (actors, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    (challenge, tuning): (Res<Challenge>, Res<Live<PerceptionTuning>>),
    (mut percepts, mut sightings): (ResMut<Percepts>, ResMut<Sightings>),
    (recognition, mut meters): (Recognition, Local<Vec<Meter>>),
) {
    *sightings = default();
    let rules = &tuning.awareness;
    let each_look = looks
        .0
        .iter()
        .flat_map(|batch| repeat(batch).zip(&batch.observers));
    for (batch, (me, seconds, results)) in each_look {
        let lines = &lines.0[batch.first_line..];
        let Ok((senses, modifiers, &alert, mut awareness, mut seen)) = observers.get_mut(me.entity)
        else {
            continue;
        };
        let is_there = |&id: &StableId| {
            objects.has(id) || actors.get(id).is_some_and(|body| body.condition.is_body())
        };
        if !seen.all().iter().all(is_there) {
            seen.edit().retain(is_there);
        }
        meters.clear();
        meters.extend(awareness.iter());
        meters.iter_mut().for_each(|meter| meter.in_sight = false);
        for SightResult { target, view } in &batch.results[results.clone()] {
            let tags = || match target.has_tags {
                true => tags.get(target.entity).cloned().unwrap_or_default(),
                false => default(),
            };
            let sighting = || Percept::certain(me.entity, target, tags());
            let view = view.map(|view| (view, view.clarity(lines)));
            let view = view.filter(|(_, clarity)| *clarity > 0.0);
            let is_friend = !alliances.are_hostile(me.faction, target.faction);
            if target.condition.is_body() {
                if view.is_some() {
                    meters.retain(|meter| meter.target != target.id);
                    let mut alarm = AlertLevel::Calm;
                    if is_friend {
                        seen.edit().push(target.id);
                        alarm = AlertLevel::Alert;
                    }
                    percepts.push(Percept {
                        subject: Subject::Body(target.id),
                        velocity: Vec2::ZERO,
                        alarm,
                        ..sighting()
                    });
                }
                continue;
            }
            if is_friend {
                // Standing friends are sight-tested only when stunned, so this friend is stunned.
                percepts.extend(view.map(|_| Percept {
                    subject: Subject::Object(target.id),
                    alarm: AlertLevel::Suspicious,
                    ..sighting()
                }));
                continue;
            }
            let acuity = senses.hearing * modifiers.hearing;
            let touched = me.touches(target, tuning.touch_margin, &layout);
            let is_known = senses.omniscient && target.kind == ActorKind::Protagonist;
            let last = awareness.of(target.id);
            let regard = match recognition.regard((me, senses.sees_through, alert), target, last) {
                // Its reports describe the disguise, or whoever came would walk past it.
                Regard::Passes(role) | Regard::Trespasser(role) if is_known => {
                    Regard::Enemy(Some(role))
                }
                regard => regard,
            };
            let footsteps = || {
                let heard = acoustics.footsteps(me, acuity, target, tags)?;
                // Footsteps do not say whose they are, if that is someone in a disguise.
                let subject = if matches!(regard, Regard::Enemy(None)) {
                    heard.subject
                } else {
                    Subject::Unknown
                };
                Some(Percept { subject, ..heard })
            };
            match regard {
                Regard::Hidden(place)
                    if is_known
                        || last.is_some_and(|last| {
                            last.in_sight && last.level >= rules.glimpse_at
                        }) =>
                {
                    sightings.hiding_places.push((me.id, place));
                }
                // An observer that had its doubts sees that all is well.
                Regard::Passes(_) if last.and(view).is_some() => percepts.push(Percept {
                    alarm: AlertLevel::Calm,
                    guise: regard.guise(),
                    ..sighting()
                }),
                _ => {}
            }
            if matches!(
                regard,
                Regard::Hidden(_) | Regard::Passes(_) | Regard::Overlooked
            ) && !is_known
            {
                continue;
            }
            if view.is_none() && !touched && is_known {
                percepts.push(Percept {
                    source: Source::Hint,
                    guise: regard.guise(),
                    ..sighting()
                });
                continue;
            }
            if view.is_none() && !touched {
                percepts.extend(footsteps());
                continue;
            }
            let index = meters.iter().position(|meter| meter.target == target.id);
            let index = index.unwrap_or_else(|| {
                meters.push(Meter::empty(target.id));
                meters.len() - 1
            });
            let meter = &mut meters[index];
            meter.in_sight = true;
            let middle = target.at.raised(target.seen_height);
            let clearest = view
                .filter(|_| target.has_sight_points)
                .and_then(|(view, _)| view.clearest(lines, middle, &layout.axes));
            meter.see(clearest.unwrap_or(middle), target.at);
            let is_caught = matches!(regard, Regard::Culprit(_))
                && view.is_some_and(|(view, _)| view.behind == 0.0);
            meter.level = match view {
                Some((view, clarity))
                    if !touched
                        && !is_known
                        && !is_caught
                        && !meter.noticed
                        && senses.notice_time > 0.0 =>
                {
                    let speed = target.velocity.length();
                    // One that is in a hiding place gets here only by attacking from it.
                    let visibility = if target.is_hiding {
                        1.0
                    } else {
                        target.exposure.visibility
                    };
                    let rate = rules.gain(view, speed, visibility, alert) * clarity
                        / (senses.notice_time * challenge.grade.reaction_time);
                    (meter.level + rate * seconds).min(1.0)
                }
                _ => 1.0,
            };
            let is_trespasser = matches!(regard, Regard::Trespasser(_));
            if is_trespasser {
                meter.level = meter.level.min(TRESPASS_LEVEL);
                if meter.level < TRESPASS_LEVEL {
                    continue;
                }
                sightings.trespassers.push((me.id, target.id));
            }
            meter.noticed = meter.level >= 1.0;
            let alarm = if is_trespasser {
                AlertLevel::Suspicious
            } else {
                rules.alarm(meter.level)
            };
            let is_seen = view.is_some_and(|(view, _)| !touched || view.behind == 0.0);
            percepts.push(Percept {
                source: if is_seen {
                    Source::Sight
                } else {
                    Source::Touch
                },
                confidence: meter.level,
                alarm,
                guise: (is_trespasser || meter.noticed)
                    .then(|| regard.guise())
                    .flatten(),
                ..sighting()
            });
            if alarm == AlertLevel::Calm {
                percepts.extend(footsteps());
            }
        }
        for meter in meters.iter_mut().filter(|meter| !meter.in_sight) {
            rules.drain_meter(meter, *seconds);
        }
        meters.retain(|meter| meter.level > 0.0 && me.condition.is_standing());
        if awareness.0[..] != meters[..] {
            awareness.0.clear();
            awareness.0.extend_from_slice(&meters);
        }
    }
    for batch in &looks.0 {
        for &(observer, object, view) in &batch.objects {
            if view.clarity(&lines.0[batch.first_line..]) > 0.0 {
                if let Ok((.., mut seen)) = observers.get_mut(observer) {
                    seen.edit().push(object.id);
                }
                let subject = Subject::Object(object.id);
                percepts.push(Percept {
                    alarm: object.noticeable.alarm,
                    tags: tags.get(object.entity).cloned().unwrap_or_default(),
                    ..Percept::new(observer, subject, Source::Sight, object.at)
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{AlertLevel::*, *};

    #[test]
    fn speed_light_and_alertness_multiply_the_rate_of_filling() {
        let (rules, point_blank) = (AwarenessTuning::default(), InView::default());
        assert_eq!(rules.gain(point_blank, 0.0, 1.0, Calm), 3.0);
        assert_eq!(rules.gain(point_blank, 4.0, 1.0, Calm), 6.0);
        assert_eq!(rules.gain(point_blank, 0.0, 0.5, Alert), 3.75);
        let alarms = [0.39, 0.4, 0.99, 1.0].map(|level| rules.alarm(level));
        assert_eq!(alarms, [Calm, Suspicious, Suspicious, Combat]);
    }

    #[test]
    fn a_hidden_target_stays_noticed_until_its_meter_is_half_empty() {
        let mut meter = Meter::empty(default());
        (meter.level, meter.noticed) = (1.0, true);
        for expected in [(0.75, true), (0.5, false)] {
            AwarenessTuning::default().drain_meter(&mut meter, 1.0);
            assert_eq!((meter.level, meter.noticed), expected);
        }
    }
}
