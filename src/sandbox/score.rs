//! The statistics of a run: kills, deaths, damage, goals and detection times.

pub(crate) mod beats;
pub(crate) mod guards;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Scenario;
use crate::prelude::*;
use crate::sim::{Clock, Tick};
use beats::Beats;

/// What has happened in this run, from the player's side.
#[derive(Resource, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// NPCs killed.
    pub kills: u32,
    /// Of those, the ones taken down silently.
    pub takedowns: u32,
    /// Times that the player died.
    pub deaths: u32,
    /// Shots that the player fired.
    pub shots: u32,
    /// Shots that hit.
    pub hits: u32,
    /// Hits that a shield stopped, or whose victim could not be damaged.
    pub blocked: u32,
    /// Health that NPCs lost.
    pub damage_dealt: f32,
    /// Health that the player lost.
    pub damage_taken: f32,
    /// Health that medkits gave back.
    #[serde(default)]
    pub healed: f32,
    /// NPCs that came after the start.
    pub spawned: u32,
    /// Goals collected.
    pub goals: u32,
    /// When the last of the scenario's goals was collected, or the whole team came to its exit, in seconds.
    pub won_at: Option<f32>,
    /// When an NPC first noticed the player, in seconds.
    pub spotted_at: Option<f32>,
    /// When the player was last seen before first hiding (keeping still out of sight), in seconds.
    pub hid_at: Option<f32>,
    /// When the player was first noticed again after hiding, in seconds.
    pub found_at: Option<f32>,
    /// The longest time that a zone was undermanned while there were enough guards for all zones, in seconds.
    pub longest_uncovered: f32,
    /// The total of that undermanned time over all zones, in seconds.
    pub uncovered: f32,
    /// The most guards that were within 15 m of the player at once.
    pub most_nearby: u32,
    /// The run's peaks and lulls.
    #[serde(flatten)]
    pub beats: Beats,
    #[serde(skip)]
    pub(super) last_seen: f32,
    #[serde(skip)]
    pub(super) last_kill: Tick,
}

impl Score {
    /// How well the NPCs have done: the health that the player lost, less 5 for each kill and 50 for each goal.
    pub fn of_defenders(&self) -> f32 {
        self.damage_taken - 5.0 * self.kills as f32 - 50.0 * self.goals as f32
    }
}

pub(crate) fn end_streak(
    score: Res<Score>,
    scenario: Res<Scenario>,
    clock: Res<Clock>,
    mut streak: ResMut<KillStreak>,
) {
    if clock.since(score.last_kill) >= scenario.player.streak_lasts {
        streak.set_if_neq(KillStreak(0));
    }
}
