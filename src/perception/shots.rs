//! Incoming fire: finds the visible shot that will hit each NPC soonest, by closest approach.

use bevy::{ecs::query::QueryData, prelude::*};

use super::sight::cone_width_to_see;
use super::{IncomingShot, Origin, Percept, PerceptionTuning, Percepts, Senses, Subject};
use crate::actor::{
    Alliances, Coasting, Condition, Faction, Figure, Modifiers, NeedsUpdate, Pose, Projectile,
};
use crate::settings::Live;
use crate::sim::{Clock, Hierarchy, Point, StableId, parallel};
use crate::space::{Layout, NeighbourGrid, Slot, at_most};

/// Metres between the sample points along a shot's path at which the grid is queried for NPCs.
const STRIDE: f32 = 3.0;

/// The most NPCs that are taken from one row of the grid.
const MAX_PER_ROW: Slot = 96;

/// Seconds between checks for incoming shots while an NPC is `Coasting`.
const INTERVAL: f32 = 0.125;

/// Fewer shots than this are not worth a thread.
const MIN_SHOTS_PER_THREAD: usize = 64;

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
    /// Seconds until a shot hits, or `None` if it will miss or the watcher cannot see it.
    fn time_to_hit(&self, at: Point, velocity: Point, margin: f32, layout: &Layout) -> Option<f32> {
        let (toward, closing) = (at.ground - self.at.ground, velocity.ground - self.velocity);
        let seconds = -toward.dot(closing) / closing.length_squared();
        let closest = Point::new(
            at.ground + velocity.ground * seconds,
            at.height + velocity.height * seconds,
        );
        let is_threat = seconds > 0.0
            && toward.length() <= self.range
            && (toward + closing * seconds).length() <= self.radius + margin
            && (-margin..=self.eye_height + margin).contains(&(closest.height - self.at.height))
            && cone_width_to_see(self.facing, toward) <= self.field_of_view + 0.01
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

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct WatcherData {
    entity: Entity,
    id: &'static StableId,
    senses: &'static Senses,
    modifiers: &'static Modifiers,
    pose: &'static Pose,
    figure: &'static Figure,
    faction: &'static Faction,
    condition: &'static Condition,
    incoming: &'static mut IncomingShot,
    coasting: &'static mut Coasting,
}

type IncomingShotData<'a> = (&'a mut IncomingShot, &'a Coasting);

pub(super) fn detect_incoming(
    mut npcs: ParamSet<(Query<WatcherData>, Query<IncomingShotData, NeedsUpdate>)>,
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
    let cadence = clock.every(INTERVAL);
    let is_due = |id: &StableId, coasting: &Coasting| !coasting.0 || cadence.is_due(*id);
    npcs.iter().for_each(|npc| {
        if is_due(npc.id, npc.coasting)
            && npc.condition.can_act()
            && let Some(at) = npc.pose.at
            && let range = npc
                .senses
                .shot_range
                .min(npc.senses.sight_range * npc.modifiers.sight)
            && range > 0.0
        {
            watchers.push(Watcher {
                id: *npc.id,
                entity: npc.entity,
                at,
                faction: *npc.faction,
                range,
                velocity: npc.pose.velocity,
                radius: npc.figure.radius,
                facing: npc.pose.facing,
                eye_height: npc.figure.eye_height,
                field_of_view: npc.senses.field_of_view,
            });
        }
    });
    grid.rebuild(STRIDE, watchers, |npc| Some(npc.at.ground), |npc| npc.id);
    let furthest = watchers.iter().map(|npc| npc.range).fold(0.0, f32::max);
    let strides = (furthest / STRIDE).ceil() as u16;
    let axes = &layout.axes;
    let mut flying = Vec::from_iter(shots.iter().filter_map(|(entity, shot)| {
        let at = axes.point(transforms.placement(entity)?.translation());
        let velocity = axes.point(shot.velocity);
        let way = velocity.ground.try_normalize()?;
        at.is_usable().then_some((at, velocity, way, shot.faction))
    }));
    let threats = parallel::map_chunks_mut(&mut flying, MIN_SHOTS_PER_THREAD, |_, flying| {
        let mut threats = Vec::new();
        for &mut (at, velocity, way, faction) in flying {
            for metres in (0..=strides).map(|step| f32::from(step) * STRIDE) {
                let spot = at.ground + way * metres;
                let rows = grid.around(spot).map(|row| at_most(MAX_PER_ROW, row, None));
                for index in rows.into_iter().flatten().map(|slot| grid.index(slot)) {
                    let npc = &watchers[index];
                    if npc.at.ground.distance_squared(spot) <= STRIDE * STRIDE
                        && alliances.are_hostile(npc.faction, faction)
                    {
                        let seconds = npc.time_to_hit(at, velocity, tuning.shot_margin, &layout);
                        threats.extend(seconds.map(|seconds| (index, seconds, way)));
                    }
                }
            }
        }
        threats
    });
    let mut threats = threats.concat();
    // Shots have no ids, so ties are broken by direction.
    threats.sort_unstable_by_key(|&(index, seconds, way)| {
        let soonest_first = [seconds, way.x, way.y].map(f32::to_bits);
        (watchers[index].id, soonest_first)
    });
    threats.dedup_by_key(|&mut (index, ..)| index);
    let threat_to = |id| threats.binary_search_by_key(id, |&(index, ..)| watchers[index].id);
    npcs.iter_mut().for_each(|mut npc| {
        if npc.incoming.0.is_some() && is_due(npc.id, &npc.coasting) && threat_to(npc.id).is_err() {
            npc.incoming.0 = None;
        }
    });
    for (index, _, way) in threats {
        let me = &watchers[index];
        let Ok(mut npc) = npcs.get_mut(me.entity) else {
            continue;
        };
        npc.coasting.0 = false;
        if npc.incoming.replace_if_neq(IncomingShot(Some(way))) == Some(IncomingShot(None)) {
            let origin = Origin::new(me.at, -way, tuning.attacker_guess, &layout);
            percepts.push(Percept {
                origin: Some(origin),
                ..Percept::unseen_attacker(me.entity, Subject::Unknown, origin.guess, &tuning)
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shot_is_a_threat_only_if_it_is_seen_and_on_course_to_hit() {
        let watcher = Watcher {
            id: default(),
            entity: Entity::PLACEHOLDER,
            at: default(),
            velocity: Vec2::ZERO,
            radius: 0.3,
            faction: default(),
            facing: Vec2::X,
            eye_height: 1.6,
            range: 15.0,
            field_of_view: 110.0,
        };
        let shot = |x, y, height, speed: f32| {
            let at = Point::new(Vec2::new(x, y), height);
            watcher.time_to_hit(at, Point::new(Vec2::X * speed, 0.0), 0.15, &default())
        };
        assert_eq!(shot(10.0, 0.4, 1.0, -20.0), Some(0.5));
        assert_eq!(shot(10.0, 0.5, 1.0, -20.0), None, "wide");
        assert_eq!(shot(10.0, 0.0, 2.0, -20.0), None, "overhead");
        assert_eq!(shot(10.0, 0.0, 1.0, 20.0), None, "going away");
        assert_eq!(shot(16.0, 0.0, 1.0, -20.0), None, "out of range");
        assert_eq!(shot(-10.0, 0.0, 1.0, 20.0), None, "from behind");
    }
}
