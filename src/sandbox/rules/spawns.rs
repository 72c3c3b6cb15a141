//! Handles the AI's spawn and reclaim requests, with an object pool of NPCs.

use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::prelude::*;
use crate::sandbox::{InScenario, Score};
use crate::save::Recycle;
use crate::spawning::{Reclaim, SpawnRequest};

/// Object pool: reuses the entities of `Condition::Absent` NPCs before spawning new ones.
#[derive(SystemParam)]
pub(crate) struct NpcPool<'w, 's> {
    npcs: Query<'w, 's, (&'static StableId, Entity, &'static Condition), With<Brain>>,
    commands: Commands<'w, 's>,
}

impl NpcPool<'_, '_> {
    pub fn spawn(&mut self, bundles: impl IntoIterator<Item = impl Bundle>) {
        let mut pool = None;
        for npc in bundles {
            let pool: &mut BTreeMap<_, _> = pool.get_or_insert_with(|| {
                let npcs = self.npcs.iter();
                let absent = npcs.filter(|(.., condition)| **condition == Condition::Absent);
                absent.map(|(&id, npc, _)| (id, npc)).collect()
            });
            match pool.pop_first() {
                Some((_, pooled)) => _ = self.commands.entity(pooled).queue(Recycle).insert(npc),
                None => _ = self.commands.spawn(npc).insert(InScenario),
            }
        }
    }
}

pub(crate) fn handle_spawn_requests(
    (mut requests, mut reclaims): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
    types: Res<NpcTypes>,
    mut score: ResMut<Score>,
    mut pool: NpcPool,
) {
    let requests = requests.read();
    let npcs = requests.filter_map(|request| types.bundle_for(request));
    pool.spawn(npcs.inspect(|_| score.spawned += 1));
    for reclaim in reclaims.read() {
        let mut npc = pool.commands.entity(reclaim.npc);
        npc.try_insert(Condition::Absent);
    }
}
