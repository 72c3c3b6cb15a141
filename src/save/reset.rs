//! Commands that reset a whole run, or one pooled NPC.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::actor::{
    CompanionOf, Condition, Disguise, Exposure, Faction, HidingIn, MemberOf, Modifiers, Vitals,
    pool,
};
use crate::brain::{Specialty, Ways, specialists::death};
use crate::config::npc_type::NpcTypeName;
use crate::sim::{RunState, StableId};
use crate::space::Tags;
use crate::spawning::{SpawnTicket, population::tracking::note_departure};

/// A command that starts a new run: the clock, pacing, and every belief and order are as new.
///
/// Entities belong to the game, so they keep their position, health, condition and any `Home` that the game set.
/// Ids restart from one, except for NPCs that the last run left in a pool. Orders and telegraphs in progress
/// are dropped with no message. Despawn or pool the last run's NPCs first.
#[derive(Clone, Copy, Debug)]
pub struct ResetRun {
    seed: u64,
}

impl ResetRun {
    /// Starts the new run from this seed.
    pub fn with_seed(seed: u64) -> Self {
        Self { seed }
    }
}

impl Command for ResetRun {
    type Out = ();

    fn apply(self, world: &mut World) {
        match world.get_resource::<RunState>().cloned() {
            Some(state) => {
                pool::renumber(world);
                state.reset(world, self.seed);
            }
            None => error!("`ResetRun` needs `DirectorPlugin`"),
        }
    }
}

/// An entity command that makes a pooled NPC a new one, with a new id and none of its old state.
///
/// Its order fails, it leaves its squad, and it is enabled, active and unhurt, with the default faction,
/// tags, modifiers and ways, and no behaviour, disguise or leader. Insert its type's components afterwards. While it waits in the pool,
/// give it [`Condition::Absent`], or Bevy's `Disabled` once it is dead.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{prelude::*, save::Recycle};
/// fn reuse(commands: &mut Commands, pooled: Entity, kind: &NpcType, at: Transform) {
///     commands.entity(pooled).queue(Recycle).insert((kind.components(), at));
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Recycle;

impl EntityCommand for Recycle {
    type Out = ();

    fn apply(self, mut npc: EntityWorldMut) {
        death::settle(&mut npc);
        let entity = npc.id();
        npc.world_scope(|world| note_departure(world.into(), entity));
        RunState::reset_entity(&mut npc);
        let vitals = npc.get::<Vitals>();
        let vitals = vitals.map_or(default(), |old| Vitals::full(old.max));
        npc.remove::<(
            MemberOf,
            CompanionOf,
            HidingIn,
            Disguise,
            SpawnTicket,
            pool::Requested,
        )>()
        .insert((
            (StableId::default(), vitals, Condition::Active),
            (
                Faction::default(),
                Tags::default(),
                Exposure::default(),
                Modifiers::default(),
            ),
            (
                Ways::default(),
                Specialty::default(),
                crate::behaviour::Behaviour::default(),
            ),
        ))
        // Last, because the reward for a death that no tick has seen names the type.
        .remove::<(NpcTypeName, Disabled)>();
    }
}
