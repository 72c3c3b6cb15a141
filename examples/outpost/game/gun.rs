//! The gun on the terrace, which a guard mans in a fight, and its bullets.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_ai_director::{brain::SmartObject, prelude::*, sim::Clock};

use super::level::UPSTAIRS;

pub const GUN: Vec3 = Vec3::new(-4.0, UPSTAIRS, 4.7);

/// A bullet that is this many metres from the house has left the level.
const OUT_OF_BOUNDS: f32 = 40.0;

#[derive(Component)]
pub struct Bullet(Shot);

/// A bullet has struck something.
#[derive(Message)]
pub struct Hit {
    pub shooter: Entity,
    pub target: Entity,
    pub damage: f32,
}

pub fn build(mut commands: Commands) {
    let mut gun = SmartObject::new(SmartObject::GUN).with_slots([Vec3::Z * 0.45]);
    // Slow enough to run from.
    if let Some(attack) = &mut gun.attack {
        (attack.interval, attack.shot_speed) = (0.7, 18.0);
    }
    commands.spawn((
        gun,
        Transform::from_translation(GUN).looking_to(Vec3::Z, Vec3::Y),
    ));
}

pub fn fire(mut shots: MessageReader<Shot>, mut commands: Commands) {
    for shot in shots.read() {
        commands.spawn((Bullet(shot.clone()), Transform::from_translation(shot.from)));
    }
}

pub fn fly(
    mut bullets: Query<(Entity, &Bullet, &mut Transform)>,
    (space, clock): (SpatialQuery, Res<Clock>),
    mut hits: MessageWriter<Hit>,
    mut commands: Commands,
) {
    for (bullet, Bullet(shot), mut at) in &mut bullets {
        let filter = SpatialQueryFilter::from_excluded_entities([shot.shooter]);
        let step = shot.velocity * clock.dt();
        let hit = (Dir3::new(step).ok())
            .and_then(|way| space.cast_ray(at.translation, way, step.length(), true, &filter));
        at.translation += step;
        if let Some(hit) = hit {
            hits.write(Hit {
                shooter: shot.shooter,
                target: hit.entity,
                damage: shot.damage,
            });
        }
        if hit.is_some() || at.translation.length() > OUT_OF_BOUNDS {
            commands.entity(bullet).despawn();
        }
    }
}
