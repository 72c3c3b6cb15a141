//! The lab's searches, on a game whose metrics are known functions of its settings.

mod exploit;
mod journals;
mod tune;

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use bevy_ai_director::{
    lab::{Better, Lab, Readings, Testbed, Tier},
    sim::{RunSeed, Tick},
};
use serde::Deserialize;

use crate::harness::*;

#[derive(Deserialize, Clone, Copy, Default)]
#[serde(rename_all = "snake_case")]
enum Bot {
    #[default]
    Novice,
    Expert,
}

#[derive(Resource, Deserialize, Clone, Default)]
#[serde(default, deny_unknown_fields)]
struct Setup {
    bot: Bot,
    spot: Vec2,
    panics: bool,
    /// Where the player comes to no harm.
    refuge: Option<Vec2>,
}

#[derive(Resource)]
struct Luck(f32);

#[derive(Clone, Default)]
struct Formula {
    /// How many runs have been played.
    played: Arc<AtomicUsize>,
    /// Stands for a change to the game's code, which only the expert meets.
    patch: f32,
}

impl Formula {
    fn played(&self) -> usize {
        self.played.load(Ordering::Relaxed)
    }

    fn lab(&self) -> Lab<Self> {
        Lab::new(self.clone())
    }
}

impl Testbed for Formula {
    type Scenario = Setup;
    const SHIPPED: &[(&str, &[u8])] = &[("standard", b"(bot: novice)")];

    fn build(&self, setup: &Setup, seed: u64) -> Result<App> {
        assert!(!setup.panics, "as it was asked to");
        self.played.fetch_add(1, Ordering::Relaxed);
        let mut random = RunSeed::new(seed).stream(default(), "luck", Tick(0));
        let mut app = App::new();
        app.init_resource::<Tuning>()
            .init_resource::<Knobs>()
            .insert_resource(setup.clone())
            .insert_resource(Luck(random.between(0.7, 1.3)));
        Ok(app)
    }

    fn apply(&self, _: &mut World, _: &str, _: Tier) -> Result {
        Err("there are no variants".into())
    }

    fn report(&self, world: &mut World) -> Readings {
        let (knobs, setup) = (world.resource::<Knobs>(), world.resource::<Setup>());
        let exposure = match setup.bot {
            Bot::Novice => 100.0,
            Bot::Expert => 20.0 * knobs.enemy_health + self.patch,
        };
        let danger = |refuge: Vec2| (refuge.distance(setup.spot) - 1.0).clamp(0.0, 5.0) / 5.0;
        let luck = world.resource::<Luck>().0 * setup.refuge.map_or(1.0, danger);
        let damage = exposure * knobs.fire_rate * luck;
        Readings::default().level("damage", Better::Lower, Some(damage))
    }
}
