//! Light on the floor: daylight, the ground in the player's sight, lamps, torches and guards' sight cones.

use bevy::{color::palettes::tailwind::*, math::FloatPow, prelude::*};
use bevy_ai_director::{
    actor::Modifiers,
    debug::alert_color,
    perception::{Daylight, Eyesight},
    prelude::*,
    sandbox::Scenario,
    space::{Lamp, LampState, Layout},
};

use super::{
    Animation,
    atlas::Shape,
    canvas::{Brush, Canvas, Layer},
};
use crate::game::{IsYou, camera::View};

/// How far round the player the floor is brighter, in metres.
const PLAYER_LIGHT: f32 = 24.0;

/// A horde sees further than this many metres, and its cones would cover the screen.
const LONGEST_CONE: f32 = 100.0;

/// The most cones that are drawn, nearest to the player first.
const MOST_CONES: usize = 16;

/// The floor's colour out of the player's sight, and beside the player.
fn floor_colors(daylight: Daylight, mood: &Mood) -> [LinearRgba; 2] {
    let colors = match daylight {
        Daylight::Dark => [(13, 16, 28), (34, 41, 62)],
        Daylight::Night => [(24, 30, 48), (66, 80, 112)],
        _ => [(42, 47, 58), (116, 116, 118)],
    };
    // Tension turns the light from cool to warm.
    let tint = Vec3::new(0.92, 1.0, 1.08).lerp(Vec3::new(1.45, 0.85, 0.7), mood.tension);
    colors.map(|(red, green, blue)| {
        let color = LinearRgba::from(Srgba::rgb_u8(red, green, blue));
        LinearRgba::from_vec3(color.to_vec3() * tint)
    })
}

/// The player's light is painted whole, and then each wall's shadow covers it with the unlit colour.
pub fn ambient(
    (scenario, view, mood): (Res<Scenario>, Res<View>, Res<Mood>),
    player: Single<&Animation, IsYou>,
    mut walls: Local<Vec<Rect>>,
    (mut canvas, mut background): (ResMut<Canvas>, ResMut<ClearColor>),
) {
    if scenario.is_changed() || walls.is_empty() {
        let blocked = scenario.ground.blocked_rectangles();
        let solid = scenario
            .props
            .iter()
            .filter(|prop| prop.blocks == default());
        let crates = solid.filter_map(|prop| Some(Rect::from_center_size(prop.at, prop.size?)));
        *walls = blocked.iter().map(URect::as_rect).chain(crates).collect();
    }
    let ([unlit, lit], mut brush) = (
        floor_colors(scenario.daylight, &mood),
        canvas.on(Layer::Light),
    );
    background.0 = unlit.into();
    brush.spot(Shape::Glow, player.at, PLAYER_LIGHT, lit);
    for wall in walls.iter().map(|wall| wall.intersect(view.area)) {
        let Rect { min, max } = wall;
        let corners = [min, min.with_x(max.x), max, max.with_x(min.x), min];
        for side in corners.windows(2).filter(|_| !wall.is_empty()) {
            let [from, to] = [side[0] - player.at, side[1] - player.at];
            if from.perp_dot(to) > 0.0 {
                // Far enough that the shadow of a side which is right beside the player still covers the light.
                let [far_from, far_to] = [from, to].map(Vec2::normalize_or_zero);
                let far_middle = (far_from + far_to).normalize_or_zero();
                let far = |way: Vec2| player.at + way * PLAYER_LIGHT * 3.0;
                brush.quad(
                    [side[0], far(far_from), far(far_middle), side[1]],
                    [unlit; 4],
                );
                brush.quad([side[1], far(far_middle), far(far_to), side[1]], [unlit; 4]);
            }
        }
    }
}

