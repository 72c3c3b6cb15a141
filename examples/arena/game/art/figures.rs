//! Characters from above, put together from parts that walk, wind up, strike and fall.

use std::f32::consts::{PI, TAU};

use bevy::{color::palettes::tailwind::*, math::FloatPow, prelude::*};
use bevy_ai_director::{
    brain::AttackPhase,
    perception::Lighting,
    prelude::*,
    sandbox::{Controls, Player, Teammate},
    sim::Clock,
};

use super::{
    Animation,
    atlas::Shape::{self, Ball, Block, Disc, Glow, Spike},
    canvas::{Brush, Canvas, Layer},
    cast::{Build, Cast, Look},
};
use crate::game::camera::View;

/// Half a character's shoulders, as a multiple of its radius. They are drawn large, to be readable.
const SIZE: f32 = 1.8;

/// How bright a character is where there is no light.
const UNLIT: f32 = 0.55;

const BOOT: LinearRgba = LinearRgba::rgb(0.04, 0.04, 0.05);
const STEEL: LinearRgba = LinearRgba::rgb(0.3, 0.33, 0.38);
const SKIN: LinearRgba = LinearRgba::rgb(0.8, 0.5, 0.34);
const EYE: LinearRgba = LinearRgba::rgb(1.0, 0.9, 0.3);

/// Paints one character's parts, in a space where it faces +Y and its shoulders are 2 wide.
struct Rig<'a> {
    brush: Brush<'a>,
    at: Vec2,
    facing: Vec2,
    unit: f32,
    look: Look,
    /// The walk cycle, from -1 to 1.
    step: f32,
    /// -1 at the end of a wind-up, and 1 in a strike.
    reach: f32,
    recoil: f32,
    brightness: f32,
    flash: f32,
    opacity: f32,
}

