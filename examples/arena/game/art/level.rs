//! The level: paving, walls with their shadows, props and furniture.

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ai_director::{brain::SmartObject, perception::Daylight, prelude::*, sandbox::Scenario};

use super::{
    Animation,
    atlas::{Shape, noise},
    canvas::{Canvas, Layer},
};
use crate::game::{IsYou, camera::View};

/// The side of a paving slab, in metres.
const SLAB: i32 = 2;

/// Where the shadow of a wall's top falls, in metres from its foot.
const SHADOW: Vec2 = Vec2::new(0.55, -0.75);

/// The depth of a wall's south face and the width of its lit rim, in metres.
const FACE: f32 = 0.42;
const RIM: f32 = 0.09;

/// What is beyond the level.
const OUTSIDE: LinearRgba = LinearRgba::rgb(0.006, 0.007, 0.013);

fn black(alpha: f32) -> LinearRgba {
    LinearRgba::BLACK.with_alpha(alpha)
}

/// A colour as the scenario's daylight shows it.
fn dimmed(color: impl Into<LinearRgba>, scenario: &Scenario) -> LinearRgba {
    let color = color.into();
    let light = match scenario.daylight {
        Daylight::Dark => 0.4,
        Daylight::Night => 0.65,
        _ => 1.0,
    };
    (color * light).with_alpha(color.alpha)
}

/// The cells of a grid with this spacing that are on screen and in the level.
fn cells(view: &View, scenario: &Scenario, spacing: i32) -> impl Iterator<Item = IVec2> + use<> {
    let last = scenario.ground.size().as_ivec2() - 1;
    let [min, max] = [view.area.min - 2.0, view.area.max + 2.0]
        .map(|corner| corner.as_ivec2().min(last).max(IVec2::ZERO) / spacing);
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| IVec2::new(x, y)))
}

/// One of the four ways along the axes, by chance.
fn quarter_turn(chance: f32) -> Vec2 {
    [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y][(chance * 400.0) as usize % 4]
}

pub fn floor(scenario: Res<Scenario>, view: Res<View>, mut canvas: ResMut<Canvas>) {
    let mut brush = canvas.on(Layer::Floor);
    for area in &scenario.areas {
        let color = match scenario.area_rules.get(&area.name) {
            Some(rule) if rule.opacity > 0.0 => GREEN_950.with_alpha(0.5),
            Some(_) => STONE_500.with_alpha(0.06),
            None => EMERALD_500.with_alpha(0.12),
        };
        brush.rect(Rect::from_center_size(area.at, area.size), color);
    }
    for cell in cells(&view, &scenario, SLAB) {
        let (size, chance) = (Vec2::splat(SLAB as f32), noise(cell));
        let at = (cell.as_vec2() + 0.5) * size;
        brush.shape(Shape::Paving, (at, quarter_turn(chance)), size, black(1.0));
        if chance > 0.7 {
            brush.rect(Rect::from_center_size(at, size), black(chance * 0.15));
        }
        if noise(cell + 99) > 0.9 {
            let (off, moss) = (
                Vec2::from_angle(chance * 40.0),
                dimmed(GREEN_900.with_alpha(0.5), &scenario),
            );
            brush.spot(Shape::Leaves, at + off, 0.2 + chance * 0.25, moss);
        }
    }
    for shade in &scenario.shades {
        brush.spot(Shape::Disc, shade.at, shade.radius * 0.9, black(0.7));
        let rim = [shade.radius * 0.9, shade.radius * 1.2];
        brush.arc(
            (shade.at, Vec2::Y),
            std::f32::consts::TAU,
            rim,
            [black(0.7), black(0.0)],
        );
    }
}

