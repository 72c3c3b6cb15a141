//! The game's half of a shakedown: doors, spawns, wounds and waking. Its players cannot be hurt.

use bevy::prelude::*;

use crate::prelude::*;
use crate::sim::{Clock, Tick};
use crate::space::{Door, DoorState};

/// When an NPC that is stunned or knocked out gets up by itself.
#[derive(Component)]
struct Recovers(Tick);

fn take<M: Message>(world: &mut World) -> Vec<M> {
    world.resource_mut::<Messages<M>>().drain().collect()
}

/// Answers what the AI asked for on the last tick.
pub(crate) fn apply(world: &mut World) {
    for crossing in take::<Crossing>(world) {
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
    for request in take::<SpawnRequest>(world) {
        if let Some(npc) = world.resource::<NpcTypes>().bundle_for(&request) {
            world.spawn(npc);
        }
    }
    for straggler in take::<Reclaim>(world) {
        world.despawn(straggler.npc);
    }
    for Interacting { npc, target } in take::<Interacting>(world) {
        if let Some(mut condition) = world
            .get_mut::<Condition>(target)
            .filter(|condition| condition.can_be_woken())
        {
            *condition = Condition::Active;
        }
        world.resource_mut::<Orders>().complete_interaction(npc);
    }
    _ = world.run_system_cached(recover);
}

fn recover(mut npcs: Query<(&Recovers, &mut Condition)>, clock: Res<Clock>) {
    for (recovers, mut condition) in &mut npcs {
        if clock.reached(recovers.0)
            && matches!(*condition, Condition::Stunned | Condition::Unconscious)
        {
            *condition = Condition::Active;
        }
    }
}

/// Deals a wound, which may leave its victim in another condition for so many seconds.
pub(crate) fn wound(world: &mut World, hurt: Hurt, effect: Option<(Condition, f32)>) {
    let clock = *world.resource::<Clock>();
    let mut victim = world.entity_mut(hurt.target);
    let is_dead = victim.get_mut::<Vitals>().is_some_and(|mut vitals| {
        vitals.health -= hurt.amount;
        vitals.health <= 0.0
    });
    match effect {
        _ if is_dead => _ = victim.insert(Condition::Dead),
        Some((condition, seconds)) => {
            _ = victim.insert((condition, Recovers(clock.after(seconds))))
        }
        None => {}
    }
    world.write_message(hurt);
}
