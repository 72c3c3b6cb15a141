//! Shots, damage and death.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Controls, Player, Scenario, Score, setup::placed};
use crate::actor::{DetailHints, Fired};
use crate::brain::Shield;
use crate::prelude::*;
use crate::sim::{Clock, Tick};
use crate::space::Layout;

/// Seconds for which a shot flies.
const FLIGHT: f32 = 2.4;

/// The radius of a shot, in metres.
const CALIBRE: f32 = 0.12;

/// Seconds for which a body lies there, if no friend would mind it.
const FADES: f32 = 1.5;

/// A shot in flight.
#[derive(Component, Clone, Copy, Debug)]
pub struct Bullet {
    shooter: Entity,
    damage: f32,
    /// Shots land in the order that they were fired.
    serial: u64,
}

/// When a shot is despawned, or a body goes to the pool.
#[derive(Component)]
pub(super) struct Expires(Tick);

pub(super) struct Blow {
    pub victim: Entity,
    pub attacker: Entity,
    pub damage: f32,
    pub direction: Vec3,
}

/// The damage of this tick, and how many shots have ever been fired.
#[derive(Resource, Default)]
pub(super) struct Blows(pub Vec<Blow>, u64);

#[derive(SystemParam)]
pub(super) struct Guns<'w, 's> {
    commands: Commands<'w, 's>,
    blows: ResMut<'w, Blows>,
    clock: Res<'w, Clock>,
}

impl Guns<'_, '_> {
    fn shoot(&mut self, shooter: Entity, from: Vec3, projectile: Projectile, damage: f32) {
        self.blows.1 += 1;
        let bullet = Bullet {
            shooter,
            damage,
            serial: self.blows.1,
        };
        let expires = Expires(self.clock.after(FLIGHT));
        self.commands
            .spawn((bullet, projectile, expires, placed(from.xy())));
    }
}

pub(super) fn fire(
    mut players: Query<(Entity, &mut Player, &Controls, &Condition, &Transform)>,
    scenario: Res<Scenario>,
    mut guns: Guns,
    mut score: ResMut<Score>,
    (mut noises, mut fired): (MessageWriter<Noise>, MessageWriter<Fired>),
) {
    let rules = &scenario.player;
    for (entity, mut player, controls, condition, transform) in &mut players {
        let ready = controls.fire && condition.can_act() && guns.clock.reached(player.next_shot);
        if let Some(aim) = controls.aim.try_normalize().filter(|_| ready) {
            player.next_shot = guns.clock.after(rules.shot_interval);
            let shot = Projectile::new(Faction::PLAYERS, aim.extend(0.0) * rules.shot_speed);
            guns.shoot(entity, transform.translation, shot, rules.shot_damage);
            noises.write(Noise::gunfire(transform.translation, rules.shot_noise).by(entity));
            fired.write(Fired::by(entity));
            score.shots += 1;
        }
    }
}

/// Turns what NPCs announced into shots and blows.
pub(super) fn launch(
    (mut shots, mut strikes): (MessageReader<Shot>, MessageReader<Strike>),
    factions: Query<&Faction>,
    mut guns: Guns,
) {
    for shot in shots.read() {
        let faction = factions.get(shot.shooter).copied().unwrap_or_default();
        guns.shoot(
            shot.shooter,
            shot.from,
            Projectile::new(faction, shot.velocity),
            shot.damage,
        );
    }
    guns.blows.0.extend(strikes.read().map(|strike| Blow {
        victim: strike.target,
        attacker: strike.attacker,
        damage: strike.damage,
        direction: strike.direction,
    }));
}

type Target<'a> = (
    Entity,
    &'a StableId,
    &'a Transform,
    &'a Figure,
    &'a Faction,
    &'a Condition,
);

