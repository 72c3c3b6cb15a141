//! Answering the AI's requests to spawn and to reclaim.

use bevy::prelude::*;

use super::{InScenario, Score};
use crate::prelude::*;
use crate::spawning::{Reclaim, SpawnRequest};

pub(super) fn answer(
    (mut requests, mut stragglers): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
    types: Res<Archetypes>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    for npc in requests.read().filter_map(|request| types.answer(request)) {
        commands.spawn((npc, InScenario));
        score.spawned += 1;
    }
    for straggler in stragglers.read() {
        commands.entity(straggler.npc).try_despawn();
    }
}
