//! A tiny game of its own in the lab: a tower holds off raiders.
//!
//! `cargo run --example own_lab --features lab -- all --report tower.html`

use bevy::prelude::*;
use bevy_ai_director::{
    lab::{self, Better, Readings, Testbed, Tier},
    prelude::*,
    save::{Restored, SaveAppExt},
    sim::{Clock, RunSeed},
};
use serde::{Deserialize, Serialize};

/// The game's scenario file.
#[derive(Resource, Deserialize, Clone)]
#[serde(deny_unknown_fields)]
struct Siege {
    /// Seconds between raiders.
    raider_every: f32,
    /// How far the tower shoots, in metres.
    range: f32,
}

#[derive(Resource, Serialize, Deserialize, Clone, Default)]
struct Tower {
    /// Damage per second to the nearest raider.
    beam: f32,
    /// How many walls a blow must get through. Each stops a fifth of it.
    walls: u32,
    kills: u32,
    dealt: f32,
    taken: f32,
    ticks_firing: u32,
    blows_softened: u32,
}

fn raid(
    siege: Res<Siege>,
    types: Res<NpcTypes>,
    clock: Res<Clock>,
    seed: Res<RunSeed>,
    mut commands: Commands,
) {
    let mut random = seed.stream(default(), "raid", clock.tick());
    if random.chance(clock.dt() / siege.raider_every)
        && let Some(raider) = types.get("grunt")
    {
        let at = random.direction() * 15.0;
        commands.spawn((raider.components(), Transform::from_xyz(at.x, 0.0, at.y)));
    }
}

fn shoot(
    mut raiders: Query<(Entity, &Transform, &mut Vitals), With<Brain>>,
    (siege, clock): (Res<Siege>, Res<Clock>),
    mut tower: ResMut<Tower>,
    mut commands: Commands,
) {
    let in_range = raiders
        .iter_mut()
        .filter(|npc| npc.1.translation.length() < siege.range);
    if let Some((raider, _, mut vitals)) =
        in_range.min_by_key(|npc| npc.1.translation.length().to_bits())
    {
        let damage = vitals.health.min(tower.beam * clock.dt());
        vitals.health -= damage;
        tower.dealt += damage;
        tower.ticks_firing += 1;
        if vitals.health <= 0.0 {
            tower.kills += 1;
            commands.entity(raider).despawn();
        }
    }
}

fn take_blows(
    mut strikes: MessageReader<Strike>,
    mut tower: ResMut<Tower>,
    mut hurts: MessageWriter<Hurt>,
) {
    for strike in strikes.read() {
        let damage = (0..tower.walls).fold(strike.damage, |damage, _| damage * 0.8);
        tower.taken += damage;
        tower.blows_softened += u32::from(tower.walls > 0);
        hurts.write(Hurt::new(strike.target, damage));
    }
}

struct TowerGame;

impl Testbed for TowerGame {
    type Scenario = Siege;

    const SHIPPED: &[(&str, &[u8])] = &[
        ("standard", b"(raider_every: 1, range: 8)"),
        (
            "experiments",
            br#"(
                ab: [(variant: "wall", metric: "damage_taken", min_percent: 10)],
                sweep: (variants: [(variant: "wall", metric: "damage_taken")]),
                gauntlet: (weapons: ["beam"], scenario: "standard", both: (raider_every: 0.3)),
                compare: [(name: "Longer range", seeds: 10, metrics: ["damage_dealt"], variant: (range: 14), expect: better)],
            )"#,
        ),
    ];

    fn build(&self, siege: &Siege, seed: u64) -> Result<App> {
        let mut app = App::new();
        app.add_plugins(DirectorPlugin::default().seed(seed))
            .insert_resource(siege.clone())
            .insert_resource(Tower {
                beam: 20.0,
                ..default()
            })
            .save_resource::<Tower>("tower")
            .add_systems(
                FixedUpdate,
                (raid, shoot, take_blows)
                    .chain()
                    .after(DirectorSystems::All),
            );
        app.world_mut().spawn((Protagonist, Vitals::full(1000.0)));
        Ok(app)
    }

    fn apply(&self, world: &mut World, variant: &str, tier: Tier) -> Result {
        let mut tower = world.resource_mut::<Tower>();
        match variant {
            "beam" => tower.beam += 4.0 * tier.grants() as f32,
            "wall" => tower.walls += tier.grants(),
            _ => return Err("the variants are beam and wall".into()),
        }
        Ok(())
    }

    fn save(&self, world: &mut World) -> Result<Snapshot> {
        Ok(Snapshot::take(world)?)
    }

    fn load(&self, world: &mut World, snapshot: &Snapshot) -> Result<Restored> {
        snapshot.rebuild_actors(world)?;
        Ok(snapshot.restore(world)?)
    }

    fn report(&self, world: &mut World) -> Readings {
        let tower = world.resource::<Tower>();
        Readings::default()
            .total("kills", Better::Higher, tower.kills)
            .total("damage_dealt", Better::Higher, tower.dealt)
            .total("damage_taken", Better::Lower, tower.taken)
            .triggers("beam", tower.ticks_firing)
            .triggers("wall", tower.blows_softened)
    }
}

fn main() -> std::process::ExitCode {
    lab::main(TowerGame)
}
