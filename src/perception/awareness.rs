//! The meter between an observer and a target, and what a look turns into percepts.

use bevy::prelude::*;

use super::{
    Percept, PerceptionTuning, Percepts, Senses, Source, Subject,
    hearing::Acoustics,
    objects::Objects,
    senses::SeenObjects,
    sight::{InView, Looks},
};
use crate::actor::{
    ActorIndex, AlertLevel, Alliances, IndexedActor, Modifiers,
    status::awareness::{Awareness, Meter},
};
use crate::pacing::Challenge;
use crate::settings::{Live, settings};
use crate::sim::StableId;
use crate::space::{Layout, SightLines, Tags};

settings! {
    /// How an [`Awareness`] meter fills and drains. Each gain multiplies the rate of filling.
    pub struct AwarenessTuning {
        /// The gain for a target right in front of the observer.
        near_gain: f32 = 3.0, [0, 100, "×"];
        /// The gain for a target at the end of its range.
        far_gain: f32 = 0.3, [0, 100, "×"];
        /// The gain at the edge of the cone. Straight ahead it is 1.
        edge_gain: f32 = 0.4, [0, 1];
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
    fn gain(&self, view: InView, target: &IndexedActor, alert: AlertLevel) -> f32 {
        let wariness = match alert {
            AlertLevel::Calm => 1.0,
            AlertLevel::Suspicious => self.suspicious_gain,
            AlertLevel::Alert | AlertLevel::Combat => self.alert_gain,
        };
        self.near_gain.lerp(self.far_gain, view.depth.sqrt())
            * 1.0_f32
                .lerp(self.edge_gain, view.offset * view.offset)
                .lerp(self.behind_gain, view.behind)
            * (1.0 + self.speed_gain * target.velocity.length())
            * target.exposure.visibility
            * wariness
    }
}

fn touches(me: &IndexedActor, other: &IndexedActor, margin: f32, layout: &Layout) -> bool {
    me.at.distance(other.at) <= me.radius + other.radius + margin
        && !layout.is_barred(me.at, other.at)
}

type Observer<'a> = (
    (&'a Senses, &'a Modifiers, &'a AlertLevel),
    (&'a mut Awareness, &'a mut SeenObjects),
);

pub(crate) fn notice(
    mut observers: Query<Observer>,
    (tags, acoustics): (Query<&Tags>, Acoustics),
    (looks, lines, objects): (Res<Looks>, Res<SightLines>, Res<Objects>),
    (census, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    (challenge, tuning): (Res<Challenge>, Res<Live<PerceptionTuning>>),
    mut percepts: ResMut<Percepts>,
    mut meters: Local<Vec<Meter>>,
) {
    let rules = &tuning.awareness;
    let parts = looks
        .0
        .iter()
        .map(|part| (part, &lines.0[part.first_line..]));
    for (looks, lines, (me, seconds, glances)) in parts
        .clone()
        .flat_map(|(part, lines)| part.observers.iter().map(move |it| (part, lines, it)))
    {
        let Ok(((senses, modifiers, &alert), (mut awareness, mut known))) =
            observers.get_mut(me.entity)
        else {
            continue;
        };
        let is_there = |&id: &StableId| {
            objects.has(id) || census.get(id).is_some_and(|a| a.condition.is_body())
        };
        if !known.all().iter().all(is_there) {
            known.edit().retain(is_there);
        }
        meters.clear();
        meters.extend(awareness.iter().map(|&meter| Meter {
            in_sight: false,
            ..meter
        }));
        for glance in &looks.glances[glances.clone()] {
            let target = &glance.target;
            let tags = || match target.is_tagged {
                true => tags.get(target.entity).cloned().unwrap_or_default(),
                false => default(),
            };
            let certain = |source| Percept::certain(me.entity, target, source, tags());
            let view = glance.view.map(|view| (view, view.clarity(lines)));
            let view = view.filter(|(_, clarity)| *clarity > 0.0);
            if target.condition.is_body() {
                if view.is_some() {
                    let is_friend = !alliances.are_hostile(me.faction, target.faction);
                    meters.retain(|meter| meter.target != target.id);
                    if is_friend {
                        known.edit().push(target.id);
                    }
                    percepts.push(Percept {
                        subject: Subject::Body(target.id),
                        velocity: Vec2::ZERO,
                        alarm: if is_friend {
                            AlertLevel::Alert
                        } else {
                            AlertLevel::Calm
                        },
                        ..certain(Source::Sight)
                    });
                }
                continue;
            }
            if !alliances.are_hostile(me.faction, target.faction) {
                // The only friend on its feet that is looked at is one that is stunned.
                percepts.extend(view.map(|_| Percept {
                    subject: Subject::Object(target.id),
                    alarm: AlertLevel::Suspicious,
                    ..certain(Source::Sight)
                }));
                continue;
            }
            let touched = touches(me, target, tuning.touch_margin, &layout);
            if view.is_none() && !touched {
                let ears = senses.hearing * modifiers.hearing;
                percepts.extend(acoustics.footsteps(me, ears, target, tags));
                continue;
            }
            let index = meters.iter().position(|meter| meter.target == target.id);
            let index = index.unwrap_or_else(|| {
                meters.push(Meter {
                    target: target.id,
                    level: 0.0,
                    in_sight: false,
                    noticed: false,
                    seen: default(),
                });
                meters.len() - 1
            });
            let meter = &mut meters[index];
            meter.in_sight = true;
            let middle = target.at.raised(target.seen_height);
            let outlined = view.filter(|_| target.is_outlined);
            let clearest =
                outlined.and_then(|(view, _)| view.clearest(lines, middle, &layout.axes));
            meter.see(clearest.unwrap_or(middle), target.at);
            meter.level = match view {
                Some((view, clarity)) if !touched && !meter.noticed && senses.notice_time > 0.0 => {
                    let rate = rules.gain(view, target, alert) * clarity
                        / (senses.notice_time * challenge.grade.reaction_time);
                    (meter.level + rate * seconds).min(1.0)
                }
                _ => 1.0,
            };
            meter.noticed = meter.level >= 1.0;
            if meter.noticed {
                let is_seen = view.is_some_and(|(view, _)| !touched || view.behind == 0.0);
                percepts.push(certain(if is_seen {
                    Source::Sight
                } else {
                    Source::Touch
                }));
            } else if meter.level >= rules.glimpse_at {
                percepts.push(Percept {
                    confidence: meter.level,
                    alarm: AlertLevel::Suspicious,
                    ..certain(Source::Sight)
                });
            } else {
                percepts.push(Percept {
                    confidence: meter.level,
                    alarm: AlertLevel::Calm,
                    ..certain(Source::Sight)
                });
                let ears = senses.hearing * modifiers.hearing;
                percepts.extend(acoustics.footsteps(me, ears, target, tags));
            }
        }
        for meter in meters.iter_mut().filter(|meter| !meter.in_sight) {
            meter.level -= rules.drain * seconds;
            meter.noticed &= meter.level > rules.recognise_above;
        }
        meters.retain(|meter| meter.level > 0.0 && me.condition.is_standing());
        if awareness.0[..] != meters[..] {
            awareness.0.clear();
            awareness.0.extend_from_slice(&meters);
        }
    }
    for &(observer, object, _) in
        parts.flat_map(|(part, lines)| part.objects.iter().filter(|it| it.2.clarity(lines) > 0.0))
    {
        if let Ok((_, (_, mut known))) = observers.get_mut(observer) {
            known.edit().push(object.id);
        }
        percepts.push(Percept {
            observer,
            subject: Subject::Object(object.id),
            source: Source::Sight,
            at: object.at,
            velocity: Vec2::ZERO,
            confidence: 1.0,
            radius: 0.0,
            alarm: object.noticeable.alarm,
            condition: None,
            tags: tags.get(object.entity).cloned().unwrap_or_default(),
            origin: None,
        });
    }
}