pub(super) fn fly(
    mut bullets: Query<(Entity, &Bullet, &Projectile, &mut Transform)>,
    targets: Query<Target, Without<Bullet>>,
    (layout, clock): (Res<Layout>, Res<Clock>),
    mut blows: ResMut<Blows>,
    mut commands: Commands,
) {
    let mut bullets: Vec<_> = bullets.iter_mut().collect();
    bullets.sort_unstable_by_key(|(_, bullet, ..)| bullet.serial);
    for (entity, bullet, projectile, mut transform) in bullets {
        let (from, step) = (transform.translation, projectile.velocity * clock.dt());
        // Leaves stop sight and not shots, so a wall is what stops both sight and feet.
        let wall = layout
            .sight_hit(from, from + step, 1.0)
            .filter(|&share| !layout.is_walkable(from + step * share, 0.02));
        let flown = step.xy() * wall.unwrap_or(1.0);
        let hits = targets
            .iter()
            .filter_map(|(victim, &id, at, figure, &faction, condition)| {
                let toward = at.translation.xy() - from.xy();
                let share = (toward.dot(flown) / flown.length_squared().max(1e-9)).clamp(0.0, 1.0);
                let is_hit = toward.distance(flown * share) <= figure.radius + CALIBRE;
                let is_fair_game = faction != projectile.faction && condition.is_standing();
                (is_hit && is_fair_game).then_some((share.abs().to_bits(), id, victim))
            });
        let hit = hits.min().map(|(.., victim)| Blow {
            victim,
            attacker: bullet.shooter,
            damage: bullet.damage,
            direction: projectile.velocity,
        });
        if hit.is_some() || wall.is_some() {
            commands.entity(entity).despawn();
        }
        blows.0.extend(hit);
        transform.translation += step;
    }
}

type Victim<'a> = (
    &'a mut Vitals,
    &'a mut Condition,
    Option<&'a mut Player>,
    Option<&'a Senses>,
);

pub(super) fn do_damage(
    (mut victims, defences): (Query<Victim>, Query<(&Shield, &DetailHints, &Transform)>),
    (mut blows, mut score, clock): (ResMut<Blows>, ResMut<Score>, Res<Clock>),
    mut streak: ResMut<KillStreak>,
    mut wounds: MessageWriter<Hurt>,
    mut commands: Commands,
) {
    for blow in blows.0.drain(..) {
        let victim = victims.get_mut(blow.victim).ok();
        let Some((mut vitals, mut condition, player, senses)) =
            victim.filter(|v| v.1.is_standing())
        else {
            continue;
        };
        if defences.get(blow.victim).is_ok_and(|(shield, hints, at)| {
            !hints.can_be_damaged || shield.stops(*at.up(), blow.direction)
        }) {
            score.blocked += 1;
            continue;
        }
        let damage = blow.damage.min(vitals.health);
        vitals.health -= damage;
        let dies = vitals.health <= 0.0;
        if dies {
            *condition = Condition::Dead;
        }
        wounds.write(
            Hurt::new(blow.victim, damage)
                .by(blow.attacker)
                .travelling(blow.direction),
        );
        if let Some(mut player) = player {
            player.hurt = clock.tick();
            score.damage_taken += damage;
            score.deaths += u32::from(dies);
            continue;
        }
        score.damage_dealt += damage;
        score.hits += u32::from(blow.direction != Vec3::ZERO);
        if dies {
            (score.kills, score.last_kill) = (score.kills + 1, clock.tick());
            streak.0 += 1;
            if senses.is_some_and(|senses| !senses.minds_bodies) {
                commands
                    .entity(blow.victim)
                    .try_insert(Expires(clock.after(FADES)));
            }
        }
    }
}

pub(super) fn clear_away(
    litter: Query<(Entity, &Expires, Has<Brain>)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for (entity, _, is_npc) in litter.iter().filter(|it| clock.reached(it.1.0)) {
        match is_npc {
            true => {
                _ = commands
                    .entity(entity)
                    .try_remove::<Expires>()
                    .try_insert(Condition::Absent)
            }
            false => commands.entity(entity).try_despawn(),
        }
    }
}
