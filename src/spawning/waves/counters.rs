//! Counter-tactics in spawning: the players' strategy weights which types the rhythm buys, and where they come from.

use bevy::prelude::*;

use crate::pacing::Strategy;
use crate::settings::settings;
use crate::spawning::{
    Composition, Direction, Directions,
    context::{SpawnContext, SpawnTableEntry},
};

/// A type whose longest attack reaches this many metres is ranged.
const RANGED_FROM: f32 = 6.0;

/// A type is fast if it runs this many times as fast as the plan's mean.
const FAST_FROM: f32 = 1.1;

/// A type is tough if it has this many times the plan's mean health.
const TOUGH_FROM: f32 = 1.5;

settings! {
    /// How the rhythm spends its usual budget against one strategy. It picks only among the plan's own types.
    pub struct SpawnCounter {
        /// Multiplies the weight of types that attack from 6 m or more.
        ranged: f32 = 1.0, [0.01, 100, "×"];
        /// Multiplies that of types that are a tenth faster than the plan's mean.
        fast: f32 = 1.0, [0.01, 100, "×"];
        /// Multiplies that of types with half as much health again as the plan's mean.
        tough: f32 = 1.0, [0.01, 100, "×"];
        /// Multiplies the time between batches, so that more come at once.
        batching: f32 = 1.0, [0.1, 10, "×"];
        /// Where they come from, unless their texture says.
        directions: Directions = default();
    }
}

settings! {
    /// What the rhythm sends against each [`Strategy`]. `pacing.counter_tactics.strength` scales it.
    pub struct SpawnCounterTuning {
        /// Against camping.
        camping: SpawnCounter = SpawnCounter { ranged: 10.0, batching: 1.5, ..default() };
        /// Against kiting. Fast types are frail, and a kiter shoots them down on their way.
        kiting: SpawnCounter = SpawnCounter { ranged: 10.0, fast: 0.3, tough: 4.0, batching: 1.5, directions: Directions::new([(Direction::Ahead, 1.0), (Direction::Behind, 1.0)]) };
        /// Against brawling.
        brawling: SpawnCounter = SpawnCounter { ranged: 3.0, tough: 3.0, ..default() };
        /// Against sniping.
        sniping: SpawnCounter = SpawnCounter { fast: 4.0, directions: Directions::new([(Direction::Flank, 1.0), (Direction::Behind, 1.0)]), ..default() };
    }
}

/// The counter that is in force.
pub(crate) struct Counter<'a> {
    answer: SpawnCounter,
    strength: f32,
    ctx: &'a SpawnContext<'a>,
}

impl<'a> Counter<'a> {
    pub fn new(ctx: &'a SpawnContext<'a>) -> Self {
        let ((strategy, strength), tuning) = (ctx.counter, &ctx.tuning.counters);
        let answer = match strategy {
            _ if strength == 0.0 => default(),
            Strategy::Mixed => default(),
            Strategy::Camping => tuning.camping,
            Strategy::Kiting => tuning.kiting,
            Strategy::Brawling => tuning.brawling,
            Strategy::Sniping => tuning.sniping,
        };
        Self {
            answer,
            strength,
            ctx,
        }
    }

    fn factor(&self, entry: &SpawnTableEntry) -> f32 {
        let mean = |measure: fn(&SpawnTableEntry) -> f32| {
            self.ctx.types.mean(
                self.ctx.plan().textures.iter().map(|texture| &texture.mix),
                measure,
            )
        };
        let traits = [
            (entry.reach >= RANGED_FROM, self.answer.ranged),
            (
                entry.locomotion.run >= mean(|entry| entry.locomotion.run) * FAST_FROM,
                self.answer.fast,
            ),
            (
                entry.health >= mean(|entry| entry.health) * TOUGH_FROM,
                self.answer.tough,
            ),
        ];
        // One that cannot attack is no answer to anything.
        let own = traits
            .into_iter()
            .filter(|&(has_it, _)| has_it && entry.reach > 0.0);
        own.map(|(_, factor)| 1.0.lerp(factor, self.strength))
            .product()
    }

    /// What a texture's weight is multiplied by.
    pub fn suitability(&self, mix: &Composition) -> f32 {
        self.ctx.types.mean([mix], |entry| self.factor(entry))
    }

    pub fn reweighted(&self, mix: &Composition) -> Composition {
        let listed = self.ctx.types.listed(mix);
        Composition::new(listed.map(|(kind, weight, entry)| (kind, weight * self.factor(entry))))
    }

    pub fn batching(&self) -> f32 {
        1.0.lerp(self.answer.batching, self.strength)
    }

    /// A texture's own directions, or else the counter's.
    pub fn directions(&self, own: Directions) -> Directions {
        if own.is_empty() {
            self.answer.directions
        } else {
            own
        }
    }
}
