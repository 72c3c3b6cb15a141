//! Any policy as a variant of any game.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{
    Testbed, Tier,
    readings::{Better, Readings},
};
use crate::commander::Commander;
use crate::director::Director;
use crate::settings::file::FileError;
use crate::space::TileGrid;

type Handover = Box<dyn Fn(&mut World) + Sync>;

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
    variants: BTreeMap<String, Handover>,
}

impl<T: Testbed> WithPolicies<T> {
    /// The game, with no policies yet.
    pub fn new(game: T) -> Self {
        Self {
            game,
            variants: default(),
        }
    }

    /// Adds a variant that replaces every Commander there is.
    pub fn commanders(
        self,
        variant: impl Into<String>,
        make: impl Fn() -> Commander + Sync + 'static,
    ) -> Self {
        self.replacing(variant.into(), make)
    }

    /// Adds a variant that replaces every Director there is.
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
        let hand_over = move |world: &mut World| {
            let minds: Vec<_> = world
                .query_filtered::<Entity, With<M>>()
                .iter(world)
                .collect();
            minds
                .into_iter()
                .for_each(|mind| _ = world.entity_mut(mind).insert(make()));
        };
        self.variants.insert(variant, Box::new(hand_over));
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
        let Some(hand_over) = self.variants.get(variant) else {
            let refuse = |fault| {
                format!(
                    "{}; the policies are {:?}",
                    crate::lab::files::cause(&fault),
                    self.variants.keys()
                )
            };
            return Ok(self.game.apply(world, variant, tier).map_err(refuse)?);
        };
        hand_over(world);
        Ok(())
    }

    fn report(&self, world: &mut World) -> Readings {
        let mut reports = Vec::from_iter(
            world
                .query::<&Commander>()
                .iter(world)
                .filter_map(Commander::report),
        );
        reports.extend(
            world
                .query::<&Director>()
                .iter(world)
                .filter_map(Director::report),
        );
        let (tries, fallbacks) = reports
            .iter()
            .fold((0, 0), |sum, it| (sum.0 + it.tries, sum.1 + it.fallbacks));
        let share = f64::from(fallbacks) / f64::from(tries.max(1));
        let readings = self
            .game
            .report(world)
            .level("fallbacks", Better::Lower, Some(share));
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
}
