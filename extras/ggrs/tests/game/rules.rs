//! The game's rules: two armies fight each other and two players, in a yard with doors and crates.

use bevy::prelude::*;
use bevy_ai_director::{
    prelude::*,
    sim::{Clock, RunSeed, StableIds},
    space::{Door, DoorState, Layout},
};
use bevy_ggrs::prelude::*;

use super::Config;

/// The bits of an input above its direction, which is in the lowest three.
pub const FIRE: u8 = 8;
pub const USE_DOOR: u8 = 16;
pub const DROP_CRATE: u8 = 32;

pub const SQUAD_SIZE: u32 = 10;
/// The metres between two squads of one army.
const LANE: f32 = 8.0;
/// The metres from the middle wall to where a squad begins.
const DEPTH: f32 = 9.0;
const KINDS: [&str; 5] = ["grunt", "sniper", "runner", "grunt", "leaper"];

/// How many squads fight, and how long each Commander serves before another takes over.
#[derive(Resource, Clone, Copy)]
pub struct Size {
    pub squads: u32,
    pub commander_ticks: u64,
}

/// What has happened so far.
#[derive(Resource, Clone, Copy, Debug, Default, Hash, PartialEq)]
pub struct Tally {
    pub alerts: u32,
    pub strikes: u32,
    pub shots: u32,
    pub deaths: u32,
    pub spawns: u32,
    pub new_commanders: u32,
    pub doors_used: u32,
    pub crates: u32,
}

/// A player's handle.
#[derive(Component, Clone, Copy)]
struct Seat(usize);

/// The number of a Commander's or an NPC's squad.
#[derive(Component, Clone, Copy)]
struct Squad(u32);

#[derive(Component, Clone, Copy)]
struct Bullet {
    shooter: StableId,
    damage: f32,
    serial: u32,
}

/// The step on which a bullet, a crate or a body is despawned.
#[derive(Component, Clone, Copy)]
struct Expires(u64);

/// The game's systems that write the AI's inputs.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct BeforeAi;

/// Those that read its messages.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct AfterAi;

pub fn plugin(app: &mut App) {
    let before = (play, replace_commanders).chain();
    let after = (attack, fly, die, expire).chain();
    app.init_resource::<Tally>()
        .rollback_resource_with_copy::<Tally>()
        .rollback_component_with_copy::<Transform>()
        .rollback_component_with_copy::<Seat>()
        .rollback_component_with_copy::<Squad>()
        .rollback_component_with_copy::<Bullet>()
        .rollback_component_with_copy::<Expires>()
        .checksum_resource_with_hash::<Tally>()
        .checksum_component::<Vitals>(|vitals| vitals.health.to_bits().into())
        .checksum_component::<Transform>(|at| {
            u64::from(at.translation.x.to_bits()) << 32 | u64::from(at.translation.y.to_bits())
        })
        .add_systems(Startup, set_up)
        .configure_sets(
            GgrsSchedule,
            (BeforeAi, DirectorSystems::All, AfterAi).chain(),
        )
        .add_systems(
            GgrsSchedule,
            (before.in_set(BeforeAi), after.in_set(AfterAi)),
        );
}

impl Squad {
    fn side(self) -> f32 {
        [-1.0, 1.0][self.0 as usize % 2]
    }

    fn post(self) -> Vec3 {
        Vec3::new((self.0 / 2) as f32 * LANE, self.side() * DEPTH, 0.0)
    }

    fn commander(self, base: Entity) -> impl Bundle {
        let turf = Turf::new(self.post().with_y(0.0), DEPTH);
        (Commander::default(), turf, SquadOf(base), self)
    }

    /// An NPC that faces the other army.
    fn enlist(self, number: u32, commander: Entity, types: &NpcTypes, commands: &mut Commands) {
        let Some(kind) = types.get(KINDS[number as usize % KINDS.len()]) else {
            return;
        };
        let place = Vec3::new((number % 5) as f32 - 2.0, (number / 5 % 2) as f32, 0.0);
        let facing = Quat::from_rotation_arc_2d(Vec2::Y, Vec2::Y * -self.side());
        let at = Transform::from_translation(self.post() + place).with_rotation(facing);
        let mut npc = commands.spawn((kind.components(), at, MemberOf(commander), self));
        npc.insert(Faction(1 + self.0 as u8 % 2));
    }
}

