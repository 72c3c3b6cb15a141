//! Answering the AI's requests to spawn and to reclaim, from a pool of NPCs.

use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::prelude::*;
use crate::sandbox::{InScenario, Score};
use crate::save::Recycle;
use crate::spawning::{Reclaim, SpawnRequest};

/// Brings NPCs into the world, in the entities of absent ones while there are any.
#[derive(SystemParam)]
pub(crate) struct Pool<'w, 's> {
    npcs: Query<'w, 's, (&'static StableId, Entity, &'static Condition), With<Brain>>,
    commands: Commands<'w, 's>,
}

impl Pool<'_, '_> {
    pub fn spawn(&mut self, newcomers: impl IntoIterator<Item = impl Bundle>) {
        let mut pool = None;
        for npc in newcomers {
            let pool: &mut BTreeMap<_, _> = pool.get_or_insert_with(|| {
                let absent = self
                    .npcs
                    .iter()
                    .filter(|(.., it)| **it == Condition::Absent);
                absent.map(|(&id, npc, _)| (id, npc)).collect()
            });
            match pool.pop_first() {
                Some((_, pooled)) => _ = self.commands.entity(pooled).queue(Recycle).insert(npc),
                None => _ = self.commands.spawn(npc).insert(InScenario),
            }
        }
    }
}

pub(crate) fn answer(
    (mut requests, mut stragglers): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
    types: Res<NpcTypes>,
    mut score: ResMut<Score>,
    mut pool: Pool,
) {
    let npcs = requests
        .read()
        .filter_map(|request| types.bundle_for(request));
    pool.spawn(npcs.inspect(|_| score.spawned += 1));
    for straggler in stragglers.read() {
        pool.commands
            .entity(straggler.npc)
            .try_insert(Condition::Absent);
    }
}
