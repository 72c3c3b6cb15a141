//! Whether a companion gives away a player who sneaks, and how long it blocks one who cannot pass through it.

use bevy::prelude::*;
use serde_json::json;

use super::Verdict;
use crate::actor::CompanionOf;
use crate::lab::commands::run_with_progress;
use crate::perception::Subject;
use crate::prelude::*;
use crate::sandbox::{BotKind, Headless, Player, Scenario, Start, WalkableArea, cell_centre};
use crate::sim::{RunSeed, Tick};
use crate::space::Layout;

/// The most seconds of sneaking, and the seconds of walking about.
const SNEAK_FOR: f32 = 120.0;
const WALK_FOR: f32 = 120.0;

/// The longest block that passes, in seconds.
const LONGEST_BLOCK: f32 = 1.0;

/// The walker's next goal is one of so many nearest cells.
const STROLL_CELLS: usize = 400;

fn start(
    mut scenario: Scenario,
    seed: u64,
    bot: Option<BotKind>,
) -> Option<(Headless, Entity, Entity)> {
    scenario.companions = vec!["companion".to_owned()];
    let mut start = Start::new(scenario, seed);
    start.bot = bot;
    let mut run = Headless::new(start, default());
    let world = run.world_mut();
    let (companion, leader) = world.query::<(Entity, &CompanionOf)>().single(world).ok()?;
    let player = leader.0;
    Some((run, player, companion))
}

/// Whether an enemy knew of the companion before any knew of the player.
fn is_noticed_first(scenario: &Scenario, seed: u64, is_overlooked: bool) -> Option<bool> {
    let mut scenario = scenario.clone();
    scenario.tuning.perception.overlooks_companions = is_overlooked;
    let (mut run, player, companion) = start(scenario, seed, Some(BotKind::Shadow))?;
    let mut enemies = run
        .world_mut()
        .query_filtered::<&Contacts, (With<Brain>, Without<CompanionOf>)>();
    let mut known = [false; 2];
    run.run_until(SNEAK_FOR, |world| {
        known = [player, companion].map(|actor| {
            let subject = world.get(actor).map(|&id| Subject::Actor(id));
            let knows =
                |contacts: &Contacts| subject.is_some_and(|it| contacts.about(it).is_some());
            enemies.iter(world).any(knows)
        });
        known.contains(&true) || world.resource::<crate::sandbox::Score>().won_at.is_some()
    });
    Some(known == [false, true])
}

/// The longest block in seconds, and the metres walked. The player stops dead at the companion, with no sliding
/// round it. It changes its speed and pauses at random, and every third walk is straight at the companion.
fn walk_about(scenario: &Scenario, seed: u64) -> Option<(f32, f32)> {
    let mut scenario = scenario.clone();
    (scenario.bases, scenario.loners) = default();
    let (mut run, player, companion) = start(scenario, seed, None)?;
    let mut random = RunSeed::new(seed).stream(default(), "walker", Tick(0));
    let position = |world: &World, actor| Some(world.get::<Transform>(actor)?.translation);
    let radius = Figure::default().radius;
    let (mut corners, mut speed, mut pause) = (Vec::<Vec3>::new(), 0.0, 0.0);
    let (mut blocked, mut longest, mut walked) = (0.0, 0.0_f32, 0.0);
    run.run_until(WALK_FOR, |world| {
        let dt = world.resource::<crate::sim::Clock>().dt();
        let Some((here, other)) = position(world, player).zip(position(world, companion)) else {
            return true;
        };
        corners.pop_if(|corner| corner.distance(here) < 0.01);
        let Some(&corner) = corners.last() else {
            let (layout, ground) = (world.resource::<Layout>(), world.resource::<WalkableArea>());
            let near = Vec::from_iter(ground.flood_fill(here.xy()).take(STROLL_CELLS));
            let goal = match random.chance(1.0 / 3.0) {
                true => layout.slide(other, (other - here).normalize_or_zero() * 3.0, radius),
                false => random
                    .pick(&near)
                    .map_or(here, |&cell| cell_centre(cell).extend(0.0)),
            };
            let path = layout.path(here, goal, radius).unwrap_or_default();
            corners = path.steps().iter().rev().map(|step| step.end()).collect();
            (speed, pause) = (random.between(1.5, 4.8), random.between(-2.0, 3.0));
            return false;
        };
        pause -= dt;
        if pause > 0.0 {
            return false;
        }
        let next = here.move_towards(corner, speed * dt);
        let is_blocked = next.distance(other) < here.distance(other).min(radius * 2.0);
        blocked = if is_blocked { blocked + dt } else { 0.0 };
        longest = longest.max(blocked);
        let mut players = world.query_filtered::<&mut Transform, With<Player>>();
        for mut transform in players.iter_mut(world) {
            transform.rotation =
                Quat::from_rotation_arc_2d(Vec2::Y, (corner - here).xy().normalize_or(Vec2::Y));
            if !is_blocked {
                (transform.translation, walked) = (next, walked + next.distance(here));
            }
        }
        false
    });
    Some((longest, walked))
}

pub(super) fn check(runs: &[(Scenario, u64)]) -> Verdict {
    let results = run_with_progress(runs, |(scenario, seed)| {
        let [usual, plain] =
            [true, false].map(|is_overlooked| is_noticed_first(scenario, *seed, is_overlooked));
        Some((*seed, usual?, plain?, walk_about(scenario, *seed)?))
    });
    let results = Vec::from_iter(results.into_iter().flatten());
    let first = Vec::from_iter(results.iter().filter(|run| run.1).map(|run| run.0));
    let too_long = results.iter().filter(|run| run.3.0 > LONGEST_BLOCK);
    let too_long = Vec::from_iter(too_long.map(|run| run.0));
    let has_passed = first.is_empty() && too_long.is_empty() && results.len() == runs.len();
    let figures = json!({
        "noticed_first": first,
        "noticed_first_if_not_overlooked": results.iter().filter(|run| run.2).count(),
        "longest_block": results.iter().map(|run| run.3.0).reduce(f32::max),
        "blocked_too_long": too_long,
        "metres_walked": results.iter().map(|run| run.3.1).sum::<f32>(),
    });
    (figures, has_passed)
}
