//! Spawning with no app: its step is a plain function.

use std::cell::LazyCell;

use bevy::prelude::*;

use super::{context::*, weighted_picker::WeightedPicker, *};
use crate::actor::PlayerView;
use crate::pacing::Rhythm;
use crate::sim::{Clock, RunSeed, Tick};
use crate::space::PlayerSight;

/// Calls `test` with a plan on open ground, and a player who sees 10 m each way.
fn with_context<R>(plan: SpawnPlan, test: impl FnOnce(SpawnContext) -> R) -> R {
    let view = PlayerView::Rectangle(Rect::new(-10.0, -10.0, 10.0, 10.0));
    let active_plan = ActivePlan::default().replaced_by(plan);
    let player = Player {
        snapshot: default(),
        entity: Entity::PLACEHOLDER,
        velocity: Vec2::ZERO,
        heading: Vec2::X,
        view,
        limited_view: None,
        eye_height: 0.0,
        lead: None,
    };
    let (layout, answers) = default();
    test(SpawnContext {
        players: &[player],
        watched: &[],
        holders: &[],
        standing: &&Headcount::default(),
        points: &&Vec::new(),
        supply_spots: &&Vec::new(),
        actors: &default(),
        refuges: &default(),
        flow: &default(),
        need: 0.0,
        stray_distance: 20.0,
        counter: default(),
        filter: None,
        pacing: default(),
        intensity: 0.0,
        progress: 0.0,
        knobs: default(),
        challenge: default(),
        active_plan: &active_plan,
        types: &SpawnTable {
            types: [("grunt".to_owned(), default())].into(),
            ..default()
        },
        tuning: &default(),
        layout: &layout,
        sight: &PlayerSight::new(&layout, &answers),
        clock: Clock::default(),
        seed: default(),
    })
}

/// Steps a spawner, and returns where it has asked for NPCs.
fn run(spawner: &mut Spawner, ticks: usize, mut ctx: SpawnContext) -> Vec<Vec2> {
    let mut rhythm = Rhythm::default();
    let requests = (0..ticks).flat_map(|_| {
        ctx.clock.advance();
        spawner.step(&ctx, &mut rhythm, &mut default()).requests
    });
    Vec::from_iter(requests.map(|request| request.transform.translation.xz()))
}

/// The requests of a wave's first two seconds.
fn requests(wave: Wave) -> Vec<Vec2> {
    let plan = SpawnPlan::default().with_cue(When::At(0.0), Action::Wave(wave));
    with_context(plan, |ctx| run(&mut default(), 128, ctx))
}

fn ring(count: u32) -> Action {
    Action::Place(Placed::new("grunt", Vec3::ZERO).ring(count, 20.0))
}

#[test]
fn cues_for_far_more_than_the_cap_list_only_those_who_fit_and_spread_them_round_the_ring() {
    let plan = (0..10).fold(SpawnPlan::default(), |plan, _| {
        plan.with_cue(When::At(0.0), ring(100_000))
    });
    let mut spawner = Spawner::default();
    let spots = with_context(plan, |ctx| run(&mut spawner, 64, ctx));
    assert_eq!((spots.len(), spawner.pending().count()), (60, 70));
    for (index, spot) in spots.iter().enumerate() {
        assert!((spot.length() - 20.0).abs() < 0.01);
        assert!(
            spots[..index]
                .iter()
                .all(|other| other.distance(*spot) > 1.0)
        );
    }
}

#[test]
fn a_ring_that_waits_for_the_cap_comes_in_full() {
    // Unanswered requests are given up after three tries, which makes room for the next.
    let plan = SpawnPlan::default().with_cue(When::At(0.0), ring(121));
    let mut spawner = Spawner::default();
    let spots = with_context(plan, |ctx| run(&mut spawner, 64 * 30, ctx));
    assert_eq!((spots.len(), spawner.tickets.0), (121 * 3, 121));
    assert!(spawner.jobs.is_empty());
}

#[test]
fn a_step_with_nothing_to_decide_reads_neither_the_npcs_nor_the_spawn_points() {
    let plan = SpawnPlan::default().with_cue(When::At(60.0), ring(1));
    with_context(plan, |ctx| {
        let ctx = SpawnContext {
            standing: &LazyCell::new(|| panic!("the NPCs were counted")),
            points: &LazyCell::new(|| panic!("the points were listed")),
            ..ctx
        };
        assert!(run(&mut default(), 64, ctx).is_empty());
    });
}

#[test]
fn each_shape_has_its_radius_and_equal_angles() {
    let shapes = [
        (Shape::Ring, [0.0, 90.0, 180.0, 270.0], [18.0; 4]),
        (Shape::OneSide, [0.0, 25.0, 50.0, 75.0], [20.0; 4]),
        (Shape::Pincer, [0.0, 180.0, 25.0, 205.0], [20.0; 4]),
        (
            Shape::Column,
            [0.0, 2.0, 4.0, 6.0],
            [22.0, 23.2, 24.4, 25.6],
        ),
    ];
    for (shape, angles, radii) in shapes {
        let spots = requests(Wave::new(4.0, Composition::of("grunt")).shaped(shape.clone()));
        assert_eq!(spots.len(), 4);
        for ((spot, angle), radius) in spots.iter().zip(angles).zip(radii) {
            let wanted =
                Vec2::from_angle(f32::to_radians(angle)).rotate(spots[0].normalize()) * radius;
            assert!(spot.distance(wanted) < 0.1, "{shape:?}: {spots:?}");
        }
    }
}

#[test]
fn rolls_keep_to_their_weights_without_long_repeats_or_droughts() {
    let (mut picker, options) = (
        WeightedPicker::default(),
        [(0_u32, 5.0), (1, 4.0), (2, 1.0)],
    );
    let mut random = RunSeed::default().stream(default(), "test", Tick(0));
    let rolls: Vec<_> = (0..10_000)
        .filter_map(|_| picker.roll(&options, &mut random))
        .collect();
    assert!(
        rolls
            .iter()
            .filter(|&&roll| roll == 2)
            .count()
            .abs_diff(1000)
            <= 2
    );
    // Independent rolls would give a repeat of about 13, and a drought of about 65.
    assert!(
        rolls
            .chunk_by(|a, b| a == b)
            .all(|repeat| repeat.len() <= 5)
    );
    assert!(
        rolls
            .split(|&roll| roll == 2)
            .all(|drought| drought.len() <= 25)
    );
    assert_ne!(rolls[..100], rolls[100..200]);
}