fn set_up(size: Res<Size>, types: Res<NpcTypes>, mut commands: Commands) {
    let lanes = size.squads.div_ceil(2);
    let far = Vec2::new(lanes as f32 * LANE, 2.0 * DEPTH);
    commands.insert_resource(LevelBounds(Rect::from_corners(
        Vec2::new(-LANE, -far.y),
        far,
    )));
    for lane in 0..lanes {
        let at = |along: f32| Transform::from_xyz(lane as f32 * LANE + along, 0.0, 0.0);
        commands.spawn((Obstacle::rectangle(1.0, 0.5), at(2.5)));
        commands.spawn((Door::new(2.0), at(4.0)));
        commands.spawn((Obstacle::rectangle(1.0, 0.5), at(5.5)));
    }
    for seat in 0..2 {
        let at = Transform::from_xyz(seat as f32 * far.x / 2.0, 2.0, 0.0);
        commands.spawn((Protagonist, Vitals::full(500.0), Seat(seat), at));
    }
    let bases = [(); 2].map(|()| commands.spawn(Director::default()).id());
    for squad in (0..size.squads).map(Squad) {
        let commander = commands.spawn(squad.commander(bases[squad.0 as usize % 2]));
        let commander = commander.id();
        for number in 0..SQUAD_SIZE {
            squad.enlist(number, commander, &types, &mut commands);
        }
    }
}

fn bullet(shooter: StableId, damage: f32, tally: &mut Tally, clock: &Clock) -> impl Bundle + use<> {
    tally.shots += 1;
    let bullet = Bullet {
        shooter,
        damage,
        serial: tally.shots,
    };
    (bullet, Expires(clock.steps() + 60))
}

fn play(
    inputs: Res<PlayerInputs<Config>>,
    mut players: Query<(&StableId, Entity, &Seat, &mut Transform)>,
    mut doors: Query<(&StableId, &mut Door)>,
    (layout, clock, seed): (Res<Layout>, Res<Clock>, Res<RunSeed>),
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    for (&id, player, seat, mut at) in players.iter_mut().sort::<&StableId>() {
        let (input, _) = inputs[seat.0];
        let way = Vec2::from_angle(f32::from(input % 8) * std::f32::consts::FRAC_PI_4).extend(0.0);
        let next = at.translation + way * 4.0 / 60.0;
        if layout.is_walkable(next, 0.3) {
            at.translation = next;
        }
        if input & FIRE != 0 {
            let projectile = Projectile::new(Faction::PLAYERS, way * 20.0);
            commands.spawn((bullet(id, 25.0, &mut tally, &clock), projectile, *at));
            commands.write_message(Noise::gunfire(at.translation, 20.0).by(player));
            commands.write_message(Fired::by(player));
        }
        let mut random = seed.stream(id, "play", clock.tick());
        let chosen = (random.unit() * doors.iter().len() as f32) as usize;
        if input & USE_DOOR != 0
            && let Some((_, mut door)) = doors.iter_mut().sort::<&StableId>().nth(chosen)
        {
            tally.doors_used += 1;
            door.state = match door.state {
                DoorState::Open => DoorState::Locked,
                _ => DoorState::Open,
            };
        }
        if input & DROP_CRATE != 0 {
            tally.crates += 1;
            let behind = Transform::from_translation(at.translation - way * 1.5);
            let expires = Expires(clock.steps() + random.between(4.0, 60.0) as u64);
            commands.spawn((Obstacle::rectangle(1.0, 1.0), behind, expires, Rollback));
        }
    }
}

/// Despawns each Commander in turn, and gives its squad to a new one.
fn replace_commanders(
    commanders: Query<(Entity, &Squad, &SquadOf)>,
    npcs: Query<(Entity, &Squad), With<Brain>>,
    (size, clock): (Res<Size>, Res<Clock>),
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    if !(clock.steps() + 1).is_multiple_of(size.commander_ticks) {
        return;
    }
    let due = tally.new_commanders % size.squads;
    for (old, &squad, base) in commanders.iter().filter(|(_, squad, _)| squad.0 == due) {
        tally.new_commanders += 1;
        commands.entity(old).despawn();
        let new = commands.spawn(squad.commander(base.0)).id();
        for (npc, _) in npcs.iter().filter(|(_, squad)| squad.0 == due) {
            commands.entity(npc).insert(MemberOf(new));
        }
    }
}

