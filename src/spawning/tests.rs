//! Spawning with no app: its step is a plain function.

use bevy::prelude::*;

use super::{context::*, weighted_picker::WeightedPicker, *};
use crate::actor::PlayerView;
use crate::pacing::Rhythm;
use crate::sim::{Clock, RunSeed, Tick};
use crate::space::PlayerSight;

/// The requests of two seconds on open ground, for a player who sees 10 m each way.
fn requests(wave: Wave) -> Vec<Vec2> {
    let view = PlayerView::Rectangle(Rect::new(-10.0, -10.0, 10.0, 10.0));
    let active_plan = ActivePlan::default()
        .replaced_by(SpawnPlan::default().with_cue(When::At(0.0), Action::Wave(wave)));
    let player = Player {
        snapshot: default(),
        entity: Entity::PLACEHOLDER,
        velocity: Vec2::ZERO,
        view,
        limited_view: None,
        eye_height: 0.0,
        lead: None,
    };
    let (layout, answers) = default();
    let mut ctx = SpawnContext {
        players: &[player],
        holders: &[],
        standing: default(),
        points: &[],
        pacing: default(),
        intensity: 0.0,
        progress: 0.0,
        knobs: default(),
        challenge: default(),
        active_plan: &active_plan,
        types: &SpawnTable([("grunt".to_owned(), default())].into()),
        tuning: &default(),
        layout: &layout,
        sight: &PlayerSight::new(&layout, &answers),
        clock: Clock::default(),
        seed: default(),
    };
    let (mut spawner, mut rhythm) = (Spawner::default(), Rhythm::default());
    let ticks = (0..128).flat_map(|_| {
        ctx.clock.advance();
        spawner.step(&ctx, &mut rhythm).requests
    });
    ticks
        .map(|request| request.transform.translation.xz())
        .collect()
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
