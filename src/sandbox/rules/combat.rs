//! Shots: firing them, their flight, and what they hit.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::Fired;
use crate::prelude::*;
use crate::sandbox::{
    Controls, Loadout, Player, Scenario, Score, Upgrade,
    player::loadout::{FLIGHT_TIME, TriggerCounts},
    scenario::placed,
};
use crate::sim::{Clock, RunSeed, StableIds, Tick};
use crate::space::Layout;
use crate::spawning::Reward;

/// The radius of a shot, in metres.
const BULLET_RADIUS: f32 = 0.12;
/// The chance of double damage that each grant of [`Upgrade::Critical`] adds.
const CRITICAL_CHANCE: f32 = 0.2;

/// A shot in flight.
#[derive(Component, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Bullet {
    #[entities]
    shooter: Entity,
    damage: f32,
    /// How many targets the bullet can pierce.
    pierces: u32,
    /// How many of `pierces` come from the weapon and not from upgrades.
    own_pierces: u32,
    /// The blast radius, in metres.
    blast: f32,
    /// The targets already hit, so that none is hit twice.
    #[entities]
    behind: Vec<Entity>,
    /// The firing order. Bullets are processed in this order, for determinism.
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
pub(crate) struct Hit {
    pub victim: Entity,
    pub attacker: Entity,
    pub damage: f32,
    /// The direction of travel. Zero for splash, thorns and takedowns, which bypass shields and are not scored as hits.
    pub direction: Vec3,
}

#[derive(Resource, Clone, Default)]
pub(crate) struct HitQueue {
    /// The hits of this tick, whose damage is yet to be applied.
    pub pending: Vec<Hit>,
    /// The number of bullets fired in this run, used for their serial numbers.
    pub shots_fired: u64,
}

#[derive(SystemParam)]
pub(crate) struct BulletSpawner<'w, 's> {
    commands: Commands<'w, 's>,
    queue: ResMut<'w, HitQueue>,
    clock: Res<'w, Clock>,
}

impl BulletSpawner<'_, '_> {
    fn shoot(&mut self, mut bullet: Bullet, from: Vec3, projectile: Projectile, flight: f32) {
        self.queue.shots_fired += 1;
        bullet.serial = self.queue.shots_fired;
        let expires = Expires(self.clock.after(flight));
        self.commands
            .spawn((bullet, projectile, expires, placed(from.xy())));
    }
}

type Shooter<'a> = (Entity, &'a StableId, &'a Condition, &'a Transform);