/// Fills a cone that walls cut short. `shade` gives its colour at each share of its range.
fn fill(
    brush: &mut Brush,
    layout: &Layout,
    (at, facing): (Vec2, Vec2),
    (range, width): (f32, f32),
    shade: impl Fn(f32) -> LinearRgba,
) {
    let edge = layout.cone(at.extend(0.0), facing.extend(0.0), (range, width), 1.0);
    for ends in Vec::from_iter(edge.map(|end| end.xy())).windows(2) {
        for (near, far) in [(0.0, 0.4), (0.4, 0.94), (0.94, 1.0)] {
            let corners = [(0, near), (0, far), (1, far), (1, near)]
                .map(|(ray, share)| at + (ends[ray] - at).clamp_length_max(range * share));
            brush.quad(
                corners,
                corners.map(|corner| shade(corner.distance(at) / range)),
            );
        }
    }
}

pub fn lamps(
    lamps: Query<(&Transform, &Lamp)>,
    npcs: Query<(&Animation, &Senses, &Condition)>,
    (layout, tuning, view): (Res<Layout>, Res<Tuning>, Res<View>),
    mut canvas: ResMut<Canvas>,
) {
    let warm = LinearRgba::from(Srgba::rgb_u8(255, 206, 130));
    let shade = |share: f32| warm.with_alpha(0.3 * (1.0 - share).max(0.0).squared());
    for (transform, lamp) in &lamps {
        let (at, is_on) = (transform.translation.xy(), lamp.state == LampState::On);
        if is_on && view.shows(at, lamp.range) && lamp.range > 0.0 {
            let (placed, size) = ((at, transform.up().xy()), (lamp.range, lamp.cone));
            fill(&mut canvas.on(Layer::Light), &layout, placed, size, shade);
            (canvas.on(Layer::Air)).spot(Shape::Glow, at, 1.3, warm.with_alpha(0.6));
        }
        (canvas.on(Layer::Air)).spot(
            Shape::Ball,
            at,
            0.24,
            if is_on { AMBER_100 } else { STONE_600 },
        );
    }
    for (animation, senses, condition) in &npcs {
        if senses.torch > 0.0 && condition.is_standing() && view.shows(animation.at, senses.torch) {
            let size = (senses.torch, tuning.perception.torch_cone);
            fill(
                &mut canvas.on(Layer::Light),
                &layout,
                (animation.at, animation.facing),
                size,
                shade,
            );
        }
    }
}

/// Only a guard of a squad has one: it is what a player slips past.
pub fn sight_cones(
    guards: Query<(&Animation, &Senses, &Modifiers, &AlertLevel, &Condition), With<MemberOf>>,
    (eyesight, layout, view): (Eyesight, Res<Layout>, Res<View>),
    player: Single<&Animation, IsYou>,
    mut canvas: ResMut<Canvas>,
) {
    let mut cones = Vec::from_iter(guards.iter().filter_map(
        |(animation, senses, modifiers, &alert, condition)| {
            let range = eyesight.range_when(alert, senses, modifiers);
            let is_shown = condition.can_act() && range > 0.0 && range < LONGEST_CONE;
            (is_shown && view.shows(animation.at, range)).then_some((
                animation,
                (range, senses.field_of_view),
                alert,
            ))
        },
    ));
    cones.sort_by_key(|(animation, ..)| animation.at.distance(player.at).to_bits());
    for (animation, size, alert) in cones.into_iter().take(MOST_CONES) {
        let color = alert_color(alert).to_linear();
        // Once they fight there is no slipping past, and the cones would hide the fight.
        let strength = if alert == AlertLevel::Combat {
            0.4
        } else {
            1.0
        };
        let shade = |share: f32| {
            let rim = ((share - 0.94) / 0.06).max(0.0) * 0.05;
            color.with_alpha((0.03 + 0.14 * (1.0 - share).max(0.0).squared() + rim) * strength)
        };
        fill(
            &mut canvas.on(Layer::Light),
            &layout,
            (animation.at, animation.facing),
            size,
            shade,
        );
    }
}