impl Rig<'_> {
    fn turned(
        &mut self,
        shape: Shape,
        [x, y, width, length]: [f32; 4],
        turn: f32,
        color: LinearRgba,
    ) {
        let at = self.at + (self.facing * y - self.facing.perp() * x) * self.unit;
        let up = match turn {
            0.0 => self.facing,
            _ => Vec2::from_angle(turn).rotate(self.facing),
        };
        let color = (color * self.brightness).mix(&LinearRgba::WHITE, self.flash);
        let size = Vec2::new(width, length) * self.unit;
        self.brush
            .shape(shape, (at, up), size, color.with_alpha(self.opacity));
    }

    fn part(&mut self, shape: Shape, place: [f32; 4], color: LinearRgba) {
        self.turned(shape, place, 0.0, color);
    }

    /// A part on each side. They go `swing` forward and back in turn, as it walks.
    fn pair(
        &mut self,
        shape: Shape,
        [x, y, width, length]: [f32; 4],
        swing: f32,
        turn: f32,
        color: LinearRgba,
    ) {
        for side in [-1.0, 1.0] {
            let place = [x * side, y + swing * self.step * side, width, length];
            self.turned(shape, place, -turn * side, color);
        }
    }

    fn torso(&mut self, depth: f32) {
        let place = [0.0, self.reach * 0.15, 2.0, depth];
        self.turned(Ball, place, self.step * -0.18, self.look.body);
    }

    fn standing(&mut self, time: f32) {
        let (Look { build, body, trim }, reach) = (self.look, self.reach);
        let lean = 0.1 + reach * 0.3;
        match build {
            Build::Soldier(gun) => {
                let grip = 0.75 + reach.max(0.0) * 0.3 - self.recoil * 0.3;
                self.pair(Ball, [0.42, 0.0, 0.55, 0.9], 0.65, 0.0, BOOT);
                self.part(Block, [0.0, -0.6, 1.1, 0.7], body * 0.45);
                self.pair(Ball, [0.48, grip - 0.2, 0.55, 1.35], 0.0, -0.6, body);
                self.part(Block, [0.1, grip + gun / 2.0 - 0.3, 0.36, gun], STEEL);
                self.torso(1.15);
                self.part(Ball, [0.0, 0.32, 0.85, 0.85], BOOT);
                self.part(Ball, [0.0, 0.05, 1.1, 1.1], trim);
            }
            Build::Townsperson => {
                self.pair(Ball, [0.38, 0.0, 0.5, 0.85], 0.6, 0.0, BOOT);
                self.pair(Ball, [0.88, 0.1, 0.5, 0.6], -0.55, 0.0, SKIN);
                self.torso(1.05);
                self.part(Ball, [0.0, 0.25, 0.9, 0.9], SKIN);
                self.part(Ball, [0.0, 0.0, 1.05, 0.95], trim);
            }
            Build::Ghoul => {
                let spread = 0.5 * (-reach).max(0.0) - 0.3 * reach.max(0.0);
                let arm = [0.7 + spread * 0.6, 0.7 + reach * 0.5, 0.5, 1.6];
                self.pair(Ball, [0.4, 0.0, 0.5, 0.85], 0.6, 0.0, BOOT);
                self.pair(Ball, arm, -0.2, spread, trim * 0.7);
                self.torso(1.1);
                self.part(Ball, [0.0, lean + 0.1, 1.05, 1.1], trim);
                self.pair(Disc, [0.2, lean + 0.38, 0.2, 0.2], 0.0, 0.0, RED_700.into());
            }
            Build::Brute(spikes) => {
                self.pair(Ball, [0.4, 0.0, 0.5, 0.8], 0.45, 0.0, BOOT);
                for index in 0..spikes {
                    let turn = PI + (f32::from(index) - f32::from(spikes - 1) / 2.0) * 0.42;
                    let out = Vec2::from_angle(turn).perp() * Vec2::new(0.95, 0.8);
                    self.turned(Spike, [out.x, out.y, 0.45, 0.7], turn, trim);
                }
                let fist = [0.95 - reach * 0.3, 0.5 + reach * 0.7, 0.8, 0.9];
                self.pair(Ball, fist, -0.25, 0.0, trim * 0.7);
                self.torso(1.5);
                self.part(Ball, [0.0, lean + 0.3, 0.75, 0.75], trim);
                self.pair(
                    Disc,
                    [0.15, lean + 0.48, 0.14, 0.14],
                    0.0,
                    0.0,
                    RED_700.into(),
                );
            }
            Build::Beast => {
                let nose = 0.95 + reach * 0.4;
                self.pair(Ball, [0.45, 0.5, 0.4, 0.7], 0.45, 0.0, body * 0.4);
                self.pair(Ball, [0.48, -0.55, 0.45, 0.75], -0.45, 0.0, body * 0.4);
                let wag = self.step * 0.4 + ops::sin(time * 3.0) * 0.15;
                self.turned(Spike, [wag * 0.5, -1.35, 0.6, 1.2], PI + wag, trim);
                self.part(
                    Ball,
                    [0.0, 0.0, 1.15 - reach * 0.15, 2.1 + reach * 0.4],
                    body,
                );
                self.pair(Spike, [0.42, nose - 0.3, 0.45, 0.6], 0.0, 2.3, trim);
                self.part(Spike, [0.0, nose + 0.45, 0.7, 0.9], trim);
                self.part(Ball, [0.0, nose, 0.95, 0.95], body);
            }
            Build::Beetle => {
                for side in [-1.0, 1.0] {
                    let turn = side * 0.45 + self.step * 0.3;
                    self.turned(Disc, [0.0, 0.0, 1.8, 0.16], turn, body * 0.4);
                }
                self.part(Ball, [0.0, 0.55, 0.65, 0.7], trim);
                self.turned(Ball, [0.0, -0.12, 1.05, 1.3], self.step * 0.12, body);
            }
            Build::Blob(boils) => {
                let swell = 1.9 + ops::sin(time * 4.0) * 0.08 - reach * 0.25;
                self.part(Ball, [0.0, 0.0, swell, swell], body);
                for index in 0..boils {
                    let turn = (f32::from(index) + 0.5) / f32::from(boils) * TAU;
                    let out = Vec2::from_angle(turn + self.step * 0.2).perp() * swell * 0.3;
                    self.part(Ball, [out.x, out.y, 0.7, 0.7], trim);
                }
                self.pair(Ball, [0.22, 0.75, 0.36, 0.36], 0.0, 0.0, EYE);
            }
            Build::Camera => {
                self.part(Ball, [0.0, 0.0, 1.3, 1.3], STEEL);
                self.part(Block, [0.0, 1.05, 0.65, 0.6], BOOT);
                self.part(Block, [0.0, 0.25, 0.9, 1.5], body);
                self.part(
                    Disc,
                    [0.0, 0.0, 0.3, 0.3],
                    trim * (time.fract() * 2.0).floor(),
                );
            }
        }
    }

    fn fallen(&mut self) {
        let Look { build, body, trim } = self.look;
        if matches!(
            build,
            Build::Soldier(_) | Build::Townsperson | Build::Ghoul | Build::Brute(_)
        ) {
            self.pair(Ball, [0.45, 1.0, 0.55, 1.5], 0.0, 0.3, body * 0.5);
            self.pair(Ball, [0.9, -0.4, 0.45, 1.3], 0.0, 1.9, body * 0.8);
        }
        let size = if matches!(build, Build::Beetle) {
            0.6
        } else {
            1.0
        };
        self.part(Ball, [0.0, 0.0, 1.4 * size, 1.7 * size], body);
        self.part(Ball, [0.15, -1.05 * size, 0.95 * size, 0.95 * size], trim);
    }
}

