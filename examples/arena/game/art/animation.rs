//! What drawing remembers about each actor and shot: where it is between two ticks, its stride and its flinch.

use bevy::prelude::*;
use bevy_ai_director::prelude::*;

use super::atlas::noise;

/// Whatever moves further than this many metres in a tick has been teleported.
const JUMP: f32 = 2.0;

/// Radians of the walk cycle for each metre.
const STRIDE: f32 = 3.6;

/// Seconds that a hit's flash and a gun's recoil take to fade.
const FLASH: f32 = 0.2;
const RECOIL: f32 = 0.12;

#[derive(Component, Default)]
pub struct Animation {
    /// Where it is drawn.
    pub at: Vec2,
    /// The way that it is drawn facing.
    pub facing: Vec2,
    /// The phase of the walk cycle, in radians.
    pub stride: f32,
    /// In metres per second, smoothed.
    pub speed: f32,
    /// 1 just after it was hurt, and falling to 0.
    pub flash: f32,
    /// 1 just after it fired, and falling to 0.
    pub recoil: f32,
    /// How far the fog of war hides it, from 0 to 1.
    pub hidden: f32,
    /// A factor on its colours, so that one of a crowd stands out from the next.
    pub shade: f32,
    /// Where it was before the last tick.
    before: Vec2,
}

type IsNew = (Or<(With<Figure>, With<Projectile>)>, Without<Animation>);

pub fn add(newcomers: Query<(Entity, &Transform, Has<Brain>), IsNew>, mut commands: Commands) {
    for (entity, transform, is_npc) in &newcomers {
        let at = transform.translation.xy();
        commands.entity(entity).try_insert(Animation {
            at,
            facing: transform.up().xy(),
            // So that a crowd does not march in step.
            stride: entity.index_u32() as f32,
            shade: 0.55 + 0.45 * noise(IVec2::new(entity.index_u32() as i32, 0)),
            hidden: f32::from(is_npc),
            before: at,
            ..default()
        });
    }
}

pub fn remember(mut animated: Query<(&mut Animation, &Transform)>) {
    for (mut animation, transform) in &mut animated {
        animation.before = transform.translation.xy();
    }
}

pub fn advance(
    mut animated: Query<(&mut Animation, &Transform)>,
    (mut wounds, mut shots): (MessageReader<Hurt>, MessageReader<Shot>),
    mut fired: MessageReader<Fired>,
    (time, fixed): (Res<Time>, Res<Time<Fixed>>),
) {
    let (dt, tick) = (time.delta_secs(), fixed.timestep().as_secs_f32());
    let (turn, ease) = (1.0 - ops::exp(-22.0 * dt), 1.0 - ops::exp(-12.0 * dt));
    for (mut animation, transform) in &mut animated {
        let (now, facing) = (transform.translation.xy(), transform.up().xy());
        let step = Some(now - animation.before).filter(|step| step.length() < JUMP);
        let step = step.unwrap_or_default();
        animation.at = now - step * (1.0 - fixed.overstep_fraction());
        animation.facing = animation.facing.lerp(facing, turn).normalize_or(facing);
        animation.speed = animation.speed.lerp(step.length() / tick, ease);
        animation.stride += animation.speed * dt * STRIDE;
        animation.flash = (animation.flash - dt / FLASH).max(0.0);
        animation.recoil = (animation.recoil - dt / RECOIL).max(0.0);
    }
    for wound in wounds.read() {
        if let Ok((mut animation, _)) = animated.get_mut(wound.target) {
            animation.flash = 1.0;
        }
    }
    let shooters = shots.read().map(|shot| shot.shooter);
    for shooter in shooters.chain(fired.read().map(|fired| fired.shooter)) {
        if let Ok((mut animation, _)) = animated.get_mut(shooter) {
            animation.recoil = 1.0;
        }
    }
}
