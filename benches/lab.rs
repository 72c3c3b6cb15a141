//! How many times real time the lab plays 50 NPCs on one core: `cargo bench --bench lab`.

use std::{num::NonZeroUsize, time::Instant};

use bevy::prelude::*;
use bevy_ai_director::{
    lab::{Better, Experiments, Lab, Readings, Testbed, Tier},
    prelude::*,
    sandbox::{Sandbox, Scenario},
};

const NPCS: usize = 50;
const SECONDS: u32 = 60;
const SEEDS: u32 = 5;

/// The sandbox, with a count of the NPCs that are standing.
struct Counted;

impl Testbed for Counted {
    type Scenario = Scenario;
    const SHIPPED: &[(&str, &[u8])] = Sandbox::SHIPPED;

    fn build(&self, scenario: &Scenario, seed: u64) -> Result<App> {
        Sandbox.build(scenario, seed)
    }

    fn apply(&self, world: &mut World, variant: &str, tier: Tier) -> Result {
        Sandbox.apply(world, variant, tier)
    }

    fn report(&self, world: &mut World) -> Readings {
        let mut npcs = world.query_filtered::<&Condition, With<Brain>>();
        let standing = npcs
            .iter(world)
            .filter(|condition| condition.is_standing())
            .count();
        Sandbox
            .report(world)
            .level("npcs", Better::Higher, Some(standing as u32))
    }
}

fn main() -> Result {
    let lab = Lab::new(Counted).threads(NonZeroUsize::MIN);
    for (name, bot) in [("standard", "turret"), ("arena", "average")] {
        let file = Scenario::SHIPPED
            .iter()
            .find(|shipped| shipped.0 == name)
            .ok_or("no such scenario")?
            .1;
        let grunts = NPCS - Scenario::from_ron(file)?.npcs().count();
        // Shots do no damage, so that all 50 fight from start to end.
        let file = format!(
            r#"(sequence: [(scenario: "{name}", seeds: {SEEDS}, seconds: {SECONDS}, metrics: ["npcs"], both: (
                bot: {bot}, god_mode: true, spawner: false, player: (shot_damage: 0),
                actions: [(act: Ring(kind: "grunt", count: {grunts}, radius: 4))],
            ))])"#
        );
        let began = Instant::now();
        let results = lab.sequence(&Experiments::from_ron(file.as_bytes())?)?;
        let speed = f64::from(SECONDS * SEEDS) / began.elapsed().as_secs_f64();
        assert_eq!(
            results.rows[0].least,
            Some(NPCS as f64),
            "{:?}",
            results.rows
        );
        println!("{name}: {NPCS} NPCs at {speed:.0} times real time, set-up included");
    }
    Ok(())
}
