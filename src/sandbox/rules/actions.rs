//! Runs a scenario's timed actions. None of them counts toward the score.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::spawns::NpcPool;
use crate::prelude::*;
use crate::sandbox::{Act, Loadout, NpcSetup, Player, Scenario, Teammate};
use crate::sim::{Clock, RunSeed};
use crate::space::Layout;

pub(crate) fn run_timed_actions(
    mut players: Query<(&mut Player, &mut Vitals, &mut Loadout, &mut Transform), Without<Teammate>>,
    (scenario, layout): (Res<Scenario>, Res<Layout>),
    (clock, seed): (Res<Clock>, Res<RunSeed>),
    (mut heat, mut knobs): (ResMut<Heat>, ResMut<Knobs>),
    (mut plan, mut spawner): (ResMut<SpawnPlan>, ResMut<Spawner>),
    mut pool: NpcPool,
) {
    let Some((mut player, mut vitals, mut loadout, mut transform)) = players.iter_mut().next()
    else {
        return;
    };
    let mut random = seed.stream(default(), "rings", clock.tick());
    let mut npcs = Vec::new();
    for action in scenario
        .actions
        .iter()
        .filter(|action| action.is_due(&clock))
    {
        match &action.act {
            Act::Ring {
                kind,
                count,
                radius,
            } => {
                let (first, middle) = (random.direction(), transform.translation);
                for index in 0..*count {
                    let way = Vec2::from_angle(TAU * index as f32 / *count as f32).rotate(first);
                    // Test the grid cells too, because the layout is empty until the first tick has run.
                    let steps = (0..=(radius * 4.0) as u32).map(|step| step as f32 / 4.0);
                    let spots = steps
                        .chain([*radius])
                        .map(|reach| middle.xy() + way * reach);
                    let spots = spots.take_while(|&at| {
                        scenario.is_free(at) && layout.can_see(middle, at.extend(0.0), 1.0)
                    });
                    let mut npc = NpcSetup::new(kind, spots.last().unwrap_or(middle.xy()));
                    npc.facing = ops::atan2(-way.y, -way.x).to_degrees();
                    npcs.extend(npc.components(&scenario, &knobs));
                }
            }
            Act::Wound(amount) => {
                vitals.health = (vitals.health - amount).max(vitals.health.min(1.0));
                player.hurt = clock.tick();
            }
            Act::Heal(amount) => vitals.health = (vitals.health + amount).min(vitals.max),
            Act::Teleport { to } => transform.translation = to.extend(transform.translation.z),
            Act::Grant(upgrade) => loadout.grant(*upgrade, 1),
            Act::Equip(weapon, level) => (loadout.weapon, loadout.level) = (*weapon, *level),
            Act::GodMode(on) => player.god_mode = *on,
            Act::Heat(new) => *heat = Heat::new(*new),
            Act::Knobs(new) => *knobs = *new,
            Act::Spawner(true) => *plan = scenario.spawns.clone(),
            Act::Spawner(false) => *plan = default(),
            Act::Trigger(name) => spawner.trigger(name),
        }
    }
    pool.spawn(npcs);
}