pub(crate) fn fire(
    mut players: Query<(Shooter, &Controls, &Loadout, &mut Player)>,
    (scenario, seed): (Res<Scenario>, Res<RunSeed>),
    mut spawner: BulletSpawner,
    (mut score, mut triggers): (ResMut<Score>, ResMut<TriggerCounts>),
    (mut noises, mut fired): (MessageWriter<Noise>, MessageWriter<Fired>),
) {
    for ((entity, &id, condition, transform), controls, loadout, mut player) in
        players.iter_mut().sort::<&StableId>()
    {
        let ready = controls.fire && condition.can_act() && spawner.clock.reached(player.next_shot);
        let Some(aim) = controls.aim.try_normalize().filter(|_| ready) else {
            continue;
        };
        let volley = loadout.volley(&scenario.player);
        let interval = volley.interval + player.shot_lag;
        player.next_shot = spawner.clock.after(interval);
        player.shot_lag = interval - spawner.clock.until(player.next_shot);
        let mut random = seed.stream(id, "critical", spawner.clock.tick());
        for index in 0..volley.projectiles {
            // The first goes straight, and the rest fan out to either side in turn.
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
            spawner.shoot(bullet, transform.translation, shot, volley.flight);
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

/// Turns NPCs' `Shot` messages into bullets, and their `Strike` messages into hits.
pub(crate) fn launch_npc_attacks(
    (mut shots, mut strikes): (MessageReader<Shot>, MessageReader<Strike>),
    factions: Query<&Faction>,
    mut spawner: BulletSpawner,
) {
    for shot in shots.read() {
        let faction = factions.get(shot.shooter).copied().unwrap_or_default();
        let projectile = Projectile::new(faction, shot.velocity);
        let bullet = Bullet::new(shot.shooter, shot.damage);
        spawner.shoot(bullet, shot.from, projectile, FLIGHT_TIME);
    }
    let hits = strikes.read().map(|strike| Hit {
        victim: strike.target,
        attacker: strike.attacker,
        damage: strike.damage,
        direction: strike.direction,
    });
    spawner.queue.pending.extend(hits);
}

/// A volatile elite hurts the players near it when it dies.
pub(crate) fn explode(
    mut kills: MessageReader<Reward>,
    players: Query<(&StableId, Entity, &Transform), With<Player>>,
    (ids, layout): (Res<StableIds>, Res<Layout>),
    mut queue: ResMut<HitQueue>,
) {
    /// In metres.
    const RADIUS: f32 = 2.5;
    const DAMAGE: f32 = 15.0;
    for kill in kills.read().filter(|kill| kill.tags.contains("volatile")) {
        for (_, victim, at) in players.iter().sort::<&StableId>() {
            if at.translation.xy().distance(kill.position.xy()) < RADIUS
                && layout.can_see(kill.position, at.translation, 1.0)
            {
                let attacker = ids.entity(kill.npc).unwrap_or(Entity::PLACEHOLDER);
                queue.pending.push(Hit {
                    victim,
                    attacker,
                    damage: DAMAGE,
                    direction: Vec3::ZERO,
                });
            }
        }
    }
}

#[derive(QueryData)]
pub(crate) struct Target {
    entity: Entity,
    id: &'static StableId,
    transform: &'static Transform,
    figure: &'static Figure,
    faction: &'static Faction,
    condition: &'static Condition,
}

pub(crate) fn move_bullets(
    mut bullets: Query<(Entity, &mut Bullet, &Projectile, &mut Transform)>,
    (targets, loadouts): (Query<Target, Without<Bullet>>, Query<&Loadout>),
    (layout, clock): (Res<Layout>, Res<Clock>),
    (mut queue, mut triggers): (ResMut<HitQueue>, ResMut<TriggerCounts>),
    mut commands: Commands,
) {
    let mut bullets: Vec<_> = bullets.iter_mut().collect();
    bullets.sort_unstable_by_key(|(_, bullet, ..)| bullet.serial);
    for (entity, mut bullet, projectile, mut transform) in bullets {
        let (from, step) = (transform.translation, projectile.velocity * clock.dt());
        // Foliage blocks sight and not shots, so a wall is what blocks both sight and movement.
        let wall = layout
            .sight_hit(from, from + step, 1.0)
            .filter(|&share| !layout.is_walkable(from + step * share, 0.02));
        let flown = step.xy() * wall.unwrap_or(1.0);
        let enemies = targets.iter().filter(|target| {
            *target.faction != projectile.faction && target.condition.is_standing()
        });
        let mut hits = Vec::from_iter(enemies.clone().filter_map(|target| {
            let toward = target.transform.translation.xy() - from.xy();
            let share = (toward.dot(flown) / flown.length_squared().max(1e-9)).clamp(0.0, 1.0);
            let is_hit = toward.distance(flown * share) <= target.figure.radius + BULLET_RADIUS;
            let is_new = is_hit && !bullet.behind.contains(&target.entity);
            is_new.then_some((share.abs(), *target.id, target.entity))
        }));
        hits.sort_unstable_by_key(|&(share, id, _)| (share.to_bits(), id));
        let (attacker, damage) = (bullet.shooter, bullet.damage);
        let hit = |victim, direction| Hit {
            victim,
            attacker,
            damage,
            direction,
        };
        let mut end = wall.map(|_| flown * 0.9);
        for (share, _, victim) in hits {
            queue.pending.push(hit(victim, projectile.velocity));
            if bullet.behind.len() as u32 > bullet.own_pierces
                && let Ok(loadout) = loadouts.get(attacker)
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
            let caught = enemies.filter(|target| {
                let at = target.transform.translation;
                at.xy().distance(end.xy()) <= bullet.blast
                    && !bullet.behind.contains(&target.entity)
                    && layout.can_see(end, at, 1.0)
            });
            let mut caught = Vec::from_iter(caught.map(|target| (*target.id, target.entity)));
            caught.sort_unstable();
            let splash = caught.iter().map(|&(_, victim)| hit(victim, Vec3::ZERO));
            queue.pending.extend(splash);
        }
    }
}

pub(crate) fn remove_expired(
    expiring: Query<(Entity, &Expires, Has<Brain>)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for (entity, expires, is_npc) in &expiring {
        match (clock.reached(expires.0), is_npc) {
            (false, _) => {}
            (true, false) => commands.entity(entity).try_despawn(),
            (true, true) => {
                let mut body = commands.entity(entity);
                body.try_remove::<Expires>().try_insert(Condition::Absent);
            }
        }
    }
}
