//! The snapshot of the run that pacing steps from.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{ActorIndex, Alliances, Projectile, Vitals};
use crate::sim::parallel;

/// Kills in a row. The game counts them, and decides what ends a streak.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
pub struct KillStreak(pub u32);

/// What pacing read on its last step. The crate writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Resource)]
#[non_exhaustive]
pub struct PacingInputs {
    /// The health of the protagonist who is worst off. With none it is full.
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
    (census, alliances, streak): (Res<ActorIndex>, Res<Alliances>, Res<KillStreak>),
    vitals: Query<&Vitals>,
    projectiles: Query<&Projectile>,
    mut inputs: ResMut<PacingInputs>,
) {
    let players = census.protagonists();
    let hostile = |faction| alliances.is_enemy(faction, players);
    let parts = parallel::map_chunks(census.all(), parallel::MIN_CHUNK_IF_CHEAP, |_, actors| {
        let (mut count, mut nearest) = (0, f32::INFINITY);
        for enemy in actors.iter().filter(|it| census.is_enemy(it, &alliances)) {
            count += 1;
            nearest = players.iter().fold(nearest, |least, it| {
                least.min(Vec3::from(it.at).distance_squared(enemy.at.into()))
            });
        }
        (count, nearest)
    });
    let nearest = parts.iter().map(|it| it.1).fold(f32::INFINITY, f32::min);
    let weakest = players
        .iter()
        .filter_map(|player| vitals.get(player.entity).ok())
        .min_by(|a, b| a.share().total_cmp(&b.share()));
    *inputs = PacingInputs {
        vitals: weakest.map_or(default(), |it| it.or_unhurt()),
        enemies: parts.iter().map(|it| it.0).sum(),
        projectiles: projectiles.iter().filter(|p| hostile(p.faction)).count() as u32,
        streak: streak.0,
        nearest_enemy: nearest.is_finite().then(|| nearest.sqrt()),
    };
}
