//! A shakedown's game rules: doors, spawns, damage and waking. Its players cannot be hurt.

use bevy::prelude::*;

use crate::lab::commands::drain;
use crate::prelude::*;
use crate::sim::{Clock, Tick};
use crate::space::{Door, DoorState};

/// When an NPC that is stunned or knocked out gets up by itself.
#[derive(Component)]
struct RecoversAt(Tick);

/// Handles the AI's requests from the last tick.
pub(crate) fn apply(world: &mut World) {
    for crossing in drain::<Crossing>(world) {
        let door = world.get_mut::<Door>(crossing.link);
        let answer = match door {
            Some(door) if door.state == DoorState::Locked => EndCrossing::Failed,
            Some(mut door) => {
                door.state = DoorState::Open;
                EndCrossing::Done
            }
            None => EndCrossing::Done,
        };
        world.write_message(answer(crossing.npc));
    }
    for request in drain::<SpawnRequest>(world) {
        if let Some(npc) = world.resource::<NpcTypes>().bundle_for(&request) {
            world.spawn(npc);
        }
    }
    for reclaim in drain::<Reclaim>(world) {
        world.despawn(reclaim.npc);
    }
    for Interacting { npc, target } in drain::<Interacting>(world) {
        if let Some(mut condition) = world.get_mut::<Condition>(target)
            && condition.can_be_woken()
        {
            *condition = Condition::Active;
        }
        world.resource_mut::<Orders>().complete_interaction(npc);
    }
    _ = world.run_system_cached(recover);
}

fn recover(mut npcs: Query<(&RecoversAt, &mut Condition)>, clock: Res<Clock>) {
    for (recovers, mut condition) in &mut npcs {
        if clock.reached(recovers.0)
            && matches!(*condition, Condition::Stunned | Condition::Unconscious)
        {
            *condition = Condition::Active;
        }
    }
}

/// Deals damage. `effect` is a condition to put the victim in, and its duration in seconds.
pub(crate) fn deal_damage(world: &mut World, hurt: Hurt, effect: Option<(Condition, f32)>) {
    let clock = *world.resource::<Clock>();
    let mut victim = world.entity_mut(hurt.target);
    let is_dead = victim.get_mut::<Vitals>().is_some_and(|mut vitals| {
        vitals.health -= hurt.amount;
        vitals.health <= 0.0
    });
    match effect {
        _ if is_dead => _ = victim.insert(Condition::Dead),
        Some((condition, seconds)) => {
            _ = victim.insert((condition, RecoversAt(clock.after(seconds))))
        }
        None => {}
    }
    world.write_message(hurt);
}
