//! Seeing a shot coming.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Percept, PerceptionTuning, Percepts, Senses, Source, Subject};
use crate::actor::{AlertLevel, Alliances, Census, Entry, Figure, Modifiers, Pose, Projectile};
use crate::sim::{Live, Point, StableId};
use crate::space::{Hull, Layout, NeighbourGrid};

/// Metres between the points of a shot's way around which NPCs are looked for.
const STRIDE: f32 = 3.0;

/// The most NPCs that are taken from one cell of the grid.
const PER_CELL: usize = 32;

/// How sure an NPC is of where a shot came from.
const CONFIDENCE: f32 = 0.4;

/// The way that the shot is travelling which an NPC can see and which would hit it soonest.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub(crate) struct Incoming(pub Option<Vec2>);

struct Watcher {
    me: Entry,
    facing: Vec2,
    eye_height: f32,
    range: f32,
    field_of_view: f32,
    /// Seconds until the shot is closest, and its way.
    soonest: Option<(f32, Vec2)>,
}

impl Watcher {
    /// Seconds until a shot hits, if it is in sight and will.
    fn threat(&self, at: Point, velocity: Point, margin: f32, layout: &Layout) -> Option<f32> {
        let (toward, closing) = (
            at.ground - self.me.at.ground,
            velocity.ground - self.me.velocity,
        );
        let seconds = -toward.dot(closing) / closing.length_squared();
        let closest = Point::new(
            at.ground + velocity.ground * seconds,
            at.height + velocity.height * seconds,
        );
        let angle = ops::atan2(self.facing.perp_dot(toward), self.facing.dot(toward)).abs();
        let is_threat = seconds > 0.0
            && toward.length() <= self.range
            && (toward + closing * seconds).length() <= self.me.radius + margin
            && (-margin..=self.eye_height + margin).contains(&(closest.height - self.me.at.height))
            && angle.to_degrees() * 2.0 <= self.field_of_view + 0.01
            && layout.sees(self.me.at.raised(self.eye_height), at)
            && layout.sees(at, closest);
        is_threat.then_some(seconds)
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    watchers: Vec<Watcher>,
    grid: NeighbourGrid,
}

type Eyes<'a> = (
    &'a StableId,
    &'a Senses,
    &'a Modifiers,
    &'a Pose,
    &'a Figure,
);

pub(super) fn watch(
    mut npcs: Query<(Eyes, &mut Incoming)>,
    (shots, transforms): (Query<(Entity, &Projectile)>, TransformHelper),
    (census, alliances, layout): (Res<Census>, Res<Alliances>, Res<Layout>),
    tuning: Res<Live<PerceptionTuning>>,
    mut percepts: ResMut<Percepts>,
    mut scratch: Local<Scratch>,
) {
    let Scratch { watchers, grid } = &mut *scratch;
    watchers.clear();
    if !shots.is_empty() {
        watchers.extend(
            npcs.iter()
                .filter_map(|((&id, senses, modifiers, pose, figure), _)| {
                    let range = senses.shot_range.min(senses.sight_range * modifiers.sight);
                    Some(Watcher {
                        me: *census
                            .get(id)
                            .filter(|me| me.condition.can_act() && range > 0.0)?,
                        facing: pose.facing,
                        eye_height: figure.eye_height,
                        range,
                        field_of_view: senses.field_of_view,
                        soonest: None,
                    })
                }),
        );
        watchers.sort_unstable_by_key(|watcher| watcher.me.id);
        grid.rebuild(STRIDE, watchers.iter().map(|it| it.me.at.ground).zip(0..));
    }
    let furthest = watchers.iter().map(|it| it.range).fold(0.0, f32::max);
    for (entity, shot) in &shots {
        let at = transforms
            .compute_global_transform(entity)
            .map(|it| layout.axes.point(it.translation()));
        let velocity = layout.axes.point(shot.velocity);
        let Some((at, way)) = at
            .ok()
            .filter(|at| at.is_usable())
            .zip(velocity.ground.try_normalize())
        else {
            continue;
        };
        let strides = (0..=(furthest / STRIDE).ceil() as u16).map(|step| f32::from(step) * STRIDE);
        for index in strides.flat_map(|metres| grid.around(at.ground + way * metres, PER_CELL)) {
            let Some(watcher) = watchers.get_mut(index as usize) else {
                continue;
            };
            if alliances.are_hostile(watcher.me.faction, shot.faction)
                && let Some(seconds) = watcher.threat(at, velocity, tuning.shot_margin, &layout)
            {
                // Shots have no ids, so ties are settled by their numbers.
                let rank = |it: &(f32, Vec2)| [it.0, it.1.x, it.1.y].map(f32::to_bits);
                watcher.soonest = watcher
                    .soonest
                    .into_iter()
                    .chain([(seconds, way)])
                    .min_by_key(rank);
            }
        }
    }
    for ((id, ..), mut incoming) in &mut npcs {
        let watcher = watchers
            .binary_search_by_key(id, |it| it.me.id)
            .ok()
            .map(|index| &watchers[index]);
        let seen = watcher.and_then(|it| Some((it.me, it.soonest?.1)));
        if let Some((me, way)) = seen.filter(|_| incoming.0.is_none()) {
            let guess = layout.shift(me.at, -way * tuning.attacker_guess, Hull::walker(me.radius));
            percepts.push(Percept {
                observer: me.entity,
                subject: Subject::Unknown,
                source: Source::Damage,
                at: guess,
                velocity: Vec2::ZERO,
                confidence: CONFIDENCE,
                radius: tuning.attacker_guess / 2.0,
                alarm: AlertLevel::Alert,
                condition: None,
                tags: default(),
            });
        }
        incoming.set_if_neq(Incoming(seen.map(|(_, way)| way)));
    }
}
