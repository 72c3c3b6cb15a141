//! The trait that a game implements to be played by the lab.

pub(crate) mod policies;
pub(crate) mod readings;
pub(crate) mod sandbox;

use std::marker::PhantomData;

use bevy::prelude::*;
use serde::de::DeserializeOwned;

use crate::save::{Restored, Snapshot};
use crate::settings::{file::FileError, read_ron};
use crate::space::TileGrid;
use readings::Readings;

/// A game that the lab can play.
///
/// A run is: [`build`](Self::build), the set-up that both sides share, [`apply`](Self::apply) for the
/// variant, and then play. The lab steps the app's time, and may read this crate's own state for
/// hashes, traces and charts. It knows nothing else of the game.
pub trait Testbed: Sync {
    /// What a run starts from. An experiment can change any of its fields, so give it
    /// `#[serde(deny_unknown_fields)]`, or a misspelt change does nothing.
    type Scenario: DeserializeOwned + Sync;

    /// RON files that can be named in place of a path. A command that is given no file runs `"experiments"`,
    /// or `"wish"` for `tune`, `"course"` for `train` and `"hunts"` for `exploit`. `"standard"` is the scenario of an experiment that names none, and
    /// `"gauntlet"` is the gauntlet's.
    const SHIPPED: &[(&str, &[u8])] = &[];

    /// A new app with no window, which has not been updated. Its `Startup` systems run before
    /// anything is applied. Everything random in it must come from `seed`.
    fn build(&self, scenario: &Self::Scenario, seed: u64) -> Result<App>;

    /// Puts a named variant in force: an upgrade, a weapon, a tuning change or a policy.
    /// A name that the game does not know is an error.
    fn apply(&self, world: &mut World, variant: &str, tier: Tier) -> Result;

    /// The metrics and trigger counts so far. It is called more than once per run, and must have no side effects.
    fn report(&self, world: &mut World) -> Readings;

    /// Reads a scenario's RON. Override it to check a version, or to validate the scenario.
    fn read(&self, file: &[u8]) -> Result<Self::Scenario, FileError> {
        read_ron(file, u32::MAX, PhantomData)
    }

    /// The same scenario on another level, for `--map`.
    fn on_map(
        &self,
        _scenario: &Self::Scenario,
        _map: &TileGrid,
        _seed: u64,
    ) -> Result<Self::Scenario> {
        Err("this game cannot be played on a `.map` level".into())
    }

    /// A snapshot with the game's own [records](crate::save::SaveAppExt) in it, for `--save`. It must
    /// change nothing.
    fn save(&self, _world: &mut World) -> Result<Snapshot> {
        Err("this game has no `Testbed::save`".into())
    }

    /// Loads a snapshot into a run that has been built but has not ticked yet, for `--load`.
    fn load(&self, _world: &mut World, _snapshot: &Snapshot) -> Result<Restored> {
        Err("this game has no `Testbed::load`".into())
    }
}

/// How strong a variant is, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tier(pub u32);

impl Tier {
    /// How many times an upgrade is granted, or the level of a weapon: one more than the tier.
    pub fn grants(self) -> u32 {
        self.0.saturating_add(1)
    }
}
