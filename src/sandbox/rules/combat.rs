//! Shots: firing them, their flight, and what they hit.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::Fired;
use crate::prelude::*;
use crate::sandbox::{
    Controls, Loadout, Player, Scenario, Score, Upgrade,
    player::loadout::{FLIGHT, Triggers},
    scenario::placed,
};
use crate::sim::{Clock, RunSeed, Tick};
use crate::space::Layout;

/// The radius of a shot, in metres.
const CALIBRE: f32 = 0.12;
/// The chance of double damage that each grant of [`Upgrade::Critical`] adds.
const CRITICAL_CHANCE: f32 = 0.2;

/// A shot in flight.
#[derive(Component, Serialize, Deserialize, Clone, Debug)]
pub struct Bullet {
    #[entities]
    shooter: Entity,
    damage: f32,
    /// How many it goes through.
    pierces: u32,
    /// How many of those are its weapon's, with no upgrade.
    own_pierces: u32,
    /// The radius over which it bursts, in metres.
    blast: f32,
    /// Those that it has gone through.
    #[entities]
    behind: Vec<Entity>,
    /// Shots land in the order that they were fired.
    serial: u64,
}

impl Bullet {
    fn new(shooter: Entity, damage: f32) -> Self {
        Self {
            shooter,
            damage,
            pierces: 0,
            own_pierces: 0,
            blast: 0.0,
            behind: Vec::new(),
            serial: 0,
        }
    }
}

/// When a shot is despawned, or a body goes to the pool.
#[derive(Component, Serialize, Deserialize, Clone)]
pub(crate) struct Expires(pub Tick);

#[derive(Clone)]
pub(crate) struct Blow {
    pub victim: Entity,
    pub attacker: Entity,
    pub damage: f32,
    /// Zero for one that no shield stops and that is not a shot's hit.
    pub direction: Vec3,
}

/// The damage of this tick, and how many shots have ever been fired.
#[derive(Resource, Clone, Default)]
pub(crate) struct Blows(pub Vec<Blow>, pub u64);

#[derive(SystemParam)]
pub(crate) struct Guns<'w, 's> {
    commands: Commands<'w, 's>,
    blows: ResMut<'w, Blows>,
    clock: Res<'w, Clock>,
}

impl Guns<'_, '_> {
    fn shoot(&mut self, bullet: Bullet, from: Vec3, projectile: Projectile, flight: f32) {
        self.blows.1 += 1;
        let bullet = Bullet {
            serial: self.blows.1,
            ..bullet
        };
        let expires = Expires(self.clock.after(flight));
        self.commands
            .spawn((bullet, projectile, expires, placed(from.xy())));
    }
}

type Shooter<'a> = (
    Entity,
    &'a StableId,
    &'a Controls,
    &'a Condition,
    &'a Transform,
);

pub(crate) fn fire(
    mut players: Query<(Shooter, &Loadout, &mut Player)>,
    (scenario, seed): (Res<Scenario>, Res<RunSeed>),
    mut guns: Guns,
    (mut score, mut triggers): (ResMut<Score>, ResMut<Triggers>),
    (mut noises, mut fired): (MessageWriter<Noise>, MessageWriter<Fired>),
) {
    for ((entity, &id, controls, condition, transform), loadout, mut player) in &mut players {
        let ready = controls.fire && condition.can_act() && guns.clock.reached(player.next_shot);
        let Some(aim) = controls.aim.try_normalize().filter(|_| ready) else {
            continue;
        };
        let volley = loadout.volley(&scenario.player);
        let interval = volley.interval + player.shot_lag;
        player.next_shot = guns.clock.after(interval);
        player.shot_lag = interval - guns.clock.until(player.next_shot);
        let mut random = seed.stream(id, "critical", guns.clock.tick());
        for index in 0..volley.projectiles {
            // The first flies true, and the rest fan out to either side in turn.
            let side = if index % 2 == 0 { -1.0 } else { 1.0 };
            let angle = side * index.div_ceil(2) as f32 * volley.fan.to_radians();
            let velocity = Vec2::from_angle(angle).rotate(aim).extend(0.0) * volley.speed;
            let mut bullet = Bullet::new(entity, volley.damage);
            (bullet.pierces, bullet.blast) = (volley.pierces, volley.blast);
            bullet.own_pierces = volley.pierces - loadout.count(Upgrade::Pierce);
            if random.chance(CRITICAL_CHANCE * loadout.count(Upgrade::Critical) as f32) {
                bullet.damage *= 2.0;
                triggers.note(loadout, Upgrade::Critical);
            }
            let shot = Projectile::new(Faction::PLAYERS, velocity);
            guns.shoot(bullet, transform.translation, shot, volley.flight);
            fired.write(Fired::by(entity));
            score.shots += 1;
        }
        noises.write(Noise::gunfire(transform.translation, volley.noise).by(entity));
        triggers.count(loadout.weapon.name());
        for upgrade in [Upgrade::Damage, Upgrade::RapidFire, Upgrade::Multishot] {
            triggers.note(loadout, upgrade);
        }
    }
}

