//! Incoming fire: finds the visible shot that will hit each NPC soonest, by closest approach.

use bevy::{ecs::query::QueryData, prelude::*, utils::Parallel};

use super::sight::cone_width_to_see;
use super::{IncomingShot, Origin, Percept, PerceptionTuning, Percepts, Senses, Subject};
use crate::actor::{
    Alliances, Condition, DueList, Faction, Figure, Modifiers, Pose, Projectile, ThinkRate,
};
use crate::settings::Live;
use crate::sim::{Clock, Hierarchy, Point, StableId, parallel};
use crate::space::{Layout, SpatialGrid};

/// The side of a cell of the grid of shots, in metres: the default range at which they are seen.
const CELL_SIZE: f32 = 15.0;

/// Seconds between checks for incoming shots while an NPC coasts.
const INTERVAL: f32 = 0.125;

struct Watcher {
    at: Point,
    velocity: Vec2,
    radius: f32,
    facing: Vec2,
    eye_height: f32,
    range: f32,
    field_of_view: f32,
}

impl Watcher {
    /// Seconds until a shot hits, or `None` if it will miss or the watcher cannot see it.
    #[inline]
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

struct Shot {
    at: Point,
    velocity: Point,
    way: Vec2,
    faction: Faction,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct WatcherData {
    entity: Entity,
    id: &'static StableId,
    rate: &'static ThinkRate,
    senses: &'static Senses,
    modifiers: &'static Modifiers,
    pose: &'static Pose,
    figure: &'static Figure,
    faction: &'static Faction,
    condition: &'static Condition,
    incoming: &'static mut IncomingShot,
}

impl WatcherDataItem<'_, '_> {
    fn watcher(&self) -> Option<Watcher> {
        let senses = self.senses;
        Some(Watcher {
            at: self.pose.at.filter(|_| self.condition.can_act())?,
            range: senses
                .shot_range
                .min(senses.sight_range * self.modifiers.sight),
            velocity: self.pose.velocity,
            radius: self.figure.radius,
            facing: self.pose.facing,
            eye_height: self.figure.eye_height,
            field_of_view: senses.field_of_view,
        })
    }
}

pub(super) fn detect_incoming(
    mut npcs: ParamSet<(Query<WatcherData>, Query<&mut IncomingShot>)>,
    (shots, transforms): (Query<(Entity, &Projectile)>, Hierarchy),
    (alliances, layout): (Res<Alliances>, Res<Layout>),
    (clock, tuning): (Res<Clock>, Res<Live<PerceptionTuning>>),
    (mut percepts, mut due): (ResMut<Percepts>, ResMut<DueList>),
    mut grid: Local<SpatialGrid>,
) {
    if shots.is_empty() {
        return due.for_each_busy(&mut npcs.p1(), |mut incoming| {
            _ = incoming.set_if_neq(default())
        });
    }
    let shots = Vec::from_iter(shots.iter().filter_map(|(entity, shot)| {
        let at = layout
            .axes
            .point(transforms.placement(entity)?.translation());
        let velocity = layout.axes.point(shot.velocity);
        let (way, faction) = (velocity.ground.try_normalize()?, shot.faction);
        at.is_usable().then_some(Shot {
            at,
            velocity,
            way,
            faction,
        })
    }));
    let points = shots
        .iter()
        .map(|shot| Vec4::from((shot.at.ground, Vec2::ZERO)));
    grid.rebuild(CELL_SIZE, &Vec::from_iter(points));
    let soonest_threat = |me: &Watcher, faction| {
        let mut soonest = None::<([u32; 3], Vec2)>;
        grid.for_each_within(me.at.ground, me.range, |slot| {
            let shot = &shots[grid.item(slot)];
            if alliances.are_hostile(faction, shot.faction)
                && let Some(seconds) = me.time_to_hit(shot.at, shot.velocity, tuning.shot_margin, &layout)
                // Shots have no ids, so ties are broken by direction.
                && let rank = [seconds, shot.way.x, shot.way.y].map(f32::to_bits)
                && soonest.is_none_or(|(best, _)| rank < best)
            {
                soonest = Some((rank, shot.way));
            }
        });
        soonest.map(|(_, way)| way)
    };
    let (cadence, mut threatened) = (clock.every(INTERVAL), Parallel::<Vec<_>>::default());
    let is_due =
        |npc: &mut WatcherDataItem| *npc.rate == ThinkRate::EveryTick || cadence.is_due(*npc.id);
    parallel::for_each_if(&mut npcs.p0(), is_due, |mut npc| {
        let threat = npc
            .watcher()
            .and_then(|me| Some((me.at, soonest_threat(&me, *npc.faction)?)));
        let last = npc
            .incoming
            .replace_if_neq(IncomingShot(threat.map(|(_, way)| way)));
        if let Some((at, way)) = threat {
            let is_new = last == Some(IncomingShot(None));
            let origin = is_new.then(|| Origin::new(at, -way, tuning.attacker_guess, &layout));
            threatened.borrow_local_mut().push((npc.entity, origin));
        }
    });
    for (npc, origin) in threatened.drain() {
        due.wake(npc);
        percepts.extend(origin.map(|origin| Percept {
            origin: Some(origin),
            ..Percept::unseen_attacker(npc, Subject::Unknown, origin.guess, &tuning)
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shot_is_a_threat_only_if_it_is_seen_and_on_course_to_hit() {
        let watcher = Watcher {
            at: default(),
            velocity: Vec2::ZERO,
            radius: 0.3,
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
