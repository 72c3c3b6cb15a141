//! Small things: goals, the exit, items and shots.

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ai_director::{
    prelude::*,
    sandbox::{Goal, Item, Scenario},
};

use super::{
    Animation,
    atlas::Shape,
    canvas::{Canvas, Layer},
    fog::Fog,
};

/// Seconds of flight that a shot's trail shows.
const TRAIL: f32 = 0.05;

pub fn goals_and_items(
    goals: Query<&Transform, With<Goal>>,
    (items, fog): (Query<(&Transform, &Item)>, Fog),
    (scenario, time): (Res<Scenario>, Res<Time>),
    mut canvas: ResMut<Canvas>,
) {
    let (mut brush, now) = (canvas.on(Layer::Marks), time.elapsed_secs());
    let (bob, ripple) = (Vec2::Y * ops::sin(now * 3.0) * 0.07, (now * 0.7).fract());
    let goals = Vec::from_iter(goals.iter().map(|goal| goal.translation.xy()));
    for at in goals.iter().copied().chain(scenario.exit) {
        brush.spot(Shape::Glow, at, 3.0, YELLOW_400.with_alpha(0.45));
        brush.ring(
            at,
            0.6 + ripple * 1.4,
            0.08,
            YELLOW_300.with_alpha(1.0 - ripple),
        );
    }
    for at in goals.into_iter().map(|at| at + bob) {
        let mut part = |offset: Vec2, size: Vec2, color: Srgba| {
            brush.shape(Shape::Block, (at + offset, Vec2::Y), size, color);
        };
        part(Vec2::new(-0.26, 0.36), Vec2::new(0.5, 0.34), YELLOW_500);
        part(Vec2::new(0.05, 0.14), Vec2::new(0.8, 0.64), STONE_50);
        part(Vec2::new(0.0, -0.05), Vec2::new(1.1, 0.74), YELLOW_400);
    }
    for (transform, item) in items.iter().filter(|(at, _)| !fog.hides(at.translation)) {
        let at = transform.translation.xy() + bob;
        let is_medkit = item.name == "medkit";
        let color = if is_medkit { GREEN_500 } else { SKY_400 };
        brush.spot(Shape::Glow, at, 1.5, color.with_alpha(0.45));
        brush.spot(Shape::Block, at, 0.42, STONE_50);
        if is_medkit {
            for size in [Vec2::new(0.5, 0.16), Vec2::new(0.16, 0.5)] {
                brush.rect(Rect::from_center_size(at, size), GREEN_600);
            }
        } else {
            brush.spot(Shape::Spike, at, 0.27, color);
        }
    }
}

pub fn shots(shots: Query<(&Animation, &Projectile)>, mut canvas: ResMut<Canvas>) {
    for (&Animation { at, .. }, shot) in &shots {
        let color = match shot.faction == Faction::PLAYERS {
            true => LIME_200,
            false => ORANGE_400,
        };
        (canvas.on(Layer::Light)).spot(Shape::Glow, at, 1.6, color.with_alpha(0.14));
        let (mut brush, tail) = (canvas.on(Layer::Air), at - shot.velocity.xy() * TRAIL);
        brush.line(tail, at, 0.12, [color.with_alpha(0.0), color]);
        brush.spot(Shape::Glow, at, 0.45, color);
        brush.spot(Shape::Disc, at, 0.09, Srgba::WHITE);
    }
}
