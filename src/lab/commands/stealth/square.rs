//! A shot in a corner of a full square: whether everyone gets out, and whether anyone panics with no cause.

use bevy::prelude::*;
use serde_json::json;

use super::Verdict;
use crate::behaviour::{BehaviourState, PanicTuning};
use crate::lab::commands::{one_thread_app, run_with_progress};
use crate::prelude::*;
use crate::sim::{RunSeed, Tick};
use crate::space::{Place, PlaceKind};
use crate::watchdog::{Watchdog, WatchdogPlugin};

const HZ: f32 = 64.0;
const PEOPLE: usize = 500;

/// Half the square's side, and the width of each exit, in metres.
const HALF: f32 = 25.0;
const EXIT: f32 = 3.0;

/// Where the shot is, and how many metres it carries.
const SHOT: Vec3 = Vec3::new(-18.0, -18.0, 0.0);
const LOUDNESS: f32 = 12.0;

/// Seconds before the shot, and the most after it.
const BEFORE: f32 = 3.0;
const AFTER: f32 = 90.0;

/// How far two people can move apart between a scare and the reaction to it, in metres.
const SLACK: f32 = 1.5;

#[derive(Default)]
struct Tally {
    /// Those who never got out.
    left: usize,
    /// Those who began a reaction beyond the reach of the shot and of everyone in a panic.
    uncaused: usize,
    /// Those who heard the shot itself.
    heard: usize,
    /// Seconds until the last had panicked, and until the last was out.
    spread: f32,
    emptied: f32,
    alarms: usize,
}

fn build(world: &mut World, seed: u64) -> Vec<Entity> {
    world.insert_resource(LevelBounds(Rect::from_center_half_size(
        Vec2::ZERO,
        Vec2::new(HALF + 45.0, HALF + 15.0),
    )));
    for side in [-1.0, 1.0] {
        world.spawn((
            Obstacle::rectangle(HALF * 2.0, 1.0),
            Transform::from_xyz(0.0, side * HALF, 0.0),
        ));
        for end in [-1.0, 1.0] {
            let at = Transform::from_xyz(side * HALF, end * (HALF + EXIT / 2.0) / 2.0, 0.0);
            world.spawn((Obstacle::rectangle(1.0, HALF - EXIT / 2.0), at));
        }
        let out = Quat::from_rotation_arc_2d(Vec2::Y, Vec2::X * side);
        world.spawn((
            Place::new(PlaceKind::Exit),
            Transform::from_xyz(side * HALF, 0.0, 0.0).with_rotation(out),
        ));
    }
    let mut random = RunSeed::new(seed).stream(default(), "square", Tick(0));
    let kind = world
        .resource::<NpcTypes>()
        .get("civilian")
        .cloned()
        .unwrap_or_default();
    // Nobody starts so near an exit as to stroll out of it.
    let mut spot = |reach: f32| random.between(-reach, reach);
    let spots = (0..PEOPLE).map(|_| Transform::from_xyz(spot(HALF - 7.0), spot(HALF - 2.0), 0.0));
    spots
        .map(|at| world.spawn((kind.components(), at)).id())
        .collect()
}

fn play(seed: u64) -> Tally {
    let mut app = one_thread_app((DirectorPlugin::xy().seed(seed), WatchdogPlugin));
    let world = app.world_mut();
    let people = build(world, seed);
    let panic = PanicTuning::default();
    let reach = panic.sight_range.max(panic.scream_range) + SLACK;
    let (mut tally, mut panicking) = (Tally::default(), Vec::<Vec3>::new());
    let (mut has_reacted, mut is_out) = ([false; PEOPLE], [false; PEOPLE]);
    for tick in -(BEFORE * HZ) as i32..(AFTER * HZ) as i32 {
        let now = tick as f32 / HZ;
        if tick == 0 {
            world.write_message(Noise::gunfire(SHOT, LOUDNESS));
        }
        world.run_schedule(FixedUpdate);
        _ = world.run_system_cached(bevy::ecs::message::message_update_system);
        let before = std::mem::take(&mut panicking);
        for (index, &person) in people.iter().enumerate() {
            let Some((placed, state)) = world
                .get::<Transform>(person)
                .zip(world.get::<BehaviourState>(person))
            else {
                continue;
            };
            let at = placed.translation;
            if state.reaction().is_some() && !std::mem::replace(&mut has_reacted[index], true) {
                let has_heard = tick >= 0 && at.distance(SHOT) < LOUDNESS + SLACK;
                tally.heard += usize::from(has_heard && now < 0.5);
                tally.uncaused += usize::from(
                    !has_heard && before.iter().all(|other| other.distance(at) > reach),
                );
                tally.spread = now;
            }
            panicking.extend(state.is_panicking().then_some(at));
            if at.x.abs() > HALF + 1.0 && !std::mem::replace(&mut is_out[index], true) {
                tally.emptied = now;
            }
        }
        if is_out.iter().all(|&is_out| is_out) {
            break;
        }
    }
    tally.left = is_out.iter().filter(|&&is_out| !is_out).count();
    tally.alarms = world.resource::<Watchdog>().alarms().count();
    tally
}

pub(super) fn check(seeds: &[u64]) -> Verdict {
    let all = run_with_progress(seeds, |&seed| play(seed));
    let sum = |count: fn(&Tally) -> usize| all.iter().map(count).sum::<usize>();
    let range =
        |time: fn(&Tally) -> f32| [f32::min, f32::max].map(|end| all.iter().map(time).reduce(end));
    let faults = [
        sum(|it| it.left),
        sum(|it| it.uncaused),
        sum(|it| it.alarms),
    ];
    let figures = json!({
        "people": PEOPLE, "never_out": faults[0], "panicked_with_no_cause": faults[1], "alarms": faults[2],
        "heard_the_shot": sum(|it| it.heard) as f64 / all.len() as f64,
        "seconds_to_spread": range(|it| it.spread), "seconds_to_empty": range(|it| it.emptied),
    });
    (figures, faults == [0; 3])
}
