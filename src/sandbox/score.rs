//! What has happened in a run.

use bevy::prelude::*;
use serde::Serialize;

use super::{Player, Scenario};
use crate::perception::Meter;
use crate::prelude::*;
use crate::sim::{Clock, Tick};

/// What has happened in this run, from the player's side.
#[derive(Resource, Serialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// NPCs killed.
    pub kills: u32,
    /// Of those, the ones taken down silently.
    pub takedowns: u32,
    /// Times that the player died.
    pub deaths: u32,
    /// Shots that it fired.
    pub shots: u32,
    /// Shots that hit.
    pub hits: u32,
    /// Health that NPCs lost.
    pub damage_dealt: f32,
    /// Health that the player lost.
    pub damage_taken: f32,
    /// NPCs that came after the start.
    pub spawned: u32,
    /// Goals collected.
    pub goals: u32,
    /// When the last of the scenario's goals was collected, in seconds.
    pub won_at: Option<f32>,
    /// When an NPC first noticed the player, in seconds.
    pub spotted_at: Option<f32>,
    #[serde(skip)]
    pub(super) last_kill: Tick,
}

pub(super) fn keep(
    watchers: Query<&Awareness, Changed<Awareness>>,
    players: Query<&StableId, With<Player>>,
    (scenario, clock): (Res<Scenario>, Res<Clock>),
    mut score: ResMut<Score>,
    mut streak: ResMut<KillStreak>,
) {
    if clock.since(score.last_kill) >= scenario.player.streak_lasts {
        streak.set_if_neq(KillStreak(0));
    }
    let spots = |npc: &Awareness| {
        players
            .iter()
            .any(|&id| npc.of(id).is_some_and(Meter::is_watched))
    };
    if score.spotted_at.is_none() && watchers.iter().any(spots) {
        score.spotted_at = Some(clock.since(Tick(0)));
    }
}