pub fn walls(scenario: Res<Scenario>, view: Res<View>, mut canvas: ResMut<Canvas>) {
    let is_wall = |cell: IVec2| scenario.ground.is_blocked(cell);
    let [top, rim, face] = [(88, 99, 122), (140, 154, 182), (46, 53, 72)]
        .map(|(red, green, blue)| dimmed(Srgba::rgb_u8(red, green, blue), &scenario));
    let (level, seen) = (scenario.ground.size().as_vec2(), view.area.inflate(2.0));
    for outside in [
        Rect::new(seen.min.x.min(0.0), seen.min.y, 0.0, seen.max.y),
        Rect::new(level.x, seen.min.y, seen.max.x.max(level.x), seen.max.y),
        Rect::new(seen.min.x, seen.min.y.min(0.0), seen.max.x, 0.0),
        Rect::new(seen.min.x, level.y, seen.max.x, seen.max.y.max(level.y)),
    ] {
        canvas.on(Layer::Walls).rect(outside, OUTSIDE);
    }
    for cell in cells(&view, &scenario, 1).filter(|&cell| is_wall(cell)) {
        let (min, max) = (cell.as_vec2(), cell.as_vec2() + 1.0);
        let is_open = |way: IVec2| !is_wall(cell + way);
        if !(0..9).any(|index| is_open(IVec2::new(index % 3, index / 3) - 1)) {
            canvas
                .on(Layer::Walls)
                .rect(Rect { min, max }, top.mix(&face, 0.3));
            continue;
        }
        for (way, from, to) in [
            (IVec2::NEG_Y, min, min.with_x(max.x)),
            (IVec2::X, min.with_x(max.x), max),
        ] {
            if is_open(way) {
                let colors = [0.75, 0.75, 0.15, 0.15].map(black);
                (canvas.on(Layer::Floor)).quad([from, to, to + SHADOW, from + SHADOW], colors);
            }
        }
        let mut brush = canvas.on(Layer::Walls);
        let worn = |color: LinearRgba| (color * (0.92 + 0.12 * noise(cell))).with_alpha(1.0);
        brush.rect(Rect { min, max }, worn(top));
        let edge = min.y + if is_open(IVec2::NEG_Y) { FACE } else { 0.0 };
        for (way, strip) in [
            (IVec2::Y, Rect::new(min.x, max.y - RIM, max.x, max.y)),
            (IVec2::NEG_X, Rect::new(min.x, edge, min.x + RIM, max.y)),
            (IVec2::X, Rect::new(max.x - RIM, edge, max.x, max.y)),
            (IVec2::NEG_Y, Rect::new(min.x, edge, max.x, edge + RIM)),
        ] {
            if is_open(way) {
                brush.rect(strip, rim);
            }
        }
        if is_open(IVec2::NEG_Y) {
            brush.rect(Rect::new(min.x, min.y, max.x, edge), worn(face));
            brush.rect(Rect::new(min.x, min.y, min.x + 0.05, edge), black(0.5));
        }
    }
}

