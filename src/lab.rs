//! Deterministic experiments on a game's real simulation, from a command line or from its tests.
//!
//! A game implements [`Testbed`]. [`main`] then gives it the command line, and [`Lab`] gives it the
//! same experiments as functions.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_ai_director::lab::*;
//!
//! #[derive(Resource, Default)]
//! struct Mine {
//!     drills: u32,
//!     ore: u32,
//! }
//!
//! struct Mining;
//!
//! impl Testbed for Mining {
//!     type Scenario = ();
//!     const SHIPPED: &[(&str, &[u8])] = &[("standard", b"()")];
//!
//!     fn build(&self, _: &(), _seed: u64) -> Result<App> {
//!         let mut app = App::new();
//!         app.init_resource::<Mine>()
//!             .add_systems(FixedUpdate, |mut mine: ResMut<Mine>| mine.ore += 4 + mine.drills);
//!         Ok(app)
//!     }
//!
//!     fn apply(&self, world: &mut World, _variant: &str, tier: Tier) -> Result {
//!         world.resource_mut::<Mine>().drills += tier.grants();
//!         Ok(())
//!     }
//!
//!     fn report(&self, world: &mut World) -> Readings {
//!         let mine = world.resource::<Mine>();
//!         Readings::default()
//!             .total("ore", Better::Higher, mine.ore)
//!             .triggers("drill", mine.drills)
//!     }
//! }
//!
//! let tests = Experiments::from_ron(br#"(ab: [(variant: "drill", metric: "ore")])"#)?;
//! let results = Lab::new(Mining).ab(&tests)?;
//! assert_eq!(results.rows[0].verdict, Verdict::Proven);
//! assert_eq!(results.rows[0].improvement, Some(25.0));
//! # Ok::<(), BevyError>(())
//! ```

mod cli;
mod commands;
mod experiments;
mod exploit;
mod files;
mod limits;
mod output;
mod play;
mod report;
pub(crate) mod testbed;
mod train;
mod tune;

pub use cli::main;
pub use commands::{blockout::Blockout, shakedown::Shakedown};
pub use experiments::{
    Experiments,
    ab::{AbRow, Verdict},
    calibrate::CalibrationRow,
    compare::CompareRow,
    gauntlet::GauntletRow,
    results::Results,
    runner::{Lab, Progress},
    sequence::SequenceRow,
    sweep::{Shape, SweepRow},
};
pub use exploit::{ExploitRow, Exploits, Hunts};
pub use files::LabError;
pub use play::Stopper;
pub use report::Report;
pub use testbed::{
    Testbed, Tier,
    policies::WithPolicies,
    readings::{Better, Readings},
};
pub use train::{Course, Trained, TrainedRow};
pub use tune::{FieldRow, TargetRow, Tuned, Wish};
