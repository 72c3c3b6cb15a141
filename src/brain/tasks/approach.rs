//! Approach settings: flanking, lead and stand-off, and their random variation per NPC.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::settings;
use crate::sim::{RunSeed, StableId, Tick, parallel};

settings! {
    /// How an NPC closes with an enemy. Lengths are in metres. The default goes straight in.
    #[derive(Component)]
    #[reflect(Component)]
    #[type_path = "bevy_ai_director::brain::approach"]
    #[require(ApproachVariation)]
    pub struct Approach {
        /// The furthest round an enemy that one of its kind curves on the way in, in degrees.
        flank_arc: f32 = 0.0, [0, 180, "°"];
        /// The distance from which it starts to curve.
        flank_from: f32 = 22.0, [0, 1000, "m"];
        /// The distance inside which it goes straight.
        commit_range: f32 = 5.0, [0.1, 1000, "m"];
        /// How many seconds ahead of a moving enemy it heads.
        lead: f32 = 0.0, [0, 10, "s"];
        /// The share by which one of its kind may be faster or slower than the rest.
        speed_trim: f32 = 0.0, [0, 0.9];
        /// Whether it closes to its shortest attack's range, and uses longer ones on the way.
        charges: bool = false;
        /// The nearest that one of its kind likes to keep. At 0 it closes to its attacks' range.
        stand_off_min: f32 = 0.0, [0, 10_000, "m"];
        /// The furthest.
        stand_off_max: f32 = 0.0, [0, 10_000, "m"];
    }
}

settings! {
    /// What a full [`Directive`](crate::pacing::Directive) does to an NPC.
    pub struct DirectiveTuning {
        /// The degrees of flanking that flank bias adds.
        flank_arc: f32 = 60.0, [0, 180, "°"];
        /// The share by which encircle pressure widens flanking.
        encircle_arc: f32 = 0.3, [0, 2];
        /// The share of speed that it adds on the way round, so that the long way costs no time.
        encircle_speed: f32 = 0.35, [0, 2];
        /// The share of flanking that rush bias takes away.
        rush_straightens: f32 = 0.7, [0, 1];
        /// The share of speed that rush bias adds in a chase.
        rush_speed: f32 = 0.2, [0, 2];
        /// The seconds that aim lead adds to how far ahead a chaser heads.
        lead: f32 = 0.8, [0, 10, "s"];
        /// The share by which hold range moves the distance that a gun is used from. One with a
        /// stand-off moves to that end of its own ring instead.
        range: f32 = 0.3, [0, 0.9];
    }
}

/// Per-NPC random variation of `Approach`. It is rolled once, from the NPC's own random stream.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
pub(crate) struct ApproachVariation {
    /// The side by its sign, and the strength from 0 to 1. It is never 0 once rolled.
    pub flank: f32,
    /// From -1 to 1.
    pub trim: f32,
    /// From 0 to 1.
    pub stand_off: f32,
}

pub(crate) fn roll_variation(
    mut npcs: Query<(&StableId, &mut ApproachVariation)>,
    seed: Res<RunSeed>,
) {
    parallel::scan(
        &mut npcs,
        |(_, variation)| variation.flank == 0.0,
        |(&id, mut variation)| {
            let mut random = seed.stream(id, "quirks", Tick(0));
            // Neighbours in spawn order take opposite sides, so that no batch comes all one way.
            let is_even = (id.get() ^ seed.get()).is_multiple_of(2);
            let side = if is_even { 1.0 } else { -1.0 };
            *variation = ApproachVariation {
                flank: side * random.between(0.01, 1.0).sqrt(),
                trim: random.between(-1.0, 1.0),
                stand_off: random.unit(),
            };
        },
    );
}
