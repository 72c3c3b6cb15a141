//! The mood at the screen's edge: dark when it is calm, red with tension, and a heartbeat near death.

use std::f32::consts::TAU;

use bevy::{math::FloatPow, prelude::*};
use bevy_ai_director::prelude::*;

use super::{
    Animation,
    canvas::{Canvas, Layer},
};
use crate::game::{IsYou, camera::View};

const SEGMENTS: u8 = 32;

pub fn paint(
    (mood, view, time): (Res<Mood>, Res<View>, Res<Time>),
    bases: Query<&AlertLevel, With<Director>>,
    player: Single<&Animation, IsYou>,
    mut alarm: Local<f32>,
    mut canvas: ResMut<Canvas>,
) {
    let is_alarmed = bases.iter().any(|&level| level >= AlertLevel::Alert);
    alarm.smooth_nudge(&f32::from(is_alarmed), 3.0, time.delta_secs());
    let pulse = |hertz: f32| ops::sin(time.elapsed_secs() * hertz * TAU) * 0.5 + 0.5;
    // There is some tension in any level that has enemies.
    let danger = (mood.tension - 0.35).max(0.0) * 0.5
        + *alarm * 0.3 * pulse(0.6)
        + mood.death_proximity.squared() * pulse(1.4).cubed() * 0.8
        + player.flash * 0.3;
    let gold = LinearRgba::rgb(0.3, 0.2, 0.02) * mood.triumph * 0.12;
    let color = gold.mix(&LinearRgba::rgb(0.3, 0.0, 0.006), danger.min(1.0));
    let (edge, clear) = (color.with_alpha(0.8), color.with_alpha(0.0));
    // Dread closes the view in.
    let (inner, outer) = (0.8 - 0.3 * mood.dread, 1.5);
    let at = |segment: u8, radius: f32| {
        let way = Vec2::from_angle(f32::from(segment) / f32::from(SEGMENTS) * TAU);
        view.area.center() + way * view.area.half_size() * radius
    };
    for segment in 0..SEGMENTS {
        let corners = [(0, inner), (0, outer), (1, outer), (1, inner)];
        let corners = corners.map(|(next, radius)| at(segment + next, radius));
        (canvas.on(Layer::Air)).quad(corners, [clear, edge, edge, clear]);
    }
}
