//! Passing effects: sparks, stains, muzzle flashes, blasts and the rings of noises.

use std::collections::VecDeque;

use bevy::{color::palettes::tailwind::*, platform::collections::HashMap, prelude::*};
use bevy_ai_director::{
    brain::Rallied,
    prelude::*,
    sandbox::{Loadout, Scenario, Weapon},
};

use super::{
    Animation,
    atlas::{Shape, noise},
    canvas::{Canvas, Layer},
};
use crate::game::{IsYou, camera::View};

/// The oldest go when there are more than this.
const MOST: usize = 1500;

/// The share of its speed that a spark loses each second, as a rate.
const DRAG: f32 = 7.0;

#[derive(Clone, Copy)]
enum Kind {
    /// It flies off at this velocity.
    Spark(Vec2),
    Flash,
    Ring,
    Stain,
}

impl Kind {
    fn seconds(self) -> f32 {
        match self {
            Self::Spark(_) => 0.35,
            Self::Flash => 0.14,
            Self::Ring => 0.5,
            Self::Stain => 12.0,
        }
    }
}

struct Particle {
    kind: Kind,
    at: Vec2,
    radius: f32,
    color: LinearRgba,
    /// The share of its life that has passed.
    age: f32,
}

#[derive(Resource, Default)]
pub struct Particles {
    alive: VecDeque<Particle>,
    draws: i32,
    /// Where each shot was on the last frame, and whether it is a player's.
    shots: HashMap<Entity, (Vec2, bool)>,
}

impl Particles {
    fn add(&mut self, kind: Kind, at: Vec2, radius: f32, color: Srgba) {
        if self.alive.len() == MOST {
            self.alive.pop_front();
        }
        self.alive.push_back(Particle {
            kind,
            at,
            radius,
            color: color.into(),
            age: 0.0,
        });
    }

    fn scatter(&mut self) -> Vec2 {
        self.draws = self.draws.wrapping_add(1);
        let [x, y] = [0, 1].map(|axis| noise(IVec2::new(self.draws, axis)));
        Vec2::new(x, y) * 2.0 - 1.0
    }

    fn sparks(&mut self, count: u8, at: Vec2, way: Vec2, color: Srgba) {
        for _ in 0..count {
            let velocity = (way + self.scatter()) * 7.0;
            self.add(Kind::Spark(velocity), at, 0.07, color);
        }
    }
}

pub fn emit(
    (mut wounds, mut noises): (MessageReader<Hurt>, MessageReader<Noise>),
    mut rallies: MessageReader<Rallied>,
    actors: Query<(&Animation, &Condition)>,
    shots: Query<(Entity, &Transform, &Projectile)>,
    loadout: Single<&Loadout, IsYou>,
    (scenario, view): (Res<Scenario>, Res<View>),
    mut particles: ResMut<Particles>,
) {
    if scenario.is_changed() {
        *particles = default();
    }
    for wound in wounds.read() {
        let victim = actors.get(wound.target).ok();
        let Some((&Animation { at, .. }, condition)) =
            victim.filter(|(victim, _)| view.shows(victim.at, 1.0))
        else {
            continue;
        };
        let way = wound.direction.unwrap_or_default().xy().normalize_or_zero();
        particles.sparks(4, at, way, RED_400);
        if condition.is_body() {
            let (off, size) = (way * 0.4, 0.55 + particles.scatter().x * 0.2);
            particles.add(Kind::Stain, at + off, size, RED_950.with_alpha(0.7));
        }
    }
    for noise in noises.read() {
        let strength = if noise.maker.is_some() { 0.015 } else { 0.6 };
        particles.add(
            Kind::Ring,
            noise.position.xy(),
            noise.range,
            SLATE_200.with_alpha(strength),
        );
    }
    for rally in rallies.read() {
        if let Ok((howler, _)) = actors.get(rally.npc) {
            particles.add(Kind::Ring, howler.at, rally.rally.radius, AMBER_200);
        }
    }
    let flying = shots.iter().map(|(entity, transform, shot)| {
        (
            entity,
            (transform.translation.xy(), shot.faction == Faction::PLAYERS),
        )
    });
    let before = std::mem::replace(&mut particles.shots, flying.collect());
    for (_, (at, is_ours)) in before
        .into_iter()
        .filter(|&(shot, _)| !shots.contains(shot))
    {
        particles.sparks(3, at, Vec2::ZERO, AMBER_200);
        if is_ours && loadout.weapon == Weapon::Launcher {
            particles.add(Kind::Flash, at, 2.8, ORANGE_300);
            particles.add(Kind::Ring, at, 2.2, AMBER_200.with_alpha(0.5));
        }
    }
}

pub fn paint(
    shooters: Query<(&Animation, &Figure)>,
    time: Res<Time>,
    (mut particles, mut canvas): (ResMut<Particles>, ResMut<Canvas>),
) {
    for (shooter, figure) in shooters.iter().filter(|(shooter, _)| shooter.recoil > 0.0) {
        let muzzle = shooter.at + shooter.facing * figure.radius * 4.2;
        let fire = AMBER_200.with_alpha(shooter.recoil);
        (canvas.on(Layer::Light)).spot(
            Shape::Glow,
            muzzle,
            4.0,
            fire.with_alpha(shooter.recoil * 0.25),
        );
        (canvas.on(Layer::Air)).shape(
            Shape::Glow,
            (muzzle, shooter.facing),
            Vec2::new(0.9, 1.8),
            fire,
        );
    }
    let dt = time.delta_secs();
    particles.alive.retain_mut(|particle| {
        let Particle {
            at,
            radius,
            color,
            age,
            ..
        } = *particle;
        let color = color.with_alpha(color.alpha * (1.0 - age * age));
        match &mut particle.kind {
            Kind::Spark(velocity) => {
                let tail = at - *velocity * 0.04;
                (canvas.on(Layer::Air)).line(tail, at, radius, [color.with_alpha(0.0), color]);
                particle.at += *velocity * dt;
                *velocity *= ops::exp(-DRAG * dt);
            }
            Kind::Flash => (canvas.on(Layer::Air)).spot(Shape::Glow, at, radius, color),
            Kind::Ring => (canvas.on(Layer::Air)).ring(at, radius * age.sqrt(), 0.12, color),
            Kind::Stain => (canvas.on(Layer::Floor)).spot(Shape::Leaves, at, radius, color),
        }
        particle.age += dt / particle.kind.seconds();
        particle.age < 1.0
    });
}
