//! Passing marks: awareness meters, wind-ups, shields, dodges, calls, noises and wounds.

use std::f32::consts::TAU;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ai_director::{
    brain::{AttackKind, AttackPhase, Dodging, Effects, Rallied, Shield},
    knowledge::Radio,
    prelude::*,
    sim::Clock,
};

/// Seconds that a ripple takes to spread.
const RIPPLE: f32 = 0.45;

struct Ripple {
    at: Vec2,
    radius: f32,
    color: Srgba,
    age: f32,
}

fn ripples(
    (mut noises, mut wounds): (MessageReader<Noise>, MessageReader<Hurt>),
    (mut rallies, victims): (MessageReader<Rallied>, Query<&Transform>),
    time: Res<Time>,
    mut ripples: Local<Vec<Ripple>>,
    mut gizmos: Gizmos,
) {
    let heard = noises.read().map(|noise| {
        let strength = if noise.maker.is_some() { 0.06 } else { 0.8 };
        (noise.position, noise.range, SLATE_200.with_alpha(strength))
    });
    let felt = wounds
        .read()
        .filter_map(|wound| Some((victims.get(wound.target).ok()?.translation, 1.1, RED_400)));
    let howled = rallies.read().filter_map(|rally| {
        Some((
            victims.get(rally.npc).ok()?.translation,
            rally.rally.radius,
            AMBER_200,
        ))
    });
    ripples.extend(
        heard
            .chain(felt)
            .chain(howled)
            .map(|(at, radius, color)| Ripple {
                at: at.xy(),
                radius,
                color,
                age: 0.0,
            }),
    );
    ripples.retain_mut(|ripple| {
        ripple.age += time.delta_secs() / RIPPLE;
        let color = ripple
            .color
            .with_alpha(ripple.color.alpha * (1.0 - ripple.age).max(0.0));
        gizmos
            .circle_2d(ripple.at, ripple.radius * ripple.age.sqrt(), color)
            .resolution(64);
        ripple.age < 1.0
    });
}

fn arc(gizmos: &mut Gizmos, at: Vec2, toward: Vec2, (radius, angle): (f32, f32), color: Srgba) {
    let way = |step: u8| Vec2::from_angle((f32::from(step) / 24.0 - 0.5) * angle).rotate(toward);
    gizmos.linestrip_2d((0..=24).map(|step| at + way(step) * radius), color);
}

fn meters(npcs: Query<(&Transform, &Awareness, &Senses, &Radio)>, mut gizmos: Gizmos) {
    for (transform, awareness, senses, radio) in &npcs {
        let (at, level) = (transform.translation.xy(), awareness.highest());
        if level > 0.0 && senses.notice_time > 0.0 {
            let color = if level < 1.0 { AMBER_300 } else { RED_500 };
            for radius in [0.8, 0.87] {
                arc(&mut gizmos, at, Vec2::Y, (radius, level * TAU), color);
            }
        }
        if radio.call_ends().is_some() {
            for radius in [1.15, 1.4] {
                arc(
                    &mut gizmos,
                    at,
                    Vec2::ONE.normalize(),
                    (radius, 0.7),
                    SLATE_100,
                );
            }
        }
    }
}

fn wind_ups(
    npcs: Query<(&Transform, &Attacking, &Attacks)>,
    clock: Res<Clock>,
    mut gizmos: Gizmos,
) {
    for (transform, attacking, attacks) in &npcs {
        let swing = attacking
            .swing()
            .filter(|swing| swing.phase == AttackPhase::WindUp);
        let Some((swing, attack)) =
            swing.and_then(|swing| Some((swing, attacks.get(swing.attack as usize)?)))
        else {
            continue;
        };
        let (at, ahead, done) = (
            transform.translation.xy(),
            transform.up().xy(),
            swing.progress(clock.tick()),
        );
        if attack.kind == AttackKind::Melee && attack.min_range > 0.0 {
            let (side, end) = (
                ahead.perp() * 0.5,
                at + ahead * attack.lunge.min(attack.range),
            );
            gizmos.linestrip_2d(
                [
                    at + side,
                    end + side,
                    end + ahead * 0.6,
                    end - side,
                    at - side,
                ],
                ORANGE_400,
            );
            gizmos.line_2d(
                at.lerp(end, done) + side,
                at.lerp(end, done) - side,
                ORANGE_200,
            );
        } else if attack.kind == AttackKind::Melee {
            for radius in [attack.range, attack.range * done] {
                arc(
                    &mut gizmos,
                    at,
                    ahead,
                    (radius, attack.arc.to_radians()),
                    ROSE_300,
                );
            }
        } else {
            gizmos.line_gradient_2d(
                at,
                at + ahead * 5.0 * done,
                ORANGE_400,
                ORANGE_400.with_alpha(0.0),
            );
        }
    }
}

type Marked<'a> = (
    &'a Transform,
    &'a Figure,
    &'a Condition,
    Option<&'a Shield>,
    &'a Dodging,
    &'a Effects,
);

fn marks(npcs: Query<Marked>, mut gizmos: Gizmos) {
    for (transform, figure, _, shield, dodging, effects) in
        npcs.iter().filter(|row| row.2.is_standing())
    {
        let (at, ahead) = (transform.translation.xy(), transform.up().xy());
        if let Some(width) = shield.and_then(Shield::arc) {
            for out in [0.4, 0.47, 0.54] {
                arc(
                    &mut gizmos,
                    at,
                    ahead,
                    (figure.radius + out, width.to_radians()),
                    SKY_200,
                );
            }
        }
        if let Some(velocity) = dodging.velocity() {
            let back = -velocity.xy().normalize_or_zero();
            for lane in [-0.3, 0.0, 0.3] {
                let from = at + back * 0.4 + back.perp() * lane;
                gizmos.line_gradient_2d(from, from + back * 1.6, Color::WHITE, Color::NONE);
            }
        }
        if effects.until.is_some() {
            gizmos.circle_2d(at, figure.radius * 2.2, AMBER_200.with_alpha(0.6));
        }
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (ripples, meters, wind_ups, marks));
}
