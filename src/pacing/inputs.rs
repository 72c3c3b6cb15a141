//! Gathers what pressure and mood are computed from: health, enemies, projectiles and the kill streak.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{ActorIndex, Alliances, IndexedActor, Projectile, Vitals};

/// Kills in a row. The game counts them, and decides what ends a streak.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
pub struct KillStreak(pub u32);

/// What pacing read on its last step. The crate writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Resource)]
#[non_exhaustive]
pub struct PacingInputs {
    /// The health of the most wounded protagonist, or full health if there is no protagonist.
    pub vitals: Vitals,
    /// Standing NPCs that are hostile to a protagonist.
    pub enemies: u32,
    /// Projectiles that are hostile to a protagonist.
    pub projectiles: u32,
    /// The [`KillStreak`].
    pub streak: u32,
    /// Metres from a protagonist to the nearest of those enemies.
    pub nearest_enemy: Option<f32>,
}

pub(crate) fn gather(
    (actors, alliances, streak): (Res<ActorIndex>, Res<Alliances>, Res<KillStreak>),
    vitals: Query<&Vitals>,
    projectiles: Query<&Projectile>,
    mut inputs: ResMut<PacingInputs>,
) {
    let players = actors.protagonists();
    let is_hostile = |shot: &&Projectile| alliances.is_enemy(shot.faction, players);
    let is_enemy = |actor: &IndexedActor| actors.is_enemy(actor, &alliances);
    let nearest = players
        .iter()
        .filter_map(|player| actors.distance_to_nearest(player.at, is_enemy));
    let weakest = players
        .iter()
        .filter_map(|player| vitals.get(player.entity).ok())
        .min_by(|a, b| a.share().total_cmp(&b.share()));
    *inputs = PacingInputs {
        vitals: weakest.map_or(default(), |vitals| vitals.or_unhurt()),
        enemies: actors.standing_npcs(|faction| alliances.is_enemy(faction, players)) as u32,
        projectiles: projectiles.iter().filter(is_hostile).count() as u32,
        streak: streak.0,
        nearest_enemy: nearest.reduce(f32::min),
    };
}