/// Turns what NPCs announced into shots and blows.
pub(crate) fn launch(
    (mut shots, mut strikes): (MessageReader<Shot>, MessageReader<Strike>),
    factions: Query<&Faction>,
    mut guns: Guns,
) {
    for shot in shots.read() {
        let faction = factions.get(shot.shooter).copied().unwrap_or_default();
        let projectile = Projectile::new(faction, shot.velocity);
        guns.shoot(
            Bullet::new(shot.shooter, shot.damage),
            shot.from,
            projectile,
            FLIGHT,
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

pub(crate) fn fly(
    mut bullets: Query<(Entity, &mut Bullet, &Projectile, &mut Transform)>,
    (targets, loadouts): (Query<Target, Without<Bullet>>, Query<&Loadout>),
    (layout, clock): (Res<Layout>, Res<Clock>),
    (mut blows, mut triggers): (ResMut<Blows>, ResMut<Triggers>),
    mut commands: Commands,
) {
    let mut bullets: Vec<_> = bullets.iter_mut().collect();
    bullets.sort_unstable_by_key(|(_, bullet, ..)| bullet.serial);
    for (entity, mut bullet, projectile, mut transform) in bullets {
        let (from, step) = (transform.translation, projectile.velocity * clock.dt());
        // Leaves stop sight and not shots, so a wall is what stops both sight and feet.
        let wall = layout
            .sight_hit(from, from + step, 1.0)
            .filter(|&share| !layout.is_walkable(from + step * share, 0.02));
        let flown = step.xy() * wall.unwrap_or(1.0);
        let fair_game = || {
            targets.iter().filter(|(.., faction, condition)| {
                **faction != projectile.faction && condition.is_standing()
            })
        };
        let hits = fair_game().filter_map(|(victim, &id, at, figure, ..)| {
            let toward = at.translation.xy() - from.xy();
            let share = (toward.dot(flown) / flown.length_squared().max(1e-9)).clamp(0.0, 1.0);
            let is_hit = toward.distance(flown * share) <= figure.radius + CALIBRE;
            (is_hit && !bullet.behind.contains(&victim)).then_some((share.abs(), id, victim))
        });
        let mut hits: Vec<_> = hits.collect();
        hits.sort_unstable_by_key(|&(share, id, _)| (share.to_bits(), id));
        let (attacker, damage) = (bullet.shooter, bullet.damage);
        let mut end = wall.map(|_| flown * 0.9);
        for (share, _, victim) in hits {
            blows.0.push(Blow {
                victim,
                attacker,
                damage,
                direction: projectile.velocity,
            });
            if let Some(loadout) = loadouts
                .get(attacker)
                .ok()
                .filter(|_| bullet.behind.len() as u32 > bullet.own_pierces)
            {
                triggers.note(loadout, Upgrade::Pierce);
            }
            bullet.behind.push(victim);
            if bullet.behind.len() as u32 > bullet.pierces {
                end = Some(flown * share);
                break;
            }
        }
        transform.translation += step;
        let Some(end) = end.map(|flown| from + flown.extend(0.0)) else {
            continue;
        };
        commands.entity(entity).despawn();
        if bullet.blast > 0.0 {
            let caught = fair_game().filter(|(victim, _, at, ..)| {
                at.translation.xy().distance(end.xy()) <= bullet.blast
                    && !bullet.behind.contains(victim)
                    && layout.can_see(end, at.translation, 1.0)
            });
            let mut caught: Vec<_> = caught.map(|(victim, &id, ..)| (id, victim)).collect();
            caught.sort_unstable();
            let blow = |(_, victim)| Blow {
                victim,
                attacker,
                damage,
                direction: Vec3::ZERO,
            };
            blows.0.extend(caught.into_iter().map(blow));
        }
    }
}

pub(crate) fn clear_away(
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
