//! Seeing a shot coming.

use bevy::prelude::*;

use super::{IncomingShot, Origin, Percept, PerceptionTuning, Percepts, Senses, Source, Subject};
use crate::actor::{
    AlertLevel, Alliances, Awake, Coasting, Condition, Faction, Figure, Modifiers, Pose, Projectile,
};
use crate::settings::Live;
use crate::sim::{Clock, Hierarchy, Point, StableId, parallel};
use crate::space::{Layout, NeighbourGrid, Slot, at_most};

/// Metres between the points of a shot's way around which NPCs are looked for.
const STRIDE: f32 = 3.0;

/// The most NPCs that are taken from one row of the grid.
const PER_ROW: Slot = 96;

/// Seconds between the looks for shots of an NPC that coasts.
const INTERVAL: f32 = 0.125;

/// How sure an NPC is of where a shot came from.
const CONFIDENCE: f32 = 0.4;
/// Fewer shots than this are not worth a thread.
const FEWEST: usize = 64;

struct Watcher {
    id: StableId,
    entity: Entity,
    at: Point,
    velocity: Vec2,
    radius: f32,
    faction: Faction,
    facing: Vec2,
    eye_height: f32,
    range: f32,
    field_of_view: f32,
}

impl Watcher {
    /// Seconds until a shot hits, if it is in sight and will.
    fn threat(&self, at: Point, velocity: Point, margin: f32, layout: &Layout) -> Option<f32> {
        let (toward, closing) = (at.ground - self.at.ground, velocity.ground - self.velocity);
        let seconds = -toward.dot(closing) / closing.length_squared();
        let closest = Point::new(
            at.ground + velocity.ground * seconds,
            at.height + velocity.height * seconds,
        );
        let angle = || ops::atan2(self.facing.perp_dot(toward), self.facing.dot(toward)).abs();
        let is_threat = seconds > 0.0
            && toward.length() <= self.range
            && (toward + closing * seconds).length() <= self.radius + margin
            && (-margin..=self.eye_height + margin).contains(&(closest.height - self.at.height))
            && angle().to_degrees() * 2.0 <= self.field_of_view + 0.01
            && layout.sees(self.at.raised(self.eye_height), at)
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
    (Entity, &'a StableId, &'a Senses, &'a Modifiers),
    (&'a Pose, &'a Figure, &'a Faction, &'a Condition),
    (&'a mut IncomingShot, &'a mut Coasting),
);

type Warned<'a> = (&'a mut IncomingShot, &'a Coasting);

pub(crate) fn watch(
    mut npcs: ParamSet<(Query<Eyes>, Query<Warned, Awake>)>,
    (shots, transforms): (Query<(Entity, &Projectile)>, Hierarchy),
    (alliances, layout): (Res<Alliances>, Res<Layout>),
    (clock, tuning): (Res<Clock>, Res<Live<PerceptionTuning>>),
    mut percepts: ResMut<Percepts>,
    mut scratch: Local<Scratch>,
) {
    if shots.is_empty() {
        parallel::for_each_cheap(&mut npcs.p1(), |(mut incoming, coasting)| {
            if !coasting.0 {
                incoming.set_if_neq(IncomingShot(None));
            }
        });
        return;
    }
    let (mut npcs, Scratch { watchers, grid }) = (npcs.p0(), &mut *scratch);
    watchers.clear();
    let turns = clock.every(INTERVAL);
    let looks = |id: &StableId, coasting: &Coasting| !coasting.0 || turns.is_due(*id);
    npcs.iter().filter(|it| looks(it.0.1, it.2.1)).for_each(
        |((entity, &id, senses, modifiers), (pose, figure, &faction, condition), _)| {
            let range = senses.shot_range.min(senses.sight_range * modifiers.sight);
            watchers.extend(
                pose.at
                    .filter(|_| condition.can_act() && range > 0.0)
                    .map(|at| Watcher {
                        id,
                        entity,
                        at,
                        faction,
                        range,
                        velocity: pose.velocity,
                        radius: figure.radius,
                        facing: pose.facing,
                        eye_height: figure.eye_height,
                        field_of_view: senses.field_of_view,
                    }),
            );
        },
    );
    grid.rebuild(STRIDE, watchers, |it| Some(it.at.ground), |it| it.id);
    let furthest = watchers.iter().map(|it| it.range).fold(0.0, f32::max);
    let mut flying: Vec<_> = shots
        .iter()
        .filter_map(|(entity, shot)| {
            let at = layout
                .axes
                .point(transforms.placement(entity)?.translation());
            let velocity = layout.axes.point(shot.velocity);
            at.is_usable()
                .then_some((at, velocity, velocity.ground.try_normalize()?, shot.faction))
        })
        .collect();
    let threats = parallel::map_chunks_mut(&mut flying, FEWEST, |_, flying| {
        let mut threats = Vec::new();
        for &mut (at, velocity, way, faction) in flying {
            for metres in
                (0..=(furthest / STRIDE).ceil() as u16).map(|step| f32::from(step) * STRIDE)
            {
                let spot = at.ground + way * metres;
                let rows = grid.around(spot).map(|row| at_most(PER_ROW, row, None));
                for index in rows.into_iter().flatten().map(|slot| grid.index(slot)) {
                    let it = &watchers[index];
                    if it.at.ground.distance_squared(spot) <= STRIDE * STRIDE
                        && alliances.are_hostile(it.faction, faction)
                    {
                        let seconds = it.threat(at, velocity, tuning.shot_margin, &layout);
                        threats.extend(seconds.map(|seconds| (index, seconds, way)));
                    }
                }
            }
        }
        threats
    });
    let mut threats = threats.concat();
    // Shots have no ids, so ties are settled by their numbers.
    threats.sort_unstable_by_key(|&(index, seconds, way)| {
        (
            watchers[index].id,
            [seconds, way.x, way.y].map(f32::to_bits),
        )
    });
    threats.dedup_by_key(|threat| threat.0);
    let is_threatened = |id| {
        threats
            .binary_search_by_key(id, |it| watchers[it.0].id)
            .is_ok()
    };
    npcs.iter_mut()
        .for_each(|((_, id, ..), _, (mut incoming, coasting))| {
            if incoming.0.is_some() && looks(id, &coasting) && !is_threatened(id) {
                incoming.0 = None;
            }
        });
    for (index, _, way) in threats {
        let me = &watchers[index];
        let Ok((.., (mut incoming, mut coasting))) = npcs.get_mut(me.entity) else {
            continue;
        };
        coasting.0 = false;
        if incoming.replace_if_neq(IncomingShot(Some(way))) == Some(IncomingShot(None)) {
            let origin = Origin::new(me.at, -way, tuning.attacker_guess, &layout);
            percepts.push(Percept {
                observer: me.entity,
                subject: Subject::Unknown,
                source: Source::Damage,
                at: origin.guess,
                velocity: Vec2::ZERO,
                confidence: CONFIDENCE,
                radius: tuning.attacker_guess / 2.0,
                alarm: AlertLevel::Alert,
                condition: None,
                tags: default(),
                origin: Some(origin),
            });
        }
    }
}
