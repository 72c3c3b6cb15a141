//! Whether an intruder who was noticed at one of two like gates does worse by that gate than by the other.

use bevy::prelude::*;
use serde_json::{Value, json};

use super::Verdict;
use crate::lab::{commands::run_with_progress, experiments::paired::Paired};
use crate::perception::Daylight;
use crate::prelude::*;
use crate::sandbox::{
    BaseSetup, Bot, BotKind, Controls, Headless, NpcSetup, Player, Scenario, Score, SquadSetup,
    Start,
};
use crate::sim::{RunSeed, Tick};

const SIZE: IVec2 = IVec2::new(71, 33);

/// The yard's side walls are this many cells from its middle, and each has a gate in its own middle.
const HALF_WIDTH: i32 = 16;

/// The most seconds for each part of a run.
const PATIENCE: f32 = 180.0;

/// The fewest and the most seconds that the squad is calm for before the second try.
const LULL: (f32, f32) = (15.0, 90.0);

fn middle() -> Vec2 {
    SIZE.as_vec2() / 2.0
}

/// The ground outside the gate on one side, where west is -1 and east is 1.
fn outside(side: f32) -> Vec2 {
    middle() + Vec2::new(side * 27.0, 9.0)
}

/// A yard that is its own mirror image, with the goal against the middle of its north wall.
fn yard(has_precautions: bool) -> Scenario {
    let mut scenario = Scenario::default();
    (scenario.ground, scenario.start) = (TileGrid::new(SIZE.x as u32, SIZE.y as u32), middle());
    for cell in (0..SIZE.x).flat_map(|x| (0..SIZE.y).map(move |y| IVec2::new(x, y))) {
        let from_middle = (cell - SIZE / 2).abs();
        let is_wall = from_middle.x == HALF_WIDTH && from_middle.y > 1;
        let is_shed = (6..=9).contains(&from_middle.x) && (5..=8).contains(&from_middle.y);
        if is_wall || is_shed {
            scenario.ground.block(cell);
        }
    }
    let guard = |x: f32| NpcSetup::new("guard", middle() + Vec2::new(x, -2.0));
    let squad = SquadSetup {
        name: "Yard".to_owned(),
        at: middle(),
        radius: 18.0,
        free_patrols: 4,
        radio_check: 0.0,
        members: [-3.0, 3.0, -1.0, 1.0].map(guard).into(),
    };
    scenario.bases = vec![BaseSetup {
        squads: vec![squad],
        ..default()
    }];
    (scenario.daylight, scenario.god_mode) = (Daylight::Night, true);
    scenario.goals = vec![middle() + Vec2::Y * 14.0];
    if !has_precautions {
        scenario.tuning.commander.patrols.precautions_last = 0.0;
    }
    scenario
}

/// The intruder walks in on one side until it is noticed, vanishes until the squad is calm, and then sneaks in on
/// the second side. Returns whether it gets to the goal unseen, or `None` if the run never got that far.
fn wins_unseen(scenario: &Scenario, seed: u64, [first, second]: [f32; 2]) -> Option<bool> {
    let (mut scenario, mut random) = (
        scenario.clone(),
        RunSeed::new(seed).stream(default(), "way in", Tick(0)),
    );
    for guard in scenario
        .bases
        .iter_mut()
        .flat_map(|base| &mut base.squads)
        .flat_map(|squad| &mut squad.members)
    {
        guard.at += random.direction() * random.between(0.0, 2.5);
        guard.facing = random.between(0.0, 360.0);
    }
    let mut run = Headless::new(Start::new(scenario, seed), default());
    let world = run.world_mut();
    let player = world
        .query_filtered::<Entity, With<Player>>()
        .single(world)
        .ok()?;
    let squad = world
        .query_filtered::<Entity, With<Commander>>()
        .single(world)
        .ok()?;
    let put = |run: &mut Headless, at: Vec2, condition: Condition| {
        let components = (
            Transform::from_translation(at.extend(0.0)),
            condition,
            Controls::default(),
        );
        run.world_mut().entity_mut(player).insert(components);
    };
    put(&mut run, outside(first), Condition::Absent);
    run.run_for(random.between(1.0, 30.0));
    let gate = middle() + Vec2::X * first * (HALF_WIDTH - 2) as f32;
    put(&mut run, gate + Vec2::X * first * 6.0, Condition::Active);
    let is_noticed = run.run_until(PATIENCE, |world| {
        let at = world
            .get::<Transform>(player)
            .map_or(gate, |it| it.translation.xy());
        world.entity_mut(player).insert(Controls {
            movement: gate - at,
            ..default()
        });
        world.get(squad) == Some(&AlertLevel::Combat)
    });
    put(&mut run, outside(first), Condition::Absent);
    let is_calm = run.run_until(PATIENCE, |world| {
        world.get(squad) == Some(&AlertLevel::Calm)
    });
    run.run_for(random.between(LULL.0, LULL.1));
    put(&mut run, outside(second), Condition::Active);
    run.insert_resource(Score::default());
    run.world_mut()
        .entity_mut(player)
        .insert(Bot::new(BotKind::Sneak));
    run.run_until(PATIENCE, |world| {
        let score = world.resource::<Score>();
        score.won_at.or(score.spotted_at).is_some()
    });
    (is_noticed && is_calm).then(|| run.score().won_at.is_some())
}

fn compare(seeds: &[u64], has_precautions: bool) -> (Value, Option<Paired>) {
    let scenario = yard(has_precautions);
    let pairs = run_with_progress(seeds, |&seed| {
        let side = if seed % 2 == 0 { -1.0 } else { 1.0 };
        let [other, same] =
            [-side, side].map(|second| wins_unseen(&scenario, seed, [side, second]));
        Some((f64::from(other?), f64::from(same?)))
    });
    let pairs = Vec::from_iter(pairs.into_iter().flatten());
    let paired = Paired::of(&pairs);
    let row = json!({
        "precautions": has_precautions, "pairs": pairs.len(),
        "won_by_another": paired.map(|it| it.baseline), "won_by_the_same": paired.map(|it| it.variant),
        "low": paired.map(|it| it.low), "high": paired.map(|it| it.high),
    });
    (row, paired)
}

/// The run without precautions is the control.
pub(super) fn check(seeds: &[u64]) -> Verdict {
    let [(with, paired), (without, _)] =
        [true, false].map(|has_precautions| compare(seeds, has_precautions));
    (
        json!({ "results": [with, without] }),
        paired.is_some_and(|it| it.high < 0.0),
    )
}
