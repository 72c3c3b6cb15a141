//! Wraps a testbed so that Commander and Director policies can be compared as variants.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{
    Testbed, Tier,
    readings::{Better, Readings},
};
use crate::commander::Commander;
use crate::director::Director;
use crate::save::{Restored, Snapshot};
use crate::settings::file::FileError;
use crate::space::TileGrid;

type PolicySwap = Box<dyn Fn(&mut World) + Sync>;

/// A game with policies among its variants, and with the metric `fallbacks`: the share of their
/// decisions, or of a model's requests, that were left to the heuristic.
///
/// ```no_run
/// # use bevy_ai_director::{commander::*, lab::{self, WithPolicies}, prelude::*, sandbox::Sandbox};
/// let idle = || Commander::new(|_: &CommanderView| CommanderPlan::default());
/// lab::main(WithPolicies::new(Sandbox).commanders("idle", idle));
/// ```
pub struct WithPolicies<T> {
    game: T,
    variants: BTreeMap<String, PolicySwap>,
}

impl<T: Testbed> WithPolicies<T> {
    /// The game, with no policies yet.
    pub fn new(game: T) -> Self {
        Self {
            game,
            variants: default(),
        }
    }

    /// Adds a variant that replaces every existing Commander.
    pub fn commanders(
        self,
        variant: impl Into<String>,
        make: impl Fn() -> Commander + Sync + 'static,
    ) -> Self {
        self.replacing(variant.into(), make)
    }

    /// Adds a variant that replaces every existing Director.
    pub fn directors(
        self,
        variant: impl Into<String>,
        make: impl Fn() -> Director + Sync + 'static,
    ) -> Self {
        self.replacing(variant.into(), make)
    }

    fn replacing<M: Component>(
        mut self,
        variant: String,
        make: impl Fn() -> M + Sync + 'static,
    ) -> Self {
        let swap_policy = move |world: &mut World| {
            let mut holders = world.query_filtered::<Entity, With<M>>();
            for entity in Vec::from_iter(holders.iter(world)) {
                world.entity_mut(entity).insert(make());
            }
        };
        self.variants.insert(variant, Box::new(swap_policy));
        self
    }
}

impl<T: Testbed> Testbed for WithPolicies<T> {
    type Scenario = T::Scenario;
    const SHIPPED: &[(&str, &[u8])] = T::SHIPPED;

    fn build(&self, scenario: &T::Scenario, seed: u64) -> Result<App> {
        self.game.build(scenario, seed)
    }

    fn apply(&self, world: &mut World, variant: &str, tier: Tier) -> Result {
        let Some(swap_policy) = self.variants.get(variant) else {
            let refuse = |fault| {
                let (cause, names) = (crate::lab::files::cause(&fault), self.variants.keys());
                format!("{cause}; the policies are {names:?}")
            };
            return Ok(self.game.apply(world, variant, tier).map_err(refuse)?);
        };
        swap_policy(world);
        Ok(())
    }

    fn report(&self, world: &mut World) -> Readings {
        let (tries, fallbacks) = tries_and_fallbacks(world);
        let share = f64::from(fallbacks) / f64::from(tries.max(1));
        let readings = self.game.report(world);
        let readings = readings.level("fallbacks", Better::Lower, Some(share));
        self.variants.keys().fold(readings, |readings, name| {
            readings.triggers(name, tries.saturating_sub(fallbacks))
        })
    }

    fn read(&self, file: &[u8]) -> Result<T::Scenario, FileError> {
        self.game.read(file)
    }

    fn on_map(&self, scenario: &T::Scenario, map: &TileGrid, seed: u64) -> Result<T::Scenario> {
        self.game.on_map(scenario, map, seed)
    }

    fn save(&self, world: &mut World) -> Result<Snapshot> {
        self.game.save(world)
    }

    fn load(&self, world: &mut World, snapshot: &Snapshot) -> Result<Restored> {
        self.game.load(world, snapshot)
    }
}

/// How many decisions the game's policies have made, and how many of them were left to the heuristic.
pub(crate) fn tries_and_fallbacks(world: &mut World) -> (u32, u32) {
    let (mut commanders, mut directors) = (world.query::<&Commander>(), world.query::<&Director>());
    let reports = commanders.iter(world).filter_map(Commander::report);
    let reports = reports.chain(directors.iter(world).filter_map(Director::report));
    reports.fold((0, 0), |(tries, fallbacks), report| {
        (tries + report.tries, fallbacks + report.fallbacks)
    })
}
