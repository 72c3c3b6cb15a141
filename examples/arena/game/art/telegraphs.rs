//! Warnings on the floor and round NPCs: wind-ups, shields, dodges, calls and spawns on their way.

use std::f32::consts::TAU;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ai_director::{
    actor::Class,
    brain::{AttackKind, AttackPhase, Dodging, Effects, Shield},
    knowledge::Radio,
    prelude::*,
    sim::Clock,
    space::Layout,
};

use super::{
    Animation,
    atlas::Shape,
    canvas::{Canvas, Layer},
    fog::Fog,
};
use crate::game::{IsYou, camera::View};

/// The ground that an attack will hit, which fills up as its wind-up runs out.
pub fn wind_ups(
    npcs: Query<(&Animation, &Attacking, &Attacks)>,
    (clock, layout): (Res<Clock>, Res<Layout>),
    mut canvas: ResMut<Canvas>,
) {
    let red = |alpha: f32| RED_500.with_alpha(alpha);
    for (&Animation { at, facing, .. }, attacking, attacks) in &npcs {
        let swing = attacking.swing();
        let Some((swing, attack)) =
            swing.and_then(|swing| Some((swing, attacks.get(swing.attack as usize)?)))
        else {
            continue;
        };
        let (done, arc) = (swing.progress(clock.tick()), attack.arc.to_radians());
        let mut brush = canvas.on(Layer::Marks);
        match (swing.phase, attack.kind) {
            (AttackPhase::WindUp, AttackKind::Melee) if attack.min_range > 0.0 => {
                let end = at + facing * attack.lunge.min(attack.range);
                brush.line(at, end, 1.0, [red(0.12); 2]);
                brush.line(at, at.lerp(end, done), 1.0, [red(0.1), red(0.55)]);
                brush.shape(
                    Shape::Spike,
                    (end + facing * 0.3, facing),
                    Vec2::new(1.3, 0.7),
                    red(0.7),
                );
            }
            (AttackPhase::WindUp, AttackKind::Melee) => {
                brush.arc(
                    (at, facing),
                    arc,
                    [0.0, attack.range],
                    [red(0.05), red(0.2)],
                );
                brush.arc(
                    (at, facing),
                    arc,
                    [0.0, attack.range * done],
                    [red(0.1), red(0.6)],
                );
            }
            (AttackPhase::WindUp, _) => {
                let end = at + facing * attack.range.min(14.0);
                let clear = layout.sight_hit(at.extend(0.0), end.extend(0.0), 1.0);
                let end = at.lerp(end, clear.unwrap_or(1.0));
                brush.line(
                    at,
                    end,
                    0.04 + 0.05 * done,
                    [red(0.2 + 0.7 * done), red(0.05)],
                );
            }
            (AttackPhase::Strike, AttackKind::Melee) => {
                let reach = if attack.min_range > 0.0 {
                    attack.hit_range
                } else {
                    attack.range
                };
                let slash = [0.0, 0.9 - 0.6 * done].map(|alpha| Srgba::WHITE.with_alpha(alpha));
                (canvas.on(Layer::Air)).arc((at, facing), arc, [reach * 0.6, reach], slash);
            }
            _ => {}
        }
    }
}

type Marked<'a> = (
    (&'a Animation, &'a Figure, &'a Condition, &'a Vitals),
    (Option<&'a Shield>, &'a Dodging, &'a Effects, &'a Radio),
);

pub fn states(
    npcs: Query<Marked>,
    (view, time): (Res<View>, Res<Time>),
    mut canvas: ResMut<Canvas>,
) {
    for ((animation, figure, condition, vitals), (shield, dodging, effects, radio)) in &npcs {
        let (at, radius) = (animation.at, figure.radius);
        if !condition.is_standing() || animation.hidden > 0.5 || !view.shows(at, 2.0) {
            continue;
        }
        if effects.until.is_some() {
            (canvas.on(Layer::Marks)).spot(
                Shape::Glow,
                at,
                radius * 5.0,
                AMBER_300.with_alpha(0.6),
            );
        }
        let mut brush = canvas.on(Layer::Air);
        if let Some(width) = shield.and_then(Shield::arc) {
            let radii = [radius + 0.5, radius + 0.75];
            brush.arc(
                (at, animation.facing),
                width.to_radians(),
                radii,
                [SKY_700, SKY_100],
            );
        }
        if let Some(velocity) = dodging.velocity() {
            let back = -velocity.xy().normalize_or_zero();
            for lane in [-0.3, 0.0, 0.3] {
                let from = at + back * 0.5 + back.perp() * lane;
                brush.line(
                    from,
                    from + back * 1.6,
                    0.07,
                    [0.7, 0.0].map(|alpha| Srgba::WHITE.with_alpha(alpha)),
                );
            }
        }
        for wave in [0.0, 0.5]
            .into_iter()
            .filter(|_| radio.call_ends().is_some())
        {
            let spread = (time.elapsed_secs() * 1.5 + wave).fract();
            let (out, color) = (0.8 + spread * 0.8, SLATE_100.with_alpha(1.0 - spread));
            brush.arc(
                (at, Vec2::ONE.normalize()),
                0.9,
                [out, out + 0.09],
                [color; 2],
            );
        }
        if vitals.share() < 1.0 && vitals.max >= 50.0 {
            let (left, width) = (at + Vec2::new(-0.55, -radius * 2.2 - 0.2), Vec2::X * 1.1);
            brush.line(left, left + width, 0.14, [Srgba::BLACK.with_alpha(0.8); 2]);
            brush.line(left, left + width * vitals.share(), 0.08, [RED_400; 2]);
        }
    }
}

/// A ring that fills on the spot, and an arrow beside the player that points to it.
pub fn spawns(
    (spawner, clock, fog): (Res<Spawner>, Res<Clock>, Fog),
    player: Single<&Animation, IsYou>,
    mut canvas: ResMut<Canvas>,
) {
    let mut brush = canvas.on(Layer::Marks);
    for telegraph in spawner.telegraphs() {
        let (waited, left) = (clock.since(telegraph.began), clock.until(telegraph.due));
        let done = (waited / (waited + left).max(f32::EPSILON)).clamp(0.0, 1.0);
        let size = if telegraph.class >= Class::Elite {
            2.0
        } else {
            1.0
        };
        let at = telegraph.position.xy();
        if !fog.hides(telegraph.position) {
            brush.spot(
                Shape::Glow,
                at,
                size * 1.6,
                RED_600.with_alpha(0.2 + 0.6 * done),
            );
            brush.arc(
                (at, Vec2::Y),
                TAU * done,
                [size * 0.6, size * 0.72],
                [RED_400; 2],
            );
        }
        let way = (at - player.at).normalize_or(Vec2::Y);
        let arrow = (player.at + way * 2.4, way);
        brush.shape(
            Shape::Spike,
            arrow,
            Vec2::splat(0.25 + 0.25 * size),
            RED_500.with_alpha(0.8),
        );
    }
}