pub fn props(
    (scenario, view, time): (Res<Scenario>, Res<View>, Res<Time>),
    player: Single<&Animation, IsYou>,
    mut canvas: ResMut<Canvas>,
) {
    let bush = |canvas: &mut Canvas, at: Vec2, radius: f32| {
        let chance = noise(at.as_ivec2());
        let sway = Vec2::from_angle(ops::sin(time.elapsed_secs() + chance * 9.0) * 0.05);
        // A player who hides in it shows through.
        let opacity = (player.at.distance(at) / radius - 0.3).clamp(0.45, 1.0);
        let color = dimmed(GREEN_700.with_alpha(opacity), &scenario);
        (canvas.on(Layer::Floor)).spot(Shape::Glow, at + SHADOW * 0.6, radius * 1.9, black(1.0));
        let size = Vec2::splat(radius * 2.2);
        (canvas.on(Layer::Air)).shape(Shape::Leaves, (at, sway.perp()), size, color);
    };
    let thicket = |canvas: &mut Canvas, area: Rect| {
        let counts = (area.size() / 1.3).ceil();
        let area_in_view = area.intersect(view.area.inflate(2.0));
        let [min, max] = [area_in_view.min, area_in_view.max]
            .map(|at| ((at - area.min) / area.size() * counts).as_ivec2());
        for cell in (min.y..max.y).flat_map(|y| (min.x..max.x).map(move |x| IVec2::new(x, y))) {
            let at = area.min + (cell.as_vec2() + 0.5) / counts * area.size();
            bush(
                canvas,
                at + Vec2::from_angle(noise(cell) * 40.0) * 0.15,
                0.85,
            );
        }
    };
    for area in &scenario.areas {
        if (scenario.area_rules.get(&area.name)).is_some_and(|rule| rule.opacity > 0.0) {
            thicket(&mut canvas, Rect::from_center_size(area.at, area.size));
        }
    }
    for prop in &scenario.props {
        let (at, size) = (prop.at, prop.size.unwrap_or(Vec2::splat(prop.radius * 2.0)));
        match (prop.blocks, prop.size) {
            _ if !view.shows(at, size.length()) => {}
            (Blocks::Sight, None) => bush(&mut canvas, at, prop.radius),
            (Blocks::Sight, _) => thicket(&mut canvas, Rect::from_center_size(at, size)),
            (Blocks::Movement, _) => {
                let (mut brush, wire) = (canvas.on(Layer::Walls), dimmed(SLATE_400, &scenario));
                let along = if size.x > size.y { Vec2::X } else { Vec2::Y } * size;
                brush.rect(Rect::from_center_size(at, size), wire.with_alpha(0.2));
                brush.line(at - along / 2.0, at + along / 2.0, 0.07, [wire; 2]);
                for post in 0..=4_u8 {
                    brush.spot(
                        Shape::Block,
                        at + along * (f32::from(post) / 4.0 - 0.5),
                        0.17,
                        wire,
                    );
                }
            }
            (_, corners) => {
                let (shadow, shape, color) = match corners {
                    Some(_) => (Shape::Block, Shape::Planks, Srgba::rgb_u8(176, 132, 84)),
                    None => (Shape::Disc, Shape::Ball, Srgba::rgb_u8(150, 92, 70)),
                };
                (canvas.on(Layer::Floor)).shape(
                    shadow,
                    (at + SHADOW * 0.45, Vec2::Y),
                    size,
                    black(0.6),
                );
                let mut brush = canvas.on(Layer::Walls);
                brush.shape(shape, (at, Vec2::Y), size, dimmed(color, &scenario));
                if corners.is_none() {
                    brush.ring(at, prop.radius * 0.55, 0.06, black(0.7));
                }
            }
        }
    }
}

pub fn objects(scenario: Res<Scenario>, mut canvas: ResMut<Canvas>) {
    let mut brush = canvas.on(Layer::Marks);
    for object in &scenario.objects {
        let (at, ahead) = (object.at, Vec2::from_angle(object.facing.to_radians()));
        match object.activity.as_str() {
            SmartObject::ALARM => {
                brush.spot(Shape::Glow, at, 1.1, RED_500.with_alpha(0.4));
                brush.spot(Shape::Block, at, 0.38, SLATE_500);
                brush.spot(Shape::Ball, at, 0.22, RED_500);
            }
            SmartObject::GUN => {
                brush.arc((at, ahead), 2.6, [0.7, 1.05], [STONE_700, STONE_600]);
                brush.shape(
                    Shape::Block,
                    (at + ahead * 0.8, ahead),
                    Vec2::new(0.28, 1.3),
                    SLATE_400,
                );
            }
            SmartObject::GUARD => brush.ring(at, 0.55, 0.06, SLATE_400.with_alpha(0.3)),
            _ => {
                let wood = dimmed(Srgba::rgb_u8(176, 132, 84), &scenario);
                brush.shape(Shape::Planks, (at, ahead), Vec2::new(1.1, 0.7), wood);
            }
        }
    }
}