fn attack(
    (mut strikes, mut shots): (MessageReader<Strike>, MessageReader<Shot>),
    (mut alerts, mut wounds): (MessageReader<AlertChanged>, MessageWriter<Hurt>),
    mut actors: Query<(&StableId, &Faction, &mut Vitals)>,
    (clock, mut tally): (Res<Clock>, ResMut<Tally>),
    mut commands: Commands,
) {
    tally.alerts += alerts.read().count() as u32;
    for strike in strikes.read() {
        if let Ok((.., mut vitals)) = actors.get_mut(strike.target) {
            tally.strikes += 1;
            vitals.health -= strike.damage;
            wounds.write(Hurt::new(strike.target, strike.damage).by(strike.attacker));
        }
    }
    for shot in shots.read() {
        if let Ok((&id, &faction, _)) = actors.get(shot.shooter) {
            commands.spawn((
                bullet(id, shot.damage, &mut tally, &clock),
                Projectile::new(faction, shot.velocity),
                Transform::from_translation(shot.from),
            ));
        }
    }
}

fn fly(
    mut bullets: Query<(Entity, &Bullet, &Projectile, &mut Transform), Without<Vitals>>,
    mut actors: Query<(&StableId, Entity, &Faction, &Transform, &mut Vitals)>,
    (ids, clock): (Res<StableIds>, Res<Clock>),
    mut wounds: MessageWriter<Hurt>,
    mut commands: Commands,
) {
    let in_order = bullets.iter_mut();
    for (entity, bullet, projectile, mut at) in in_order.sort_by_key::<&Bullet, _>(|it| it.serial) {
        at.translation += projectile.velocity * clock.dt();
        let hit = actors.iter_mut().filter(|(_, _, faction, body, vitals)| {
            **faction != projectile.faction
                && vitals.health > 0.0
                && body.translation.xy().distance(at.translation.xy()) < 0.5
        });
        if let Some((_, victim, .., mut vitals)) = hit.min_by_key(|(id, ..)| **id) {
            vitals.health -= bullet.damage;
            let wound = Hurt::new(victim, bullet.damage);
            wounds.write(ids.entity(bullet.shooter).map_or(wound, |by| wound.by(by)));
            commands.entity(entity).despawn();
        }
    }
}

/// An NPC leaves a body, and a player is healed.
fn die(
    mut actors: Query<(Entity, &mut Vitals, &mut Condition, Has<Seat>)>,
    (clock, mut tally): (Res<Clock>, ResMut<Tally>),
    mut commands: Commands,
) {
    for (actor, mut vitals, mut condition, is_player) in &mut actors {
        if vitals.health > 0.0 || *condition == Condition::Dead {
            continue;
        }
        if is_player {
            vitals.health = vitals.max;
        } else {
            tally.deaths += 1;
            *condition = Condition::Dead;
            commands.entity(actor).insert(Expires(clock.steps() + 5));
        }
    }
}

/// Despawns what has expired. A new NPC takes the place of each body.
fn expire(
    all: Query<(Entity, &Expires, Option<&Squad>)>,
    commanders: Query<(Entity, &Squad), With<Commander>>,
    (clock, types): (Res<Clock>, Res<NpcTypes>),
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    let mut vacancies = Vec::new();
    for (entity, _, squad) in all.iter().filter(|(_, due, _)| due.0 <= clock.steps()) {
        commands.entity(entity).despawn();
        vacancies.extend(squad.map(|squad| squad.0));
    }
    vacancies.sort_unstable();
    for vacancy in vacancies {
        if let Some((commander, squad)) = commanders.iter().find(|(_, squad)| squad.0 == vacancy) {
            tally.spawns += 1;
            squad.enlist(tally.spawns, commander, &types, &mut commands);
        }
    }
}
