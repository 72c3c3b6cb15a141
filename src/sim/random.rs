//! Deterministic random numbers: the run's seed, and independent streams keyed by id, purpose and tick.

use bevy::prelude::*;
use bevy_rand::prelude::{GlobalRng, RngSeed, SeedSource as _};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{StableId, Tick};

/// The seed of this run.
///
/// It is the one given to [`DirectorPlugin::seed`](crate::DirectorPlugin::seed). With none, the
/// first tick derives it from the seed of the game's global `bevy_rand` generator, without drawing
/// from it. With neither, it is the default.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(Resource)]
pub struct RunSeed(pub(crate) u64);

impl Default for RunSeed {
    fn default() -> Self {
        Self(20_260_416)
    }
}

impl RunSeed {
    /// A seed, for making streams outside an app.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The seed as a number.
    pub fn get(self) -> u64 {
        self.0
    }

    /// The stream for one id, purpose and tick. It is the same however many others are drawn from,
    /// and there is no generator state to keep or save.
    pub fn stream(self, id: StableId, purpose: &str, tick: Tick) -> RandomStream {
        let words = [self.0, id.get(), xxh3_64(purpose.as_bytes()), tick.0];
        let mut key = [0; 32];
        for (bytes, word) in key.chunks_exact_mut(8).zip(words) {
            bytes.copy_from_slice(&word.to_le_bytes());
        }
        RandomStream(ChaCha8Rng::from_seed(key))
    }
}

/// Random numbers that replay. See [`RunSeed::stream`].
#[derive(Clone, Debug)]
pub struct RandomStream(ChaCha8Rng);

impl RandomStream {
    /// A number from 0 up to, but not including, 1.
    pub fn unit(&mut self) -> f32 {
        (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// A number between `low` and `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    /// True with the given probability.
    pub fn chance(&mut self, probability: f32) -> bool {
        self.unit() < probability
    }

    /// A unit vector on the ground.
    pub fn direction(&mut self) -> Vec2 {
        Vec2::from_angle(self.unit() * std::f32::consts::TAU)
    }

    /// One of the items, or `None` if there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        let index = (u64::from(self.0.next_u32()) * items.len() as u64) >> 32;
        items.get(index as usize)
    }
}

/// Whether the seed is still to be taken from the game.
#[derive(Resource, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SeedSource {
    Game,
    Settled,
}

pub(crate) fn resolve_seed(world: &mut World) {
    if *world.resource::<SeedSource>() == SeedSource::Game {
        world.insert_resource(SeedSource::Settled);
        if let Some(seed) = global_seed(world) {
            world.insert_resource(RunSeed(seed));
        }
    }
}

/// A hash of the seed of the game's global generator, if that is an `R`.
fn seed_of<R>(world: &mut World) -> Option<u64>
where
    R: bevy_prng::EntropySource<Seed: Send + Sync + AsRef<[u8]>>,
{
    let mut globals = world.query_filtered::<&RngSeed<R>, With<GlobalRng>>();
    let seeds = globals
        .iter(world)
        .map(|seed| xxh3_64(seed.get_seed().as_ref()));
    seeds.reduce(u64::wrapping_add)
}

/// The game chooses the generator's algorithm, so try every one that `bevy_rand` offers.
fn global_seed(world: &mut World) -> Option<u64> {
    macro_rules! seeds_of {
        ($($rng:ident)*) => { [$(seed_of::<bevy_prng::$rng>(world)),*] };
    }
    let seeds = seeds_of!(
        ChaCha8Rng ChaCha12Rng ChaCha20Rng WyRand Pcg32 Pcg64 Pcg64Dxsm Pcg64Mcg
        Xoroshiro64Star Xoroshiro64StarStar Xoroshiro128Plus Xoroshiro128PlusPlus Xoroshiro128StarStar
        Xoshiro128Plus Xoshiro128PlusPlus Xoshiro128StarStar Xoshiro256Plus Xoshiro256PlusPlus
        Xoshiro256StarStar Xoshiro512Plus Xoshiro512PlusPlus Xoshiro512StarStar
    );
    seeds.into_iter().flatten().reduce(u64::wrapping_add)
}
