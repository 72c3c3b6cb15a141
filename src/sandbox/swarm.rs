//! Answering the AI's requests to spawn and to reclaim, from a pool of NPCs.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{InScenario, Score};
use crate::prelude::*;
use crate::save::Recycle;
use crate::spawning::{Reclaim, SpawnRequest};

pub(super) fn answer(
    (mut requests, mut stragglers): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
    types: Res<Archetypes>,
    npcs: Query<(&StableId, Entity, &Condition), With<Brain>>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    let mut pool = None;
    for npc in requests.read().filter_map(|request| types.answer(request)) {
        let pool: &mut BTreeMap<_, _> = pool.get_or_insert_with(|| {
            let absent = npcs
                .iter()
                .filter(|(.., condition)| **condition == Condition::Absent);
            absent.map(|(&id, npc, _)| (id, npc)).collect()
        });
        match pool.pop_first() {
            Some((_, pooled)) => _ = commands.entity(pooled).queue(Recycle).insert(npc),
            None => _ = commands.spawn((npc, InScenario)),
        }
        score.spawned += 1;
    }
    for straggler in stragglers.read() {
        commands.entity(straggler.npc).try_insert(Condition::Absent);
    }
}
