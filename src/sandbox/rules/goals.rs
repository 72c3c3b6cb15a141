//! What wins a scenario: things to collect, or an exit to reach.

use bevy::prelude::*;

use crate::pacing::Flow;
use crate::prelude::*;
use crate::sandbox::{Player, Scenario, Score};
use crate::sim::{Clock, Tick};

/// How near the player must come, in metres.
const PICKUP_RADIUS: f32 = 1.0;

/// Something that the player has yet to collect.
#[derive(Component, Clone, Copy, Debug)]
pub struct Goal {
    /// The goal's index in the scenario's list.
    pub(crate) index: usize,
}

pub(crate) fn collect(
    goals: Query<(Entity, &Transform), With<Goal>>,
    players: Query<(&Transform, &Condition), With<Player>>,
    (scenario, clock): (Res<Scenario>, Res<Clock>),
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    for (goal, at) in &goals {
        let collects = |(player, condition): (&Transform, &Condition)| {
            condition.can_act()
                && player.translation.xy().distance(at.translation.xy()) < PICKUP_RADIUS
        };
        if players.iter().any(collects) {
            commands.entity(goal).despawn();
            score.goals += 1;
            if score.goals as usize == scenario.goals.len() {
                score.won_at = Some(clock.since(Tick(0)));
            }
        }
    }
}

pub(crate) fn reach_exit(flow: Res<Flow>, clock: Res<Clock>, mut score: ResMut<Score>) {
    /// How near the exit the last player must be, in metres of flow.
    const WITHIN: f32 = 4.0;
    if flow
        .last()
        .zip(flow.length())
        .is_some_and(|(last, length)| last.flow > length - WITHIN)
    {
        score.won_at.get_or_insert(clock.since(Tick(0)));
    }
}
