//! A shakedown's enemies: squads and lone NPCs of random types, optional posts and patrol routes, and waves.

use bevy::prelude::*;

use super::level::Level;
use crate::actor::{Scan, Station, Stop};
use crate::prelude::*;
use crate::sim::RandomStream;
use crate::space::{Layout, Place, PlaceKind};
use crate::spawning::{Action, Composition, Wave, When};

const GUARDS: [&str; 6] = ["guard", "guard", "infantry", "fox", "gunner", "camera"];
const NOT_ENEMIES: [&str; 3] = ["animal", "civilian", "companion"];

pub(crate) fn spawn(world: &mut World, level: &Level, random: &mut RandomStream) {
    let types = world.resource::<NpcTypes>().clone();
    let all = Vec::from_iter(
        types
            .iter()
            .map(|(name, _)| name)
            .filter(|name| !NOT_ENEMIES.contains(name)),
    );
    let swarm = Vec::from_iter(all.iter().copied().filter(|name| !GUARDS.contains(name)));
    let has_base = random.chance(0.6);
    let base = has_base.then(|| world.spawn(Director::default()).id());
    for _ in 0..random.between(1.0, 4.0) as u32 {
        let rosters = [&GUARDS[..], &GUARDS, &swarm, &all];
        let roster = *random.pick(&rosters).unwrap_or(&&all[..]);
        let count = match random.chance(0.1) {
            true => 24,
            false => random.between(1.0, 7.0) as usize,
        };
        let kinds = Vec::from_iter((0..count).filter_map(|_| types.get(random.pick(roster)?)));
        let is_squad = random.chance(0.65);
        let squad = is_squad.then(|| world.spawn(Commander::default()).id());
        if let Some((squad, base)) = squad.zip(base) {
            world.entity_mut(squad).insert(SquadOf(base));
        }
        spawn_group(world, level, (&kinds, squad), random);
    }
    if random.chance(0.25) {
        world.resource_mut::<Tuning>().brain.tokens.per_target = random.between(1.0, 40.0);
    }
    // Add a wave only on a level big enough to spawn out of sight, wherever three players stand.
    let bounds = world.get_resource::<LevelBounds>();
    if bounds.is_some_and(|bounds| bounds.0.width() >= 60.0) && random.chance(0.6) {
        let kinds = (0..3).filter_map(|_| Some((*random.pick(&swarm)?, 1.0)));
        let mix = Composition::new(kinds.chain([("grunt", 2.0)]));
        let wave = Action::Wave(Wave::new(random.between(6.0, 30.0), mix));
        let when = When::At(random.between(1.0, 20.0));
        world.insert_resource(SpawnPlan::default().with_cue(when, wave));
    }
}

fn spawn_group(
    world: &mut World,
    level: &Level,
    (kinds, squad): (&[&NpcType], Option<Entity>),
    random: &mut RandomStream,
) {
    let (layout, middle) = (
        world.resource::<Layout>().clone(),
        level.random_spot(random),
    );
    let near = |random: &mut RandomStream, radius: f32| {
        let offset = random.direction() * random.between(0.0, 8.0);
        layout.slide(middle, layout.axes.vector(offset), radius)
    };
    let facing = |random: &mut RandomStream| layout.axes.turn(Vec2::X, random.direction());
    for kind in kinds {
        let at = near(random, kind.figure.radius);
        if !layout.is_walkable(at, kind.figure.radius) {
            continue;
        }
        let transform = Transform::from_translation(at).with_rotation(facing(random));
        let mut npc = world.spawn((kind.components(), transform));
        if let Some(squad) = squad {
            npc.insert(MemberOf(squad));
        }
        if random.chance(0.25) {
            let stops = (0..random.between(1.0, 5.0) as u32)
                .map(|_| Stop::at(level.random_spot(random)).waiting(random.between(0.0, 4.0)));
            npc.insert(Station::route(Vec::from_iter(stops)));
        }
        if random.chance(0.2) {
            let scan = Scan::new(random.between(0.0, 200.0), random.between(4.0, 20.0));
            npc.insert(scan);
        }
    }
    for stop in 0..if random.chance(0.3) { 5 } else { 0 } {
        let kind = match random.chance(0.4) {
            true => PlaceKind::Post,
            false => PlaceKind::PatrolStop { route: 0, stop },
        };
        let at = Transform::from_translation(near(random, 0.3));
        world.spawn((Place::new(kind), at.with_rotation(facing(random))));
    }
}
