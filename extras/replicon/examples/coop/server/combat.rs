//! Bullets, blows and deaths.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ai_director::{
    brain::Shield,
    prelude::*,
    sim::{Clock, Tick},
    space::Layout,
};
use bevy_replicon::prelude::*;

use super::players::Controls;
use crate::protocol::{BULLET_SECONDS, Launch};

const GUN_DAMAGE: f32 = 14.0;
const GUN_SECONDS: f32 = 0.3;
/// In metres per second.
const GUN_SPEED: f32 = 24.0;
/// How far a shot is heard, in metres.
const GUN_NOISE: f32 = 16.0;
const BULLET_RADIUS: f32 = 0.15;

/// The tick from which a player may fire again.
#[derive(Component, Default)]
pub struct Gun(Tick);

/// The tick on which an actor died.
#[derive(Component)]
pub struct Fallen(pub Tick);

#[derive(Component)]
pub struct Bullet {
    shooter: Entity,
    damage: f32,
    fired: Tick,
}

fn launch(commands: &mut Commands, bullet: Bullet, from: Vec3, projectile: Projectile) {
    let message = Launch {
        from: from.xy(),
        velocity: projectile.velocity.xy(),
        is_friendly: projectile.faction == Faction::PLAYERS,
    };
    let transform = Transform::from_translation(from);
    commands.spawn((bullet, projectile, transform));
    let targets = SendTargets::CLIENTS_ONLY;
    commands.write_message(ToClients { targets, message });
}

#[derive(SystemParam)]
pub struct Damage<'w, 's> {
    victims: Query<'w, 's, &'static mut Vitals>,
    hurts: MessageWriter<'w, Hurt>,
    clock: Res<'w, Clock>,
    commands: Commands<'w, 's>,
}

impl Damage<'_, '_> {
    fn deal(&mut self, attacker: Entity, target: Entity, amount: f32) {
        let vitals = self.victims.get_mut(target).ok();
        let Some(mut vitals) = vitals.filter(|it| it.health > 0.0) else {
            return;
        };
        vitals.health = (vitals.health - amount).max(0.0);
        self.hurts.write(Hurt::new(target, amount).by(attacker));
        if vitals.health == 0.0 {
            let death = (Condition::Dead, Fallen(self.clock.tick()));
            self.commands.entity(target).try_insert(death);
        }
    }
}

pub fn fire(
    mut players: Query<(Entity, &Controls, &Transform, &mut Gun)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for (shooter, controls, transform, mut gun) in &mut players {
        let aim = controls.input.fire.try_normalize();
        let Some(aim) = aim.filter(|_| clock.reached(gun.0)) else {
            continue;
        };
        gun.0 = clock.after(GUN_SECONDS);
        let bullet = Bullet {
            shooter,
            damage: GUN_DAMAGE,
            fired: clock.tick(),
        };
        let projectile = Projectile::new(Faction::PLAYERS, aim.extend(0.0) * GUN_SPEED);
        launch(&mut commands, bullet, transform.translation, projectile);
        commands.write_message(Fired::by(shooter));
        commands.write_message(Noise::gunfire(transform.translation, GUN_NOISE).by(shooter));
    }
}

pub fn launch_shots(mut shots: MessageReader<Shot>, clock: Res<Clock>, mut commands: Commands) {
    for shot in shots.read() {
        let bullet = Bullet {
            shooter: shot.shooter,
            damage: shot.damage,
            fired: clock.tick(),
        };
        let projectile = Projectile::new(Faction::ENEMIES, shot.velocity);
        launch(&mut commands, bullet, shot.from, projectile);
    }
}

pub fn land_strikes(mut strikes: MessageReader<Strike>, mut damage: Damage) {
    for strike in strikes.read() {
        damage.deal(strike.attacker, strike.target, strike.damage);
    }
}

type Target<'a> = (
    Entity,
    &'a Transform,
    (&'a Faction, &'a Condition, &'a Figure),
    Option<&'a Shield>,
);

pub fn fly_bullets(
    mut bullets: Query<(Entity, &Bullet, &Projectile, &mut Transform)>,
    targets: Query<Target, Without<Bullet>>,
    (layout, clock): (Res<Layout>, Res<Clock>),
    mut damage: Damage,
    mut commands: Commands,
) {
    for (entity, bullet, projectile, mut transform) in &mut bullets {
        transform.translation += projectile.velocity * clock.dt();
        let at = transform.translation;
        let hit = targets.iter().find(|(_, body, actor, _)| {
            let (&faction, condition, figure) = *actor;
            faction != projectile.faction
                && condition.is_standing()
                && body.translation.xy().distance(at.xy()) < figure.radius + BULLET_RADIUS
        });
        if let Some((target, body, _, shield)) = hit
            && !shield.is_some_and(|shield| shield.stops(*body.up(), projectile.velocity))
        {
            damage.deal(bullet.shooter, target, bullet.damage);
        }
        let is_spent = clock.since(bullet.fired) > BULLET_SECONDS || !layout.is_walkable(at, 0.05);
        if hit.is_some() || is_spent {
            commands.entity(entity).despawn();
        }
    }
}