fn reach_of(attacking: &Attacking, clock: &Clock) -> f32 {
    attacking.swing().map_or(0.0, |swing| {
        let done = swing.progress(clock.tick());
        match swing.phase {
            AttackPhase::WindUp => -done,
            AttackPhase::Strike => 1.0,
            AttackPhase::Recovery => (1.0 - done).squared(),
        }
    })
}

type Actor<'a> = (
    (&'a Animation, &'a Figure, &'a Condition),
    (Option<&'a Name>, Has<Player>, Has<Teammate>),
    (Option<&'a Attacking>, Option<&'a Controls>),
);

/// The look is picked anew on each frame, because a pooled NPC comes back as another type.
pub fn paint(
    actors: Query<Actor>,
    (cast, view, lighting): (Res<Cast>, Res<View>, Lighting),
    (clock, time): (Res<Clock>, Res<Time>),
    mut canvas: ResMut<Canvas>,
) {
    let shown = actors
        .iter()
        .filter(|((animation, figure, condition), ..)| {
            animation.hidden < 1.0
                && **condition != Condition::Absent
                && view.shows(animation.at, figure.radius * SIZE * 3.0)
        });
    let (players, npcs): (Vec<_>, Vec<_>) = shown.partition(|(_, (_, is_player, _), _)| *is_player);
    for ((animation, figure, condition), who, (attacking, controls)) in
        npcs.into_iter().chain(players)
    {
        let look = cast.get(match who {
            (.., true) => "teammate",
            (_, true, _) => "player",
            (name, ..) => name.map_or("other", Name::as_str),
        });
        let is_sneaking = controls.is_some_and(|controls| controls.sneak);
        let unit = figure.radius * SIZE * if is_sneaking { 0.88 } else { 1.0 };
        let (at, is_down) = (animation.at, condition.is_body());
        let shadow = LinearRgba::BLACK.with_alpha(0.9 * (1.0 - animation.hidden));
        let is_in_a_horde = matches!(look.build, Build::Beetle);
        if !is_in_a_horde {
            (canvas.on(Layer::Floor)).spot(
                Glow,
                at + Vec2::new(0.3, -0.4) * unit,
                unit * 2.2,
                shadow,
            );
        }
        if matches!(who, (_, true, false)) {
            (canvas.on(Layer::Marks)).ring(at, unit * 1.7, 0.07, GREEN_300.with_alpha(0.7));
        }
        let lit = match is_in_a_horde {
            true => animation.shade,
            false => UNLIT.lerp(1.0, lighting.light_at(at.extend(0.0))),
        };
        let mut rig = Rig {
            brush: canvas.on(if is_down {
                Layer::Marks
            } else {
                Layer::Figures
            }),
            at,
            facing: animation.facing,
            unit,
            look,
            step: ops::sin(animation.stride) * (animation.speed / 1.5).min(1.0),
            reach: attacking.map_or(0.0, |attacking| reach_of(attacking, &clock)),
            recoil: animation.recoil,
            brightness: lit * if is_down { 0.35 } else { 1.0 },
            flash: animation.flash,
            opacity: 1.0 - animation.hidden,
        };
        match is_down {
            true => rig.fallen(),
            false => rig.standing(time.elapsed_secs()),
        }
    }
}
